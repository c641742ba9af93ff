"""The error rates of variant verdicts, and the effect of alerts on them."""

import pytest

from evaluations.models import Study, Variant
from evaluations.studies.variants.analysis import VariantAnalysis
from evaluations.studies.variants.messages import build_headline
from evaluations.studies.variants.verdict import RunMetrics, TrialMetrics, VariantStatistics
from tests.studies.variant_simulation import measure_false_verdict_rate, measure_gain_detection_rate

HETEROGENEOUS_PAGES = {"projects": 20, "places": (4, 12), "spread": 1.0}


@pytest.mark.parametrize("tries", [1, 8])
@pytest.mark.parametrize(
    "shape",
    [
        {"projects": 6, "places": (4, 12), "spread": 1.0},
        {"projects": 30, "places": (1, 1), "alerts": 0.3},
        HETEROGENEOUS_PAGES,
    ],
)
def test_variants_with_no_real_effect_get_a_verdict_at_most_one_time_in_twenty(shape, tries):
    assert measure_false_verdict_rate(200, tries=tries, **shape) <= 0.05


def test_they_would_get_more_if_tries_were_not_counted():
    assert measure_false_verdict_rate(200, tries=12, counted=False, **HETEROGENEOUS_PAGES) > 0.05


def test_a_real_gain_is_found_on_twelve_projects():
    assert measure_gain_detection_rate(200, projects=12, places=(4, 12), tries=1, gain=1.0, alerts=0) >= 0.9


def test_a_variant_that_reads_better_but_damages_a_page_is_not_called_better():
    improved_trials = [TrialMetrics(better=5)] * 11

    assert VariantStatistics([*improved_trials, TrialMetrics(better=5)]).verdict == "improved"
    assert (
        VariantStatistics(
            [*improved_trials, TrialMetrics(better=4, worse=1, variant=RunMetrics(1, errors=1))]
        ).verdict
        == "unclear"
    )


def test_new_alerts_on_a_minority_of_projects_are_not_averaged_away():
    damaged = TrialMetrics(better=4, worse=1, variant=RunMetrics(alerts=1, errors=1))

    assert VariantStatistics([TrialMetrics(better=5)] * 22 + [damaged] * 8).verdict == "degraded"


def test_five_projects_give_no_verdict():
    assert VariantStatistics([TrialMetrics(better=20)] * 5).verdict == "unclear"


@pytest.mark.parametrize(
    ("ruined", "others", "said"),
    [
        (4, TrialMetrics(identical=True), "there are signs of harm"),
        (7, TrialMetrics(better=10), "better on average, but clearly worse on some projects"),
    ],
)
def test_the_headline_reports_a_minority_that_the_variant_degrades(ruined, others, said):
    variant = Variant(baseline=Study(judge="local"), status="completed", change={}, outcome="unclear")
    report = VariantAnalysis(variant)
    report.statistics = VariantStatistics([TrialMetrics(worse=10)] * ruined + [others] * 30)

    assert said in build_headline(report)


def test_the_headline_tells_of_pages_that_gained_and_of_as_many_that_were_damaged():
    report = VariantAnalysis(Variant(baseline=Study(judge="local"), status="completed", change={}))
    report.statistics = VariantStatistics([TrialMetrics(worse=10)] * 8 + [TrialMetrics(better=10)] * 8)

    assert report.outcome == "unclear"
    assert "clearly damages others" in build_headline(report)
    assert "8 better and 8 worse" in build_headline(report)


def test_abstentions_do_not_make_a_variant_negligible():
    assert not VariantStatistics([TrialMetrics(same=1, undecided=9)] * 30).negligible
