"""Ranks workflows on the projects that they all have a score for. Has no Django dependency."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from evaluations.campaigns.scale import Scale
from validations.domain.statistics import ALPHA
from validations.domain.statistics.assurance import compute_sign_test_assurance
from validations.domain.statistics.comparison import (
    Difference,
    compute_differences,
    compute_mean,
    compute_paired_difference,
    find_common_units,
)
from validations.domain.statistics.counts import compute_sign_test

MIN_PROJECTS = 6
# One-sided significance levels. The overall ranking gets the smallest at which MIN_PROJECTS wins are
# significant, and the slices share the rest of ALPHA, so a breakdown never changes the overall result.
OVERALL_LEVEL = 0.5**MIN_PROJECTS
SLICES_LEVEL = ALPHA / 2 - OVERALL_LEVEL
MAX_EXTRA_PROJECTS = 100  # or the current number of projects, if that is larger
TARGET_ASSURANCE = 0.8

Scores = Mapping[int, float]  # by project


class AlternativeScores(NamedTuple):
    """The scores that would change if `options` had other values than the inferred ones."""

    options: frozenset[str]
    scores: Mapping[str, Scores]


@dataclass(frozen=True)
class Standing:
    workflow: str
    rank: int
    score: float
    tied_with_best: bool


class Ranking:
    """A ranking at equal scope. Unless `is_valid`, it has means and ranks but no verdict.

    `level` is the one-sided significance level. `find_omissions` returns the projects on which one workflow
    omitted more of its source than another. A verdict must also hold under each of `alternative_scores`.
    """

    def __init__(
        self,
        scores: Mapping[str, Scores],
        *,
        lower_is_better: bool = False,
        is_valid: bool = True,
        level: float = OVERALL_LEVEL,
        scale: Scale | None = None,
        find_omissions: Callable[[str, str], set[int]] = lambda workflow, other: set(),
        alternative_scores: Sequence[AlternativeScores] = (),
    ) -> None:
        self.is_valid = is_valid
        self.level = level
        self._find_omissions = find_omissions
        self.common_projects = find_common_units(scores.values())
        self.scores = {
            name: {project: project_scores[project] for project in self.common_projects}
            for name, project_scores in scores.items()
        }
        self.sign = -1 if lower_is_better else 1
        self.pair_count = math.comb(len(scores), 2)
        self.scale = scale or Scale.infer([score for row in scores.values() for score in row.values()])
        self._alternative_scores = alternative_scores
        self._gains: dict[tuple[str, str], list[float]] = {}

    @cached_property
    def rankings_by_options(self) -> list[tuple[frozenset[str], Ranking]]:
        """(options, ranking) for each interpretation, the inferred one first. Empty if no alternative differs."""
        rankings = [
            (alternative.options, self._replace_scores(alternative.scores))
            for alternative in self._alternative_scores
        ]
        rankings = [(options, ranking) for options, ranking in rankings if ranking.scores != self.scores]
        return [(frozenset(), self._replace_scores({})), *rankings] if rankings else []

    def find_sensitive_options(self, claim: Callable[[Ranking], object]) -> list[str]:
        """Return the options whose value changes the result of `claim`.

        Combinations of options count only if no single option changes it.
        """
        claims = [(options, claim(ranking)) for options, ranking in self.rankings_by_options]
        changing_options = [options for options, result in claims if result != claims[0][1]]
        single_options = [options for options in changing_options if len(options) == 1]
        return sorted(frozenset().union(*single_options or changing_options))

    @property
    def is_decidable(self) -> bool:
        return self.is_valid and self.pair_count > 0 and len(self.common_projects) >= MIN_PROJECTS

    @property
    def interpretations(self) -> list[Ranking]:
        """The rankings in which a claim must hold: one for each interpretation, or only this one."""
        return [ranking for _options, ranking in self.rankings_by_options] or [self]

    def compute_gains(self, workflow: str, other: str) -> list[float]:
        """Return the advantage of `workflow` over `other` on each common project. Positive is better."""
        if (workflow, other) not in self._gains:
            differences = compute_differences(self.scores[other], self.scores[workflow])
            self._gains[workflow, other] = [self.sign * difference for difference in differences]
        return self._gains[workflow, other]

    def compute_difference(self, workflow: str, other: str) -> Difference:
        """Return the scores of `workflow` minus those of `other`, with a t-interval over all interpretations."""
        differences = [
            compute_paired_difference(
                ranking.scores[other], ranking.scores[workflow], comparison_count=self.pair_count
            )
            for ranking in self.interpretations
        ]
        wins, losses = count_signs(self.compute_gains(workflow, other))
        return replace(
            differences[0],
            wins=wins,
            losses=losses,
            low=min(difference.low or 0 for difference in differences) if self.is_decidable else None,
            high=max(difference.high or 0 for difference in differences) if self.is_decidable else None,
        )

    def _replace_scores(self, overrides: Mapping[str, Scores]) -> Ranking:
        return Ranking(
            {
                name: {
                    project: overrides.get(name, project_scores).get(project, score)
                    for project, score in project_scores.items()
                }
                for name, project_scores in self.scores.items()
            },
            lower_is_better=self.sign < 0,
            is_valid=self.is_valid,
            level=self.level,
            scale=self.scale,
            find_omissions=self._find_omissions,
        )

    def find_omissions(self, workflow: str, other: str) -> set[int]:
        return self._find_omissions(workflow, other).intersection(self.common_projects)

    def compute_verdict(self, workflow: str, other: str) -> int:
        """Return 1 if `workflow` beats `other`, -1 if `other` beats it, and 0 if neither is shown."""
        return self._is_better(workflow, other) - self._is_better(other, workflow)

    def _is_better(self, workflow: str, other: str) -> bool:
        if workflow in self._top_tier and other not in self._top_tier:
            return True
        return self.is_decidable and self._is_significantly_better(
            workflow, other, self.level / self.pair_count
        )

    @cached_property
    def _top_tier(self) -> list[str]:
        """The fewest leading workflows that each beat all the rest. A winner is a tier of one.

        This is an intersection-union test: all of its comparisons must pass, so none is corrected for the others.
        """
        order = sorted(self._means, key=lambda name: -self.sign * self._means[name])
        for size in range(1, len(order) if self.is_decidable else 0):
            pairs = product(reversed(order[:size]), order[size:])
            if all(self._is_significantly_better(workflow, other, self.level) for workflow, other in pairs):
                return order[:size]
        return order

    def _is_significantly_better(self, workflow: str, other: str, level: float) -> bool:
        """Return True if `workflow` has the better mean and passes the sign test at `level` in all interpretations."""
        return self._is_ahead(self._means[workflow], self._means[other]) and all(
            is_significant_lead(ranking._compute_adjusted_gains(workflow, other), level)
            for ranking in self.interpretations
        )

    def _compute_adjusted_gains(self, workflow: str, other: str) -> list[float]:
        """Return the gains of `workflow`, in which a win counts as a tie if it omitted more of its source."""
        omissions = self.find_omissions(workflow, other)
        gains = zip(self.common_projects, self.compute_gains(workflow, other), strict=True)
        return [min(gain, 0) if project in omissions else gain for project, gain in gains]

    def leads_only_by_omission(self, workflow: str, other: str) -> bool:
        """Return True if `workflow` would beat `other`, but for the projects on which it omitted more."""
        return (
            self.is_decidable
            and is_significant_lead(self.compute_gains(workflow, other), self.level)
            and not is_significant_lead(self._compute_adjusted_gains(workflow, other), self.level)
        )

    @cached_property
    def _means(self) -> dict[str, float]:
        return {
            name: value
            for name, row in self.scores.items()
            if (value := compute_mean(row.values())) is not None
        }

    @cached_property
    def standings(self) -> list[Standing]:
        """Best first. Equal means share a rank."""
        means = self._means
        ranks = {
            name: 1 + sum(self._is_ahead(other, value) for other in means.values())
            for name, value in means.items()
        }
        best = [name for name in ranks if ranks[name] == 1]
        return [
            Standing(
                name, ranks[name], means[name], all(self.compute_verdict(name, top) >= 0 for top in best)
            )
            for name in sorted(ranks, key=lambda name: (ranks[name], name))
        ]

    @property
    def contenders(self) -> list[str]:
        """The leader, then those that it does not beat."""
        return [standing.workflow for standing in self.standings if standing.tied_with_best]

    @property
    def winner(self) -> str | None:
        return self.contenders[0] if self.is_decidable and len(self.contenders) == 1 else None

    @cached_property
    def winner_sensitive_options(self) -> list[str]:
        """The match options whose value determines whether there is a winner, or which."""
        return self.find_sensitive_options(lambda ranking: ranking.winner)

    @cached_property
    def additional_projects_needed(self) -> int | None:
        """The number of additional projects with which the leader would probably win.

        None if the ranking is decided or undecidable, or if no practical number would decide it.
        """
        if not self.is_decidable or self.winner or self.winner_sensitive_options:
            return None
        leader, *rivals = self.contenders
        if any(not self._is_ahead(self._means[leader], self._means[rival]) for rival in rivals):
            return None
        counts = [
            count_signs(self._compute_adjusted_gains(leader, rival))
            for rival in rivals
            if not self._is_significantly_better(leader, rival, self.level)
        ]

        def is_sufficient(extra_count: int) -> bool:
            growth = extra_count / len(self.common_projects)  # ties are assumed to keep their share
            assurances = (
                compute_sign_test_assurance(wins, losses, int(growth * (wins + losses)), self.level)
                for wins, losses in counts
            )
            return math.prod(assurances) >= TARGET_ASSURANCE

        limit = max(MAX_EXTRA_PROJECTS, len(self.common_projects))
        if any(self.leads_only_by_omission(leader, rival) for rival in rivals) or not is_sufficient(limit):
            return None
        extra_count = bisect_left(range(limit), True, lo=1, key=is_sufficient)
        step = int(10 ** max(0, len(str(extra_count)) - 2))  # two significant digits
        return math.ceil(extra_count / step) * step

    def _is_ahead(self, score: float, other_score: float) -> bool:
        return self.sign * (score - other_score) > 0 and not math.isclose(score, other_score)


def count_signs(gains: Sequence[float]) -> tuple[int, int]:
    """Return the number of positive and of negative `gains`."""
    return sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)


def is_significant_lead(gains: Sequence[float], level: float) -> bool:
    """Return True if the sum of `gains` is positive and the exact sign test rejects at `level`."""
    return math.fsum(gains) > 0 and is_significant(compute_sign_test(*count_signs(gains)), level)


def is_significant(p_value: float, level: float) -> bool:
    """Return True if `p_value` is at most `level`. Exact p-values can equal it, up to a rounding error."""
    return p_value <= level or math.isclose(p_value, level)
