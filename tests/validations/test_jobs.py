import os
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone
from django_q.models import OrmQ

from tests.processes import wait_until
from tests.runs import build_standard_versions, judge_versions, queue_recorded, run_queued_jobs
from validations import tasks
from validations.analysis.results import RunAnalysis
from validations.jobs import control, heartbeat, pool, queue
from validations.jobs.execution import execute_job
from validations.jobs.foreground import run_in_foreground
from validations.jobs.heartbeat import run_heartbeat
from validations.jobs.heartbeat_file import HeartbeatFile
from validations.jobs.lease import MAX_IDLE_CLAIMS, STORE_TIMEOUT, Lease, LeaseLost
from validations.jobs.queue import claim_next_job
from validations.judging.lineage import Lineage
from validations.judging.scorer import Scorer
from validations.llm.dispatch import Dispatcher
from validations.models import Evaluation, Job, Reservation, Spend, Worker
from validations.runs import retention
from validations.runs.execution import build_cells
from validations.runs.sweep import sweep_jobs

TITLE = {"v1.0": {"|T0|": "A title"}}
threaded = pytest.mark.django_db(transaction=True)


@pytest.fixture
def background():
    def call_and_close_connection(function, *arguments):
        try:
            return function(*arguments)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        yield lambda *call: pool.submit(call_and_close_connection, *call)


@pytest.fixture
def worker(db):
    """Yield the heartbeat of a worker that claims no job."""
    with run_heartbeat() as worker_heartbeat:
        yield worker_heartbeat


def expire_lease(job):
    Job.objects.filter(pk=job.pk).update(held_until=timezone.now() - timedelta(seconds=1))


@threaded
def test_a_task_delivered_twice_at_once_gives_one_set_of_scores(claude, background):
    claude.latency = 0.2
    validation = queue_recorded()
    for delivery in [background(tasks.work), background(tasks.work)]:
        delivery.result()
    tasks.work()
    assert (validation.load_subclass_instance().status, Evaluation.objects.count(), len(claude.billed)) == (
        "completed",
        260,
        170,
    )


@threaded
def test_runs_share_requests_that_are_still_in_flight(claude):
    claude.latency, claude.noise = 0.5, 1
    runs = [queue_recorded() for _ in range(3)]
    tasks.work()
    assert len(claude.billed) == 170
    assert len({RunAnalysis(run.load_subclass_instance()).overall.score for run in runs}) == 1


@threaded
def test_the_operator_can_cap_concurrency_across_jobs(claude, settings):
    settings.MAX_CONCURRENCY, claude.latency = 3, 0.03
    runs = [queue_recorded({"v1.0": {"|T0|": f"Title {n}"}}) for n in range(3)]
    tasks.work()
    assert ({run.load_subclass_instance().status for run in runs}, claude.peak_in_flight) == (
        {"completed"},
        3,
    )


@threaded
def test_cancelling_sends_nothing_more_and_keeps_what_was_paid_for(claude, settings, background):
    settings.MAX_CONCURRENCY, claude.latency = 10, 0.3
    validation = queue_recorded()
    future = background(tasks.work)
    wait_until(lambda: claude.in_flight)
    control.cancel_job(validation)
    future.result()
    assert "Cancelled" in control.explain_status(validation.load_subclass_instance())
    assert (
        validation.evaluations.filter(reused=False).count() + validation.readings.count()
        == len(claude.billed)
        < 170
    )
    settings.MAX_CONCURRENCY, claude.latency = 400, 0
    control.resume_job(validation)
    assert (run_queued_jobs(validation).status, len(claude.billed)) == ("completed", 170)


@threaded
def test_deleting_in_mid_run_leaves_only_the_spending(claude, background, caplog):
    claude.latency = 0.5
    validation = queue_recorded()
    future = background(tasks.work)
    wait_until(lambda: claude.in_flight)
    retention.delete_validation(validation)
    sweep_jobs()
    future.result()
    assert sum(spend.usd for spend in Spend.objects.all()) == pytest.approx(claude.usd)
    assert sum(spend.unconfirmed_usd for spend in Spend.objects.all()) == pytest.approx(0, abs=1e-9)
    assert (Job.objects.count(), Evaluation.objects.count(), Reservation.objects.count()) == (0, 0, 0)
    assert not caplog.text


