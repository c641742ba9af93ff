"""The cost and duration of each workflow, at equal scope."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import QuerySet

from evaluations.campaigns.ranking import Scores
from validations.domain.statistics.comparison import compute_mean, find_common_units
from validations.models import Validation, Version
from validations.steps.workflow import FINAL_LABEL

Amounts = Mapping[str, Scores]  # dollars or seconds, by workflow then project; an unknown one is absent


@dataclass(frozen=True)
class Expense:
    """The cost and duration for one project. None means unknown."""

    usd: float | None = None
    seconds: float | None = None
    median_seconds: float | None = None
    p95_seconds: float | None = None


class Expenses:
    """Costs and durations on the projects where all workflows report one. Workflows with none are excluded."""

    def __init__(self, usd: Amounts, seconds: Amounts, projects: Collection[int]) -> None:
        self.usd = _restrict_to_equal_scope(usd, projects)
        self.seconds = _restrict_to_equal_scope(seconds, projects)

    def get_expense(self, workflow: str) -> Expense:
        usd = compute_mean(self.usd.get(workflow, ()))
        if not (durations := sorted(self.seconds.get(workflow, ()))):
            return Expense(usd)
        return Expense(usd, compute_mean(durations), statistics.median(durations), _compute_p95(durations))

    @property
    def cost_project_count(self) -> int:
        """The number of projects that the mean costs cover."""
        return max(map(len, self.usd.values()), default=0)

    @property
    def duration_project_count(self) -> int:
        return max(map(len, self.seconds.values()), default=0)


def _restrict_to_equal_scope(amounts: Amounts, projects: Collection[int]) -> dict[str, list[float]]:
    restricted = {
        name: {project: project_amounts[project] for project in projects if project in project_amounts}
        for name, project_amounts in amounts.items()
    }
    non_empty = {name: project_amounts for name, project_amounts in restricted.items() if project_amounts}
    common = find_common_units(non_empty.values())
    return {
        name: [project_amounts[project] for project in common] for name, project_amounts in non_empty.items()
    }


def _compute_p95(durations: Sequence[float]) -> float:
    return (
        statistics.quantiles(durations, n=20, method="inclusive")[-1] if len(durations) > 1 else durations[0]
    )


class _VersionExpense(NamedTuple):
    """The fields of a version that determine its cost and duration."""

    validation: int
    position: int
    label: str
    name: str
    usd: float | None
    duration: float | None

    @property
    def is_step_output(self) -> bool:
        return bool(self.name) or (self.position > 0 and self.label != FINAL_LABEL)


def compute_run_expenses(runs: QuerySet[Validation]) -> dict[int, Expense]:
    """Return the cost and duration of each run's steps, without judging. A sum is None if any step's is."""
    versions = defaultdict(list)
    for row in Version.objects.filter(validation__in=runs).order_by().values_list(*_VersionExpense._fields):
        versions[row[0]].append(_VersionExpense(*row))
    expenses = {}
    for run, run_versions in versions.items():
        if steps := [version for version in run_versions if version.is_step_output]:
            usd = _sum_amounts([step.usd for step in steps])
            expenses[run] = Expense(usd, _sum_amounts([step.duration for step in steps]))
    return expenses


def _sum_amounts(amounts: Sequence[float | None]) -> float | None:
    known_amounts = [amount for amount in amounts if amount is not None]
    return math.fsum(known_amounts) if len(known_amounts) == len(amounts) else None
