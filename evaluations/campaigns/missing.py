"""Exports the gaps of external workflows, as a file for the user's pipeline to run."""

import json
from collections.abc import Collection, Iterator

from evaluations.campaigns.coverage import CellState, Coverage
from evaluations.models import ImportedCriterion
from validations.models import Project, Workflow
from validations.rendering.spreadsheet import iter_csv_chunks

FORMATS = ("jsonl", "csv")
INPUT_FIELDS = ("keyword", "topic", "language", "context", "content")
CRITERION_COLUMN = "imported_criterion"
GATE_FIELDS = {"state", CRITERION_COLUMN, *INPUT_FIELDS}  # neither results nor labels


def find_external_gaps(coverage: Coverage) -> list[tuple[Workflow, int, CellState]]:
    gaps = coverage.iter_cells(CellState.FAILED, CellState.NEVER, CellState.OUTDATED)
    return [(workflow, project, result.state) for workflow, project, result in gaps if workflow.is_external]


def export_missing_cells(coverage: Coverage, extension: str) -> Iterator[bytes]:
    """Yield a file to fill in and import: JSON Lines take an `output` in each row, and the CSV a score."""
    gaps = find_external_gaps(coverage)
    names = {workflow.pk: _get_import_name(workflow) for workflow in coverage.workflows}
    criterion = _find_criterion(coverage)
    if extension == "csv":
        rows = (
            [coverage.projects[pk], names[workflow.pk], *criterion.values(), None]
            for workflow, pk, _state in gaps
        )
        yield from iter_csv_chunks(["project", "workflow", *criterion, "score"], rows, excel="en")
        return
    projects = Project.objects.only(*INPUT_FIELDS).in_bulk({pk for _workflow, pk, _state in gaps})
    for workflow, pk, state in gaps:
        cell = {"project": coverage.projects[pk], "workflow": names[workflow.pk], "state": state}
        inputs = {name: getattr(projects[pk], name) for name in INPUT_FIELDS}
        yield json.dumps(cell | criterion | inputs, ensure_ascii=False).encode() + b"\n"


def is_gate_file(fields: Collection[str]) -> bool:
    """Return True if rows with `fields` come from the JSON Lines of `export_missing_cells`."""
    return {"state", "keyword", "topic", "language"} <= set(fields)


def _find_criterion(coverage: Coverage) -> dict[str, str]:
    """Return the name of the imported criterion in `coverage`, by column name. Empty for any other measure."""
    import_ids = (result.imported_by for result in coverage.results.values() if result.imported_by)
    criterion = ImportedCriterion.objects.filter(imports=next(import_ids, 0)).first()
    return {CRITERION_COLUMN: criterion.name} if criterion else {}


def _get_import_name(workflow: Workflow) -> str:
    """Return the name under which an import reaches this revision of `workflow`."""
    if workflow.label:
        return workflow.reference
    is_latest = not Workflow.objects.filter(name=workflow.name, revision__gt=workflow.revision).exists()
    return workflow.name if is_latest else f"{workflow.name}@#{workflow.revision}"