@threaded
def test_replies_are_buffered_while_the_database_cannot_be_written(claude):
    validation, failed = queue_recorded(TITLE), threading.Event()

    def simulate_full_disk(run, sql, *arguments):
        if "INSERT" in sql and "validations_evaluation" in sql and not failed.is_set():
            failed.set()
            raise OperationalError("database or disk is full")
        return run(sql, *arguments)

    with connection.execute_wrapper(simulate_full_disk):
        execute_job(Lease.claim(validation.pk))
    assert failed.is_set()
    assert (validation.load_subclass_instance().status, len(claude.billed), Spend.objects.get().calls) == (
        "completed",
        5,
        5,
    )


@threaded
def test_a_full_disk_is_explained_and_the_run_resumes_afterwards():
    validation = queue_recorded(TITLE)

    def simulate_full_disk(run, sql, *arguments):
        if sql.startswith("INSERT"):
            raise OperationalError("database or disk is full")
        return run(sql, *arguments)

    with connection.execute_wrapper(simulate_full_disk):
        execute_job(Lease.claim(validation.pk))
    assert "its disk is full" in control.explain_status(validation.load_subclass_instance())
    assert run_queued_jobs(validation).status == "completed"


def test_a_leased_job_cannot_be_claimed_until_its_lease_expires(db):
    validation = queue_recorded(TITLE)
    first = Lease.claim(validation.pk)
    assert Lease.claim(validation.pk) is None
    expire_lease(validation)
    second = Lease.claim(validation.pk)
    with pytest.raises(LeaseLost), first.write_transaction():
        pass
    execute_job(first)
    assert not Evaluation.objects.exists()
    execute_job(second)
    assert validation.load_subclass_instance().status == "completed"


def test_a_job_that_repeatedly_crashes_its_worker_fails(db):
    validation = queue_recorded(TITLE)
    for _ in range(MAX_IDLE_CLAIMS):
        Lease.claim(validation.pk)
        expire_lease(validation)
    assert run_queued_jobs(validation).reason == "crashed"


def test_a_waiting_job_says_why(db, request):
    validation = queue_recorded(TITLE)
    assert "No worker" in control.explain_status(validation)
    request.getfixturevalue("worker")
    assert control.explain_status(validation) == ""
    Job.objects.update(held_until=timezone.now() - timedelta(seconds=9))
    assert "free worker" in control.explain_status(validation.load_subclass_instance())
    Lease.claim(validation.pk)
    expire_lease(validation)
    assert "interrupted" in control.explain_status(validation.load_subclass_instance())


def test_the_sweep_wakes_a_worker_for_an_abandoned_job_only(worker):
    Lease.claim((validation := queue_recorded(TITLE)).pk)
    sweep_jobs()
    assert not OrmQ.objects.exists()
    expire_lease(validation)
    sweep_jobs()
    sweep_jobs()
    assert OrmQ.objects.get().func() == "validations.tasks.work"


def test_a_single_run_does_not_wait_behind_a_long_queue(member, admin):
    queued_runs = [queue_recorded(TITLE, owner=member) for _ in range(6)]
    other, latest_run = queue_recorded(TITLE, owner=admin), queue_recorded(TITLE, owner=member)
    order = [claim_next_job(newest=newest).job for newest in (False, False, True, False)]
    assert order == [queued_runs[0], other, latest_run, queued_runs[1]]


def test_a_spend_limit_at_the_provider_pauses_the_run(claude):
    claude.next_faults = ["spend_limit"]
    validation = judge_versions(build_standard_versions())
    assert validation.status == "paused"
    assert "spend limit" in control.explain_status(validation)
    control.resume_job(validation)
    assert (run_queued_jobs(validation).status, len(claude.billed)) == ("completed", 170)


@threaded
def test_resume_follows_a_live_run_rather_than_pay_for_it_again(claude, background):
    claude.latency = 0.6
    validation = queue_recorded()
    future = background(tasks.work)
    wait_until(lambda: claude.in_flight)
    assert (run_in_foreground(validation).status, len(claude.billed)) == ("completed", 170)
    future.result()


def test_a_score_that_another_run_stores_meanwhile_reaches_every_waiting_cell(claude):
    versions = dict.fromkeys(("v1.0", "v1.1"), TITLE["v1.0"])
    lease = Lease.claim((validation := queue_recorded(versions)).pk)
    second = list(validation.versions.all())
    first = second[:1]
    with Dispatcher(lease) as dispatcher:
        scorer = Scorer(lease, dispatcher, validation.judge)
        scorer.add_cells(build_cells(Lineage(validation, list(first)), ["T0"]))
        judge_versions(TITLE)
        scorer.add_cells(build_cells(Lineage(validation, list(second)), ["T0"]))
        assert (scorer.finish(), validation.evaluations.count(), len(claude.billed)) == ("completed", 10, 5)


