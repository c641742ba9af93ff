"""Gaffke's bound of a bounded mean, which allows for rare values that the sample does not contain.

The sample is extended with the lowest possible value, and the bound is a quantile of its mean under uniform
Dirichlet weights. On binary data this is Clopper-Pearson's bound. The quantile is computed with the saddlepoint
approximation (Barndorff-Nielsen's r*), which stays accurate at corrected levels.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

lazy import numpy as np
lazy from numpy.typing import NDArray

LOG_SHIFT_RANGE = (-40.0, 8.0)
BISECTION_STEPS = 36


def compute_gaffke_lower_bound(values: Sequence[float], minimum: float, level: float) -> float:
    """Return a bound that exceeds the true mean with probability `level`, if no value can be below `minimum`."""
    width = max(values) - minimum
    if width <= 0:
        return minimum
    scaled = (np.array([minimum, *values]) - minimum) / width
    target = NormalDist().inv_cdf(1 - level)
    low, high = LOG_SHIFT_RANGE
    for _ in range(BISECTION_STEPS):
        middle = (low + high) / 2
        bound, z_score = _evaluate_saddlepoint(scaled, math.exp(middle))
        low, high = (middle, high) if z_score > target else (low, middle)
    return minimum + width * bound


def _evaluate_saddlepoint(values: NDArray[np.float64], shift: float) -> tuple[float, float]:
    """Return the mean of `values` weighted by 1 / (value + `shift`), and the z-score of its lower tail."""
    shifted = values + shift
    mean = float((values / shifted).sum() / (1 / shifted).sum())
    likelihood_root = math.sqrt(2 * np.log(shifted / (mean + shift)).sum())
    wald_statistic = float(np.linalg.norm((values - mean) / shifted))
    return mean, likelihood_root + math.log(wald_statistic / likelihood_root) / likelihood_root
