"""The form of one step in the workflow editor. Its type supplies the fields."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from validations.forms.fields import validate_spec
from validations.intake.languages import list_language_choices
from validations.intake.recorded.config import MAX_GOAL_LENGTH
from validations.steps.step import PERMISSION_NAMES, Step
from validations.steps.workflow import STEP_TYPES

ADVANCED_FIELDS = ("model", "temperature", "language")  # under “More options”


class StepForm(forms.Form):
    name = forms.CharField(label=_("Name in reports"), required=False, max_length=200)

    step: Step | None = None

    def __init__(self, kind: str, data: Any, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.type, self.title = kind, STEP_TYPES[kind].title
        self.fields.update(STEP_TYPES[kind].build_editor_fields())
        self.fields["goal"] = forms.CharField(
            label=_("Its goal"),
            required=False,
            max_length=MAX_GOAL_LENGTH,
            help_text=_(
                "One sentence that tells the judge what you value in this step. It excuses no error."
            ),
        )
        if not STEP_TYPES[kind].writes_first_version:
            self.fields["may"] = forms.MultipleChoiceField(
                label=_("Its purpose"),
                choices=PERMISSION_NAMES,
                required=False,
                widget=forms.CheckboxSelectMultiple({"class": "inline"}),
                help_text=_("What the step is meant to do is listed in reports, and raises no alert."),
            )
        self.fields["language"] = forms.ChoiceField(
            label=_("Language of its output"),
            choices=[
                ("", _("The same as before")),
                *list_language_choices(self.initial.get("language") or "en"),
            ],
            required=False,
        )

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ADVANCED_FIELDS]

    def advanced_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in ADVANCED_FIELDS]

    def has_advanced_values(self) -> bool:
        return any(field.value() not in (None, "") for field in self.advanced_fields())

    def get_posted_values(self) -> dict[str, Any]:
        return {field.name: field.data for field in self}

    def clean(self) -> None:
        if not self.errors:
            step_type = STEP_TYPES[self.type]
            self.step = validate_spec(
                self, step_type, {"type": self.type, **step_type.from_editor(self.cleaned_data)}
            )
