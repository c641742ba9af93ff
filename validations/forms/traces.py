"""The forms of a workflow's trace settings: which spans are steps, and what share of traces an LLM judges."""

from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from validations.billing.quotes import format_price_range
from validations.domain.content.tags import Json
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.forms.conflicts import ConflictCheckingForm
from validations.intake.traces.steps import PATH_SEPARATOR, StepCandidate
from validations.llm.providers import list_available_models
from validations.models import TraceSetting, Validation
from validations.reports.messages import get_judge_label
from validations.runs.estimate import estimate_similar_run_edits
from validations.runs.plan import check_models
from validations.steps.step import PERMISSION_NAMES
from validations.traces.llm_sampling import plan_llm_judging


class TraceStepsForm(ConflictCheckingForm):
    def __init__(self, data: Any, setting: TraceSetting, spans: Sequence[StepCandidate]) -> None:
        super().__init__(data)
        self.spans = spans
        self.columns = {"step": _("Is a step"), **PERMISSION_NAMES}
        for span in spans:
            stored_choice = setting.choices.get(span.path, {})
            for column, title in self.columns.items():
                label = f"{span.path} · {title}"
                self.fields[_build_field_name(span, column)] = forms.BooleanField(
                    label=label,
                    required=False,
                    initial=span.is_step if column == "step" else column in stored_choice.get("may", []),
                    widget=forms.CheckboxInput({"aria-label": label}),
                )

    def rows(self) -> Iterator[tuple[StepCandidate, list[forms.BoundField]]]:
        for span in self.spans:
            yield span, [self[_build_field_name(span, column)] for column in self.columns]

    def clean(self) -> None:
        step_paths = [path for path, choice in self.get_span_choices().items() if choice["step"]]
        for path in step_paths:
            if ancestor_path := next(
                (other_path for other_path in step_paths if path.startswith(other_path + PATH_SEPARATOR)),
                None,
            ):
                message = _("“%(inner)s” is a part of “%(outer)s”. Tick only one of them.")
                raise forms.ValidationError(message % {"inner": path, "outer": ancestor_path})

    def get_span_choices(self) -> dict[str, dict[str, Json]]:
        """Return the choices by span path. A span that arrived after rendering is omitted, and keeps its default."""
        rendered_spans = [
            span
            for span in self.spans
            if self.initial_snapshot is None or _build_field_name(span, "step") in self.initial_snapshot
        ]
        return {
            span.path: {
                "step": self.cleaned_data[_build_field_name(span, "step")],
                "may": [
                    purpose
                    for purpose in PERMISSION_NAMES
                    if self.cleaned_data[_build_field_name(span, purpose)]
                ],
            }
            for span in rendered_spans
        }


def _build_field_name(span: StepCandidate, column: str) -> str:
    return f"{column}-{compute_digest(span.path)[:12]}"


class JudgedShareForm(forms.Form):
    percent = forms.FloatField(
        label=gettext_lazy("Share of new traces, in percent"),
        min_value=0,
        max_value=100,
        help_text=gettext_lazy("At 0, nothing is spent."),
    )
    judge = forms.ChoiceField(label=gettext_lazy("Judge"), required=False, widget=forms.RadioSelect)

    def __init__(self, data: Any, setting: TraceSetting, example_run: Validation | None) -> None:
        models = list(dict.fromkeys(filter(None, [*list_available_models(), setting.judge])))
        super().__init__(
            data, initial={"percent": setting.percent, "judge": setting.judge or next(iter(models), "")}
        )
        self.fields["judge"].choices = [(model, _format_judge_label(model, example_run)) for model in models]  # type: ignore[attr-defined]

    def clean(self) -> None:
        if not self.cleaned_data.get("percent"):
            return
        if not (judge := self.cleaned_data.get("judge")):
            raise forms.ValidationError(_("Choose a judge."))
        try:
            check_models([judge], None)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


def _format_judge_label(model: str, example_run: Validation | None) -> str:
    try:
        estimate = estimate_similar_run_edits(plan_llm_judging(example_run, model)) if example_run else None
    except InputError:
        estimate = None
    if estimate is None or estimate.usd is None:
        return get_judge_label(model)
    return _("%(judge)s: about %(usd)s for a trace like the latest") % {
        "judge": get_judge_label(model),
        "usd": format_price_range(estimate),
    }
