"""Fisher's sign-flip permutation test of paired differences, and the confidence interval that inverts it.

Under the null hypothesis each difference is as likely to have the opposite sign. Flipping a subset of the signs
raises the sum exactly when the subset's mean is negative, so the test and its interval are both read from the
sorted means of the subsets (Hartigan, 1969).
"""

import math
from collections.abc import Sequence
from functools import lru_cache

lazy import numpy as np
lazy from numpy.typing import NDArray

MAX_EXACT_COUNT = 14  # with more differences, 2 ** MAX_EXACT_COUNT subsets are drawn with a fixed seed
DECIMALS = 9  # absorbs floating-point error, so that differences which cancel give a mean of zero


class SignFlipTest:
    def __init__(self, differences: Sequence[float], weights: Sequence[float] | None = None) -> None:
        """`weights` are positive, and equal by default. The order of `differences` does not affect the result."""
        rows = sorted(zip(differences, weights or [1.0] * len(differences), strict=True))
        values, unit_weights = np.array(rows, dtype=float).reshape(-1, 2).T
        self.mean = float(values @ unit_weights / unit_weights.sum()) if rows else 0.0
        sums, totals = _sum_subsets(np.stack([values * unit_weights, unit_weights]))
        is_filled = totals > 0
        self._subset_means = np.sort((sums[is_filled] / totals[is_filled]).round(DECIMALS))
        self._subset_count = len(totals)
        self._empty_count = self._subset_count - len(self._subset_means)

    def compute_p_value(self, direction: int) -> float:
        """Return the one-sided p-value that the mean is positive (`direction` 1) or negative (-1)."""
        opposing = int((direction * self._subset_means <= 0).sum())
        return (self._empty_count + opposing) / self._subset_count

    def compute_bounds(self, level: float) -> tuple[float, float]:
        """Return the bounds of the mean, which exclude zero exactly when a p-value is `level` or less.

        They are infinite when the differences are too few to reach `level`.
        """
        index = math.floor(level * self._subset_count + 10**-DECIMALS) - self._empty_count
        if index < 0:
            return -math.inf, math.inf
        return float(self._subset_means[index]), float(self._subset_means[-1 - index])


def _sum_subsets(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the sum of each subset of the columns of `rows`. Columns are looked up eight at a time."""
    padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 8)))
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0, bitorder="little")
    masks = _draw_masks(rows.shape[1])
    sums = np.zeros((len(rows), masks.shape[1]))
    for index, mask in enumerate(masks):
        sums += (padded[:, 8 * index : 8 * index + 8] @ bits).take(mask, axis=1)
    return sums


@lru_cache(maxsize=8)
def _draw_masks(count: int) -> NDArray[np.uint8]:
    """Return one column of bit masks for each subset of `count` items. The first subset is the empty one."""
    if count <= MAX_EXACT_COUNT:
        return np.arange(2**count, dtype="<u2").view(np.uint8).reshape(-1, 2).T[: math.ceil(count / 8)]
    shape = (math.ceil(count / 8), 2**MAX_EXACT_COUNT)
    masks: NDArray[np.uint8] = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    masks[:, 0] = 0
    return masks
