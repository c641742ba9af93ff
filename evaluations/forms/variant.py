"""The forms that try a variant: one for each kind of change, and one that compares two studies."""

from functools import cached_property
from typing import Any, ClassVar
from uuid import uuid4

from django import forms
from django.utils.formats import date_format
from django.utils.functional import Promise
from django.utils.timezone import localtime
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from evaluations.models import Member, Study, Variant
from evaluations.studies.variants.changes import VariantChange, WorkflowOutline
from evaluations.studies.variants.launch import VariantPlan
from evaluations.studies.variants.plan import plan_comparison, plan_suggestion_trial, plan_variant
from validations.forms.launch import LaunchForm, PlanForm, convert_input_errors
from validations.intake.model_validation import validate_model
from validations.models import Status
from validations.rendering.inputs import TextField
from validations.steps.writing import PLACEHOLDERS_HELP, LlmStep, WritingStep

MAX_RIVAL_CHOICES = 50


class VariantForm(PlanForm[VariantPlan]):
    title: ClassVar[Promise]
    explanation: ClassVar[Promise]
    submit_label: ClassVar[Promise] = gettext_lazy("Try it")

    budget = LaunchForm.base_fields["budget"]
    uuid = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4, required=False)

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        self.study = study

    def clean(self) -> None:
        if not self.errors:
            with convert_input_errors():
                self.plan = self.build_plan()

    def build_plan(self) -> VariantPlan:
        raise NotImplementedError

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name != "budget"]


class StepChangeForm(VariantForm):
    def __init__(self, study: Study, outline: WorkflowOutline, name: str, data: Any = None) -> None:
        super().__init__(study, data)
        self.outline, self.name = outline, name

    @classmethod
    def can_apply(cls, outline: WorkflowOutline, index: int) -> bool:
        return not outline.steps[index].writes_first_version

    def get_change_values(self) -> dict[str, Any]:
        raise NotImplementedError

    def build_plan(self) -> VariantPlan:
        change = validate_model(VariantChange, {"step": self.name, **self.get_change_values()}, _("Variant"))
        return plan_variant(self.study, change, budget=self.cleaned_data["budget"])


class SkipForm(StepChangeForm):
    title = gettext_lazy("Skip it")
    explanation = gettext_lazy("The steps after it run again, from the version before it.")

    def get_change_values(self) -> dict[str, Any]:
        return {"skip": True}


class MoveForm(StepChangeForm):
    title = gettext_lazy("Move it")
    explanation = gettext_lazy("The steps run again from the first one whose place changes.")

    place = forms.ChoiceField(label=gettext_lazy("New place"))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        labels = {"before": _("Before “%(step)s”"), "after": _("After “%(step)s”")}
        choices = [
            (key, labels[side] % {"step": other_step})
            for key, (side, other_step) in self.move_targets.items()
        ]
        self.fields["place"].choices = [("", "—"), *choices]  # type: ignore[attr-defined]

    @classmethod
    def can_apply(cls, outline: WorkflowOutline, index: int) -> bool:
        movable_count = sum(not step.writes_first_version for step in outline.steps)
        return super().can_apply(outline, index) and movable_count > 1

    @cached_property
    def move_targets(self) -> dict[str, tuple[str, str]]:
        current_index = self.outline.get_index(self.name)
        return {
            str(index): ("before" if index < current_index else "after", other_step)
            for index, other_step in enumerate(self.outline.names)
            if index != current_index and not self.outline.steps[index].writes_first_version
        }

    def get_change_values(self) -> dict[str, Any]:
        side, other_step = self.move_targets[self.cleaned_data["place"]]
        return {side: other_step}


class WritingStepForm(StepChangeForm):
    explanation = gettext_lazy("This step and those after it run again, from the version before it.")

    @classmethod
    def can_apply(cls, outline: WorkflowOutline, index: int) -> bool:
        return isinstance(outline.steps[index], WritingStep)

    def get_change_values(self) -> dict[str, Any]:
        return {field.name: self.cleaned_data[field.name] for field in self.main_fields()}


