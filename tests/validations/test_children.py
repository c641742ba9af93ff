"""Parent jobs: children stop and resume with their parent, which continues once they have all stopped."""

import pytest
from django.utils import timezone

from tests.runs import build_standard_versions, queue_recorded, run_queued_jobs
from validations.jobs import control
from validations.jobs.children import wait_for_children
from validations.jobs.completion import compute_progress
from validations.jobs.execution import execute_job
from validations.jobs.lease import JobDeferred, Lease
from validations.jobs.queue import submit_job
from validations.models import Job, Reason, Status
from validations.runs.sweep import sweep_jobs

pytestmark = pytest.mark.django_db(transaction=True)

TITLE = {"v1.0": {"|T0|": "A rain barrel"}}


def queue_child(parent, versions=TITLE, **options):
    child = queue_recorded(versions, **options)
    Job.objects.filter(pk=child.pk).update(parent=parent)
    return child


def test_a_paused_child_is_cancelled_with_its_parent_and_spends_nothing_afterwards(claude):
    parent = queue_recorded(TITLE, judge="local")
    child = queue_child(parent, build_standard_versions(), budget=0)
    execute_job(Lease.claim(child.pk))
    assert child.load_subclass_instance().status == Status.PAUSED

    control.cancel_job(parent)
    Job.objects.update(budget=100)
    sweep_jobs()

    assert run_queued_jobs(child).status == Status.CANCELLED
    assert claude.requests == []


def test_resuming_a_parent_resumes_its_children():
    parent = queue_recorded(TITLE)
    child = queue_child(parent)
    control.cancel_job(parent)
    control.resume_job(parent)
    assert run_queued_jobs(child).status == Status.COMPLETED


def test_a_child_launched_just_after_the_cancellation_does_not_run():
    parent = queue_recorded(TITLE)
    control.cancel_job(parent)
    submit_job(child := Job(parent=parent))
    assert child.load_subclass_instance().status == Status.CANCELLED


def test_deleting_a_parent_stops_its_children_and_keeps_them():
    parent = queue_recorded(TITLE)
    child = queue_child(parent)
    control.delete_job(parent)
    assert child.load_subclass_instance().status == Status.CANCELLED


def test_a_parent_is_claimable_as_soon_as_its_last_child_stops():
    parent = queue_recorded(TITLE)
    first, last = queue_child(parent), queue_child(parent)
    lease = Lease.claim(parent.pk)
    with pytest.raises(JobDeferred):
        wait_for_children(lease)
    lease.release(reason=Reason.OTHER_JOBS)

    execute_job(Lease.claim(first.pk))
    assert compute_progress(parent).finished_run_count == 1
    assert not Job.objects.claimable(timezone.now()).filter(pk=parent.pk).exists()

    execute_job(Lease.claim(last.pk))
    wait_for_children(Lease.claim(parent.pk))
    assert compute_progress(parent).finished_run_count == 2


def create_paused_parent(child_count, **parent_fields):
    jobs = [queue_recorded(TITLE) for _ in range(child_count + 1)]
    Job.objects.update(status=Status.PAUSED, reason=Reason.RUN_BUDGET, usd_needed=0.5, parent=jobs[0])
    Job.objects.filter(pk=jobs[0].pk).update(parent=None, **parent_fields)
    return jobs[0]


def test_a_parent_stays_paused_while_its_children_are_and_resumes_with_them():
    parent = create_paused_parent(2)
    parent.children.update(budget=0)
    sweep_jobs()
    assert parent.load_subclass_instance().status == Status.PAUSED

    parent.children.update(budget=1)
    sweep_jobs()
    assert {job.status for job in Job.objects.all()} == {Status.QUEUED}


def test_sweeping_and_resuming_take_no_query_per_paused_child(django_assert_max_num_queries):
    parent = create_paused_parent(30, budget=0)
    with django_assert_max_num_queries(20):
        sweep_jobs()
    with django_assert_max_num_queries(20):
        control.resume_job(parent, budget=1)
    assert {job.status for job in Job.objects.all()} == {Status.QUEUED}
