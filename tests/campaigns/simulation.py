"""Seeded campaigns whose true distributions are known, so that each claim can be checked."""

from collections import Counter
from functools import cache
from itertools import permutations

import numpy as np

from evaluations.campaigns.leads import compute_lead, compute_winner_lead
from evaluations.campaigns.margins import Margins
from evaluations.campaigns.ranking import OVERALL_LEVEL, SLICES_LEVEL, Ranking
from evaluations.campaigns.regressions import has_regressed

POPULATION_SIZE = 400_000
TIE_TOLERANCE = 0.005  # a smaller net win rate in the population is a tie


def build_normal_sampler(mean, deviation):
    return lambda rng, size: rng.normal(mean, deviation, size)


def build_beta_sampler(a, b):
    return lambda rng, size: rng.beta(a, b, size)


def build_binomial_sampler(trials, rate):
    return lambda rng, size: rng.binomial(trials, rate, size) / trials


def build_mixture_sampler(rate, rare, usual):
    return lambda rng, size: np.where(rng.random(size) < rate, rare(rng, size), usual(rng, size))


def build_rating_sampler(*weights):
    return lambda rng, size: rng.choice(5, size, p=weights) + 1.0


def sample_right_skewed(rng, size):
    return rng.exponential(1, size)


def sample_left_skewed(rng, size):
    return 2 - rng.exponential(1, size)


FLAKY_SAMPLER = build_mixture_sampler(0.1, build_normal_sampler(0, 0), build_normal_sampler(0.9, 0.03))
# In each entry, all workflows have the same true mean.
DISTRIBUTIONS = {
    "Normal": [build_normal_sampler(0.7, 0.08)] * 2,
    "Pass or fail": [build_binomial_sampler(1, 0.7)] * 2,
    "Pass or fail, near the ceiling": [build_binomial_sampler(1, 0.88)] * 2,
    "Both score 0 one time in ten": [FLAKY_SAMPLER] * 2,
    "Four alike, skewed": [build_beta_sampler(5, 0.5)] * 4,
    "Opposite skews": [sample_right_skewed, sample_left_skewed],
    "Three different skews": [sample_right_skewed, build_normal_sampler(1, 0.3), sample_left_skewed],
    "Log-normal, against steady": [
        lambda rng, size: rng.lognormal(0, 1, size),
        build_normal_sampler(1.6487, 0.5),
    ],
    "Gamma, against steady": [lambda rng, size: rng.gamma(0.5, 2, size), build_normal_sampler(1, 0.3)],
    "Pareto, against steady": [lambda rng, size: 1 + rng.pareto(3, size), build_normal_sampler(1.5, 0.2)],
    "Near the ceiling, against steady": [build_beta_sampler(2, 0.35), build_beta_sampler(40, 7)],
    "Ratings, split against central": [
        build_rating_sampler(0.1, 0.1, 0.05, 0.2, 0.55),
        build_rating_sampler(0, 0, 0.2, 0.6, 0.2),
    ],
    "A share of 5 fields, against one of 40": [
        build_binomial_sampler(5, 0.92),
        build_binomial_sampler(40, 0.92),
    ],
    "Falls to 0.5 on 15%, against steady": [
        build_mixture_sampler(0.15, build_normal_sampler(0.5, 0.1), build_normal_sampler(0.9, 0.03)),
        build_normal_sampler(0.84, 0.04),
    ],
    "Scores 0 one time in ten, against steady": [FLAKY_SAMPLER, build_normal_sampler(0.81, 0.03)],
    "Scores 0 one time in five, against steady": [build_binomial_sampler(1, 0.8), build_beta_sampler(16, 4)],
}
IDENTICAL_DISTRIBUTIONS = [name for name, samplers in DISTRIBUTIONS.items() if len(set(samplers)) == 1]
# The best workflow, a cheap one whose mean is just outside the margin, and the margin.
OUTSIDE_MARGIN = {
    "Normal": (build_normal_sampler(0.8, 0.05), build_normal_sampler(0.7495, 0.05), 0.05),
    "Near the ceiling": (build_beta_sampler(3.8, 0.2), build_beta_sampler(3.396, 0.604), 0.1),
    "Pass or fail": (build_binomial_sampler(1, 0.95), build_binomial_sampler(1, 0.748), 0.2),
    "Scores 0 one time in ten": (build_normal_sampler(0.9, 0.03), FLAKY_SAMPLER, 0.089),
}


