"""Selects the stored runs of a workflow that a study takes."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from django.db.models import Case, QuerySet, When
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from validations.domain.errors import InputError
from validations.intake.recorded.run_loaders import MAX_RUNS
from validations.models import Project, Status, Validation, Workflow
from validations.rendering.numbers import format_names


class RunSelection(BaseModel):
    """With no field set, it selects the latest run on each project. The dates are inclusive."""

    latest: int | None = Field(None, ge=1, le=MAX_RUNS)
    since: date | None = None
    until: date | None = None

    @property
    def is_default(self) -> bool:
        return not (self.latest or self.since or self.until)


def select_stored_runs(
    workflow: Workflow, projects: Sequence[Project] = (), selection: RunSelection | None = None
) -> QuerySet[Validation]:
    """Return at most MAX_RUNS runs of `workflow`, the most recent, on `projects` or on any.

    A finished run is preferred to an unfinished one, which is a gap. A run that was judged again counts once.
    """
    selection = selection or RunSelection()
    runs: QuerySet[Any] = (
        Validation.objects.judged()
        .filter(workflow=workflow)
        .annotate(ran_at=Coalesce("dated_at", "created_at"))
    )
    if projects:
        runs = runs.filter(project__in=projects)
        stored_ids = set(runs.values_list("project", flat=True).distinct())
        if missing := [project.slug for project in projects if project.pk not in stored_ids]:
            error = _("“%(workflow)s” has no stored run on: %(projects)s.")
            raise InputError(error % {"workflow": workflow, "projects": format_names(missing)})
    if selection.since:
        runs = runs.filter(ran_at__date__gte=selection.since)
    if selection.until:
        runs = runs.filter(ran_at__date__lte=selection.until)
    is_unfinished = Case(When(status__in=(Status.COMPLETED, Status.PARTIAL), then=0), default=1)
    ordering = (is_unfinished, "-pk") if selection.is_default else ("-ran_at", is_unfinished, "-pk")
    ids: dict[object, int] = {}
    for pk, project_id, ran_at in runs.order_by(*ordering).values_list("pk", "project", "ran_at").iterator():
        ids.setdefault(project_id if selection.is_default else (project_id, ran_at), pk)
        if len(ids) == (selection.latest or MAX_RUNS):
            break
    if not ids and (selection.since or selection.until):
        raise InputError(_("“%(workflow)s” has no stored run between these dates.") % {"workflow": workflow})
    return Validation.objects.filter(pk__in=ids.values())
