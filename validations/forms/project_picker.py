"""Form fields and widgets that select projects, with a search box and label filters."""

import json
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.html import format_html_join
from django.utils.translation import gettext as _

from validations.catalog.labels import count_label_values, get_label_title, get_project_labels
from validations.models import Project

MAX_FILTER_VALUES = 50  # a label with more values gets no filter, but is still searchable
# Formatted in Python, since a template takes 0.1 s per 1,000 rows.
ROW_HTML = '<label data-labels="{}" data-words="{}"><input type="{}" name="{}" value="{}"{}> {}</label>'


class ProjectPicker(forms.Widget):
    """Renders every project. project-picker.js hides those that do not match the filters."""

    template_name = "forms/project_picker.html"
    use_fieldset = True
    input_type = "radio"
    choices: Any  # set by the field

    def use_required_attribute(self, initial: Any) -> bool:
        return False

    def id_for_label(self, id_: str) -> str:
        return ""

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        projects: QuerySet[Project] = self.choices.queryset
        labels = get_project_labels(projects)
        selected_ids = {
            str(getattr(project, "pk", project))
            for project in (value if isinstance(value, list) else [value])
        }
        project_rows = list(projects.values_list("pk", "slug", "keyword", "topic", "golden"))
        project_rows.sort(
            key=lambda row: str(row[0]) not in selected_ids
        )  # selected first, so that they are visible
        rows, yes, no = [], _("Yes"), _("No")
        for pk, slug, keyword, topic, golden in project_rows:
            labels[pk] = {**labels[pk], "golden": yes if golden else no}
            checked_attribute = " checked" if str(pk) in selected_ids else ""
            rows.append(
                (
                    json.dumps(labels[pk]),
                    f"{keyword} {topic[:200]}",
                    self.input_type,
                    name,
                    pk,
                    checked_attribute,
                    slug,
                )
            )
        filters = [
            (label, _("Golden") if label == "golden" else get_label_title(label), sorted(values.items()))
            for label, values in count_label_values(labels.values()).items()
            if len(values) <= MAX_FILTER_VALUES and max(values.values()) < len(rows)
        ]
        return {
            "rows": format_html_join("\n", ROW_HTML, rows),
            "count": len(rows),
            "filters": filters,
            "several": self.input_type == "checkbox",
        }


class MultipleProjectPicker(ProjectPicker):
    input_type = "checkbox"

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return data.getlist(name) if hasattr(data, "getlist") else data.get(name)

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return False  # an unchecked checkbox is not posted


class ProjectField(forms.ModelChoiceField[Project]):
    """Selects one project."""

    widget = ProjectPicker


class MultipleProjectField(forms.ModelMultipleChoiceField[Project]):
    """Selects any number of projects."""

    widget = MultipleProjectPicker
