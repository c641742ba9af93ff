"""Undoes an import by deleting the rows that it owns: after an error, when it was abandoned, or on request."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from evaluations.campaigns.importing.project_values import remove_values
from evaluations.models import Import, ImportedCriterion, ImportedScore
from validations.access import is_owner_or_admin
from validations.models import Job, Project, Status, Validation, Workflow

BATCH_SIZE = 500
BLANK_BRIEF: dict[str, object] = {
    "keyword": "",
    "topic": "",
    "sector": "",
    "context": "",
    "content": None,
    "typed_fields": [],
}


@contextmanager
def undo_on_error(records: Sequence[Import]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for record in reversed(records):
            undo_import(record)
        raise


def undo_import(record: Import) -> int:
    """Delete `record` and its rows. Return the number of projects and workflows kept for a non-import reason.

    If interrupted, `record` remains as an abandoned import, which a later import deletes.
    """
    Import.objects.filter(pk=record.pk).update(whole=False, written_at=timezone.now())
    scores = ImportedScore.written.filter(imported_by=record.pk)
    while score_ids := list(scores.values_list("pk", flat=True)[:BATCH_SIZE]):
        ImportedScore.written.filter(pk__in=score_ids).delete()
    while run_ids := list(record.runs.order_by().values_list("pk", flat=True)[:BATCH_SIZE]):
        _remove_runs(record, run_ids)
    kept_count = 0
    while project_ids := list(record.project_values.values_list("project", flat=True)[:BATCH_SIZE]):
        with transaction.atomic():
            orphan_ids = remove_values(record, project_ids)
            blank_projects = Project.objects.filter(pk__in=orphan_ids, **BLANK_BRIEF)
            kept_count += len(orphan_ids) - _delete_unreferenced(blank_projects)
    with transaction.atomic():
        workflow_ids = list(record.workflows.values_list("pk", flat=True))
        Import.objects.filter(pk=record.pk).delete()
        _delete_unreferenced(ImportedCriterion.objects.filter(pk=record.criterion_id or 0))
        workflows = Workflow.objects.filter(pk__in=workflow_ids, steps=None, imports=None)
        _delete_unreferenced(workflows)
        return kept_count + workflows.count()


@transaction.atomic
def _remove_runs(record: Import, run_ids: Sequence[int]) -> None:
    """Delete the runs that no other import shares. A held run is cancelled, so that no new campaign reads it."""
    record.runs.remove(*run_ids)
    orphans = Validation.objects.filter(pk__in=run_ids, imports=None)
    Job.objects.filter(pk__in=orphans.values("pk")).update(status=Status.CANCELLED)
    orphans.filter(holds=None).delete()


def _delete_unreferenced[Row: Model](rows: QuerySet[Row]) -> int:
    """Delete those of `rows` that no foreign key points to, and return their count."""
    ids = set(rows.values_list("pk", flat=True))
    for relation in rows.model._meta.get_fields(include_hidden=True):
        if relation.one_to_many:
            referrers, key = relation.related_model._base_manager, relation.remote_field.name  # type: ignore[union-attr]
            ids -= set(
                referrers.filter(**{f"{key}__in": ids}).values_list(key, flat=True).order_by().distinct()
            )
    rows.model._base_manager.filter(pk__in=ids).delete()
    return len(ids)


def list_imports(kind: str) -> QuerySet[Import]:
    return Import.objects.filter(kind=kind, whole=True).select_related("owner")


def can_undo_import(user: User, record: Import) -> bool:
    return is_owner_or_admin(user, record.owner_id)


def get_undoable_import(user: User, **filters: object) -> Import:
    """Return the import that matches `filters`. Raise Http404, or PermissionDenied if `user` may not undo it."""
    record = get_object_or_404(Import, whole=True, **filters)
    if not can_undo_import(user, record):
        raise PermissionDenied
    return record
