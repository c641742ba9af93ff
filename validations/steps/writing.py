"""Base classes for steps that call a model: building the request and parsing the reply."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.conf import settings
from django.utils.formats import localize
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field

from validations.domain.content.tags import Element, Json, extract_elements, normalize_tag, replace_texts
from validations.domain.model_names import normalize_model_name, split_model
from validations.intake.content import check_content
from validations.intake.files import build_input_error
from validations.intake.specs import Prompt
from validations.judging.cells import format_personality
from validations.judging.rubrics import select_prompt_language
from validations.llm.providers import estimate_token_count, get_provider, set_max_tokens
from validations.llm.request import Request
from validations.models import Validation
from validations.steps.prompts import (
    READY_MADE_GOALS,
    READY_MADE_PERMISSIONS,
    build_system_prompt,
    get_ready_made_prompts,
)
from validations.steps.step import Step, StepForecast, StepRunner, build_placeholder_content, sort_permissions

THINKING_TOKENS = 4000
JSON_OVERHEAD_CHARACTERS = 40  # the JSON around each element
PLACEHOLDERS_HELP = _("You can use {keyword}, {topic}, {language}, {sector} and {personality}.")

# One fixed schema, since the provider limits how many new ones it compiles.
# Each item ends with `done`, since Claude may close an array after an item that ends with a long text.
REPLY_SCHEMA = {
    "type": "object",
    "properties": {
        "elements": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "tag": {"type": "string"},
                    "text": {"type": "string"},
                    "done": {"type": "boolean"},
                },
                "required": ["tag", "text", "done"],
                "additionalProperties": False,
            },
        }
    },
    "required": ["elements"],
    "additionalProperties": False,
}


class ReplyElement(BaseModel):
    tag: str
    text: str


class WritingReply(BaseModel):
    elements: list[ReplyElement]


@dataclass(frozen=True)
class WritingTask:
    """An LLM request, and the data needed to turn its reply into the next version."""

    request: Request
    content: Json
    targets: dict[str, Element]  # by the tag that the model sees

    def parse_reply(self, reply: str) -> Json:
        """Return `content` updated from `reply`. Raise ValueError if a target tag is missing or blank."""
        elements = WritingReply.model_validate_json(reply).elements
        texts_by_key = {
            normalize_tag(element.tag): element.text.replace("\0", "").strip() for element in elements
        }
        texts = {
            element.key: texts_by_key.get(normalize_tag(tag), "") for tag, element in self.targets.items()
        }
        if not all(texts.values()):
            raise ValueError("a tag is missing")
        return check_content(replace_texts(self.content, texts))


class WritingStep(Step):
    """A step with a `prompt` and a `model`, which a variant can change."""

    prompt: Prompt = ""
    model: str = Field("", max_length=100)

    @property
    def effective_model(self) -> str:
        """The name of the model that writes the output; empty if it is unknown."""
        return self.model

    @property
    def display_prompt(self) -> str:
        return self.prompt

    @property
    def details(self) -> list[Any]:
        return [self.model]


class LlmStep(WritingStep):
    """A step that calls `model` through a configured provider."""

    temperature: float | None = Field(None, ge=0, le=2)

    @property
    def effective_model(self) -> str:
        return normalize_model_name(self.model or settings.DEFAULT_MODEL)

    @property
    def models(self) -> list[str]:
        return [self.effective_model]

    @property
    def permissions(self) -> list[str]:
        return sort_permissions([*super().permissions, *READY_MADE_PERMISSIONS.get(self.prompt, [])])

    def get_goal(self, language: str) -> str:
        return self.goal or READY_MADE_GOALS[select_prompt_language(language)].get(self.prompt, "")

    def check_runnable(self, content: Json, *, project: str, location: str) -> None:
        if self.warning:
            raise build_input_error(f"{location}.temperature", self.warning)

    @property
    def warning(self) -> str:
        if self.temperature is None or get_provider(self.effective_model).supports_temperature(
            split_model(self.effective_model)[1]
        ):
            return ""
        return _("%(model)s takes no temperature. Remove it, or choose another model.") % {
            "model": self.effective_model
        }

    def build_task(self, content: Json, context: Mapping[str, str]) -> WritingTask:
        """Return the task for `content`. A subclass selects the elements and calls `build_task_for_elements`."""
        raise NotImplementedError

    def build_task_for_elements(
        self,
        content: Json,
        elements: Sequence[Element],
        context: Mapping[str, str],
        *,
        part_names: list[str],
        reply_characters: int,
        rest_of_page: Sequence[str] = (),
    ) -> WritingTask:
        targets = {_get_prompt_tag(element, index): element for index, element in enumerate(elements)}
        message = {
            "brief": {name: value for name, value in context.items() if value},
            "rest_of_page": rest_of_page,
            "elements": [
                {"tag": tag, "kind": target.kind, "text": target.text} for tag, target in targets.items()
            ],
        }
        request = Request(
            model=self.effective_model,
            system=build_system_prompt(
                part_names,
                self.prompt,
                context,
                translates="translate" in self.permissions,
                target_language=self.language,
            ),
            user=json.dumps(message, ensure_ascii=False),
            schema=REPLY_SCHEMA,
            max_tokens=THINKING_TOKENS,
            temperature=self.temperature,
            reply_characters=reply_characters + JSON_OVERHEAD_CHARACTERS * len(elements),
        )
        # Twice the expected reply, since the output can be longer than the input.
        max_tokens = THINKING_TOKENS + 2 * estimate_token_count(request, request.reply_characters)
        return WritingTask(set_max_tokens(request, max_tokens), content, targets)

    def forecast_output(self, content: Json, validation: Validation, position: int) -> StepForecast:
        task = self.build_task(content, _build_prompt_context(validation))
        keys = [element.key for element in task.targets.values()]
        placeholder_content = build_placeholder_content(task.content, keys, f"{validation.uuid}{position}")
        elements = extract_elements(placeholder_content)
        characters = sum(len(elements[key].text) + JSON_OVERHEAD_CHARACTERS for key in keys)
        return StepForecast(placeholder_content, task.request if keys else None, characters)

    def run(self, content: Json, runner: StepRunner) -> None:
        task = self.build_task(
            content, {**_build_prompt_context(runner.validation), **runner.brief, "language": runner.language}
        )
        if task.targets:
            runner.request_version(task.request, task.parse_reply)
        else:
            runner.save_version(content)

    @property
    def display_prompt(self) -> str:
        return get_ready_made_prompts().get(self.prompt, self.prompt)

    @property
    def details(self) -> list[Any]:
        if self.temperature is None:
            return [self.model]
        return [self.model, f"{_('Temperature')} {localize(self.temperature)}"]

    @classmethod
    def build_editor_fields(cls) -> dict[str, forms.Field]:
        model = forms.CharField(
            label=_("Model"),
            required=False,
            max_length=100,
            help_text=_(
                "Such as claude-haiku-5-5 or openai:gpt-6-luna. Leave it blank for the default model."
            ),
        )
        temperature = forms.FloatField(
            label=_("Temperature"),
            required=False,
            min_value=0,
            max_value=2,
            help_text=_("Claude’s and OpenAI’s thinking models take none."),
        )
        return {"model": model, "temperature": temperature}


def _build_prompt_context(validation: Validation) -> Mapping[str, str]:
    return {**validation.brief, "personality": format_personality(validation.personality)}


def _get_prompt_tag(element: Element, index: int) -> str:
    """Return the tag shown to the model. A nested JSON path, which it may miscopy, becomes `FIELD_<index>`."""
    return f"|{element.key}|" if re.fullmatch(r"[A-Z][A-Z0-9_+-]*", element.key) else f"|FIELD_{index}|"
