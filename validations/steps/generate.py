"""The `generate` step: a model writes a page from its brief."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import Field, field_validator

from validations.domain.content.tags import Json, extract_elements, normalize_tag
from validations.intake.files import build_input_error
from validations.intake.specs import Name
from validations.models import Project
from validations.rendering.inputs import TextField
from validations.steps.step import DEFAULT_OUTLINE
from validations.steps.writing import PLACEHOLDERS_HELP, LlmStep, WritingTask

CHARACTERS_PER_NEW_ELEMENT = 700


class GenerateStep(LlmStep):
    title = gettext_lazy("Write the page")
    writes_first_version = True

    type: Literal["generate"]
    outline: list[Name] = Field([], max_length=200)

    @field_validator("outline")
    @classmethod
    def _validate_distinct_tags(cls, outline: list[str]) -> list[str]:
        if len({normalize_tag(tag) for tag in outline} - {""}) < len(outline):
            raise ValueError(_("a tag is blank or listed twice. List each tag once."))
        return outline

    def get_initial_content(self, project: Project) -> Json:
        if not project.keyword and not project.topic:
            message = _("there is nothing to write about. Give it a keyword or a topic.")
            raise build_input_error(project.slug, message)
        return dict.fromkeys(self.outline or DEFAULT_OUTLINE, "text")

    def build_task(self, content: Json, context: Mapping[str, str]) -> WritingTask:
        blank_page = dict.fromkeys(self.outline or DEFAULT_OUTLINE, "")
        elements = list(extract_elements(blank_page).values())
        length = CHARACTERS_PER_NEW_ELEMENT * len(elements)
        return self.build_task_for_elements(
            blank_page, elements, context, part_names=["generate"], reply_characters=length
        )

    @classmethod
    def build_editor_fields(cls) -> dict[str, forms.Field]:
        outline_help = _("One tag on each line. If blank:")
        return {
            "prompt": TextField(label=_("Instructions"), required=False, help_text=PLACEHOLDERS_HELP),
            "outline": TextField(
                label=_("Outline"),
                required=False,
                help_text=format_lazy("{} {}", outline_help, " ".join(DEFAULT_OUTLINE)),
            ),
            **super().build_editor_fields(),
        }

    def to_editor(self) -> dict[str, Any]:
        return super().to_editor() | {"outline": "\n".join(self.outline)}

    @classmethod
    def from_editor(cls, values: dict[str, Any]) -> dict[str, Json]:
        # Split tags pasted from the help text, which are on one line.
        lines = re.sub(r"\|[ ,;]+\|", "|\n|", values["outline"]).split("\n")
        return values | {"outline": [line for line in lines if line.strip()]}
