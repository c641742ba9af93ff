"""Schemas for a recorded run's config and steps. Unknown fields are dropped, since they may contain secrets."""

import re
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import (
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from validations.domain.content.tags import Json
from validations.domain.roles import Role
from validations.domain.text.dates import parse_date_interpretations
from validations.intake.specs import Context, Keyword, Label, Language, Spec, Topic

MAX_GOAL_LENGTH = 1000
MAX_TOKENS = 2**31 - 1
GENERATION_STEP_PATTERN = re.compile(r"(generat(e|ion|or)|g[ée]n[ée]ration|générer)(?![a-z])", re.IGNORECASE)


def _parse_timestamp(value: Any, parse: ValidatorFunctionWrapHandler) -> datetime:
    if isinstance(value, str) and len(interpretations := parse_date_interpretations(value)) == 1:
        value = f"{interpretations[0].year:04}-{interpretations[0].month:02}-{interpretations[0].day:02}"
    message = _("this is not a date that can be read. Write it like 2026-03-14 or 2026-03-14T09:30:00Z.")
    try:
        timestamp: datetime = parse(value)
    except ValueError:
        raise ValueError(message) from None
    # Reject a number such as 20260314, which would be parsed as a Unix timestamp in 1970.
    if not 2000 <= timestamp.year < 2200:
        raise ValueError(message)
    return timestamp if timezone.is_aware(timestamp) else timezone.make_aware(timestamp)


def _split_words(value: Json) -> Json:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def _normalize_case(value: Json) -> Json:
    return value.strip().lower() if isinstance(value, str) else value


Goal = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_GOAL_LENGTH)]
RoleName = Annotated[Role, BeforeValidator(_normalize_case)]
Timestamp = Annotated[datetime, WrapValidator(_parse_timestamp)]
Purposes = Annotated[list[Literal["shorten", "add", "translate"]], BeforeValidator(_split_words)]
TokenCount = Annotated[int, Field(ge=0, le=MAX_TOKENS)]
NonNegativeNumber = Annotated[float, Field(ge=0)]


class LenientSpec(Spec):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _normalise_keys(cls, data: Json) -> Json:
        """Match keys case-insensitively and drop blank values, except `output`, which a step may have emptied."""
        if not isinstance(data, dict):
            return data
        # A key in the exact case overrides its case variants.
        keys = _index_keys(cls)
        data = {keys.get(key.lower(), key): value for key, value in data.items()} | data
        return {key: value for key, value in data.items() if value != "" or key == "output"}


@cache
def _index_keys(model: type[LenientSpec]) -> dict[str, str]:
    """Return the keys that `model` reads, by their lower-case form."""
    keys: list[Any] = []
    for name, field in model.model_fields.items():
        alias = field.validation_alias or name
        keys += alias.choices if isinstance(alias, AliasChoices) else [alias]
    return {key.lower(): key for key in keys}


class RecordedUsage(LenientSpec):
    """A step's duration, tokens and cost, at the top level or under `usage`. A missing cost is None, not 0."""

    duration: NonNegativeNumber | None = Field(None, validation_alias=AliasChoices("duration", "seconds"))
    input_tokens: TokenCount = Field(
        0, validation_alias=AliasChoices("inputTokens", "input_tokens", "promptTokens", "prompt_tokens")
    )
    output_tokens: TokenCount = Field(
        0,
        validation_alias=AliasChoices(
            "outputTokens", "output_tokens", "completionTokens", "completion_tokens"
        ),
    )
    usd: NonNegativeNumber | None = Field(None, validation_alias=AliasChoices("usd", "cost"))

    @model_validator(mode="before")
    @classmethod
    def _flatten_usage(cls, data: Json) -> Json:
        for name in list(data) if isinstance(data, dict) else ():
            if name.lower() in ("usage", "cost") and isinstance(data.get(name), dict):
                data = data[name] | {key: value for key, value in data.items() if key != name}
        return data


class RecordedStep(RecordedUsage):
    """A recorded step. Its fields are copied to the version that it produced."""

    name: Label = ""
    type: Label = ""
    model: Label = ""
    may: Purposes = []
    language: Language = ""  # of the step's output
    goal: Goal = ""
    role: RoleName | None = None  # declared; None is inferred
    role_hint: RoleName | None = None  # from a span's kind: evidence for the inference, weaker than `role`
    unreadable: Annotated[str, StringConstraints(max_length=30)] = ""  # the reason code, if it has no output

    @model_validator(mode="before")
    @classmethod
    def _expand_name_shorthand(cls, step: Json) -> Json:
        return {"name": step} if isinstance(step, str) else step

    @property
    def is_possible_generation(self) -> bool:
        """Whether the step may have written the first version. A name such as "Generate variants" is only a hint."""
        return bool(GENERATION_STEP_PATTERN.match(self.type or self.name))

    @property
    def is_generation(self) -> bool:
        return bool(
            GENERATION_STEP_PATTERN.match(self.type)
            if self.type
            else GENERATION_STEP_PATTERN.fullmatch(self.name)
        )


class Brief(LenientSpec):
    project: Label = ""
    keyword: Keyword = ""
    topic: Topic = ""
    language: Language = ""
    sector: Label = ""
    context: Context = ""
    date: Timestamp | None = None


class RecordedConfig(Brief):
    name: Label = ""
    steps: list[RecordedStep] = []
