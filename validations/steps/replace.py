"""The `replace` step: whole words are replaced by rule, with no model."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import Field, StringConstraints, field_validator

from validations.domain.content.tags import Json, Kind, extract_elements, replace_texts
from validations.domain.text.replacement import replace_words
from validations.intake.content import check_content
from validations.intake.specs import Spec
from validations.models import Validation
from validations.rendering.inputs import PairsField, PairsWidget
from validations.steps.step import Step, StepForecast, StepRunner, build_targets_field, format_kind_names


class ReplacementRule(Spec):
    find: Annotated[str, StringConstraints(max_length=500)]
    replacement: str = Field(alias="with", max_length=2000)

    @field_validator("find")
    @classmethod
    def _validate_not_blank(cls, find: str) -> str:
        if not find.strip():
            raise ValueError(_("this is empty. Fill it in."))
        return find


class ReplaceStep(Step):
    title = _("Replace words")

    type: Literal["replace"]
    rules: list[ReplacementRule] = Field(min_length=1, max_length=1000)
    targets: list[Kind] = Field(list(Kind), min_length=1)

    @property
    def replacement_pairs(self) -> list[tuple[str, str]]:
        return [(rule.find, rule.replacement) for rule in self.rules]

    @property
    def can_change_tags(self) -> bool:
        return any(not rule.replacement.strip() for rule in self.rules)

    def forecast_output(self, content: Json, validation: Validation, position: int) -> StepForecast:
        with suppress(ValueError):  # the error is reported when the step runs
            content = self._apply_rules(content)
        return StepForecast(content)

    def run(self, content: Json, runner: StepRunner) -> None:
        runner.save_version(self._apply_rules(content))

    def _apply_rules(self, content: Json) -> Json:
        pairs = self.replacement_pairs
        targets = [
            element
            for element in extract_elements(content).values()
            if element.text and element.kind in self.targets
        ]
        return check_content(
            replace_texts(content, {element.key: replace_words(element.text, pairs) for element in targets})
        )

    @property
    def details(self) -> list[Any]:
        return [format_kind_names(self.targets)]

    @classmethod
    def build_editor_fields(cls) -> dict[str, forms.Field]:
        rules = PairsField(
            label=_("Rules"),
            widget=PairsWidget(_("Find"), _("Replace with")),
            help_text=_(
                "Only whole words are replaced, and case counts. A blank replacement deletes the words."
            ),
        )
        return {"rules": rules, "targets": build_targets_field()}

    def to_editor(self) -> dict[str, Any]:
        return super().to_editor() | {"rules": self.replacement_pairs}

    @classmethod
    def from_editor(cls, values: dict[str, Any]) -> dict[str, Json]:
        return values | {
            "rules": [{"find": find, "with": replacement} for find, replacement in values["rules"]]
        }
