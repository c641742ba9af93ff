"""Rank statistics, which do not depend on the distribution of the values."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from statistics import NormalDist


def compute_mann_whitney_test(sample: Sequence[float], control: Sequence[float]) -> float:
    """Return the one-sided p-value that `sample` tends to be lower than `control`.

    It uses the normal approximation without a correction for ties, which is conservative.
    """
    ordered = sorted(control)
    statistic = sum(bisect_left(ordered, value) + bisect_right(ordered, value) for value in sample) / 2
    pair_count = len(sample) * len(control)
    deviation = math.sqrt(pair_count * (len(sample) + len(control) + 1) / 12)
    return NormalDist(pair_count / 2, deviation).cdf(statistic)


def compute_spearman_bounds(rho: float, count: int, level: float) -> tuple[float, float]:
    """Return Fisher's bounds of a rank correlation over `count` pairs, with the Bonett-Wright variance."""
    limit = 1 - 1 / count  # a perfect correlation would give an interval of zero width
    center = math.atanh(max(-limit, min(rho, limit)))
    half_width = NormalDist().inv_cdf(1 - level) * math.sqrt((1 + rho**2 / 2) / (count - 3))
    return min(rho, math.tanh(center - half_width)), max(rho, math.tanh(center + half_width))
