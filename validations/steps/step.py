"""The base class of all step types: editing, validation, cost forecasting and execution."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

from django import forms
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _
from pydantic import ValidatorFunctionWrapHandler, field_validator

from validations.domain.content.tags import Json, Kind, extract_elements, extract_texts, replace_texts
from validations.domain.digest import compute_digest
from validations.domain.roles import Role
from validations.domain.scoring.materials import format_page_text
from validations.intake.files import build_input_error
from validations.intake.recorded.config import Goal
from validations.intake.specs import Label, Language, Spec
from validations.llm.request import Request
from validations.models import Project, Validation
from validations.models.run import KIND_NAMES

PERMISSION_NAMES = {
    "shorten": _("May shorten"),
    "add": _("May add information"),
    "translate": _("May translate"),
}
TYPICAL_LENGTH_BY_KIND = {Kind.TITLE: 50, Kind.CONTENT: 450, Kind.FAQ: 150}
DEFAULT_OUTLINE = (
    *("|T0|", "|MC0|", "|T+1|", "|L+1|", "|T+2|", "|L+2|", "|T+3|", "|L+3|"),
    *("|FAQ_Q1|", "|FAQ_A1|", "|FAQ_Q2|", "|FAQ_A2|"),
)


class StepRunner(Protocol):
    """The execution context of a step, which must call `save_version` or `request_version` exactly once."""

    validation: Validation

    @property
    def position(self) -> int:
        """The position of the version to produce."""

    @property
    def language(self) -> str:
        """The language of the step's input content."""

    @property
    def brief(self) -> dict[str, str]:
        """The run's brief, with the outputs of earlier context steps in `context` and auxiliary ones in `notes`."""

    def save_version(self, content: Json, **usage_fields: object) -> None:
        """Store `content` as the next version. `usage_fields` are Version's model, token, cost or duration fields."""

    def run_cancellable[T](self, function: Callable[[], T]) -> T:
        """Return the result of `function` without blocking cancellation. It must not use the database."""

    def request_version(self, request: Request, parse_reply: Callable[[str], Json]) -> None:
        """Send `request` to produce the next version. `parse_reply` raises ValueError to trigger a retry."""


@dataclass(frozen=True)
class StepForecast:
    """Placeholder content for a step's output, and the paid request that the step will send."""

    content: Json
    request: Request | None = None
    reply_characters: int = 0


class Step(Spec):
    """A workflow step. A subclass's fields define the step's JSON, and it narrows `type` to a literal."""

    title: ClassVar[Promise]
    writes_first_version: ClassVar[bool] = False

    type: str
    name: Label = ""
    goal: Goal = ""  # tells the judge what the team values in this step
    may: list[Literal["shorten", "add", "translate"]] = []
    language: Language = ""  # the output language, if it differs from the input's

    @field_validator("language", mode="wrap")
    @classmethod
    def _validate_language(cls, language: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        """Keep a blank `language` blank. For a step it means the input's language; for a project, French."""
        return "" if isinstance(language, str) and not language.strip() else handler(language)

    @field_validator("may")
    @classmethod
    def _sort_may(cls, may: list[str]) -> list[str]:
        """Sort `may`, so that reordering it creates no new revision."""
        return sort_permissions(may)

    @property
    def permissions(self) -> list[str]:
        """The `may` values in effect, including implied ones. Such changes raise no alert."""
        return sort_permissions([*self.may, "translate"] if self.language else self.may)

    @property
    def declared_role(self) -> Role | None:
        """None for a step that drafts if there is no content yet, and otherwise rewrites."""
        return None

    def get_goal(self, language: str) -> str:
        """Return the goal to store with its version, in `language` if it comes from a ready-made prompt."""
        return self.goal

    @property
    def replacement_pairs(self) -> list[tuple[str, str]]:
        """The (find, with) replacements that the step can make without raising an alert."""
        return []

    @property
    def models(self) -> list[str]:
        """The names of the models that the step calls."""
        return []

    @property
    def can_change_tags(self) -> bool:
        """True if the step can add, remove or empty an element, and so change the sample."""
        return True

    def get_initial_content(self, project: Project) -> Json:
        """Return the expected content when this is the first step. Raise InputError if `project` is unsuitable."""
        can_be_matched = project.reference is not None and format_page_text(project.content)
        if not (extract_texts(project.content or {}) or can_be_matched):
            message = _("it has no content. Add some, or start the workflow with a “generate” step.")
            raise build_input_error(project.slug, str(message))
        return project.content

    def check_runnable(self, content: Json, *, project: str, location: str) -> None:
        """Raise InputError, naming `project` or `location`, if the step cannot run on `content`."""

    def forecast_output(self, content: Json, validation: Validation, position: int) -> StepForecast:
        raise NotImplementedError

    def run(self, content: Json, runner: StepRunner) -> None:
        """Produce the next version. Raise ValueError, InputError or OutboundError with a user-safe message."""
        raise NotImplementedError

    @property
    def details(self) -> list[Any]:
        """Short descriptions of the step's settings, for the workflow page."""
        return []

    @property
    def warning(self) -> str:
        """Why the step cannot run under the current configuration, or an empty string."""
        return ""

    @classmethod
    def build_editor_fields(cls) -> dict[str, forms.Field]:
        """Return the editor's form fields that are specific to this step type."""
        raise NotImplementedError

    def to_editor(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @classmethod
    def from_editor(cls, values: dict[str, Any]) -> dict[str, Json]:
        return values


def sort_permissions(may: Collection[str]) -> list[str]:
    return [permission for permission in PERMISSION_NAMES if permission in may]


def build_targets_field() -> forms.Field:
    return forms.MultipleChoiceField(
        label=_("Applies to"),
        choices=KIND_NAMES,
        initial=[kind.value for kind in Kind],
        widget=forms.CheckboxSelectMultiple({"class": "inline"}),
    )


def format_kind_names(kinds: Iterable[Kind]) -> str:
    return ", ".join(str(KIND_NAMES[kind]) for kind in kinds)


def build_placeholder_content(content: Json, keys: Iterable[str], salt: str) -> Json:
    """Return `content` with a simulated rewrite of the elements in `keys`.

    A suffix derived from `salt` prevents a cache hit on an earlier request. The original words are kept,
    so that the forecast of a later `replace` step still edits them.
    """
    elements, texts = extract_elements(content), {}
    for key in keys:
        element, suffix = elements[key], compute_digest(salt, key)[:8]
        texts[key] = (
            f"{element.text} {suffix}"
            if element.text
            else suffix.ljust(TYPICAL_LENGTH_BY_KIND[element.kind], "x")
        )
    return replace_texts(content, texts)
