"""One step's verdict over many projects. The sampling unit is the project, regardless of its number of runs.

Preference and harm are tested separately, so that a gain in one never hides the other. docs/method.md names each
test.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import fmean
from typing import NamedTuple

from validations.domain.edits.verdicts import (
    FALSE_ALARM_RATE,
    MIN_NET_SHARE,
    NEGLIGIBLE_NET_SHARE,
    Tally,
    Verdict,
    compute_error_p_value,
    compute_significance_level,
    compute_verdict,
    is_negligible,
    sum_tallies,
)
from validations.domain.statistics import ALPHA
from validations.domain.statistics.comparison import Difference
from validations.domain.statistics.counts import compute_poisson_binomial_tail
from validations.domain.statistics.distributions import compute_binomial_tail
from validations.domain.statistics.sign_flip import SignFlipTest

MIN_PROJECTS = 6


class StepResult(NamedTuple):
    """One step's result in one run, over all its iterations. For a project, each field is the mean over its runs."""

    tally: Tally
    alerts: float  # suspicions included
    sure_alerts: float
    net: float
    alerted: float
    sure: float
    net_error_sign: float  # 1 if errors exceed repairs, -1 if repairs exceed errors, else 0
    damaged: float  # the same sign, only for a sure alert or an excess that false alarms do not explain
    clearly_hurt: float  # damaged, or degraded on the run's own edits

    @property
    def helped(self) -> bool:
        return self.net >= MIN_NET_SHARE

    @property
    def hurt(self) -> bool:
        return self.net <= -MIN_NET_SHARE


def average_results(results: Sequence[StepResult]) -> StepResult:
    if len(results) == 1:
        return results[0]
    tallies, *fields = zip(*results, strict=True)
    return StepResult(Tally(*(count / len(results) for count in sum_tallies(tallies))), *map(fmean, fields))


@lru_cache(maxsize=4096)
def compute_result(tally: Tally, alerts: int = 0, sure_alerts: int = 0) -> StepResult:
    net_errors = max(tally.alerted, bool(sure_alerts)) - tally.repaired
    sign = (net_errors > 0) - (net_errors < 0)
    # One error alone is left to the test of how many projects have any.
    is_large = abs(net_errors) > 1 and compute_error_p_value(abs(net_errors), tally.total) <= FALSE_ALARM_RATE
    damaged = sign if is_large or (sure_alerts and sign > 0) else 0
    return StepResult(
        tally=tally,
        alerts=alerts,
        sure_alerts=sure_alerts,
        net=tally.net_share,
        alerted=bool(alerts),
        sure=bool(sure_alerts),
        net_error_sign=sign,
        damaged=damaged,
        clearly_hurt=damaged > 0 or compute_verdict(tally, step_count=1) is Verdict.DEGRADED,
    )


