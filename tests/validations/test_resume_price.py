"""Resuming costs money, so every kind of job shows its price beside the Resume button."""

import pytest

from evaluations.reviews.imports import plan_import, start_import
from evaluations.reviews.ratings import read_ratings
from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.plan import plan_variant
from tests.campaigns import queue_campaign
from tests.campaigns.runs import RUN_MISSING, SLUGS, create_runnable_workflows
from tests.conftest import create_session_client
from tests.pages import extract_quote
from tests.reviews import encode_ratings_csv
from tests.runs import judge_versions, queue_recorded, queue_workflow, run_queued_jobs
from tests.studies.studies import TREES
from tests.studies.variants import (
    build_marked_page,
    build_prompt,
    build_rewrite_step,
    queue_workflow_study,
    run_claude_study,
)
from validations.jobs.control import cancel_job, estimate_resume
from validations.models import Status, Validation
from validations.runs.plan import RunOptions

pytestmark = pytest.mark.django_db

STEPS = [build_rewrite_step("Style", "score=6", "score=3")]


def queue_paid_campaign():
    create_runnable_workflows()
    return queue_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING)


def queue_paid_study():
    return queue_workflow_study(STEPS, trees=TREES[:2], page=build_marked_page, judge="")


def queue_paid_variant(**change):
    change = VariantChange(step="Style", **change or {"prompt": build_prompt("score=6", "score=8")})
    return plan_variant(run_claude_study(STEPS, trees=TREES[:3]), change).create_job(None)


def queue_paid_suggestion():
    return queue_paid_variant(suggest=True)


def queue_paid_rating_import():
    rows = [("A first text.", "quality", 7), ("Another text.", "quality", 9)]
    return start_import(plan_import(read_ratings(encode_ratings_csv(rows), "r.csv"), RunOptions()), None)


@pytest.mark.parametrize(
    "queue",
    [
        queue_recorded,
        queue_paid_campaign,
        queue_paid_study,
        queue_paid_variant,
        queue_paid_suggestion,
        queue_paid_rating_import,
    ],
)
def test_a_stopped_job_resumes_only_at_the_price_that_its_page_shows(claude, admin, queue):
    cancel_job(job := queue())
    portal, resume_url = create_session_client(admin), f"/jobs/{job.uuid}/resume/"
    assert f'hx-get="/jobs/{job.uuid}/price/"' in portal.get(job.get_absolute_url()).text
    page = portal.get(f"/jobs/{job.uuid}/price/")
    assert "About $" in page.text

    portal.post(resume_url, {"quote": "0.0"})
    assert job.load_subclass_instance().status == Status.CANCELLED

    portal.post(resume_url, {"quote": extract_quote(page)})
    assert run_queued_jobs(job).status == Status.COMPLETED
    assert estimate_resume(job).usd == 0


def test_a_retry_is_priced_on_the_unscored_cells_alone(claude):
    run = judge_versions()
    unscored = run.evaluations.filter(request=run.evaluations.first().request)
    unscored.update(score=None, error="Overloaded")
    assert estimate_resume(run).usd == pytest.approx(claude.usd / len(claude.requests), rel=0.5)


@pytest.mark.parametrize(
    "changes",
    [
        {"judge": ""},
        {"judge": "gone:model"},
        {"steps": [{"name": "Grow", "type": "replace", "rules": [{"find": "a", "with": "a " * 99}] * 4}]},
    ],
    ids=["imported", "provider removed", "step that cannot run"],
)
def test_a_failed_run_that_cannot_be_priced_still_has_its_page(claude, admin, changes):
    run = queue_workflow(STEPS, {"|MC0|": "Fill a barrel."})
    Validation.objects.update(status=Status.FAILED, **changes)
    assert create_session_client(admin).get(run.get_absolute_url()).status_code == 200
    assert create_session_client(admin).get(f"/jobs/{run.uuid}/price/").status_code == 200
