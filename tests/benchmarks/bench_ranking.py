"""How often a campaign's claims are false, and how often a true gap is found. Prints the tables of docs/ranking.md.

Run with: pytest -s tests/benchmarks/bench_ranking.py
"""

import pytest

from evaluations.campaigns.leads import compute_winner_lead
from evaluations.campaigns.ranking import SLICES_LEVEL
from tests.campaigns.simulation import (
    DISTRIBUTIONS,
    IDENTICAL_DISTRIBUTIONS,
    OUTSIDE_MARGIN,
    build_mixture_sampler,
    build_normal_sampler,
    fails_gate,
    measure_conclusive_rate,
    measure_false_cheapest,
    measure_false_claims,
    measure_rate,
)

PROJECT_COUNTS = (6, 12, 24, 50)
TRIAL_COUNT = 1000


def print_row(label, rates):
    print(f"\n| {label} |", *(f"{rate:.1%} |" for rate in rates), end="")


def build_gap(deviations, rival_count=1):
    """Return samplers whose means differ by this many standard deviations of the paired difference."""
    return [
        build_normal_sampler(0.4 + 0.1 * deviations, 0.0707),
        *[build_normal_sampler(0.4, 0.0707)] * rival_count,
    ]


@pytest.mark.parametrize("shape", DISTRIBUTIONS)
def test_false_claims(shape):
    rates = [
        measure_false_claims(shape, count, TRIAL_COUNT, slices)
        for slices in (0, 5)
        for count in PROJECT_COUNTS
    ]
    print_row(shape, rates)
    assert max(rates) <= 0.05


@pytest.mark.parametrize("deviations", [0.5, 1, 2])
def test_power(deviations):
    def is_better_on_average(ranking):
        return ranking.winner and compute_winner_lead(ranking).on_average

    def has_winner(ranking):
        return ranking.winner == "w0"

    rows = {
        "winner of 2": (has_winner, 1, {}),
        "winner of 4": (has_winner, 3, {}),
        "winner in one of 5 slices": (has_winner, 1, {"level": SLICES_LEVEL / 5}),
        "better on average": (is_better_on_average, 1, {}),
        "gate fails": (fails_gate, 1, {}),
    }
    for label, (predicate, rival_count, options) in rows.items():
        samplers = build_gap(deviations, rival_count)
        rates = [measure_rate(predicate, samplers, count, 300, **options) for count in (*PROJECT_COUNTS, 100)]
        print_row(f"{deviations}: {label}", rates)
        assert rates[-1] >= rates[0]


@pytest.mark.parametrize("shape", OUTSIDE_MARGIN)
def test_cheapest_outside_the_margin(shape):
    rates = [
        [measure_false_cheapest(*OUTSIDE_MARGIN[shape], count, 500, cheap_count) for cheap_count in (1, 4)]
        for count in PROJECT_COUNTS
    ]
    named, on_average = ([max(rate[claim] for rate in row) for row in rates] for claim in (0, 1))
    print_row(shape, named + on_average)
    assert max(on_average) <= 0.05


@pytest.mark.parametrize("shape", IDENTICAL_DISTRIBUTIONS)
def test_gate_failures_among_identical_workflows(shape):
    rates = [measure_rate(fails_gate, DISTRIBUTIONS[shape], count, TRIAL_COUNT) for count in PROJECT_COUNTS]
    print_row(shape, rates)
    assert max(rates) <= 0.1


def test_gate_failures_when_each_project_has_one_chance_in_four_of_a_zero():
    samplers = [
        build_normal_sampler(0.9, 0.03),
        build_mixture_sampler(0.25, build_normal_sampler(0, 0), build_normal_sampler(0.9, 0.03)),
    ]
    rates = [measure_rate(fails_gate, samplers, count, 300) for count in PROJECT_COUNTS]
    print_row("Zero with probability 1/4", rates)
    assert rates[-1] > 0.95


def test_the_suggested_projects_settle_a_true_gap():
    rates = [measure_conclusive_rate(build_gap(deviations), 12, 400) for deviations in (0.25, 0.5, 1)]
    print_row("Settled, for a gap of 0.25, 0.5 and 1", rates)
    assert rates[1] > 0.7
