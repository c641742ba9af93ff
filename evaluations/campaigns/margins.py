"""Finds the cheapest workflow within a score margin, and bounds ties. Has no Django dependency."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import permutations
from statistics import fmean

from evaluations.campaigns.leads import compute_max_shortfall
from evaluations.campaigns.ranking import Ranking, is_significant
from evaluations.campaigns.regressions import has_excess_omissions
from validations.domain.statistics.counts import compute_sign_test
from validations.domain.statistics.student import compute_standard_deviation, compute_t_bounds

MAX_TIED_COMPARED = 10  # every ordered pair of them is bounded


class Margins:
    def __init__(self, ranking: Ranking) -> None:
        self.ranking = ranking
        # Bonferroni's correction: each rival of the true best can appear close to it.
        self.level = ranking.level / max(1, len(ranking.scores) - 1)

    def find_cheapest(self, usd: Mapping[str, float], margin: float) -> str | None:
        """Return the cheapest workflow that is within `margin` of every other, since the true best is unknown."""
        if not self.ranking.is_decidable:
            return None
        best_first = [standing.workflow for standing in self.ranking.standings]
        for workflow in sorted((name for name in best_first if name in usd), key=usd.__getitem__):
            if all(self._is_within(workflow, other, margin) for other in best_first if other != workflow):
                return workflow
        return None

    def _is_within(self, workflow: str, other: str, margin: float) -> bool:
        if has_excess_omissions(self.ranking, workflow, other):
            return False
        if self.ranking.compute_verdict(workflow, other) > 0:
            return True
        if self._is_binary:  # most projects tie whatever the pass rates, so only the mean is informative
            return compute_max_shortfall(self.ranking, workflow, other, self.level) <= margin
        return all(
            self._is_non_inferior(interpretation.compute_gains(workflow, other), margin)
            for interpretation in self.ranking.interpretations
        )

    def _is_non_inferior(self, gains: list[float], margin: float) -> bool:
        """Return True if the sign test shows `gains` within `margin` on most projects, and the t-test agrees."""
        outside_count = sum(gain < -margin and not math.isclose(gain, -margin) for gain in gains)
        if not is_significant(compute_sign_test(len(gains) - outside_count, outside_count), self.level):
            return False
        low, _high = compute_t_bounds(fmean(gains), compute_standard_deviation(gains), len(gains), self.level)
        return low >= -margin

    @cached_property
    def tied_workflows(self) -> list[str]:
        """The first MAX_TIED_COMPARED workflows that are statistically tied with the leader."""
        if not self.ranking.is_decidable or self.ranking.winner:
            return []
        return self.ranking.contenders[:MAX_TIED_COMPARED]

    @cached_property
    def tie_width(self) -> float | None:
        """The most by which the true means of two tied workflows can differ, rare failures included."""
        pairs = permutations(self.tied_workflows, 2)
        return max((compute_max_shortfall(self.ranking, *pair, self.level) for pair in pairs), default=None)

    def find_pareto_optimal(self, usd: Mapping[str, float]) -> set[str]:
        """Return the workflows that no other dominates on mean score and on cost in `usd`."""
        points = {
            standing.workflow: (standing.rank, usd[standing.workflow])
            for standing in self.ranking.standings
            if standing.workflow in usd
        }

        def is_dominating(first: tuple[int, float], second: tuple[int, float]) -> bool:
            return first != second and first[0] <= second[0] and first[1] <= second[1]

        return {
            name
            for name, point in points.items()
            if not any(is_dominating(second, point) for second in points.values())
        }

    @cached_property
    def _is_binary(self) -> bool:
        endpoints = {self.ranking.scale.minimum, self.ranking.scale.maximum}
        return all(score in endpoints for row in self.ranking.scores.values() for score in row.values())