def draw_scores(samplers, project_count, rng):
    return np.array([sampler(rng, project_count) for sampler in samplers])


def build_ranking(scores, **options):
    return Ranking(
        {f"w{index}": dict(enumerate(row)) for index, row in enumerate(scores.tolist())}, **options
    )


def simulate_rankings(samplers, project_count, trial_count, **options):
    rng = np.random.default_rng(1)
    return (build_ranking(draw_scores(samplers, project_count, rng), **options) for _ in range(trial_count))


def measure_rate(predicate, samplers, project_count, trial_count, **options):
    rankings = simulate_rankings(samplers, project_count, trial_count, **options)
    return sum(bool(predicate(ranking)) for ranking in rankings) / trial_count


@cache
def find_true_leads(shape):
    """Return the pairs in which the first workflow truly wins more projects than it loses."""
    scores = draw_scores(DISTRIBUTIONS[shape], POPULATION_SIZE, np.random.default_rng(0))
    pairs = permutations(range(len(scores)), 2)
    return {(f"w{a}", f"w{b}") for a, b in pairs if np.sign(scores[a] - scores[b]).mean() > TIE_TOLERANCE}


def has_false_claim(ranking, true_leads):
    """Return True if the winner, a pair's verdict or "better on average" contradicts `true_leads`.

    "Better on average" is false in all of `DISTRIBUTIONS`.
    """
    pairs = (pair for pair in permutations(ranking.scores, 2) if pair not in true_leads)
    if any(ranking.compute_verdict(*pair) > 0 for pair in pairs):
        return True
    lead = compute_winner_lead(ranking)
    return bool(lead and lead.on_average)


def measure_false_claims(shape, project_count, trial_count, slice_count=0):
    """Return the share of campaigns with a false claim, overall or in a slice of `project_count` projects."""
    rng, false_count = np.random.default_rng(1), 0
    for _ in range(trial_count):
        scores = draw_scores(DISTRIBUTIONS[shape], project_count * max(1, slice_count), rng)
        rankings = [build_ranking(scores, level=OVERALL_LEVEL)]
        rankings += [
            build_ranking(part, level=SLICES_LEVEL / slice_count, scale=rankings[0].scale)
            for part in (np.hsplit(scores, slice_count) if slice_count else [])
        ]
        false_count += any(has_false_claim(ranking, find_true_leads(shape)) for ranking in rankings)
    return false_count / trial_count


def measure_false_cheapest(best, cheap, margin, project_count, trial_count, cheap_count=4):
    """Return how often a `cheap` workflow is named, and how often it is said to be within `margin` on average."""
    usd, counts = {f"w{index}": -index for index in range(cheap_count + 1)}, Counter()
    for ranking in simulate_rankings([best, *[cheap] * cheap_count], project_count, trial_count):
        margins = Margins(ranking)
        if (name := margins.find_cheapest(usd, margin)) not in (None, "w0"):
            counts["named"] += 1
            counts["on average"] += compute_lead(ranking, name, margins.level, margin=margin).on_average
    return counts["named"] / trial_count, counts["on average"] / trial_count


def fails_gate(ranking):
    return any(has_regressed(ranking, name, "w0") for name in ranking.scores if name != "w0")


def measure_conclusive_rate(samplers, project_count, trial_count):
    """Return the share of campaigns that have a winner once they add the suggested number of projects."""
    rng, outcomes = np.random.default_rng(1), []
    for _ in range(trial_count):
        scores = draw_scores(samplers, project_count, rng)
        if extra_count := build_ranking(scores).additional_projects_needed:
            extended = np.hstack([scores, draw_scores(samplers, extra_count, rng)])
            outcomes.append(build_ranking(extended).winner is not None)
    return sum(outcomes) / len(outcomes)
