"""Projects, workflows, personalities and criteria in the admin, with the portal's validation."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from validations.access import get_request_user
from validations.admin.editable import EditableAdmin
from validations.admin.search import RevisionSearchMixin
from validations.catalog.workflows import find_editable_revision, lock_editable_revision, revise_workflow
from validations.forms.conflicts import ConflictCheckingForm
from validations.forms.criteria import CriterionForm
from validations.forms.fields import JsonField, format_indented_json
from validations.forms.launch import convert_input_errors
from validations.forms.personalities import PersonalityForm
from validations.forms.projects import ProjectForm, preload_pasted_pages
from validations.forms.workflows import check_name_is_unused
from validations.intake.model_validation import validate_model
from validations.models import Criterion, Personality, Project, Workflow
from validations.steps.workflow import WorkflowSpec


@admin.register(Project)
class ProjectAdmin(EditableAdmin[Project]):
    form = ProjectForm
    list_display = ["slug", "keyword", "language", "sector", "golden"]
    list_filter = ["golden", "language", "sector"]
    search_fields = ["slug", "keyword", "topic"]
    actions = ["mark_golden", "unmark_golden"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        return super().get_queryset(request).defer("content", "context", "reference")

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        preload_pasted_pages(request.POST)
        return super().changeform_view(request, *args, **kwargs)

    @admin.action(description=_("Mark as golden"), permissions=["change"])
    def mark_golden(self, request: HttpRequest, projects: QuerySet[Project]) -> None:
        self.message_user(
            request, _("Projects changed: %(count)d.") % {"count": projects.update(golden=True)}
        )

    @admin.action(description=_("Mark as not golden"), permissions=["change"])
    def unmark_golden(self, request: HttpRequest, projects: QuerySet[Project]) -> None:
        self.message_user(
            request, _("Projects changed: %(count)d.") % {"count": projects.update(golden=False)}
        )


class WorkflowJsonForm(ConflictCheckingForm, forms.ModelForm[Workflow]):
    steps = JsonField(
        label=_("Steps"),
        rows=20,
        help_text=_(
            "As JSON. A change makes a new revision, unless you saved this one and nothing uses it yet."
        ),
    )

    class Meta:
        model = Workflow
        fields = ["name", "steps"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["steps"] = format_indented_json(self.instance.steps) if self.instance.steps else ""

    def clean_name(self) -> str:
        return check_name_is_unused(self.cleaned_data["name"])

    def clean(self) -> None:
        if not self.errors:
            with convert_input_errors():
                name = self.cleaned_data.get("name", self.instance.name)
                self.spec = validate_model(
                    WorkflowSpec, {"name": name, "steps": self.cleaned_data["steps"]}, "JSON"
                )


@admin.register(Workflow)
class WorkflowAdmin(RevisionSearchMixin, EditableAdmin[Workflow]):
    form = WorkflowJsonForm
    workflow_field = "pk"
    list_display = ["name", "revision", "label", "step_count", "created_at"]
    search_fields = ["name", "label"]

    @admin.display(description=_("steps"))
    def step_count(self, workflow: Workflow) -> Any:
        return len(workflow.steps) if workflow.steps else _("External")

    @admin.display(description=_("steps"))
    def steps_json(self, workflow: Workflow) -> Any:
        return (
            _("External")
            if workflow.is_external
            else format_html("<pre>{}</pre>", format_indented_json(workflow.steps))
        )

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Workflow | None:
        """Return the latest revision on a save, so that an edit of a superseded one is detected as a conflict."""
        workflow = admin.ModelAdmin.get_object(self, request, object_id, from_field)  # takes no lock
        if workflow and "seen" in request.POST:
            return lock_editable_revision(workflow.name)
        return workflow

    def has_change_permission(self, request: HttpRequest, obj: Workflow | None = None) -> bool:
        """Allow changes only to the editable revision, since earlier ones record what ran."""
        is_editable = obj is None or obj == find_editable_revision(obj.name)
        return is_editable and super().has_change_permission(request, obj)

    def get_fields(self, request: HttpRequest, obj: Workflow | None = None) -> Any:
        if not obj:
            return ["name", "steps"]
        steps = ["steps", "seen"] if self.has_change_permission(request, obj) else ["steps_json"]
        return ["name", "revision", "label", *steps]

    def get_readonly_fields(self, request: HttpRequest, obj: Workflow | None = None) -> Any:
        return ["name", "revision", "label", "steps_json"] if obj else []

    def save_model(self, request: HttpRequest, obj: Workflow, form: Any, change: bool) -> None:
        obj.pk = revise_workflow(form.spec, get_request_user(request)).pk
        obj.refresh_from_db()

    def response_change(self, request: HttpRequest, obj: Workflow) -> HttpResponse:
        """Redirect "continue editing" to the saved revision, which may be a new one."""
        response = super().response_change(request, obj)
        return (
            redirect("admin:validations_workflow_change", obj.pk) if "_continue" in request.POST else response
        )


@admin.register(Personality)
class PersonalityAdmin(EditableAdmin[Personality]):
    form = PersonalityForm
    list_display = ["name", "synced_at"]
    search_fields = ["name"]

    def has_change_permission(self, request: HttpRequest, obj: Personality | None = None) -> bool:
        return not (obj and obj.is_synced_from_sheet) and super().has_change_permission(request, obj)


@admin.register(Criterion)
class CriterionAdmin(EditableAdmin[Criterion]):
    form = CriterionForm
    fields = tuple(CriterionForm.field_order)
    list_display = ["name", "key", "reads", "against", "weight"]
    search_fields = ["name", "key"]
