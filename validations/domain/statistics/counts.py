"""Exact tests on counts of independent trials."""

import math
from collections.abc import Iterable
from statistics import NormalDist

lazy import numpy as np

from validations.domain.statistics.distributions import compute_beta_quantile, compute_binomial_tail


def compute_sign_test(wins: int, losses: int) -> float:
    """Return the one-sided p-value of the exact sign test that `wins` outnumber `losses`. Ties are excluded."""
    return compute_binomial_tail(wins, wins + losses, 0.5)


def compute_poisson_binomial_tail(successes: int, probabilities: Iterable[float]) -> float:
    """Return the probability of `successes` or more, over one trial for each of `probabilities`."""
    if successes <= 0:
        return 1.0
    mass = np.ones(1)
    for probability in probabilities:
        mass = np.convolve(mass, (1 - probability, probability))
    return min(1.0, float(mass[successes:].sum()))


def compute_clopper_pearson_bounds(successes: int, trials: int, level: float) -> tuple[float, float]:
    """Return the lower and upper exact bounds of a proportion. Each is wrong with probability `level` at most."""
    failures = trials - successes
    low = compute_beta_quantile(level, successes, failures + 1) if successes else 0.0
    high = compute_beta_quantile(1 - level, successes + 1, failures) if failures else 1.0
    return low, high


def compute_bonett_price_bounds(wins: float, ties: float, losses: float, level: float) -> tuple[float, float]:
    """Return Bonett and Price's bounds of the share of wins less that of losses. Each is one-sided at `level`."""
    count = wins + ties + losses + 2
    net, decided = (wins - losses) / count, (wins + losses + 2) / count
    margin = NormalDist().inv_cdf(1 - level) * math.sqrt((decided - net**2) / count)
    return net - margin, net + margin
