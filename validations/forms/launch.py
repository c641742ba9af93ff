"""The launch forms, each of which builds a plan from its cleaned data."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast
from uuid import UUID, uuid4, uuid5

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from validations.catalog.workflows import check_no_replacement
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.forms.matching import MATCHING_FIELDS, MatchingForm
from validations.forms.project_picker import ProjectField
from validations.forms.search import order_team_pages_first
from validations.forms.weights import WEIGHT_PREFIX, build_weight_fields, extract_weights
from validations.intake.files import MAX_BYTES, read_json
from validations.intake.model_validation import validate_model
from validations.intake.recorded import get_single_run, read_uploaded_runs
from validations.intake.recorded.formats import list_upload_suffixes
from validations.judging.judges import BUILT_IN_JUDGES, get_default_judge_name
from validations.llm.providers import list_available_models
from validations.models import Criterion, Personality, Project, Validation, Workflow
from validations.reports.messages import get_judge_label
from validations.runs.criteria import CRITERIA_SETS
from validations.runs.launch import RunLaunchPlan
from validations.runs.plan import MAX_REPEATS, RunOptions, RunPlan, plan_recorded_run, plan_run
from validations.steps.workflow import WorkflowSpec

RECORDED_RUN_SUFFIXES = ",".join(list_upload_suffixes())


def list_judge_choices() -> list[tuple[str, str]]:
    return [(judge, get_judge_label(judge)) for judge in [*list_available_models(), *BUILT_IN_JUDGES]]


def get_last_judge(workflow: Workflow | WorkflowSpec | str) -> str | None:
    """Return the judge of the latest run of any revision of `workflow`, or None if it has no run."""
    name = workflow if isinstance(workflow, str) else workflow.name
    runs = Validation.objects.judged().filter(workflow__name=name)
    return runs.order_by("-pk").values_list("judge", flat=True).first()


def build_initial_values(query: dict[str, Any]) -> dict[str, Any]:
    """Return a launch form's initial values, with `query` overriding the defaults.

    The judge defaults to that of the workflow's last run, so that the two runs are comparable.
    """
    workflow_id = str(query.get("workflow", ""))
    workflow = Workflow.objects.filter(pk=workflow_id).first() if workflow_id.isdecimal() else None
    judge = get_last_judge(workflow) if workflow else None
    if judge not in dict(list_judge_choices()):
        judge = get_default_judge_name()
    return {"judge": judge, "preset": "standard"} | {name: query[name] for name in query if name != "uuid"}


@contextmanager
def convert_input_errors() -> Iterator[None]:
    """Re-raise an InputError as a ValidationError, which a `clean_<field>` method attaches to its field."""
    try:
        yield
    except InputError as error:
        raise forms.ValidationError(str(error).splitlines()) from None


def read_upload(file: UploadedFile[bytes]) -> tuple[bytes, str]:
    """Return the bytes and name of `file`. Read MAX_BYTES + 1 at most, so that parsers can reject a larger file."""
    return file.read(MAX_BYTES + 1), file.name or ""


class PlanForm[Planned](forms.Form):
    """A form that sets `plan` when it validates."""

    plan: Planned

    def get_idempotency_key(self) -> UUID | None:
        """Return the idempotency key: equal for a double click, different once any value has changed."""
        namespace = self.cleaned_data["uuid"]
        values = [str(field.data) for field in self]
        return uuid5(namespace, compute_digest(values, self.digest_inputs())) if namespace else None

    def digest_inputs(self) -> list[str]:
        """Return digests of the inputs that the field values do not identify, such as uploaded files."""
        return []


class LaunchForm[Planned = RunLaunchPlan](MatchingForm, PlanForm[Planned]):
    """The options of a run, or of a study."""

    advanced: tuple[str, ...] = ("criteria", "repeats", "budget", "batch", "notify")

    personality = forms.ModelChoiceField(
        Personality.objects.all(),
        label=_("Personality"),
        required=False,
        empty_label=pgettext_lazy("personality", "None"),
    )
    judge = forms.ChoiceField(label=_("Judge"), choices=list_judge_choices, initial=get_default_judge_name)
    preset = forms.ChoiceField(
        label=_("Preset"),
        initial="standard",
        choices=[
            ("standard", _("Standard: all titles, 4 paragraphs, 2 FAQ pairs")),
            ("economy", _("Economy: 7 elements, 3 criteria, 3 versions")),
            ("full", _("Full: every element")),
        ],
    )
    criteria_set = forms.ChoiceField(
        label=_("Criteria"),
        required=False,
        choices=[
            ("", _("A web page: those of the preset")),
            *((key, each.name) for key, each in CRITERIA_SETS.items()),
        ],
    )
    criteria = forms.ModelMultipleChoiceField(
        Criterion.objects.all(),
        label=_("Custom criteria"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    repeats = forms.IntegerField(
        label=_("Repeats"),
        required=False,
        initial=1,
        min_value=1,
        max_value=MAX_REPEATS,
        help_text=_("Judging each cell several times measures the judge’s noise. Each repeat is paid for."),
    )
    budget = forms.FloatField(
        label=_("Budget in dollars"),
        required=False,
        min_value=0,
        help_text=_("Blank follows the team’s budget."),
    )
    batch = forms.BooleanField(label=_("Judge as a batch: half price, within 24 hours"), required=False)
    notify = forms.BooleanField(label=_("E-mail me when it ends"), required=False)
    uuid = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4, required=False)

    def __init__(self, *args: Any, may_email: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        is_visible = {"criteria": Criterion.objects.exists(), "notify": may_email}
        self.fields = {name: field for name, field in self.fields.items() if is_visible.get(name, True)}
        self.fields |= build_weight_fields()

    def clean(self) -> None:
        if not self.errors:
            data = self.cleaned_data
            values = data | {
                "criteria": [criterion.key for criterion in data.get("criteria", ())],
                "weights": extract_weights(data),
                "match": self.build_match_options() if any(data[name] for name in MATCHING_FIELDS) else None,
            }
            options = RunOptions.model_validate({name: values.get(name) for name in RunOptions.model_fields})
            with convert_input_errors():
                self.plan = self.build_plan(data["personality"] and data["personality"].voice, options)

    def build_plan(self, personality: Any, options: RunOptions) -> Planned:
        raise NotImplementedError

    def get_run_plans(self) -> list[RunPlan]:
        return [cast(RunLaunchPlan, self.plan).run]

    def digest_inputs(self) -> list[str]:
        return [
            compute_digest(plan.validation.steps, [version.content for version in plan.versions])
            for plan in self.get_run_plans()
        ]

    def advanced_has_errors(self) -> bool:
        return any(map(self._is_advanced, self.errors))

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if not self._is_advanced(field.name)]

    def _is_advanced(self, name: str) -> bool:
        return name in self.advanced or name in MATCHING_FIELDS or name.startswith(WEIGHT_PREFIX)

    def matching_fields(self) -> list[forms.BoundField]:
        """Return the reference-matching fields, or an empty list if no project has a reference."""
        has_references = Project.objects.filter(reference__isnull=False).exists()
        return [self[name] for name in MATCHING_FIELDS] if has_references else []

    def weights(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(WEIGHT_PREFIX)]


class WorkflowLaunchForm(LaunchForm):
    field_order = ["workflow", "workflow_file", "project"]

    workflow = forms.ModelChoiceField(
        Workflow.objects.runnable().latest_revisions(), label=_("Workflow"), required=False
    )
    workflow_file = forms.FileField(
        label=_("Or upload a workflow’s JSON"), required=False, widget=forms.FileInput({"accept": ".json"})
    )
    project = ProjectField(
        order_team_pages_first(Project.objects.listed().defer("content", "context", "reference")),
        label=_("Project"),
    )

    def clean_workflow_file(self) -> WorkflowSpec | None:
        if not (file := self.cleaned_data["workflow_file"]):
            if not self.cleaned_data.get("workflow"):
                self.add_error("workflow", _("Choose a workflow, or upload one."))
            return None
        data, name = read_upload(file)
        with convert_input_errors():
            spec = validate_model(WorkflowSpec, read_json(data, name), name)
            check_no_replacement(spec)
        return spec

    def build_plan(self, personality: Any, options: RunOptions) -> RunLaunchPlan:
        data = self.cleaned_data
        return RunLaunchPlan(
            plan_run(data["workflow_file"] or data["workflow"], data["project"], personality, options)
        )


class RecordedLaunchForm(LaunchForm):
    field_order = ["run"]

    run = forms.FileField(
        label=_("The run, as a zip, JSON Lines or a file of traces"),
        widget=forms.FileInput({"accept": RECORDED_RUN_SUFFIXES}),
        help_text=_(
            "A zip holds versions/v1.0.json, v1.1.json … (or .md, .txt, .html), and if you wish config.json. "
            "JSON Lines has a row for each step, with its project, step and output."
        ),
    )

    def clean_run(self) -> Any:
        with convert_input_errors():
            return get_single_run(read_uploaded_runs(*read_upload(self.cleaned_data["run"])))

    def build_plan(self, personality: Any, options: RunOptions) -> RunLaunchPlan:
        return RunLaunchPlan(plan_recorded_run(self.cleaned_data["run"], personality, options))
