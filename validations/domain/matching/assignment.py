"""Solves the assignment problem for two lists, without evaluating every pair of items."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

lazy import numpy as np
lazy from lap import lapjv

Assignment = list[tuple[int, int]]
# An item's values, each as a feature that all equivalent values share, with its weight.
Features = Iterable[tuple[Hashable, float]]

MIN_BLOCK_SIZE = 200  # columns


def solve_assignment(gains: Any) -> Assignment:
    """Return the (row, column) pairs that maximize the total of the matrix `gains`.

    The solver pads a matrix to a square, so a wide one is solved in blocks. The result is still optimal: a
    column that the optimum does not use is also unused when more columns are added.
    """
    costs = -np.asarray(gains, dtype=float)
    costs /= np.abs(costs).max(initial=0) or 1  # the solver treats 1e6 as infinity
    height, width = costs.shape
    if height > width:
        return sorted((row, column) for column, row in solve_assignment(-costs.T))
    chosen: list[int] = []
    block_size = max(height, MIN_BLOCK_SIZE)
    for start in range(0, width, block_size):
        columns = [*chosen, *range(start, min(start + block_size, width))]
        indexes, _rows = lapjv(costs[:, columns], extend_cost=True, return_cost=False)
        chosen = [columns[index] for index in indexes]
    return list(enumerate(chosen))


def solve_assignment_lazily(
    left: Sequence[Features], right: Sequence[Features], compute_gain: Callable[[int, int], float]
) -> Assignment:
    """Return the same optimum as `solve_assignment`, usually with one call of `compute_gain` per item.

    The weight of the features that two items share is an upper bound on their gain. Items are paired on those
    bounds, and the bounds of the chosen pairs are replaced by exact gains, until an assignment uses only exact
    gains, which proves it optimal. The number of extra candidates evaluated per row doubles in each round.
    """
    gains = _compute_upper_bounds(left, right)
    is_exact = np.zeros(gains.shape, dtype=bool)
    extra_count = 0
    while True:
        pairs = solve_assignment(gains)
        estimated_pairs = [pair for pair in pairs if not is_exact[pair]]
        if not estimated_pairs:
            return pairs
        for row, chosen in estimated_pairs:
            candidates = (
                np.argsort(np.where(is_exact[row], 1, -gains[row]))[:extra_count].tolist()
                if extra_count
                else []
            )
            for column in {chosen, *candidates}:
                if not is_exact[row, column]:
                    gains[row, column], is_exact[row, column] = compute_gain(row, column), True
        extra_count = 2 * extra_count + 1


def _compute_upper_bounds(left: Sequence[Features], right: Sequence[Features]) -> Any:
    left_index, right_index = _index_features(left), _index_features(right)
    bounds = np.zeros((len(left), len(right)))
    for (feature, weight, occurrence), rows in left_index.items():
        if columns := right_index.get((feature, weight, occurrence)):
            bounds[np.ix_(rows, columns)] += weight
    return bounds


def _index_features(items: Sequence[Features]) -> dict[tuple[Hashable, float, int], list[int]]:
    """Map (feature, weight, occurrence) to the indexes of `items`, so that two items share the lesser of their
    counts.
    """
    postings = defaultdict(list)
    for index, features in enumerate(items):
        for (feature, weight), count in Counter(features).items():
            for occurrence in range(count):
                postings[feature, weight, occurrence].append(index)
    return postings
