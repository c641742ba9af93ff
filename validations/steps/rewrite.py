"""The `rewrite` step: a model rewrites some kinds of element under a prompt."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import Field, StringConstraints, field_validator

from validations.domain.content.tags import Json, Kind, extract_elements
from validations.domain.model_names import split_model
from validations.intake.files import build_input_error
from validations.intake.specs import Prompt
from validations.llm.providers import get_provider
from validations.rendering.inputs import TextField
from validations.steps.prompts import READY_MADE_NAMES
from validations.steps.step import build_targets_field, format_kind_names
from validations.steps.writing import PLACEHOLDERS_HELP, THINKING_TOKENS, LlmStep, WritingTask

MAX_CHARACTERS = 150_000
INTENSITIES = {"light": _("Light"), "medium": _("Medium"), "strong": _("Strong")}


class RewriteStep(LlmStep):
    title = _("Rewrite")

    type: Literal["rewrite"]
    prompt: Annotated[Prompt, StringConstraints(min_length=1)]
    targets: list[Kind] = Field(list(Kind), min_length=1)
    intensity: Literal["light", "medium", "strong"] = "medium"

    @field_validator("intensity", mode="before")
    @classmethod
    def _parse_numeric_intensity(cls, value: Any) -> Any:
        if isinstance(value, int | float) and 0 <= value <= 1:
            return "light" if value < 1 / 3 else "medium" if value < 2 / 3 else "strong"
        return value

    @property
    def can_change_tags(self) -> bool:
        return False

    def check_runnable(self, content: Json, *, project: str, location: str) -> None:
        super().check_runnable(content, project=project, location=location)
        provider, model = get_provider(self.effective_model), split_model(self.effective_model)[1]
        max_reply_characters = (
            provider.get_max_output_tokens(model) - THINKING_TOKENS
        ) * provider.get_characters_per_token(model)
        limit = min(MAX_CHARACTERS, int(max_reply_characters))
        texts = [
            element.text
            for element in extract_elements(content or {}).values()
            if element.kind in self.targets
        ]
        if sum(map(len, texts)) > limit:
            message = _(
                "its content is over %(limit)d characters, too long for one rewrite. Split it into pages."
            )
            raise build_input_error(project, message % {"limit": limit})

    def build_task(self, content: Json, context: Mapping[str, str]) -> WritingTask:
        non_empty_elements = [element for element in extract_elements(content).values() if element.text]
        elements = [element for element in non_empty_elements if element.kind in self.targets]
        return self.build_task_for_elements(
            content,
            elements,
            context,
            part_names=["rewrite", self.intensity],
            reply_characters=sum(len(element.text) for element in elements),
            rest_of_page=[
                element.text[:200] for element in non_empty_elements if element.kind not in self.targets
            ],
        )

    @property
    def details(self) -> list[Any]:
        ready_made = READY_MADE_NAMES.get(self.prompt)
        return [ready_made, format_kind_names(self.targets), INTENSITIES[self.intensity], *super().details]

    @classmethod
    def build_editor_fields(cls) -> dict[str, forms.Field]:
        return {
            "ready": forms.ChoiceField(
                label=_("Prompt"),
                required=False,
                choices=[("", _("My own prompt")), *READY_MADE_NAMES.items()],
                widget=forms.Select({"class": "ready"}),
            ),
            "prompt": TextField(label=_("Your prompt"), required=False, help_text=PLACEHOLDERS_HELP),
            "targets": build_targets_field(),
            "intensity": forms.ChoiceField(label=_("Intensity"), choices=INTENSITIES, initial="medium"),
            **super().build_editor_fields(),
        }

    def to_editor(self) -> dict[str, Any]:
        ready = {"ready": self.prompt, "prompt": ""} if self.prompt in READY_MADE_NAMES else {}
        return super().to_editor() | ready

    @classmethod
    def from_editor(cls, values: dict[str, Any]) -> dict[str, Json]:
        fields = dict(values)
        if ready := fields.pop("ready"):
            fields["prompt"] = ready
        return fields