class PromptChangeForm(WritingStepForm):
    title = gettext_lazy("Change its prompt")

    prompt = TextField(label=gettext_lazy("Prompt"), help_text=PLACEHOLDERS_HELP)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        step = self.outline.get_writing_step(self.name)
        self.initial["prompt"] = step.display_prompt
        self.fields["prompt"].widget.attrs["rows"] = 10
        if not isinstance(step, LlmStep):
            self.fields["prompt"].help_text = _("It is posted to your service as written.")


class SuggestionTrialForm(PromptChangeForm):
    """A prompt form whose initial value is the prompt that the variant `source` suggested."""

    def __init__(self, source: Variant, outline: WorkflowOutline, data: Any = None) -> None:
        super().__init__(source.baseline, outline, source.change["step"], data)
        self.source = source
        self.initial["prompt"] = source.suggested_prompt

    def build_plan(self) -> VariantPlan:
        change = validate_model(VariantChange, self.get_change_values(), _("Variant"))
        return plan_suggestion_trial(self.source, change, budget=self.cleaned_data["budget"])


class ModelChangeForm(WritingStepForm):
    title = gettext_lazy("Change its model")

    model = forms.CharField(label=gettext_lazy("Model"), max_length=100)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        step = self.outline.get_writing_step(self.name)
        if isinstance(step, LlmStep):
            help_text = _(
                "It uses %(model)s today. Name another, such as claude-haiku-5-5 or openai:gpt-6-luna."
            )
        elif step.model:
            help_text = _("It posts %(model)s today. Name another that your service knows.")
        else:
            help_text = _("It posts no model today. Name one that your service knows.")
        self.fields["model"].help_text = help_text % {"model": step.effective_model}


class SuggestForm(WritingStepForm):
    title = gettext_lazy("Suggest a fix")
    explanation = gettext_lazy(
        "The judge’s model reads this step’s worst edits on some projects, and writes a new prompt. "
        "You can read and edit it before you pay to try it on the other projects."
    )
    submit_label = gettext_lazy("Suggest a prompt")

    @classmethod
    def can_apply(cls, outline: WorkflowOutline, index: int) -> bool:
        step = outline.steps[index]
        return isinstance(step, WritingStep) and bool(step.prompt) and not step.writes_first_version

    def get_change_values(self) -> dict[str, Any]:
        return {"suggest": True, "trial": False}


STEP_FORMS: dict[str, type[StepChangeForm]] = {
    "skip": SkipForm,
    "move": MoveForm,
    "prompt": PromptChangeForm,
    "model": ModelChangeForm,
    "suggest": SuggestForm,
}


class StudyField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, study: Any) -> str:
        return f"{study} · {date_format(localtime(study.created_at), 'SHORT_DATETIME_FORMAT')}"


class RivalForm(VariantForm):
    title = gettext_lazy("Compare with another study")
    explanation = gettext_lazy(
        "The other study is taken as the variant. Their final versions are compared on the projects that both have."
    )
    submit_label = gettext_lazy("Compare them")

    rival = StudyField(Study.objects.none(), label=gettext_lazy("Other study"), empty_label="—")

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(study, data)
        shared_members = Member.objects.filter(counted=True, project__in=study.members.values("project"))
        other_studies = Study.objects.for_lists().exclude(pk=study.pk)
        other_studies = other_studies.filter(
            pk__in=shared_members.values("study"), status__in=(Status.COMPLETED, Status.PARTIAL)
        )
        latest_ids = list(other_studies.values_list("pk", flat=True)[:MAX_RIVAL_CHOICES])
        self.fields["rival"].queryset = other_studies.filter(pk__in=latest_ids)  # type: ignore[attr-defined]
        if not latest_ids:
            self.fields["rival"].help_text = _(
                "No other study has these projects yet. Start one, then come back."
            )

    def build_plan(self) -> VariantPlan:
        return plan_comparison(self.study, self.cleaned_data["rival"], budget=self.cleaned_data["budget"])
