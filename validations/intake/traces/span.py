"""The fields that are stored for a span."""

from dataclasses import dataclass, field
from enum import StrEnum

from validations.domain.content.tags import Json


class SpanKind(StrEnum):
    MODEL = "model"  # a call to an LLM
    WORKFLOW = "workflow"  # declares that its children are the steps
    LOOKUP = "lookup"  # a retrieval or a tool call
    CHECK = "check"  # a guardrail or an evaluator, which may also correct the text
    WRAPPER = "wrapper"  # an agent framework's grouping, whose children replace it in the tree
    INFRASTRUCTURE = "infrastructure"  # a database query or a network request that recorded no content
    UTILITY = "plumbing"  # a prompt template, a parser or an embedding
    OTHER = "other"


class Unreadable(StrEnum):
    """Why an output cannot be read. Stored in `Version.unreadable`."""

    TRUNCATED = "truncated"
    MASKED = "masked"
    UNKNOWN_ATTRIBUTE = "unknown_attribute"
    NOT_RECORDED = "not_recorded"


@dataclass
class Span:
    trace_id: str
    id: str
    parent_id: str
    name: str
    start: float  # Unix timestamp, in seconds
    end: float
    kind: str = SpanKind.OTHER
    is_local_root: bool = False  # its parent is in another service, or is not exported
    failed: bool = False
    input: Json = None
    input_is_prompt: bool = False
    input_is_unreadable: bool = False
    output: Json = None
    unreadable: str = ""  # an `Unreadable`, if an output was recorded and `output` is None
    unknown_attribute: str = ""  # the name of an attribute that holds text and belongs to no known convention
    calls_tool: bool = False  # its output ends with a tool call
    follows_tool: bool = False  # its input ends with a tool's result
    updates_state: bool = False  # its output holds only the fields that it changed
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = None
    role: str = ""  # from `validator.role`
    goal: str = ""  # from `validator.goal`
    brief: dict[str, str] = field(default_factory=dict)  # from the other `validator.*` attributes
    resource_brief: dict[str, str] = field(default_factory=dict)  # set on one span per trace and request
    is_redacted: bool = False
    credential_digests: list[str] = field(default_factory=list)  # to redact the trace's other spans alike

    def serialize(self) -> dict[str, Json]:
        """Return the fields that differ from their defaults. `Span(**fields)` restores the span."""
        return {
            name: value for name, value in vars(self).items() if value != SPAN_FIELD_DEFAULTS.get(name, ...)
        }


SPAN_FIELD_DEFAULTS = dict(list(vars(Span("", "", "", "", 0, 0)).items())[6:])
