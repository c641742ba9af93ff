"""Tracks which import set each project's golden flag, reference and labels.

A project's columns are the merge of its `ProjectValues` rows, oldest first. Any difference between the two is a
manual edit, which gets a row of its own before an import adds or removes one.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import reduce
from operator import or_

from django.db.models import QuerySet

from evaluations.models import Import, ProjectValues
from evaluations.models.bulk import insert_rows, update_rows
from validations.domain.content.tags import Json
from validations.domain.digest import compute_digest
from validations.models import Project

Values = dict[str, Json]  # by GOLDEN, REFERENCE or LABEL_PREFIX + name; None clears a value
History = list[tuple[int | None, Values]]  # by import id, which is None for a manual edit

GOLDEN, REFERENCE, LABEL_PREFIX = "golden", "reference", "labels."
COLUMNS = ["golden", "reference", "labels"]


def is_different(first: Json, second: Json) -> bool:
    """Return `first != second`, except that `true` differs from `1` and key order counts."""
    return first is not second and (first != second or compute_digest(first) != compute_digest(second))


def build_values(labels: Mapping[str, str], *, golden: bool = False, reference: Json = None) -> Values:
    values = {GOLDEN: golden or None, REFERENCE: reference}
    values |= {LABEL_PREFIX + name: value for name, value in labels.items()}
    return {key: value for key, value in values.items() if value is not None}


def add_values(record: Import, values_by_slug: Mapping[str, Values]) -> list[Values]:
    """Store `values_by_slug` under `record`, creating missing projects. Return each project's changed values.

    Must run in a transaction.
    """
    projects = Project.objects.filter(slug__in=values_by_slug)
    existing = _lock_projects(projects)
    _record_manual_edits(existing)
    new_slugs = values_by_slug.keys() - {project.slug for project in existing}
    new_projects = [
        Project(slug=slug, **dict(zip(COLUMNS, _build_columns(values), strict=True)))
        for slug, values in values_by_slug.items()
        if slug in new_slugs
    ]
    # The upsert returns primary keys, and tolerates a concurrent import of the same slug.
    Project.objects.bulk_create(
        new_projects, update_conflicts=True, unique_fields=["slug"], update_fields=["golden"]
    )
    rows = [(project.pk, values_by_slug[project.slug]) for project in existing + new_projects]
    insert_rows(ProjectValues, ["project", "values"], rows, imported_by=record)
    merged = {project: _get_values(project) | values_by_slug[project.slug] for project in existing}
    return _update_projects(merged) + [values_by_slug[slug] for slug in new_slugs]


def remove_values(record: Import, project_ids: Collection[int]) -> list[int]:
    """Recompute `project_ids` without the rows of `record`. Return the ids that have no row left.

    Must run in a transaction.
    """
    projects = _lock_projects(Project.objects.filter(pk__in=project_ids))
    remaining = {
        project: [values for import_id, values in history if import_id != record.pk]
        for project, history in _record_manual_edits(projects).items()
    }
    ProjectValues.objects.filter(imported_by=record.pk, project__in=project_ids).delete()
    _update_projects({project: _merge_values(rows) for project, rows in remaining.items()})
    return [project.pk for project, rows in remaining.items() if not rows]


def _lock_projects(projects: QuerySet[Project]) -> list[Project]:
    return list(projects.select_for_update(no_key=True).only("slug", *COLUMNS).order_by("pk"))


def _record_manual_edits(projects: Collection[Project]) -> dict[Project, History]:
    """Return the history of `projects`. One that predates all imports gets a first row, even if it is empty."""
    histories: dict[int, History] = {project.pk: [] for project in projects}
    rows = ProjectValues.objects.filter(project__in=list(histories)).order_by("pk")
    for project_id, import_id, values in rows.values_list("project", "imported_by", "values"):
        histories[project_id].append((import_id, values))
    edits = []
    for project in projects:
        history = histories[project.pk]
        edit = _diff_values(_merge_values(values for _import_id, values in history), _get_values(project))
        if edit or not history:
            history.append((None, edit))
            edits.append((project.pk, edit))
    insert_rows(ProjectValues, ["project", "values"], edits)
    return {project: histories[project.pk] for project in projects}


def _update_projects(values_by_project: Mapping[Project, Values]) -> list[Values]:
    changes = {
        project: change
        for project, values in values_by_project.items()
        if (change := _diff_values(_get_values(project), values))
    }
    rows = [(*_build_columns(values_by_project[project]), project.pk) for project in changes]
    update_rows(Project, COLUMNS, rows)
    return list(changes.values())


def _get_values(project: Project) -> Values:
    return build_values(project.labels, golden=project.golden, reference=project.reference)


def _build_columns(values: Values) -> tuple[bool, Json, dict[str, str]]:
    labels = {
        key.removeprefix(LABEL_PREFIX): value
        for key, value in values.items()
        if key.startswith(LABEL_PREFIX) and value is not None
    }
    return bool(values.get(GOLDEN)), values.get(REFERENCE), labels


def _merge_values(rows: Iterable[Values]) -> Values:
    return reduce(or_, rows, {})


def _diff_values(old: Values, new: Values) -> Values:
    return {key: new.get(key) for key in old | new if is_different(old.get(key), new.get(key))}
