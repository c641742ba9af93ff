"""Repeats an import's warnings in the campaigns that read its results.

How a file was read can decide a ranking, and whoever creates the campaign may never have seen the preview.
"""

from collections.abc import Iterator

from django.db.models import Max
from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import CellState, Coverage
from evaluations.campaigns.importing.project_values import REFERENCE, is_different
from evaluations.models import Import
from validations.catalog.names import format_name_list
from validations.models import Project, Status, Validation
from validations.rendering.numbers import format_quoted_names


def format_null_warnings(slugs: list[str]) -> list[str]:
    warning = _("A null reference means that there is nothing to extract. These are null: %(names)s.")
    return [warning % {"names": format_name_list(slugs)}] if slugs else []


def get_import_caveats(coverage: Coverage, *, with_references: bool) -> list[str]:
    """Return the warnings of the imports whose results are in `coverage`."""
    warnings = [
        *(_iter_reference_warnings(coverage) if with_references else ()),
        *(_get_null_warnings(coverage) if with_references else ()),
        *_iter_output_warnings(coverage),
        *_iter_score_warnings(coverage),
        *_iter_later_failure_warnings(coverage),
    ]
    return list(dict.fromkeys(warnings))


def _list_imports_with_warnings(kind: Import.Kind) -> list[Import]:
    return list(Import.objects.filter(kind=kind, whole=True).exclude(warnings=[]).order_by("pk"))


def _iter_score_warnings(coverage: Coverage) -> Iterator[str]:
    if records := _list_imports_with_warnings(Import.Kind.SCORES):
        import_ids = {
            result.imported_by for _workflow, _project, result in coverage.iter_cells(CellState.DONE)
        }
        for record in records:
            if record.pk in import_ids:
                yield from (warning for _workflow_id, warning in record.warnings)


def _iter_output_warnings(coverage: Coverage) -> Iterator[str]:
    if not (records := _list_imports_with_warnings(Import.Kind.OUTPUTS)):
        return
    run_ids = {result.validation for *_cell, result in coverage.iter_cells(CellState.DONE, CellState.FAILED)}
    runs = Validation.objects.filter(workflow__in=coverage.workflows, imports__whole=True)
    rows = runs.values_list("pk", "workflow").annotate(Max("imports"))
    sources = {(import_id, workflow_id) for run_id, workflow_id, import_id in rows if run_id in run_ids}
    message = _("“%(name)s” was imported with a warning. %(warning)s")
    for record in records:
        for workflow_id, warning in record.warnings:
            if (record.pk, workflow_id) in sources:
                yield message % {"name": coverage.names[workflow_id], "warning": warning}


def _iter_reference_warnings(coverage: Coverage) -> Iterator[str]:
    """Yield an import's warnings while a project in `coverage` still has the reference that it set."""
    for record in _list_imports_with_warnings(Import.Kind.REFERENCES):
        rows = record.project_values.values_list("project", "values", "project__reference")
        if any(
            project_id in coverage.projects and not is_different(values.get(REFERENCE), reference)
            for project_id, values, reference in rows
        ):
            yield from (warning for _workflow_id, warning in record.warnings)


def _get_null_warnings(coverage: Coverage) -> list[str]:
    slug_lists = Import.objects.filter(whole=True).values_list("null_references", flat=True)
    slugs = {slug for slugs in slug_lists for slug in slugs}.intersection(coverage.projects.values())
    projects = Project.objects.only("slug", "reference").in_bulk(slugs, field_name="slug")
    return format_null_warnings(sorted(slug for slug in slugs if projects[slug].reference == {}))


def _iter_later_failure_warnings(coverage: Coverage) -> Iterator[str]:
    """Yield a warning if a cell uses an output although a later import recorded a failure for that cell."""
    failures = Validation.objects.filter(workflow__in=coverage.workflows, judge="", status=Status.FAILED)
    cells = {
        (workflow, project)
        for workflow, project, failure_id in failures.values_list("workflow", "project", "pk")
        if project in coverage.projects
        and (result := coverage.results.get((workflow, project)))
        and result.state is CellState.DONE
        and (result.validation or failure_id) < failure_id
    }
    if cells:
        message = _(
            "Some outputs of %(names)s (%(count)d in all) count although a later import gave a failure in their place. "
            "If the workflow has changed, import its results under a new revision label."
        )
        names = sorted({coverage.names[workflow] for workflow, _project in cells})
        yield message % {"names": format_quoted_names(names), "count": len(cells)}
