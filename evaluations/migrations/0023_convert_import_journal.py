"""Converts each import's journal into the rows that it owns."""

from collections import defaultdict
from itertools import batched
from typing import Any

from django.db import migrations

BATCH_SIZE = 500
BLANK_PROJECT = {"keyword": "", "topic": "", "sector": "", "context": "", "content": None, "reference": None}

Journal = dict[str, list[Any]]  # an import's rows, by kind of change
Values = dict[str, Any]


def convert_journals(apps: Any, _editor: Any) -> None:
    imports_by_project = defaultdict(list)
    for record in apps.get_model("evaluations", "Import").objects.order_by("pk"):
        journal: Journal = defaultdict(list)
        for what, rows in record.changes.order_by("pk").values_list("what", "rows"):
            journal[what] += rows
        _copy_repeated_scores(apps, record, journal)
        project_ids = _link_rows(apps, record, journal)
        created_ids = set(journal["projects"])
        edits = defaultdict(list)
        for project_id, before, after in journal["edited"]:
            edits[project_id].append((before, after))
        for project_id in project_ids | created_ids | edits.keys():
            imports_by_project[project_id].append((record, project_id in created_ids, edits[project_id]))
    model = apps.get_model("evaluations", "ProjectValues")
    for project_ids_batch in batched(sorted(imports_by_project), BATCH_SIZE, strict=False):
        model.objects.bulk_create(
            model(project=project, imported_by=record, values=values)
            for project in apps.get_model("validations", "Project").objects.filter(pk__in=project_ids_batch)
            for record, values in _build_history(project, imports_by_project[project.pk])
        )


def _copy_repeated_scores(apps: Any, record: Any, journal: Journal) -> None:
    """Give `record` its own copy of the scores that it shared with an earlier import."""
    scores = apps.get_model("evaluations", "ImportedScore").objects
    for score_ids in batched(journal["repeated"], BATCH_SIZE, strict=False):
        copies = list(scores.filter(pk__in=score_ids).exclude(imported_by=record))
        for score in copies:
            score.pk, score.imported_by = None, record
        scores.bulk_create(copies)


def _link_rows(apps: Any, record: Any, journal: Journal) -> set[int]:
    """Set the criterion, workflows, runs and warnings of `record`. Return the ids of its results' projects."""
    scores = apps.get_model("evaluations", "ImportedScore").objects.filter(imported_by=record)
    cells = set(scores.values_list("workflow", "project"))
    for run_ids in batched(journal["runs"], BATCH_SIZE, strict=False):
        runs = apps.get_model("validations", "Validation")._base_manager.filter(pk__in=run_ids)
        record.runs.add(*runs.values_list("pk", flat=True))
        cells.update(runs.values_list("workflow", "project"))
    workflow_ids = {workflow_id for workflow_id, _project_id in cells}.union(journal["workflows"])
    record.workflows.add(*apps.get_model("validations", "Workflow").objects.filter(pk__in=workflow_ids))
    record.criterion_id = scores.values_list("criterion", flat=True).first()
    notes = journal["warned"]
    record.warnings = [[note.get("workflow"), text] for note in notes for text in note.get("warnings", ())]
    record.null_references = [slug for note in notes for slug in note.get("nulls", ())]
    record.save()
    return {project_id for _workflow_id, project_id in cells}


def _build_history(project: Any, imports: list[Any]) -> list[tuple[Any, Values]]:
    """Return (import, values) pairs, oldest first, by reverting `imports` from the current `project`.

    The import is None for a manual edit, and for the state of a project that predates its imports.
    """
    state = {"golden": project.golden, "reference": project.reference, "labels": project.labels}
    history: list[tuple[Any, Values]] = []
    for record, is_creator, edits in reversed(imports):
        values: Values = {} if record.kind == "outputs" else {"golden": True}
        for before, after in edits:
            if manual_edit := _diff_states(state | after, state):
                history.append((None, manual_edit))
            values |= _diff_states(state | before, state | after)
            state |= before
        if is_creator:
            values |= _flatten_state(state)
            is_imported = record.kind == "references" and "reference" not in project.typed_fields
            if "reference" in values and not is_imported:
                history.append((None, {"reference": values.pop("reference")}))
            state = {"golden": False, "reference": None, "labels": {}}
        history.append((record, values))
    if not any(is_creator for _record, is_creator, _edits in imports) and not _is_bare(
        project, imports, state
    ):
        history.append((None, _flatten_state(state)))
    return history[::-1]


def _is_bare(project: Any, imports: list[Any], state: Values) -> bool:
    """Return True if `project` looks created by an import of 0.1.0, which kept no journal."""
    _record, _is_creator, first_edits = imports[0]
    is_blank = all(state.get(name, getattr(project, name)) == value for name, value in BLANK_PROJECT.items())
    return is_blank and not (first_edits or state["labels"] or project.typed_fields)


def _flatten_state(state: Values) -> Values:
    values = {"golden": state["golden"] or None, "reference": state["reference"]}
    values |= {f"labels.{name}": value for name, value in state["labels"].items()}
    return {key: value for key, value in values.items() if value is not None}


def _diff_states(old_state: Values, new_state: Values) -> Values:
    old, new = _flatten_state(old_state), _flatten_state(new_state)
    return {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0022_import_ownership")]

    operations = [migrations.RunPython(convert_journals)]
