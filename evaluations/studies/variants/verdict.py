"""Tests whether a variant is better than its study. The sampling unit is the project, and the test is symmetric."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from evaluations.studies.pooled import MIN_PROJECTS, PooledStatistics, compute_result
from validations.domain.edits.verdicts import Tally, Verdict, compute_significance_level
from validations.domain.statistics.comparison import Difference
from validations.domain.statistics.counts import compute_sign_test
from validations.domain.stored_json import stored_keys


@stored_keys("alerts sure_alerts usd seconds errors")
@dataclass(frozen=True)
class RunMetrics:
    """The metrics of one run. Its alerts are those of the steps that the two runs do not share."""

    alerts: int = 0
    sure_alerts: int = 0
    usd: float | None = None
    seconds: float | None = None
    errors: int = 0  # the sure or confirmed alerts whose harm is in its final version


@stored_keys(
    "better same worse study variant says_less unread undecided read identical same_start sees_losses"
)
@dataclass(frozen=True)
class TrialMetrics:
    """The metrics of one project: the outcomes of the differences between the two final versions."""

    better: int = 0  # in the variant
    same: int = 0
    worse: int = 0
    study: RunMetrics = field(default_factory=RunMetrics)
    variant: RunMetrics = field(default_factory=RunMetrics)
    says_less: int = 0  # among the ties: the judge preferred a text that leaves something out
    unread: int = 0
    undecided: int = 0  # the judge abstained, or does not know the language
    read: bool = True  # otherwise the judge does not know its language, and only alerts decide
    identical: bool = False
    same_start: bool = True
    sees_losses: bool = True  # the local judge cannot tell what one first version lacks of another

    @property
    def tally(self) -> Tally:
        return Tally(self.better, self.same, self.worse, undecided=self.undecided + self.unread)


@dataclass(frozen=True)
class VariantStatistics:
    projects: Sequence[TrialMetrics]
    try_number: int = 1

    @property
    def has_enough_projects(self) -> bool:
        return len(self.projects) >= MIN_PROJECTS

    @property
    def correction(self) -> int:
        """The divisor of the significance level: n × (n + 1) for try n. The reciprocals sum to 1 over all tries."""
        return self.try_number * (self.try_number + 1)

    @cached_property
    def pooled(self) -> PooledStatistics:
        results = [compute_result(project.tally) for project in self.projects]
        return PooledStatistics(results, self.correction)

    @property
    def effect(self) -> Difference:
        return self.pooled.effect

    @cached_property
    def verdict(self) -> Verdict:
        if self.projects and all(project.identical for project in self.projects):
            return Verdict.UNCHANGED
        if not self.has_enough_projects:
            return Verdict.UNCLEAR
        if self.pooled.direction < 0 or self.is_proven_to_add_errors:
            return Verdict.DEGRADED
        if self.pooled.direction > 0 and not self.adds_errors:
            return Verdict.IMPROVED
        return Verdict.UNCLEAR

    @property
    def negligible(self) -> bool:
        """Whether the effect is shown to be small, and no omission or unjudged difference could hide a larger one."""
        may_hide_difference = any(
            project.says_less or project.unread or not project.sees_losses for project in self.projects
        )
        if self.verdict is not Verdict.UNCLEAR or may_hide_difference or self.adds_errors:
            return False
        return self.newly_alerted <= self.no_longer_alerted and self.pooled.negligible

    @cached_property
    def newly_alerted(self) -> int:
        return sum(bool(project.variant.alerts) and not project.study.alerts for project in self.projects)

    @cached_property
    def no_longer_alerted(self) -> int:
        return sum(bool(project.study.alerts) and not project.variant.alerts for project in self.projects)

    @cached_property
    def damaged(self) -> int:
        """The number of projects whose final version has more errors in the variant."""
        return sum(project.variant.errors > project.study.errors for project in self.projects)

    @cached_property
    def repaired(self) -> int:
        return sum(project.variant.errors < project.study.errors for project in self.projects)

    @property
    def is_proven_to_add_errors(self) -> bool:
        """Whether an exact sign test, on the projects whose error counts differ, shows that the variant has more."""
        return compute_sign_test(self.damaged, self.repaired) <= compute_significance_level(self.correction)

    @property
    def adds_errors(self) -> bool:
        """Whether the variant has more errors in total, or on more projects. If so, its verdict is never
        `improved`.
        """
        net_added_errors = sum(project.variant.errors - project.study.errors for project in self.projects)
        return net_added_errors > 0 or self.damaged > self.repaired
