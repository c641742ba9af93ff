"""Finding, saving and importing projects."""

from collections.abc import Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from validations.catalog.names import check_name_conflicts
from validations.domain.errors import InputError
from validations.intake.specs import ProjectSpec
from validations.models import Project


def find_project(slug: str) -> Project:
    if project := Project.objects.filter(slug=slug).first():
        return project
    raise InputError(
        _("There is no project named “%(name)s”. Check the slug, or give its JSON.") % {"name": slug}
    )


def save_project(spec: ProjectSpec) -> Project:
    fields = spec.model_dump(exclude_unset=True, exclude={"slug"})
    return Project.objects.update_or_create(slug=spec.slug, defaults=fields)[0]


def would_overwrite_manual_edits(stored: Project, spec: ProjectSpec) -> bool:
    """Return True if saving `spec` would overwrite a field of `stored` that was edited in the portal."""
    provided = spec.model_dump(exclude_unset=True)
    return any(provided[name] != getattr(stored, name) for name in stored.typed_fields if name in provided)


@transaction.atomic
def import_projects(specs: Sequence[ProjectSpec], *, update: bool) -> list[Project]:
    """Create or update projects. Fields omitted from a spec are kept; provided ones leave `typed_fields`."""
    stored = Project.objects.select_for_update().in_bulk([spec.slug for spec in specs], field_name="slug")
    check_name_conflicts(stored, update)
    fields = [name for name in ProjectSpec.model_fields if name != "slug"]
    projects = []
    for spec in specs:
        stored_values = (
            {name: getattr(stored[spec.slug], name) for name in fields} if spec.slug in stored else {}
        )
        provided = spec.model_dump(exclude_unset=True)
        manual_fields = stored[spec.slug].typed_fields if spec.slug in stored else []
        projects.append(
            Project(
                **stored_values | provided,
                typed_fields=[name for name in manual_fields if name not in provided],
            )
        )
    return Project.objects.bulk_create(
        projects, update_conflicts=True, unique_fields=["slug"], update_fields=[*fields, "typed_fields"]
    )
