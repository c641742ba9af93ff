"""What a campaign claims beside its winner: a better average, the cheapest workflow and the width of a tie."""

import pytest

from evaluations.campaigns.leads import compute_winner_lead
from evaluations.campaigns.margins import Margins
from evaluations.campaigns.ranking import OVERALL_LEVEL
from evaluations.campaigns.regressions import has_excess_failures
from tests.campaigns import HIGH_SCORES, LOW_SCORES
from tests.campaigns.simulation import (
    FLAKY_SAMPLER,
    OUTSIDE_MARGIN,
    build_mixture_sampler,
    build_normal_sampler,
    measure_false_cheapest,
    measure_rate,
    simulate_rankings,
)
from tests.campaigns.test_ranking import rank_workflows


@pytest.mark.parametrize("cheap_count", [1, 4])
@pytest.mark.parametrize("shape", ["Normal", "Near the ceiling", "Pass or fail"])
def test_the_cheapest_is_rarely_outside_the_margin(shape, cheap_count):
    named, _on_average = measure_false_cheapest(*OUTSIDE_MARGIN[shape], 20, 200, cheap_count)
    assert named <= 0.05


def test_a_cheap_workflow_with_rare_failures_is_rarely_within_the_margin_on_average():
    _named, on_average = measure_false_cheapest(*OUTSIDE_MARGIN["Scores 0 one time in ten"], 12, 200)
    assert on_average <= 0.05


def test_a_cheap_equal_is_found_once_there_are_enough_projects():
    campaigns = simulate_rankings([build_normal_sampler(0.8, 0.05)] * 3, 80, 100)
    named = [Margins(campaign).find_cheapest({"w0": 3, "w1": 1, "w2": 2}, 0.05) for campaign in campaigns]
    assert named.count("w1") >= 90


def test_the_width_of_a_tie_covers_a_gap_made_of_rare_failures():
    def is_too_narrow(campaign):
        return (Margins(campaign).tie_width or 1) < 0.09

    assert measure_rate(is_too_narrow, [build_normal_sampler(0.9, 0.03), FLAKY_SAMPLER], 12, 100) <= 0.05


def test_passing_together_on_a_few_projects_proves_little():
    usd_by_workflow = {"dear": 2, "cheap": 1}
    assert Margins(rank_workflows(dear=[1] * 8, cheap=[1] * 8)).find_cheapest(usd_by_workflow, 0.1) is None
    assert (
        Margins(rank_workflows(dear=[1] * 80, cheap=[1] * 80)).find_cheapest(usd_by_workflow, 0.1) == "cheap"
    )


def test_the_margin_follows_the_direction_of_the_scores():
    usd_by_workflow = {"high": 1, "low": 2}
    assert (
        Margins(rank_workflows(high=HIGH_SCORES, low=LOW_SCORES)).find_cheapest(usd_by_workflow, 0.05)
        == "high"
    )
    assert (
        Margins(rank_workflows(high=HIGH_SCORES, low=LOW_SCORES, lower_is_better=True)).find_cheapest(
            usd_by_workflow, 0.05
        )
        == "low"
    )


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize("project_count", [12, 24])
def test_a_rare_extreme_score_is_allowed_for_at_either_end_of_the_scale(project_count, lower_is_better):
    def claims_better_average(campaign):
        return campaign.winner and compute_winner_lead(campaign).on_average

    samplers = [
        build_mixture_sampler(0.1, build_normal_sampler(1, 0), build_normal_sampler(0.1, 0.01)),
        build_normal_sampler(0.19, 0.01),
    ]
    assert (
        measure_rate(claims_better_average, samplers, project_count, 200, lower_is_better=lower_is_better)
        <= 0.05
    )


def test_the_failure_rate_that_is_given_does_erase_the_lead():
    lead = compute_winner_lead(rank_workflows(a=[0.9, 0.92] * 6, b=[0.81, 0.828] * 6))
    assert 0.91 * (1 - lead.break_even_failure_rate) == pytest.approx(0.819)
    assert (1 - lead.max_unobserved_failure_rate) ** 12 == pytest.approx(OVERALL_LEVEL)


@pytest.mark.parametrize(
    ("total", "lacking", "fails"),
    [
        (6, 1, False),
        (20, 1, False),
        (20, 2, False),
        (8, 2, True),
        (20, 3, True),
        (1000, 4, False),
        (1000, 5, True),
    ],
)
def test_gaps_count_against_a_candidate_unless_they_are_isolated(total, lacking, fails):
    assert has_excess_failures(set(range(lacking, total)), set(range(total))) is fails
