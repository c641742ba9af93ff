"""Student's t-interval of a mean. Applied to paired differences, it is the paired t-test."""

import math
from collections.abc import Sequence
from statistics import fmean

from validations.domain.statistics.distributions import compute_t_critical_value


def compute_standard_deviation(values: Sequence[float]) -> float:
    """Return the sample standard deviation of two or more `values`.

    Identical values would give an interval of zero width, so they are treated as if a zero had also been observed.
    """
    if math.isclose(min(values), max(values)):
        return abs(values[0]) / math.sqrt(len(values) + 1)
    center = fmean(values)
    return math.sqrt(math.fsum((value - center) ** 2 for value in values) / (len(values) - 1))


def compute_t_bounds(center: float, deviation: float, count: int, level: float) -> tuple[float, float]:
    """Return the bounds of the mean of `count` values. Each bound is wrong with probability `level`."""
    half_width = compute_t_critical_value(count - 1, 2 * level) * deviation / math.sqrt(count)
    return center - half_width, center + half_width
