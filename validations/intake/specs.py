"""Pydantic schemas for project and personality input."""

import json
from typing import Annotated, Any, Self

from django.utils.translation import gettext as _
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    model_validator,
)

from validations.domain.content.tags import Json, extract_texts
from validations.domain.model_names import REVISION_SEPARATOR
from validations.intake.content import check_content
from validations.intake.languages import DEFAULT_LANGUAGE, detect_language, parse_language_code
from validations.intake.markup import parse_markup

MAX_PERSONALITY_LENGTH = 20_000
MAX_CONTEXT_LENGTH = 200_000


def _reject_revision_mark(name: str) -> str:
    if REVISION_SEPARATOR.search(name):
        raise ValueError(_("“@” marks a revision. Remove it from the name."))
    return name


def _parse_source_content(content: Json) -> Json:
    if isinstance(content, str):
        content = parse_markup(content)
    return check_content(content) if content or content == 0 else None


def _convert_context_to_text(context: Json) -> str:
    """Return `context` as text. It may be a string, a list of passages or any JSON value."""
    if isinstance(context, list):
        return "\n\n".join(map(_convert_context_to_text, context))
    return context if isinstance(context, str) else json.dumps(context, ensure_ascii=False)


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
WorkflowName = Annotated[Name, AfterValidator(_reject_revision_mark)]
Keyword = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
Topic = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
Prompt = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]
Context = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=MAX_CONTEXT_LENGTH),
    BeforeValidator(_convert_context_to_text),
]
Language = Annotated[str, AfterValidator(parse_language_code)]


class Spec(BaseModel):
    """Base input schema. Unknown fields are rejected, and null is treated as absent."""

    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


class ProjectSpec(Spec):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    slug: Name
    keyword: Keyword = ""
    topic: Topic = ""
    language: Language = DEFAULT_LANGUAGE
    sector: Label = ""
    content: Annotated[Json, AfterValidator(_parse_source_content)] = None
    context: Context = ""
    reference: Json = None
    golden: bool = False

    @model_validator(mode="after")
    def _detect_content_language(self) -> Self:
        """Detect an unspecified language, so that other languages are not judged or rewritten as French."""
        if "language" in self.model_fields_set or not self.content:
            return self
        if language := detect_language(extract_texts(self.content).values()):
            self.language = language
        return self


class PersonalitySpec(Spec):
    """A personality: `nom` and arbitrary extra traits."""

    model_config = ConfigDict(extra="allow")

    nom: Label = ""

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if len(self.model_dump_json()) > MAX_PERSONALITY_LENGTH:
            message = _("this is too long. Keep it to %(max_length)s characters.")
            raise ValueError(message % {"max_length": MAX_PERSONALITY_LENGTH})
        return self

    @property
    def voice(self) -> dict[str, Json]:
        return self.model_dump(exclude_defaults=True)