@threaded
def test_a_rate_limited_worker_says_so_and_still_lets_a_new_run_in(claude, background, monkeypatch):
    monkeypatch.setattr(pool, "NEW_JOB_INTERVAL", timedelta(seconds=0.1))
    claude.limit(per_minute=60, burst=1)
    slow = [queue_recorded(build_standard_versions(f" {n}")) for n in range(2)]
    future = background(tasks.work)
    try:
        wait_until(
            lambda: all("rate limit" in control.explain_status(run.load_subclass_instance()) for run in slow),
            10,
        )
        new = queue_recorded(TITLE, judge="local")
        wait_until(lambda: new.load_subclass_instance().status == "completed", 10)
    finally:
        for run in slow:
            control.cancel_job(run)
    future.result()


def test_an_expired_lease_has_a_grace_period_while_its_holder_is_alive(worker):
    Lease.claim((validation := queue_recorded(TITLE)).pk, holder=worker.name)
    expire_lease(validation)
    assert claim_next_job(newest=False) is None
    Job.objects.update(held_until=timezone.now() - STORE_TIMEOUT)
    assert claim_next_job(newest=False).job == validation


@threaded
def test_the_concurrency_cap_holds_after_a_lease_has_expired(claude, settings):
    settings.MAX_CONCURRENCY, claude.latency = 2, 0.3
    lease = Lease.claim((validation := queue_recorded(TITLE)).pk)
    with Dispatcher(lease) as dispatcher:
        scorer = Scorer(lease, dispatcher, validation.judge)
        scorer.add_cells(build_cells(Lineage(validation, list(validation.versions.all())), ["T0"]))
        expire_lease(validation)
        assert (scorer.finish(), claude.peak_in_flight) == ("completed", 2)


def test_a_disk_too_full_to_record_anything_is_explained(db, monkeypatch):
    Lease.claim((validation := queue_recorded(TITLE)).pk)
    monkeypatch.setattr(queue, "MIN_FREE_BYTES", 2**62)
    assert "its disk is full" in control.explain_status(validation.load_subclass_instance())


def test_the_jobs_of_a_killed_local_process_are_released_immediately(worker, settings):
    killed = HeartbeatFile.create(settings.DATA_DIR)
    Worker.objects.create(name=killed.name, seen_at=timezone.now())
    Lease.claim(queue_recorded(TITLE).pk, holder=worker.name)
    Lease.claim((orphan := queue_recorded(TITLE)).pk, holder=killed.name)
    killed.lock.release()  # as the operating system does when a process exits
    sweep_jobs()
    assert claim_next_job(newest=False).job == orphan
    assert claim_next_job(newest=False) is None


@threaded
def test_a_heartbeat_keeps_its_leases_and_is_seen_while_the_database_is_locked(monkeypatch):
    monkeypatch.setattr(heartbeat, "HEARTBEAT_SECONDS", 0.02)
    lease = Lease.claim((validation := queue_recorded(TITLE)).pk)
    with run_heartbeat() as worker_heartbeat:
        with transaction.atomic():
            Worker.objects.update(seen_at=timezone.now())
            for _ in range(3):
                os.utime(worker_heartbeat.file.path, (0, 0))
                wait_until(lambda: worker_heartbeat.file.is_fresh)
        expire_lease(validation)
        worker_heartbeat.leases.add(lease.token)
        wait_until(lambda: validation.load_subclass_instance().held_until > timezone.now())


def test_workers_leave_a_commands_job_and_its_children_to_it(db):
    parent, child, other = (queue_recorded(TITLE) for _ in range(3))
    Job.objects.filter(pk=child.pk).update(parent=parent)
    with run_heartbeat(only_job=parent.pk):
        assert [job.pk for job in queue.get_unreserved_jobs()] == [other.pk]
    assert queue.get_unreserved_jobs().count() == 3


@threaded
def test_a_command_runs_a_jobs_children_concurrently_and_no_other_job(claude):
    claude.latency = 1
    parent = queue_recorded(TITLE, judge="local")
    for number in range(3):
        queue_recorded({"v1.0": {"|T0|": f"Title {number}"}})
    Job.objects.exclude(pk=parent.pk).update(parent=parent)
    other = queue_recorded(TITLE)
    run_in_foreground(parent)
    assert {child.status for child in parent.children.all()} == {"completed"}
    assert claude.peak_in_flight > 5
    assert other.load_subclass_instance().status == "queued"
