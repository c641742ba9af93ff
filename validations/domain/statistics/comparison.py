"""Computes means and paired differences over the units that all sides scored."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from validations.domain.statistics import ALPHA
from validations.domain.statistics.distributions import compute_t_critical_value
from validations.domain.statistics.student import compute_standard_deviation, compute_t_bounds


@dataclass(frozen=True)
class Difference:
    """The mean of after minus before. `low` and `high` are None if `count` is too small for an interval."""

    count: int = 0
    delta: float | None = None
    low: float | None = None
    high: float | None = None
    spread: float = 0.0
    wins: int = 0
    ties: int = 0
    losses: int = 0

    @property
    def direction(self) -> int:
        """1 or -1 if the interval excludes zero, else 0, so that the direction always agrees with the interval."""
        if self.low is None or self.high is None:
            return 0
        return (self.low > 0) - (self.high < 0)


def find_common_units[Unit: Hashable](series: Iterable[Mapping[Unit, float | None]]) -> list[Unit]:
    """Return the units that have a score in all `series`, in the order of the first."""
    units: list[Unit] | None = None
    for scores in series:
        units = [unit for unit in (scores if units is None else units) if scores.get(unit) is not None]
    return units or []


def compute_mean(values: Iterable[float]) -> float | None:
    rows = list(values)
    return math.fsum(rows) / len(rows) if rows else None


def compute_weighted_mean(pairs: Iterable[tuple[float, float]]) -> float | None:
    """Return the mean of the (value, weight) `pairs`, or None if the total weight is zero."""
    rows = list(pairs)
    total = math.fsum(weight for _, weight in rows)
    return math.fsum(value * weight for value, weight in rows) / total if total else None


def compute_critical_value(count: int, comparison_count: int) -> float:
    """Return Student's two-sided t for `count` units, Bonferroni-corrected for `comparison_count`."""
    return compute_t_critical_value(count - 1, ALPHA / max(1, comparison_count))


def compute_paired_difference[Unit: Hashable](
    before: Mapping[Unit, float],
    after: Mapping[Unit, float],
    *,
    comparison_count: int = 1,
    min_spread: float = 0.0,
    decimals: int | None = None,
) -> Difference:
    """Return the paired t-interval over the units that both sides scored, with Bonferroni's correction.

    `min_spread` is a floor on the standard deviation. With `decimals`, the bounds are rounded outward,
    so that the displayed interval is the one that decides.
    """
    differences = compute_differences(before, after)
    if (delta := compute_mean(differences)) is None:
        return Difference()
    count, low, high, spread = len(differences), None, None, 0.0
    if count > 1:
        spread = max(compute_standard_deviation(differences), min_spread)
        low, high = compute_t_bounds(delta, spread, count, ALPHA / (2 * max(1, comparison_count)))
        if decimals is not None:
            scale = 10**decimals
            low, high = math.floor(low * scale) / scale, math.ceil(high * scale) / scale
    wins, losses = (
        sum(difference > 0 for difference in differences),
        sum(difference < 0 for difference in differences),
    )
    return Difference(count, delta, low, high, spread, wins, count - wins - losses, losses)


def compute_differences[Unit: Hashable](
    before: Mapping[Unit, float], after: Mapping[Unit, float]
) -> list[float]:
    """Return `after` minus `before` for each common unit. A rounding error counts as a tie."""
    return [
        0.0 if math.isclose(after[unit], before[unit]) else after[unit] - before[unit]
        for unit in find_common_units([before, after])
    ]
