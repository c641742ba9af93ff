"""The forms that import projects, a workflow, personalities or criteria from a file."""

from collections import Counter
from collections.abc import Collection
from typing import Any, ClassVar

from django import forms
from django.utils.formats import localize
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from validations.catalog.criteria import read_criteria
from validations.catalog.names import format_name_list
from validations.catalog.personalities import find_stored_personalities
from validations.catalog.workflows import get_replacement_notice
from validations.domain.content.tags import Json, iter_leaves
from validations.forms.fields import MultipleFileField, MultipleFileInput
from validations.forms.launch import read_upload
from validations.forms.previews import Preview, PreviewedForm
from validations.intake.files import read_json
from validations.intake.model_validation import validate_model
from validations.intake.personalities import read_personalities
from validations.intake.projects import PAGE_SUFFIXES, read_projects
from validations.intake.specs import ProjectSpec
from validations.models import Criterion, Project
from validations.models.catalog import AGAINST_NAMES, READS_NAMES
from validations.steps.workflow import WorkflowSpec

TABLE_SUFFIXES = ".csv,.tsv,.txt,.xlsx"


class UploadForm(PreviewedForm):
    accept: ClassVar[str] = ".json"

    file = forms.FileField(label=gettext_lazy("File"))
    update = forms.BooleanField(label=gettext_lazy("Update those that exist"), required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["file"].widget.attrs["accept"] = self.accept


class ProjectsUploadForm(UploadForm):
    accept = ",".join([*PAGE_SUFFIXES, ".zip", ".json", TABLE_SUFFIXES])

    file = MultipleFileField(
        label=gettext_lazy("Files"),
        widget=MultipleFileInput,
        help_text=gettext_lazy("Choose up to 100 files, or a zip of more."),
    )

    def build_preview(self) -> Preview:
        file = read_projects(*map(read_upload, self.cleaned_data["file"]))
        self.specs = file.projects
        provided = [spec.model_dump(exclude_unset=True) for spec in self.specs]
        stored = Project.objects.in_bulk([spec.slug for spec in self.specs], field_name="slug")
        warnings = [_format_existing_warning(stored), _describe_overwrites(provided, stored)]
        if file.ignored_columns:
            warning = _("These columns are unknown, and were not read: %(names)s.")
            warnings.append(warning % {"names": ", ".join(file.ignored_columns)[:300]})
        names = [name for name in ProjectSpec.model_fields if any(name in values for values in provided)]
        rows = ([_format_cell(values, name) for name in names] for values in provided)
        return Preview.from_rows([_get_field_label(name) for name in names], rows, warnings)


class WorkflowUploadForm(UploadForm):
    def build_preview(self) -> Preview:
        data, name = read_upload(self.cleaned_data["file"])
        self.spec = validate_model(WorkflowSpec, read_json(data, name), name)
        rows = ((self.spec.name, number, step) for number, step in enumerate(self.spec.steps_json, start=1))
        return Preview.from_rows(
            [_("Workflow"), _("Step"), _("Settings")], rows, [get_replacement_notice(self.spec)]
        )


class PersonalitiesUploadForm(UploadForm):
    accept = TABLE_SUFFIXES

    def build_preview(self) -> Preview:
        self.specs = read_personalities(*read_upload(self.cleaned_data["file"]))
        traits = list(dict.fromkeys(name for spec in self.specs for name in spec.model_extra or ()))
        rows = ([spec.nom, *map((spec.model_extra or {}).get, traits)] for spec in self.specs)
        return Preview.from_rows(
            [_("Personality"), *traits],
            rows,
            [_format_existing_warning(find_stored_personalities(self.specs))],
        )


class CriteriaUploadForm(UploadForm):
    def build_preview(self) -> Preview:
        self.specs = read_criteria(*read_upload(self.cleaned_data["file"]))
        existing_criteria = Criterion.objects.in_bulk([spec.key for spec in self.specs], field_name="key")
        columns = [_("Name"), _("Key"), _("Questions"), _("A text that scores")]
        columns += [_("Weight"), _("The judge reads"), _("Beside it")]
        rows = (
            [
                spec.name,
                spec.key,
                spec.questions,
                " · ".join(spec.bands),
                localize(spec.weight),
                READS_NAMES[spec.reads],
                AGAINST_NAMES[spec.against],
            ]
            for spec in self.specs
        )
        return Preview.from_rows(columns, rows, [_format_existing_warning(existing_criteria)])


def _get_field_label(name: str) -> str:
    return _("Project") if name == "slug" else capfirst(str(Project._meta.get_field(name).verbose_name))  # type: ignore[union-attr]


def _format_cell(values: dict[str, Json], name: str) -> Json:
    """Blank only if `values` lacks the field `name`, since an empty value erases the stored one."""
    if name not in values:
        return ""
    if (value := values[name]) in (None, ""):
        return _("(empty)")
    if name == "golden":
        return _("Yes") if value else _("No")
    return " · ".join(str(text) for _tag, text in iter_leaves(value)) if name == "content" else value


def _describe_overwrites(provided: list[dict[str, Json]], stored: dict[str, Project]) -> str:
    """Count the stored projects that each field changes, including those beyond the preview's rows."""
    counts = Counter(
        name
        for values in provided
        if (project := stored.get(values["slug"]))
        for name, value in values.items()
        if value != getattr(project, name)
    )
    fields = ", ".join(f"{_get_field_label(name)} ({count})" for name, count in counts.items())
    return fields and _("Updating changes these fields, in this many projects: %(fields)s.") % {
        "fields": fields
    }


def _format_existing_warning(names: Collection[str]) -> str:
    if not names:
        return ""
    return _("These exist already, and updating replaces them: %(names)s.") % {
        "names": format_name_list(names)
    }
