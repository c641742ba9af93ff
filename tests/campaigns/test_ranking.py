import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluations.campaigns.ranking import Ranking
from tests.campaigns import HIGH_SCORES, LOW_SCORES
from tests.campaigns.simulation import (
    DISTRIBUTIONS,
    build_normal_sampler,
    measure_conclusive_rate,
    measure_false_claims,
    measure_rate,
)


def rank_workflows(lower_is_better=False, **workflows):
    return Ranking(
        {name: dict(enumerate(values)) for name, values in workflows.items()}, lower_is_better=lower_is_better
    )


def measure_winner_rate(samplers, project_count, trial_count):
    return measure_rate(lambda campaign: campaign.winner, samplers, project_count, trial_count)


@pytest.mark.parametrize(("project_count", "slice_count"), [(6, 0), (12, 3)])
@pytest.mark.parametrize("shape", DISTRIBUTIONS)
def test_a_campaign_rarely_makes_a_false_claim(shape, project_count, slice_count):
    assert measure_false_claims(shape, project_count, 200, slice_count) <= 0.05


def test_a_real_gap_is_found():
    assert measure_winner_rate([build_normal_sampler(1, 0.7), build_normal_sampler(0, 0.7)], 24, 300) > 0.8


def test_a_better_mean_does_not_win_without_more_wins_than_losses():
    assert rank_workflows(a=[0.9, 0.49] * 50, b=[0.5] * 100).winner is None


def test_more_wins_than_losses_do_not_win_without_the_better_mean():
    assert rank_workflows(a=[0.51] * 19 + [0], b=[0.5] * 20).winner is None


def test_a_steady_lead_wins_on_six_projects_but_not_on_five():
    assert rank_workflows(a=HIGH_SCORES[:6], b=LOW_SCORES[:6]).winner == "a"
    small_ranking = rank_workflows(a=HIGH_SCORES[:5], b=LOW_SCORES[:5])
    assert small_ranking.winner is None
    assert small_ranking.compute_difference("a", "b").low is None


def test_a_winner_must_beat_every_other_workflow():
    similar_scores = [score + (-1) ** index * 0.03 - 0.001 for index, score in enumerate(HIGH_SCORES)]
    result = rank_workflows(a=HIGH_SCORES, b=LOW_SCORES, c=similar_scores)
    assert (result.winner, result.contenders) == (None, ["a", "c"])


def test_equal_means_share_a_rank_whatever_the_rounding():
    result = rank_workflows(a=[0.1, 0.2] * 4, b=[0.15] * 8, c=[0] * 8)
    assert [(standing.workflow, standing.rank) for standing in result.standings] == [
        ("a", 1),
        ("b", 1),
        ("c", 3),
    ]
    assert (result.winner, result.additional_projects_needed) == (None, None)


def test_lower_is_better_inverts_ranks_and_wins_but_not_the_difference():
    result = rank_workflows(a=HIGH_SCORES, b=LOW_SCORES, lower_is_better=True)
    difference = result.compute_difference("b", "a")
    assert (result.winner, difference.wins, difference.losses) == ("b", 8, 0)
    assert difference.delta < 0


def test_more_pairs_widen_the_interval():
    two_workflows, three_workflows = (
        rank_workflows(a=HIGH_SCORES, b=LOW_SCORES),
        rank_workflows(a=HIGH_SCORES, b=LOW_SCORES, c=LOW_SCORES),
    )
    assert three_workflows.compute_difference("a", "b").low < two_workflows.compute_difference("a", "b").low


def test_the_suggested_projects_usually_resolve_a_true_gap():
    assert (
        measure_conclusive_rate([build_normal_sampler(0.66, 0.07), build_normal_sampler(0.6, 0.07)], 12, 150)
        > 0.75
    )


def test_no_number_of_projects_is_suggested_for_a_lead_that_may_be_random():
    assert rank_workflows(a=[0.9] * 7 + [0.49] * 5, b=[0.5] * 12).additional_projects_needed is None


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("workflows", [3, 7])
@pytest.mark.parametrize("projects", [6, 12])
def test_an_overwhelming_gap_wins_among_many_workflows(projects, workflows, noise):
    samplers = [build_normal_sampler(0.9, noise), *[build_normal_sampler(0.2, noise)] * (workflows - 1)]
    assert measure_winner_rate(samplers, projects, 50) > 0.95


def test_a_workflow_that_loses_everywhere_to_every_other_is_ruled_out():
    assert rank_workflows(main=[1] * 6, new=[0] * 6, b=[1] * 6, c=[1] * 6).contenders == ["b", "c", "main"]


@given(
    st.lists(st.dictionaries(st.integers(0, 9), st.floats(0, 1), min_size=7), min_size=2, max_size=4),
    st.floats(-100, 100),
    st.booleans(),
)
def test_a_project_that_only_one_workflow_ran_never_changes_the_ranking(scores, extra, lower_is_better):
    def compute_outcome(first):
        ranking = Ranking(
            dict(zip("abcd", [first, *scores[1:]], strict=False)), lower_is_better=lower_is_better
        )
        return ranking.standings, ranking.winner

    assert compute_outcome(scores[0] | {99: extra}) == compute_outcome(scores[0])
