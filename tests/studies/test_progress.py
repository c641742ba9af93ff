"""Progress and cost track calls, those of child runs included, until the last reply is settled."""

import threading

import pytest
from django.db import connection

from tests.campaigns import queue_campaign
from tests.campaigns.runs import RUN_MISSING, SLUGS, create_runnable_workflows
from tests.conftest import create_session_client
from tests.processes import wait_until
from tests.runs import queue_recorded, run_queued_jobs
from tests.studies.studies import TREES
from tests.studies.variants import build_marked_page, build_rewrite_step, queue_workflow_study
from tests.validations.test_resume_price import queue_paid_rating_import as queue_ratings
from tests.validations.test_resume_price import queue_paid_variant as queue_variant
from validations.billing.cost import compute_job_cost
from validations.jobs.completion import compute_progress, count_unsettled
from validations.jobs.control import cancel_job
from validations.jobs.execution import execute_job
from validations.jobs.lease import Lease
from validations.jobs.progress import render_progress
from validations.models import Job, Status

pytestmark = pytest.mark.django_db

REPLACE_STEPS = [{"name": "Marks", "type": "replace", "rules": [{"find": "the", "with": "that"}]}]


def queue_study(steps=REPLACE_STEPS):
    return queue_workflow_study(steps, trees=TREES[:6], page=build_marked_page, judge="")


def queue_campaign_with_runs():
    create_runnable_workflows()
    return queue_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING)


def run_job(job):
    execute_job(Lease.claim(job.pk))


def test_a_paused_study_shows_the_share_of_its_calls_that_were_answered(claude):
    study = queue_study()
    Job.objects.filter(pk=study.pk).update(budget=0.05)
    study = run_queued_jobs(study)
    percent, answered_count = compute_progress(study).percent, len(claude.billed)
    assert (study.status, answered_count > 0) == (Status.PAUSED, True)
    assert f"{percent} %" in render_progress(study)
    Job.objects.filter(pk=study.pk).update(budget=5, status=Status.QUEUED)
    study.children.exclude(status=Status.COMPLETED).update(status=Status.QUEUED)
    run_queued_jobs(study)
    assert percent == pytest.approx(100 * answered_count / len(claude.billed), abs=2)


def test_runs_that_have_not_started_count_as_the_mean_of_the_others(claude):
    study = queue_study()
    run_job(study.children.first())
    progress = compute_progress(study.load_subclass_instance())
    assert (progress.percent, progress.total) == (16, 6 * progress.done)


def test_a_study_whose_calls_all_fail_stays_at_zero(claude):
    study = queue_study()
    claude.next_faults = ["too_long"] * 1000
    for run in study.children.all()[:3]:
        run_job(run)
    progress = compute_progress(study.load_subclass_instance())
    assert progress.failed > 0
    assert (progress.percent, progress.succeeded) == (0, 0)


def test_a_study_with_steps_left_to_run_is_not_nearly_done(claude):
    study = queue_study(
        [
            build_rewrite_step("First", "score=6", "score=3"),
            build_rewrite_step("Second", "score=3", "score=8"),
        ]
    )
    study.children.update(phase="steps", steps_done=1, done=4, total=4)
    assert compute_progress(study.load_subclass_instance()).percent == 66


@pytest.mark.parametrize("queue", [queue_variant, queue_campaign_with_runs])
def test_a_job_allows_for_its_own_judging_after_its_runs(claude, queue):
    job, earlier_count = queue(), len(claude.billed)
    run_job(job)
    for run in job.children.all():
        run_job(run)
    percent, answered_count = (
        compute_progress(job.load_subclass_instance()).percent,
        len(claude.billed) - earlier_count,
    )
    assert compute_progress(run_queued_jobs(job)).percent == 100
    assert percent == pytest.approx(100 * answered_count / (len(claude.billed) - earlier_count), abs=10)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "queue", [queue_recorded, queue_study, queue_variant, queue_campaign_with_runs, queue_ratings]
)
def test_a_cancelled_job_is_followed_until_its_last_reply_is_settled(claude, admin, queue):
    job, portal = queue(), create_session_client(admin)
    earlier_usd, claude.latency = claude.usd, 2.5

    def run_worker():
        run_queued_jobs()
        connection.close()

    worker = threading.Thread(target=run_worker)
    worker.start()
    wait_until(lambda: claude.in_flight)
    cancel_job(job)
    page = portal.get(job.get_absolute_url()).text
    worker.join()
    assert "in flight" in page
    assert "ws-connect" in page
    assert compute_job_cost(job).usd == pytest.approx(claude.usd - earlier_usd)
    assert count_unsettled(job) == 0
