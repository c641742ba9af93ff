"""Each step's worst and best edits, selected when the study ends so that its page loads no run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from evaluations.models import Study
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.steps import StudyStep, SummaryRow
from validations.analysis.results import RunAnalysis
from validations.analysis.steps import StepAnalysis
from validations.domain.content.tags import Json
from validations.domain.edits.judged_edits import JudgedEdit
from validations.domain.scoring.pairwise import Outcome
from validations.domain.stored_json import dump_stored, load_stored, stored_keys
from validations.models import Validation

WORST_EDIT_COUNT, BEST_EDIT_COUNT = 3, 2
RUN_CACHE_SIZE = 8  # one run is often the worst for several steps

StepLoader = Callable[[UUID], dict[int, StepAnalysis]]


@stored_keys("project run judged position")
@dataclass(frozen=True)
class Highlight:
    project: str
    run: UUID
    judged: JudgedEdit
    position: int | None = None  # of the version in `run`, where that can differ from the step's in the study


@stored_keys("worst best")
@dataclass(frozen=True)
class Highlights:
    """A step's worst and best edits. Each list has at most one edit per project."""

    worst: list[Highlight]
    best: list[Highlight]


def load_highlights(study: Study) -> dict[int, Highlights]:
    """Return the stored highlights of `study`, by step position."""
    return load_stored(dict[int, Highlights], study.highlights)


def select_highlights(analysis: StudyAnalysis) -> Json:
    load_steps = lru_cache(maxsize=RUN_CACHE_SIZE)(_load_steps)
    highlights = {
        step.position: Highlights(_select_worst_edits(step, load_steps), _select_best_edits(step, load_steps))
        for step in analysis.steps
    }
    return dump_stored(highlights, dict[int, Highlights])


def _select_worst_edits(step: StudyStep, load_steps: StepLoader) -> list[Highlight]:
    rows = [row for row in _sort_rows_by_project(step) if row.worse or row.alerts]
    rows.sort(key=lambda row: (row.sure_alerts, row.alerts, row.worse - row.better), reverse=True)
    edits = [
        (row, load_steps(row.run)[row.position].worst_edit)
        for row in _keep_first_per_project(rows)[:WORST_EDIT_COUNT]
    ]
    return [Highlight(row.project, row.run, edit, row.position) for row, edit in edits if edit]


def _select_best_edits(step: StudyStep, load_steps: StepLoader) -> list[Highlight]:
    rows = sorted(
        (row for row in _sort_rows_by_project(step) if row.better),
        key=lambda row: (-row.repaired, row.worse - row.better),
    )
    edits = [
        (row, load_steps(row.run)[row.position].edits_by_harm[-1])
        for row in _keep_first_per_project(rows)[:BEST_EDIT_COUNT]
    ]
    return [
        Highlight(row.project, row.run, edit, row.position)
        for row, edit in edits
        if edit.outcome is Outcome.BETTER
    ]


def _sort_rows_by_project(step: StudyStep) -> list[SummaryRow]:
    """Return the rows of `step` by project, so that ties do not depend on the order in which runs ended."""
    return sorted(step.rows, key=lambda row: row.project)


def _keep_first_per_project(rows: list[SummaryRow]) -> list[SummaryRow]:
    first_rows: dict[str, SummaryRow] = {}
    for row in rows:
        first_rows.setdefault(row.project, row)
    return list(first_rows.values())


def _load_steps(run: UUID) -> dict[int, StepAnalysis]:
    return {step.version.position: step for step in RunAnalysis(Validation.objects.get(uuid=run)).steps}
