from datetime import timedelta
from uuid import uuid4

import pytest

from tests.runs import judge_versions
from validations.analysis.sector import MIN_PROJECTS, MIN_RESULTS, SectorRank, compute_sector_rank
from validations.models import Project, ScoreSummary, Workflow


@pytest.fixture
def validation(claude):
    return judge_versions({"v1.0": {"T0": "A title [[score=6]]"}})


def store_earlier_result(validation, score, *, slug, name="other", revision=1, days=1, **changes):
    """Store the score summaries that remain after an earlier run with `score` is purged."""
    fields = {
        "run": uuid4(),
        "project_id": Project.objects.get_or_create(slug=slug)[0].pk,
        "workflow_id": Workflow.objects.get_or_create(name=name, revision=revision)[0].pk,
        "created_at": validation.created_at - timedelta(days=days),
    }
    rows = ScoreSummary.objects.filter(run=validation.uuid).values()
    ScoreSummary.objects.bulk_create(
        ScoreSummary(**row | fields | changes | {"id": None, "score": score}) for row in rows
    )


def store_results_below_minimum(validation):
    for index in range(MIN_RESULTS - 1):
        store_earlier_result(validation, 0, slug=f"p{index}")


def test_a_score_is_placed_among_other_results_and_ties_count_half(validation, portal):
    for index, score in enumerate([0] * 12 + [6] * 4 + [9] * 4):
        store_earlier_result(validation, score, slug=f"p{index}")
    assert compute_sector_rank(validation) == SectorRank("", score=6, mean=3, percentile=70, result_count=20)
    assert (
        "6.0 against a mean of 3.0: percentile 70 among 20"
        in portal.get(validation.get_absolute_url()).content.decode()
    )


def test_too_few_results_show_nothing(validation, portal):
    store_results_below_minimum(validation)
    assert "percentile" not in portal.get(validation.get_absolute_url()).content.decode()


@pytest.mark.parametrize(
    "change", [{"judge": "local"}, {"sector": "law"}, {"rubric": "edited"}, {"kind": "faq"}]
)
def test_unlike_results_do_not_count(validation, change):
    store_results_below_minimum(validation)
    store_earlier_result(validation, 0, slug="last", **change)
    assert not compute_sector_rank(validation)


def test_reruns_and_revisions_count_once_by_the_latest(validation):
    store_results_below_minimum(validation)
    store_earlier_result(validation, 0, slug=validation.project.slug, name=validation.workflow.name)
    for revision in range(1, 4):
        store_earlier_result(validation, 10, slug="p0", revision=revision)
    assert not compute_sector_rank(validation)
    store_earlier_result(validation, 0, slug="last")
    assert compute_sector_rank(validation) == SectorRank(
        "", score=6, mean=0.5, percentile=95, result_count=20
    )


def test_many_workflows_on_a_few_projects_are_not_enough(validation):
    for index in range(MIN_RESULTS):
        store_earlier_result(validation, 0, slug=f"p{index % (MIN_PROJECTS - 1)}", name=f"copy {index}")
    assert not compute_sector_rank(validation)
