"""The interface of a reader of another tool's results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, Protocol

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, ValidationError

from evaluations.campaigns.importing.extra_columns import MAX_EXPENSE, ReportedExpense
from validations.domain.content.tags import Json
from validations.intake.files import build_input_error, read_text
from validations.intake.kinds import detect_binary_kind
from validations.intake.model_validation import format_validation_error

Amount = Annotated[float, Field(ge=0, lt=MAX_EXPENSE)]


class TestResult(NamedTuple):
    project: str
    repeat_index: int  # distinguishes the results of one project in a run
    scores: Mapping[str, float | None]  # by metric, the default one first; empty if the test failed to run
    expense: ReportedExpense = ReportedExpense()
    metadata: Mapping[str, Json] = {}
    target_digest: str = ""


@dataclass(frozen=True)
class EvalRun:
    """One configuration of one model on one suite of tests."""

    id: str  # shared by the logs of a run and of its retries
    model: str
    suite: str
    settings: Mapping[str, Json]  # those that differ between runs of a model go in the workflow's name
    results: list[TestResult]
    warnings: list[str] = field(default_factory=list)


class EvalReader(Protocol):
    def matches_file(self, data: bytes, source: str) -> bool:
        """Return True if `data` is in this format, even if it is damaged."""

    def read_runs(self, data: bytes, source: str) -> list[EvalRun]:
        """Return the runs in `data`, or raise InputError."""


def read_json_object_text(data: bytes, source: str) -> str:
    """Return `data` as text if it starts like a JSON object, else an empty string."""
    if detect_binary_kind(data) or b"{" not in data[:100]:
        return ""
    return read_text(data, source)


def parse_model[Model: BaseModel](model: type[Model], text: str | bytes, source: str) -> Model:
    """Parse JSON `text` as `model`. Unlike `read_json`, it accepts NaN and builds only the declared fields."""
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        first_error = error.errors(include_input=False)[0]
        if first_error["type"] == "json_invalid":
            raise build_input_error(source, _("the JSON is damaged or truncated. Export it again.")) from None
        location = ".".join(map(str, first_error["loc"]))
        raise build_input_error(
            ", ".join(filter(None, [source, location])), format_validation_error(first_error)
        ) from None
