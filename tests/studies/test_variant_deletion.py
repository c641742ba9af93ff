"""Deleting a variant removes its results, and makes no later try look more significant."""

import pytest

from evaluations.models import Variant
from evaluations.studies.plan import StudyOptions, plan_stored_study
from evaluations.studies.selection import select_stored_runs
from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.plan import plan_variant
from tests.runs import run_queued_jobs
from tests.studies.studies import TREES
from tests.studies.test_suggestions import DEGRADING_STEP, IMPROVED_PROMPT
from tests.studies.test_variants import NEXT_YEAR
from tests.studies.variants import RULE_STEPS, queue_workflow_study, run_claude_study, try_variant
from validations.jobs import control
from validations.models import Validation
from validations.runs import retention

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TREES[:2]))


def test_the_portal_asks_first_then_deletes(study, member, portal):
    url = f"{try_variant(study, owner=member, step='SEO', skip=True).get_absolute_url()}delete/"
    assert "still counts as a try" in portal.get(url).text
    assert Variant.objects.exists()

    assert portal.post(url).url == study.get_absolute_url()
    assert not Variant.objects.exists()


def test_the_api_deletes_only_a_members_own(study, member, api):
    url = f"/api/studies/{study.uuid}/variants"
    member_variant, other = (
        try_variant(study, owner=member, step="SEO", skip=True),
        try_variant(study, step="Trim", skip=True),
    )

    assert api.delete(f"{url}/{member_variant.uuid}").status_code == 204
    assert api.delete(f"{url}/{other.uuid}").status_code == 403
    assert Variant.objects.get() == other


def test_deleted_tries_still_count(study):
    for name in ("SEO", "Trim"):
        control.delete_job(try_variant(study, step=name, skip=True))

    assert try_variant(study, step="Terms", skip=True).try_number == 3


def test_they_count_after_their_study_is_deleted(study):
    try_variant(study, step="SEO", skip=True)
    second_study = run_queued_jobs(
        plan_stored_study(select_stored_runs(study.workflow), StudyOptions()).create_job(None)
    )

    control.delete_job(study)

    assert try_variant(second_study, step="SEO", skip=True).try_number == 2


def test_a_variant_deleted_before_its_result_is_no_try(study):
    control.delete_job(plan_variant(study, VariantChange(step="SEO", skip=True)).create_job(None))

    assert try_variant(study, step="SEO", skip=True).try_number == 1


def test_new_runs_start_at_the_first_try(study):
    control.delete_job(try_variant(study, step="SEO", skip=True))

    assert (
        try_variant(
            run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TREES[:2])), step="SEO", skip=True
        ).try_number
        == 1
    )


def test_the_projects_behind_a_deleted_suggestion_stay_held_out(claude):
    study = run_claude_study([DEGRADING_STEP], trees=TREES[:3])
    claude.suggestion = IMPROVED_PROMPT
    suggestion = try_variant(study, step="Style", suggest=True, trial=False)

    control.delete_job(suggestion)

    plan = plan_variant(study, VariantChange(step="Style", prompt=IMPROVED_PROMPT))
    assert plan.variant.written_from == suggestion.written_from


def test_the_purge_then_takes_its_replays_and_leaves_the_studys_runs(study):
    control.delete_job(try_variant(study, step="SEO", skip=True))

    retention.purge_expired_runs(NEXT_YEAR)

    assert list(Validation.with_replays.values_list("is_replay", flat=True)) == [False, False]
