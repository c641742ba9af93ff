"""One step of a study: its rows from every run, its pooled verdict and its recommendation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from statistics import fmean
from typing import NamedTuple
from uuid import UUID

from evaluations.studies.pooled import PooledStatistics, StepResult, average_results, compute_result
from validations.domain.edits.verdicts import Tally, Verdict, compute_verdict, sum_tallies
from validations.domain.roles import SIDE_ROLES, Role
from validations.domain.statistics.comparison import compute_mean


class Recommendation(StrEnum):
    """The recommended action for a step, by decreasing urgency."""

    FIX = "fix"
    CHECK = "check"  # not degraded, but there are signs of harm
    KEEP = "keep"
    DROP = "drop"  # no noticeable difference
    IDLE = "idle"  # it changed nothing
    MOVES = "moves"  # it only moved text, and order is not judged
    UNSURE = "unsure"
    NEEDED = "needed"  # a draft or a translation with no sign of harm: it cannot be dropped


class SummaryRow(NamedTuple):
    """The columns of a StepSummary. Model instances would be too slow to load for a thousand runs."""

    run: UUID
    project: str
    position: int
    label: str
    name: str
    role: str
    derives_from: int | None
    compared: bool
    translates: bool
    changed: bool
    edits: int
    unread: int
    abstentions: int
    better: int
    same: int
    worse: int
    alerted: int
    repaired: int
    undecided: int
    alerts: int
    sure_alerts: int
    surviving_errors: int
    alert_kind: str
    undoes: int | None
    undone: int
    f1: float | None
    f1_delta: float | None
    judged_by_own_family: bool
    usd: float | None
    seconds: float | None

    @property
    def is_language_unsupported(self) -> bool:
        """True if the judge does not support the language, so that only the free checks examined the edits."""
        return self.role == Role.REWRITE and self.undecided > self.abstentions + self.unread

    @property
    def tally(self) -> Tally:
        return Tally(self.better, self.same, self.worse, self.alerted, self.repaired, self.undecided)


class PooledReference(NamedTuple):
    """Agreement with the reference after a step, over the projects that have one. Shown, and never tested."""

    f1: float
    delta: float
    projects: int


@dataclass(frozen=True, eq=False)
class StudyStep:
    position: int  # unique in the study; that of the step's version, where all runs have the same steps
    name: str  # unique in the study
    rows: Sequence[SummaryRow]  # one for each time that it ran, in order within a run
    step_count: int  # the number of tested steps, for the multiple-comparison correction

    @cached_property
    def role(self) -> Role:
        """The step's most frequent role. A step that drafts and then rewrites in a loop is a rewrite."""
        roles = Counter(row.role for row in self.rows)
        if roles[Role.REWRITE] and roles[Role.DRAFT]:
            return Role.REWRITE
        return Role(roles.most_common(1)[0][0])

    @property
    def is_judged(self) -> bool:
        return self.role not in SIDE_ROLES

    @cached_property
    def rows_by_run(self) -> dict[UUID, list[SummaryRow]]:
        groups = defaultdict(list)
        for row in self.rows:
            groups[row.run].append(row)
        return dict(groups)

    @cached_property
    def rows_by_project(self) -> dict[str, list[SummaryRow]]:
        groups = defaultdict(list)
        for row in self.rows:
            groups[row.project].append(row)
        return dict(sorted(groups.items()))

    @property
    def projects(self) -> list[str]:
        """The slugs of the projects on which the step ran."""
        return list(self.rows_by_project)

    @cached_property
    def results_by_project(self) -> dict[str, list[StepResult]]:
        """One result per run, by project. Runs in which the step was compared with nothing are omitted."""
        results = defaultdict(list)
        for rows in self.rows_by_run.values():
            if any(row.compared or row.alerts for row in rows):
                alerts, sure_alerts = sum(row.alerts for row in rows), sum(row.sure_alerts for row in rows)
                results[rows[0].project].append(
                    compute_result(sum_tallies(row.tally for row in rows), alerts, sure_alerts)
                )
        return dict(sorted(results.items()))

    @cached_property
    def by_project(self) -> dict[str, StepResult]:
        return {slug: average_results(results) for slug, results in self.results_by_project.items()}

    @cached_property
    def pooled(self) -> PooledStatistics:
        return PooledStatistics(list(self.by_project.values()), self.step_count)

    @cached_property
    def iterations(self) -> list[StudyStep]:
        """The step at each iteration of its loop, over the runs that reached it. Empty if the step never repeats."""
        runs = self.rows_by_run.values()
        count = max(map(len, runs))
        iteration_rows = [[rows[index] for rows in runs if index < len(rows)] for index in range(count)]
        return [
            StudyStep(self.position, self.name, rows, self.step_count * count)
            for rows in iteration_rows
            if count > 1
        ]

    @property
    def verdict(self) -> Verdict | None:
        """The step's verdict, or None for a context or auxiliary step."""
        if not self.is_judged:
            return None
        return Verdict.UNCHANGED if self.by_project and not self.changed else self.pooled.verdict

    @property
    def is_indispensable(self) -> bool:
        return self.role is Role.DRAFT or any(row.translates for row in self.rows)

    @property
    def negligible(self) -> bool:
        return self.pooled.negligible and not (self.degraded_projects or self.is_indispensable)

    @cached_property
    def unsupported_language_projects(self) -> set[str]:
        return {row.project for row in self.rows if row.is_language_unsupported and not row.translates}

    @cached_property
    def recommendation(self) -> Recommendation | None:
        """The step's recommendation, or None for a context or auxiliary step."""
        pooled, verdict = self.pooled, self.verdict
        if verdict is None:
            return None
        if verdict is Verdict.UNCHANGED:
            return Recommendation.IDLE
        if verdict is Verdict.DEGRADED:
            return Recommendation.FIX
        if pooled.has_harmed_subset or pooled.has_suspected_errors:
            return Recommendation.CHECK
        if verdict is Verdict.IMPROVED:
            return Recommendation.KEEP
        if self.negligible:
            return Recommendation.DROP
        if self.alerted or self.degraded_projects or pooled.is_nominally_worse:
            return Recommendation.CHECK
        if self.is_indispensable:
            return Recommendation.NEEDED
        return Recommendation.UNSURE if self.edits or not self.changed else Recommendation.MOVES

    @cached_property
    def degraded_projects(self) -> list[str]:
        """The projects whose edits alone show degradation, corrected for the number of runs and steps."""
        count = self.step_count * len(self.rows_by_run)
        return [
            slug
            for slug, results in self.results_by_project.items()
            if self.by_project[slug].clearly_hurt
            and any(compute_verdict(run.tally, step_count=count) is Verdict.DEGRADED for run in results)
        ]

    @cached_property
    def alerted_projects(self) -> list[str]:
        return [slug for slug, result in self.by_project.items() if result.alerted]

    @cached_property
    def sure_alert_projects(self) -> list[str]:
        """The projects with an alert that a free check is sure of."""
        return [slug for slug, result in self.by_project.items() if result.sure]

    @cached_property
    def surviving_error_projects(self) -> list[str]:
        """The projects whose final version still has an error that this step introduced."""
        return sorted({row.project for row in self.rows if row.surviving_errors})

    @cached_property
    def changed(self) -> int:
        """The number of runs that the step changed. `alerted` and `repaired` also count runs."""
        return len({row.run for row in self.rows if row.changed})

    @cached_property
    def alerted(self) -> int:
        return len({row.run for row in self.rows if row.alerts})

    @cached_property
    def repaired(self) -> int:
        return len({row.run for row in self.rows if row.repaired})

    @cached_property
    def edits(self) -> int:
        return sum(row.edits for row in self.rows)

    @cached_property
    def unread(self) -> int:
        return sum(row.unread for row in self.rows)

    @cached_property
    def abstentions(self) -> int:
        return sum(row.abstentions for row in self.rows)

    @cached_property
    def tally(self) -> Tally:
        """The edit outcomes over all runs. For display only, since the edits of one page are not independent."""
        return sum_tallies(row.tally for row in self.rows)

    @cached_property
    def alert_kinds(self) -> list[str]:
        """The kinds of the step's alerts, by decreasing frequency."""
        kinds = Counter(sorted(row.alert_kind for row in self.rows if row.alert_kind))
        return [kind for kind, _runs in kinds.most_common()]

    @cached_property
    def reference(self) -> PooledReference | None:
        """The pooled agreement, or None if no project has any field of its reference before or after the step."""
        scores, changes = [], []
        for rows in self.rows_by_project.values():
            if (f1 := _average_known(row.f1 for row in rows)) is not None:
                scores.append(f1)
                changes.append(_average_known(row.f1_delta for row in rows) or 0)
        if not any(scores) and not any(changes):
            return None
        return PooledReference(fmean(scores), fmean(changes), len(scores))

    @cached_property
    def usd(self) -> float | None:
        """The mean cost per run in which the step ran, summed over its iterations."""
        return _average_known(_sum_known(row.usd for row in rows) for rows in self.rows_by_run.values())

    @cached_property
    def seconds(self) -> float | None:
        return _average_known(_sum_known(row.seconds for row in rows) for rows in self.rows_by_run.values())

    @property
    def judged_by_own_family(self) -> bool:
        return any(row.judged_by_own_family and row.edits for row in self.rows)


def _average_known(values: Iterable[float | None]) -> float | None:
    return compute_mean(value for value in values if value is not None)


def _sum_known(values: Iterable[float | None]) -> float | None:
    known_values = [value for value in values if value is not None]
    return sum(known_values) if known_values else None
