"""The forms that start a study, each of which builds a plan from its cleaned data."""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from evaluations.studies import plan
from evaluations.studies.launch import StudyPlan
from evaluations.studies.selection import RunSelection, select_stored_runs
from validations.forms.launch import RECORDED_RUN_SUFFIXES, LaunchForm, convert_input_errors, read_upload
from validations.forms.project_picker import MultipleProjectField
from validations.forms.search import order_team_pages_first
from validations.intake.recorded import RecordedRun, read_uploaded_runs
from validations.intake.recorded.run_loaders import MAX_RUNS
from validations.models import Project, Validation, Workflow
from validations.runs.plan import RunOptions, RunPlan

EDITS_ONLY_CHOICE = ("edits", _("Edits only: every edit is read, and no sample is scored"))
DATE_INPUT = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
PROJECT_RELOAD_ATTRIBUTES = {
    "hx-select": ".project-picker",
    "hx-target": ".project-picker",
    "hx-swap": "outerHTML",
    "hx-sync": "this:replace",
    "hx-replace-url": "true",  # so that the Back button restores the same list
}


class StudyForm(LaunchForm[StudyPlan]):
    advanced = ("preset", *LaunchForm.advanced)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        preset_field: Any = self.fields["preset"]
        preset_field.choices = [
            EDITS_ONLY_CHOICE,
            *(choice for choice in preset_field.choices if choice[0] != "edits"),
        ]
        self.fields["budget"].help_text = _("For all its runs together. Blank follows the team’s budget.")

    def get_run_plans(self) -> list[RunPlan]:
        return self.plan.runs


class WorkflowStudyForm(StudyForm):
    field_order = ["workflow", "projects"]

    workflow = forms.ModelChoiceField(Workflow.objects.runnable().latest_revisions(), label=_("Workflow"))
    projects = MultipleProjectField(
        order_team_pages_first(Project.objects.listed().defer("reference")), label=_("Projects")
    )

    def build_plan(self, personality: Any, options: RunOptions) -> StudyPlan:
        data = self.cleaned_data
        return plan.plan_study(data["workflow"], list(data["projects"]), personality, options)


class RecordedStudyForm(StudyForm):
    field_order = ["runs"]

    runs = forms.FileField(
        label=_("The runs, as a zip, JSON Lines or a file of traces"),
        widget=forms.FileInput({"accept": RECORDED_RUN_SUFFIXES}),
        help_text=_(
            "A zip holds a folder for each run, with a file for each version. "
            "JSON Lines has a row for each step of each project, with its project, step and output."
        ),
    )

    def clean_runs(self) -> list[RecordedRun]:
        with convert_input_errors():
            return read_uploaded_runs(*read_upload(self.cleaned_data["runs"]))

    def build_plan(self, personality: Any, options: RunOptions) -> StudyPlan:
        return plan.plan_recorded_study(self.cleaned_data["runs"], personality, options)


class StoredStudyForm(StudyForm):
    field_order = ["workflow", "latest", "since", "until", "projects"]

    workflow = forms.ModelChoiceField(
        Workflow.objects.filter(Exists(Validation.objects.judged().filter(workflow=OuterRef("pk")))),
        label=_("Workflow"),
        help_text=_("The study takes its latest run on each project. No step runs again."),
    )
    latest = forms.IntegerField(
        label=_("Latest runs"),
        required=False,
        min_value=1,
        max_value=MAX_RUNS,
        help_text=_("How many to take. With this or a date, a project may have several runs."),
    )
    since = forms.DateField(label=_("First day"), required=False, widget=DATE_INPUT)
    until = forms.DateField(label=_("Last day"), required=False, widget=DATE_INPUT)
    projects = MultipleProjectField(
        Project.objects.none(),
        label=_("Projects"),
        required=False,
        help_text=_("Tick none to take them all."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["personality"].widget = forms.HiddenInput()  # each stored run keeps its personality
        self.fields["workflow"].widget.attrs |= PROJECT_RELOAD_ATTRIBUTES | {
            "hx-get": reverse("new-stored-study")
        }
        workflow_id = str(self["workflow"].value() or "")
        runs = Validation.objects.judged().filter(project=OuterRef("pk"))
        if workflow_id.isdecimal():
            runs = runs.filter(workflow=int(workflow_id))
        projects_field: Any = self.fields["projects"]
        projects_field.queryset = Project.objects.listed().filter(Exists(runs)).only("slug")

    def build_plan(self, personality: Any, options: RunOptions) -> StudyPlan:
        data = self.cleaned_data
        runs = select_stored_runs(data["workflow"], list(data["projects"]), RunSelection.model_validate(data))
        return plan.plan_stored_study(runs, options)
