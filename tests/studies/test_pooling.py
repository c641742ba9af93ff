"""The project is the unit of a study's verdicts."""

import pytest

from evaluations.studies.pooled import PooledStatistics, average_results, compute_result
from tests.studies.simulation import measure_false_verdict_rate, measure_harm_detection_rate
from validations.domain.edits.verdicts import Tally, compute_verdict


def build_project_result(better=0, same=0, worse=0, alerted=0, sure=0, run_count=1, **counts):
    return average_results(
        [compute_result(Tally(better, same, worse, alerted, **counts), alerted, sure)] * run_count
    )


def pool_projects(*projects):
    return PooledStatistics(projects, step_count=5)


def test_one_long_page_does_not_outweigh_the_others():
    step = pool_projects(
        build_project_result(better=100),
        *[build_project_result(better=1, worse=1), build_project_result(worse=1)] * 4,
    )

    assert (
        compute_verdict(Tally(better=104, worse=8), step_count=5) == "improved"
    )  # what pooling the edits would say
    assert step.verdict == "unclear"
    assert step.effect.low < 0


def test_projects_that_disagree_give_no_verdict_however_many_edits_they_have():
    assert (
        pool_projects(
            *[build_project_result(better=90, worse=10)] * 4, *[build_project_result(better=35, worse=45)] * 3
        ).verdict
        == "unclear"
    )


def test_more_runs_of_a_project_add_no_weight():
    single_run = pool_projects(*[build_project_result(worse=1)] * 6, build_project_result(worse=1, alerted=1))
    many_runs = pool_projects(
        *[build_project_result(worse=1, run_count=20)] * 6,
        build_project_result(worse=1, alerted=1, run_count=20),
    )

    assert many_runs.effect == single_run.effect
    assert many_runs.verdict == "unclear"


@pytest.mark.parametrize(("projects", "verdict"), [(6, "unclear"), (10, "degraded")])
def test_one_text_a_step_gets_a_verdict_once_it_is_significant(projects, verdict):
    assert pool_projects(*[build_project_result(worse=1)] * projects).verdict == verdict


@pytest.mark.parametrize(("projects", "verdict"), [(5, "unclear"), (6, "improved")])
def test_a_verdict_needs_six_projects(projects, verdict):
    assert PooledStatistics([build_project_result(better=20)] * projects).verdict == verdict


def test_damage_to_a_minority_is_not_averaged_away():
    step = pool_projects(
        *[build_project_result(better=10)] * 30,
        *[build_project_result(better=9, worse=1, alerted=1, sure=1)] * 7,
    )

    assert step.effect.low > 0
    assert step.verdict == "degraded"


def test_a_minority_that_is_clearly_worse_is_reported_with_no_alert():
    degraded = [build_project_result(worse=10)] * 4

    assert pool_projects(*degraded, *[build_project_result()] * 8).verdict == "degraded"
    assert pool_projects(*degraded, *[build_project_result(better=10)] * 8).has_harmed_subset


def test_a_few_stray_alerts_on_long_pages_are_no_verdict():
    assert (
        pool_projects(
            *[build_project_result(same=29, worse=1, alerted=1)] * 8, *[build_project_result(same=30)] * 12
        ).verdict
        == "unclear"
    )


@pytest.mark.parametrize(
    ("projects", "negligible"),
    [
        ([build_project_result(same=5)] * 12, True),
        ([build_project_result(same=1)] * 6, False),
        ([build_project_result(worse=1)] * 3 + [build_project_result()] * 40, False),
        (
            [build_project_result(same=9, worse=1, alerted=1, sure=1)] + [build_project_result(same=10)] * 40,
            False,
        ),
    ],
)
def test_negligible_takes_evidence_and_hides_no_harm(projects, negligible):
    assert pool_projects(*projects).negligible is negligible


def test_an_all_tie_sample_has_no_zero_width_interval():
    assert pool_projects(*[build_project_result(same=2)] * 12).effect.high is None


@pytest.mark.parametrize("edits", [1, 12, 20])
def test_one_error_on_every_page_is_harm_however_well_the_rest_reads(edits):
    assert (
        pool_projects(*[build_project_result(better=edits - 1, worse=1, alerted=1)] * 12).verdict
        == "degraded"
    )


def test_many_errors_on_very_long_pages_are_harm():
    assert pool_projects(*[build_project_result(better=80, worse=20, alerted=20)] * 8).verdict == "degraded"


def test_one_error_on_every_very_long_page_is_flagged():
    assert pool_projects(*[build_project_result(better=99, worse=1, alerted=1)] * 12).has_suspected_errors


def test_a_step_that_repairs_more_errors_than_it_brings_is_improved():
    assert (
        pool_projects(*[build_project_result(better=6, worse=1, alerted=1, repaired=4)] * 12).verdict
        == "improved"
    )


@pytest.mark.parametrize("decided", [{"better": 2}, {"worse": 2}, {"same": 2}])
def test_a_step_on_which_the_judge_mostly_abstains_is_unclear(decided):
    step = pool_projects(*[build_project_result(**decided, undecided=5)] * 30)

    assert step.verdict == "unclear"
    assert step.effect.delta is None
    assert not step.negligible


@pytest.mark.parametrize("edits", [(1, 1), (5, 15)])
def test_few_studies_with_no_real_effect_get_a_verdict(edits):
    assert measure_false_verdict_rate(300, projects=12, edits=edits, spread=1) <= 0.05


def test_a_step_that_worsens_a_third_of_its_edits_is_found_with_twelve_projects():
    assert measure_harm_detection_rate(300, projects=12, edits=(8, 16), harm=1 / 3, spread=0.5) >= 0.9


def test_a_step_that_trades_errors_for_about_as_many_repairs_gets_no_verdict():
    harmed, repaired = build_project_result(worse=1, alerted=1), build_project_result(better=1, repaired=1)

    assert (
        pool_projects(*[harmed] * 21, *[repaired] * 17, *[build_project_result(same=1)] * 62).verdict
        == "unclear"
    )
