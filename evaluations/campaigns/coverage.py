"""The matrix of projects by workflows, and the effect of its gaps on the common projects."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from evaluations.campaigns.inputs import InputChange
from evaluations.models import ImportedScore
from validations.domain.digest import compute_digest
from validations.models import Status, Validation, Workflow
from validations.models.job import UNFINISHED_STATUSES

CellKey = tuple[int, int]  # (workflow id, project id)


class CellState(models.TextChoices):
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    RUNNING = "running", _("Running")
    NEVER = "never", _("Never run")
    OUTDATED = "outdated", _("Outdated")


class CellResult(NamedTuple):
    """The content of a cell: a validation, or an imported score."""

    state: CellState
    validation: int | None = None
    score: float | None = None
    usd: float | None = None
    seconds: float | None = None
    imported_by: int | None = None  # the id of the score's import
    change: InputChange | None = None  # what makes it outdated


NEVER_RUN = CellResult(CellState.NEVER)
# A partial run has all its versions: only some of its own scores are missing.
STATUSES_WITH_OUTPUT = (Status.COMPLETED, Status.PARTIAL)
# (priority, cell state) of a run. The run with the highest priority fills the cell.
FAILED_RUN = (0, CellState.FAILED)
OUTDATED_RUN = (1, CellState.OUTDATED)
RUN_STATES: dict[str, tuple[int, CellState]] = {
    **dict.fromkeys(UNFINISHED_STATUSES, (2, CellState.RUNNING)),
    Status.PARTIAL: (3, CellState.DONE),
    Status.COMPLETED: (4, CellState.DONE),
}


@dataclass(frozen=True)
class WorkflowCoverage:
    workflow: Workflow
    name: str
    coverage: int
    common_count_without: int  # the size of the common set if this workflow were dropped


@dataclass(frozen=True)
class Coverage:
    workflows: Sequence[Workflow]
    projects: Mapping[int, str]  # slugs by id
    results: Mapping[CellKey, CellResult]

    def get_result(self, workflow: Workflow, project: int) -> CellResult:
        return self.results.get((workflow.pk, project), NEVER_RUN)

    @cached_property
    def names(self) -> dict[int, str]:
        return build_workflow_names(self.workflows)

    @cached_property
    def gaps(self) -> list[tuple[Workflow, int]]:
        done = CellState.DONE  # read once: this loop runs for every cell
        filled_cells = {cell_key for cell_key, attempt in self.results.items() if attempt.state is done}
        columns = [(workflow.pk, workflow) for workflow in self.workflows]
        return [
            (listed_workflow, project)
            for project in self.projects
            for pk, listed_workflow in columns
            if (pk, project) not in filled_cells
        ]

    @cached_property
    def gaps_by_project(self) -> Counter[int]:
        return Counter(project for _workflow, project in self.gaps)

    @cached_property
    def common_projects(self) -> list[int]:
        return [project for project in self.projects if project not in self.gaps_by_project]

    @cached_property
    def columns(self) -> list[WorkflowCoverage]:
        gap_counts = Counter(workflow.pk for workflow, _project in self.gaps)
        sole_gap_counts = Counter(
            workflow.pk for workflow, project in self.gaps if self.gaps_by_project[project] == 1
        )
        return [
            WorkflowCoverage(
                listed_workflow,
                self.names[listed_workflow.pk],
                len(self.projects) - gap_counts[listed_workflow.pk],
                len(self.common_projects) + sole_gap_counts[listed_workflow.pk],
            )
            for listed_workflow in self.workflows
        ]

    @cached_property
    def columns_by_coverage(self) -> list[WorkflowCoverage]:
        return sorted(self.columns, key=lambda column: column.coverage)

    @property
    def most_limiting_column(self) -> WorkflowCoverage | None:
        """The workflow that reduces the common projects most. Ties go to the lowest coverage."""
        incomplete_columns = [column for column in self.columns if column.coverage < len(self.projects)]
        return max(
            incomplete_columns,
            key=lambda column: (column.common_count_without, -column.coverage),
            default=None,
        )

    @property
    def outdated_counts(self) -> Counter[InputChange]:
        """The outdated cells, counted by cause."""
        return Counter(
            result.change for *_cell, result in self.iter_cells(CellState.OUTDATED) if result.change
        )

    @property
    def fingerprint(self) -> str:
        """A digest of the gaps, so that a user accepts only the gaps that were displayed."""
        return compute_digest(
            [(listed_workflow.pk, project) for listed_workflow, project in self.gaps],
            len(self.workflows),
            len(self.projects),
        )

    def restrict_to_common(self) -> Coverage:
        return replace(self, projects={project: self.projects[project] for project in self.common_projects})

    def sort_projects_by_gaps(self) -> list[int]:
        return sorted(self.projects, key=lambda project: -self.gaps_by_project[project])

    def iter_cells(self, *states: CellState) -> Iterator[tuple[Workflow, int, CellResult]]:
        cell_keys: Iterable[tuple[Workflow, int]] = self.gaps
        if CellState.DONE in states:
            cell_keys = ((workflow, project) for project in self.projects for workflow in self.workflows)
        for workflow, project in cell_keys:
            if (result := self.get_result(workflow, project)).state in states:
                yield workflow, project, result


def build_workflow_names(workflows: Collection[Workflow]) -> dict[int, str]:
    """Return a unique display name by workflow id, with the revision where names collide."""
    name_counts = Counter(listed_workflow.name for listed_workflow in workflows)
    names = {
        listed_workflow.pk: str(listed_workflow)
        if name_counts[listed_workflow.name] == 1
        else listed_workflow.reference
        for listed_workflow in workflows
    }
    if len(set(names.values())) == len(names):
        return names
    return {
        listed_workflow.pk: f"{listed_workflow.reference} (#{listed_workflow.revision})"
        for listed_workflow in workflows
    }  # a label equals a revision


def get_latest_runs(
    workflows: Collection[Workflow], outdated: Mapping[int, InputChange] | None = None
) -> dict[CellKey, CellResult]:
    """Return the highest-priority run of each cell. Ties go to the latest run."""
    runs = Validation.objects.filter(workflow__in=workflows).order_by("pk")
    results: dict[CellKey, CellResult] = {}
    priorities: dict[CellKey, int] = {}
    rows = runs.values_list("workflow", "project", "status", "pk")
    for workflow, project, status, pk in rows:
        change = outdated.get(pk) if outdated else None
        priority, state = OUTDATED_RUN if change else RUN_STATES.get(status, FAILED_RUN)
        if priority >= priorities.get((workflow, project), 0):
            priorities[workflow, project] = priority
            results[workflow, project] = CellResult(state, pk, change=change)
    return results


def get_latest_scores(criterion: str, workflows: Collection[Workflow]) -> dict[CellKey, CellResult]:
    """Return each cell's score from the latest import.

    A blank score never replaces a score, and a repeated score keeps the previous cost and duration it omits.
    """
    scores = ImportedScore.objects.filter(criterion__name=criterion, workflow__in=workflows)
    scores = scores.order_by("imported_by_id", "pk")
    results: dict[CellKey, CellResult] = {}
    done = CellState.DONE  # read once: this loop runs for every cell
    rows = scores.values_list("workflow", "project", "value", "usd", "seconds", "imported_by")
    for workflow, project, value, usd, seconds, import_id in rows:
        if value is None:
            results.setdefault((workflow, project), CellResult(CellState.FAILED))
            continue
        if (previous := results.get((workflow, project))) and previous.score == value:
            usd = previous.usd if usd is None else usd
            seconds = previous.seconds if seconds is None else seconds
        results[workflow, project] = CellResult(done, None, value, usd, seconds, import_id)
    return results
