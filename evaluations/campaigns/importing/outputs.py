"""Stores outputs, each as a finished run with one version."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from typing import NamedTuple
from uuid import uuid4

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from evaluations.campaigns.importing.documents import OUTPUT_KEYS, Documents, parse_documents
from evaluations.campaigns.importing.extra_columns import (
    Labels,
    ReportedExpense,
    format_unused_column_warnings,
)
from evaluations.campaigns.importing.names import (
    check_entry_count,
    check_workflow_count,
    get_name_warnings,
    validate_workflow_name,
)
from evaluations.campaigns.importing.output_files import WorkflowOutputs, merge_documents
from evaluations.campaigns.importing.project_values import build_values, is_different
from evaluations.campaigns.importing.writer import ImportResult, ImportWriter, start_import
from evaluations.models import Import
from evaluations.models.bulk import insert_rows
from validations.domain.content.tags import Json
from validations.intake.files import build_input_error, check_json
from validations.models import Job, Project, Status, Validation, Version, Workflow

MAX_OUTPUTS = 20_000
BATCH_SIZE = 500


class OutputRow(NamedTuple):
    project: Project
    output: Json  # None is a failure
    expense: ReportedExpense


def import_outputs(
    files: Sequence[WorkflowOutputs],
    *,
    allowed_projects: Iterable[Project] | None = None,
    owner: User | None = None,
) -> ImportResult:
    """Store `files`. A null output is a failed run.

    Every project must already exist, and be in `allowed_projects` if that is provided.
    """
    outputs, projects = validate_outputs(files, allowed_projects)
    warnings = get_output_warnings(outputs)
    labels, _varying = _merge_labels(outputs.values())
    source = ", ".join(dict.fromkeys(file.source for file in files))
    content = [(name, file.by_project, file.expenses, file.labels) for name, file in outputs.items()]
    with start_import(Import.Kind.OUTPUTS, source, owner, content) as writer:
        workflows = writer.save_workflows(outputs)
        writer.save_projects({slug: build_values(labels.get(slug, {})) for slug in projects})
        added_count = 0
        for name, documents in outputs.items():
            rows = [
                OutputRow(projects[slug], output, documents.expenses.get(slug, ReportedExpense()))
                for slug, output in documents.by_project.items()
            ]
            added_count += _save_runs(writer, workflows[name], rows)
            writer.record.warnings += [[workflows[name].pk, warning] for warning in documents.warnings]
        if writer.is_duplicate(added_count):  # removing a duplicate needs several transactions
            records = writer.finish_import(added_count)
        else:
            with writer.open_transaction():
                pending = writer.record.runs.filter(status=Status.CANCELLED)
                Job.objects.filter(pk__in=pending.values("pk")).update(status=Status.COMPLETED)
                records = writer.finish_import(added_count)
    filled_cells = {
        (workflows[name].pk, projects[slug].pk)
        for name, documents in outputs.items()
        for slug, output in documents.by_project.items()
        if output is not None
    }
    return ImportResult(
        records,
        list(workflows.values()),
        list(projects.values()),
        filled_cells,
        added_count,
        warnings=warnings,
    )


def validate_outputs(
    files: Sequence[WorkflowOutputs], allowed_projects: Iterable[Project] | None = None
) -> tuple[dict[str, Documents], dict[str, Project]]:
    """Validate `files`, and return the outputs by workflow and their projects by slug."""
    projects_by_slug = {
        project.slug: project for project in allowed_projects or Project.objects.defer("content", "reference")
    }
    outputs: dict[str, Documents] = {}
    named_by_file = set()
    for file in files:
        check_json(file.workflow, _("The workflow’s name"))
        name = validate_workflow_name(file.workflow, file.source)
        if not file.is_named_by_rows:
            if name in named_by_file:
                message = _("another file holds the workflow “%(name)s”. Keep one.")
                raise build_input_error(file.source, message % {"name": name})
            named_by_file.add(name)
        documents = parse_documents(file.documents, file.source, OUTPUT_KEYS)
        if unknown_slugs := [slug for slug in documents.by_project if slug not in projects_by_slug]:
            raise build_input_error(
                file.source, _describe_unknown_project(name, unknown_slugs[0], projects_by_slug)
            )
        if name in outputs:
            documents = merge_documents(outputs[name], documents, name, file.source)
        outputs[name] = documents
    slugs = [slug for workflow_documents in outputs.values() for slug in workflow_documents.by_project]
    check_entry_count(len(slugs), MAX_OUTPUTS, files[-1].source if files else _("Outputs"))
    check_workflow_count(outputs)
    return outputs, {slug: projects_by_slug[slug] for slug in slugs}


def get_output_warnings(outputs: Mapping[str, Documents]) -> list[str]:
    warnings = list(dict.fromkeys(warning for file in outputs.values() for warning in file.warnings))
    _project_labels, varying_fields = _merge_labels(outputs.values())
    return warnings + format_unused_column_warnings(varying_fields, _("Outputs")) + get_name_warnings(outputs)


def _describe_unknown_project(workflow: str, slug: str, known_slugs: Iterable[str]) -> str:
    if case_variants := [other for other in known_slugs if other.casefold() == slug.casefold()]:
        message = _("the project “%(project)s” differs only in case from “%(other)s”. Spell them alike.")
        return message % {"project": slug, "other": case_variants[0]}
    message = _(
        "the workflow “%(workflow)s” has an output for the unknown project “%(project)s”. "
        "Correct the name, or import that project’s reference first."
    )
    return message % {"workflow": workflow, "project": slug}


def _merge_labels(files: Iterable[Documents]) -> tuple[Labels, list[str]]:
    """Return the merged project labels, and the names of the fields whose values differ between workflows.

    Such a field describes an output rather than a project, so it is not a label.
    """
    labels: Labels = {}
    varying_fields = set()
    for file in files:
        for slug, project_labels in file.labels.items():
            merged = labels.setdefault(slug, {})
            varying_fields |= {
                name for name, value in project_labels.items() if merged.setdefault(name, value) != value
            }
    consistent_labels = {
        slug: {name: project_labels[name] for name in project_labels if name not in varying_fields}
        for slug, project_labels in labels.items()
    }
    return consistent_labels, sorted(varying_fields)


def _save_runs(writer: ImportWriter, workflow: Workflow, rows: Sequence[OutputRow]) -> int:
    """Link a run for each of `rows` to the import, and return how many runs were created."""
    created_count = 0
    for batch in batched(rows, BATCH_SIZE, strict=False):
        with writer.open_transaction():
            reused_ids = _find_equal_runs(workflow, batch)
            created_ids = _create_runs(
                writer, workflow, [row for row in batch if row.project.pk not in reused_ids]
            )
            links = [[run_id] for run_id in (*reused_ids.values(), *created_ids)]
            insert_rows(Import.runs.through, ["validation"], links, import_id=writer.record.pk)
        created_count += len(created_ids)
    return created_count


def _find_equal_runs(workflow: Workflow, rows: Sequence[OutputRow]) -> dict[int, int]:
    """Return run ids by project id, where the cell's latest run is an imported one that equals the row."""
    runs = Validation.objects.filter(workflow=workflow, project__in=[row.project.pk for row in rows])
    latest = dict(runs.exclude(status=Status.CANCELLED).order_by("pk").values_list("project", "pk"))
    imported = Validation.objects.filter(pk__in=latest.values(), imports__whole=True).distinct()
    stored = {
        project_id: (output, ReportedExpense(usd, seconds))
        for project_id, output, usd, seconds in imported.values_list(
            "project", "versions__content", "versions__usd", "versions__duration"
        )
    }
    return {
        project.pk: latest[project.pk]
        for project, output, expense in rows
        if project.pk in stored
        and not is_different(stored[project.pk][0], output)
        and (output is None or stored[project.pk][1] == expense)
    }


def _create_runs(writer: ImportWriter, workflow: Workflow, rows: Sequence[OutputRow]) -> list[int]:
    """Return the new runs' ids. A run with an output is CANCELLED, so campaigns ignore it, until the import ends."""
    jobs = [(uuid4(), Status.FAILED if row.output is None else Status.CANCELLED) for row in rows]
    job_fields = {
        "kind": Validation._meta.label_lower,
        "phase": "done",
        "finished_at": writer.record.written_at,
    }
    insert_rows(Job, ["uuid", "status"], jobs, **job_fields)
    created = Job.objects.filter(uuid__in=[uuid for uuid, _status in jobs]).order_by("pk")
    rows_by_id = dict(zip(created.values_list("pk", flat=True), rows, strict=True))
    runs = [(pk, row.project.pk, row.project.brief) for pk, row in rows_by_id.items()]
    insert_rows(Validation, ["job_ptr", "project", "brief"], runs, workflow=workflow)
    versions = [(pk, row.output, *row.expense) for pk, row in rows_by_id.items() if row.output is not None]
    version_fields = {"position": 0, "label": "v2.0", "name": workflow.name}
    insert_rows(Version, ["validation", "content", "usd", "duration"], versions, **version_fields)
    return list(rows_by_id)