@dataclass(frozen=True)
class PooledStatistics:
    projects: Sequence[StepResult]
    step_count: int = 1  # the number of steps that made edits, for the multiple-comparison correction

    @property
    def has_enough_projects(self) -> bool:
        return len(self.projects) >= MIN_PROJECTS

    @cached_property
    def verdict(self) -> Verdict:
        """The pooled verdict. It is never `unchanged`, since a step with no edit may still have moved text."""
        if (
            self.direction < 0
            or self.has_significant_errors
            or (self.has_harmed_subset and self._has_no_improved_project)
        ):
            return Verdict.DEGRADED
        return Verdict.IMPROVED if self.direction > 0 else Verdict.UNCLEAR

    @cached_property
    def effect(self) -> Difference:
        """The mean net share of the edited projects, from -1 to 1, with the interval of its sign-flip test.

        There is no interval with too few projects, nor when all agree exactly, which would give it no width.
        There is no effect if the judge decided few edits, since a net share near 0 would read as no difference.
        """
        if self.tally.is_mostly_undecided:
            return Difference()
        if not self._edited_projects:
            return Difference(delta=0.0)
        low, high = self._preference_test.compute_bounds(self._significance_level)
        if not self.has_enough_projects or low == high or math.isinf(low):
            return Difference(len(self._edited_projects), self._preference_test.mean)
        return Difference(len(self._edited_projects), self._preference_test.mean, low, high)

    @cached_property
    def direction(self) -> int:
        """1 or -1 if the preference is significant and at least MIN_NET_SHARE in size; otherwise 0."""
        if not self.has_enough_projects or self.tally.is_mostly_undecided:
            return 0
        return next((sign for sign in (1, -1) if self._is_preferred(sign, self._significance_level)), 0)

    @cached_property
    def has_significant_errors(self) -> bool:
        """Whether the step adds more errors than false alarms explain, and more than it repairs."""
        return (
            self.has_enough_projects and self._adds_errors and self._harm_p_value <= self._significance_level
        )

    @cached_property
    def has_suspected_errors(self) -> bool:
        """Whether the added errors are significant before the correction, or occur on half the edited projects."""
        is_widespread = 2 * self.error_project_count >= len(self._edited_projects)
        return self._adds_errors and (is_widespread or self._harm_p_value <= ALPHA)

    @cached_property
    def has_harmed_subset(self) -> bool:
        """Whether more projects are clearly hurt than chance explains, regardless of the mean effect."""
        hurt_count = _round_down(sum(project.clearly_hurt for project in self._edited_projects))
        is_significant = (
            compute_binomial_tail(hurt_count, len(self._edited_projects), ALPHA) <= self._significance_level
        )
        return self.has_enough_projects and is_significant and self.tally.repaired <= self.tally.alerted

    @cached_property
    def is_nominally_worse(self) -> bool:
        """Whether the step is significantly worse before the correction. This prompts a check, not a verdict."""
        return self.has_enough_projects and self._is_preferred(-1, ALPHA / 2)

    @cached_property
    def negligible(self) -> bool:
        """Whether the effect is shown to be small, over the edits and over the projects, and hides no harm."""
        if not (self.has_enough_projects and self._edited_projects) or self.verdict is not Verdict.UNCLEAR:
            return False
        if self.sure or self.has_suspected_errors or self.has_harmed_subset or self.tally.is_mostly_undecided:
            return False
        if max(self.alerted - self.error_project_count, self.clearly_hurt) > ALPHA * len(self.projects):
            return False
        untouched = Tally(same=len(self.projects) - len(self._edited_projects))
        low, high = SignFlipTest([project.net for project in self.projects]).compute_bounds(ALPHA)
        is_small = max(-low, high, abs(self._preference_test.mean)) < NEGLIGIBLE_NET_SHARE
        return is_small and is_negligible(sum_tallies([self.tally, untouched]))

    @cached_property
    def tally(self) -> Tally:
        return sum_tallies(project.tally for project in self.projects)

    @cached_property
    def helped(self) -> int:
        return sum(project.helped for project in self.projects)

    @cached_property
    def hurt(self) -> int:
        return sum(project.hurt for project in self.projects)

    @cached_property
    def clearly_hurt(self) -> int:
        return sum(project.clearly_hurt > 0 for project in self.projects)

    @cached_property
    def alerted(self) -> int:
        return sum(project.alerted > 0 for project in self.projects)

    @cached_property
    def error_project_count(self) -> int:
        return sum(project.net_error_sign > 0 for project in self.projects)

    @cached_property
    def repaired(self) -> int:
        return sum(project.tally.repaired > 0 for project in self.projects)

    @cached_property
    def sure(self) -> int:
        return sum(project.sure > 0 for project in self.projects)

    @property
    def _significance_level(self) -> float:
        return compute_significance_level(self.step_count)

    @cached_property
    def _edited_projects(self) -> list[StepResult]:
        """The projects that the step edited. An unedited project cannot be hurt, so it is no evidence of safety."""
        return [project for project in self.projects if project.tally.total or project.sure]

    @cached_property
    def _preference_test(self) -> SignFlipTest:
        """The sign-flip test, with each project weighted by the square root of its edit count, like its precision."""
        weights = [math.sqrt(max(1, project.tally.total)) for project in self._edited_projects]
        return SignFlipTest([project.net for project in self._edited_projects], weights)

    def _is_preferred(self, sign: int, level: float) -> bool:
        return (
            sign * self._preference_test.mean >= MIN_NET_SHARE
            and self._preference_test.compute_p_value(sign) <= level
        )

    @property
    def _has_no_improved_project(self) -> bool:
        return not any(project.net > 0 for project in self.projects)

    @property
    def _adds_errors(self) -> bool:
        errors = math.fsum(max(project.tally.alerted, project.sure) for project in self.projects)
        return errors > self.tally.repaired

    @cached_property
    def _harm_p_value(self) -> float:
        """The smaller of two exact tests, doubled: errors on too many projects, or too many damaged projects.

        The first finds one error on every page. The second finds many errors on some, or on very long pages.
        """
        false_alarm_probabilities = [
            1 - (1 - FALSE_ALARM_RATE) ** max(1, result.tally.total) for result in self._edited_projects
        ]
        error_count = _round_down(sum(project.net_error_sign for project in self._edited_projects))
        damaged_count = _round_down(sum(project.damaged for project in self._edited_projects))
        return 2 * min(
            compute_poisson_binomial_tail(error_count, false_alarm_probabilities),
            compute_binomial_tail(damaged_count, len(self._edited_projects), FALSE_ALARM_RATE),
        )


def _round_down(count: float) -> int:
    return math.floor(round(count, 6))
