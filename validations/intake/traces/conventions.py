"""Reads a span's attributes under the conventions of each emitter. No other attribute is stored."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress

from validations.domain.content.tags import Json
from validations.domain.text.words import count_words
from validations.intake.recorded.config import MAX_GOAL_LENGTH, MAX_TOKENS
from validations.intake.recorded.recorded_run import MAX_NAME_LENGTH
from validations.intake.specs import MAX_CONTEXT_LENGTH
from validations.intake.traces.dialects import Attributes, normalize_attributes
from validations.intake.traces.messages import ASSISTANT, USER
from validations.intake.traces.payloads import Payload, make_storable
from validations.intake.traces.redaction import redact_span
from validations.intake.traces.span import Span, SpanKind, Unreadable

# In each list, the first attribute that a span has is read.
NAME_ATTRIBUTES = ("span.name", "traceloop.entity.name", "ai.telemetry.functionId")
PROMPT_ATTRIBUTES = (
    *("gen_ai.input.messages", "ai.prompt.messages", "ai.prompt", "gen_ai.user.message", "gen_ai.prompt"),
    "gcp.vertex.agent.llm_request",
)
INPUT_ATTRIBUTES = (
    "langfuse.observation.input",
    "langfuse.trace.input",
    "traceloop.entity.input",
    "input.value",
)
OUTPUT_ATTRIBUTES = (
    *(
        "retrieval.documents",
        "gen_ai.output.messages",
        "langfuse.observation.output",
        "langfuse.trace.output",
    ),
    *("traceloop.entity.output", "output.value", "ai.response.object", "ai.response.text", "final_result"),
    *("return", "gen_ai.choice", "gen_ai.completion", "gcp.vertex.agent.llm_response"),
    *("gen_ai.retrieval.documents", "gen_ai.tool.call.result", "ai.toolCall.result"),
    "gcp.vertex.agent.tool_response",
)
MESSAGE_BODY_ATTRIBUTES = ("gen_ai.user.message", "gen_ai.choice")
MODEL_ATTRIBUTES = (
    *("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
    *("langfuse.observation.model.name", "ai.response.model", "ai.model.id"),
)
INPUT_TOKEN_ATTRIBUTES = (
    *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    *("ai.usage.inputTokens", "ai.usage.promptTokens"),
)
OUTPUT_TOKEN_ATTRIBUTES = (
    *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    *("ai.usage.outputTokens", "ai.usage.completionTokens"),
)
COST_ATTRIBUTES = ("gen_ai.usage.cost", "llm.cost.total", "operation.cost")
KIND_ATTRIBUTES = (
    *("span.kind", "openinference.span.kind", "langfuse.observation.type", "traceloop.span.kind"),
    "gen_ai.operation.name",
)
SPAN_KIND_BY_VALUE = {
    **dict.fromkeys(("llm", "generation", "chat", "text_completion", "generate_content"), SpanKind.MODEL),
    **dict.fromkeys(("workflow", "invoke_workflow"), SpanKind.WORKFLOW),
    **dict.fromkeys(("retriever", "retrieval", "reranker", "tool", "execute_tool"), SpanKind.LOOKUP),
    **dict.fromkeys(("prompt", "embedding", "embeddings", "event"), SpanKind.UTILITY),
    **dict.fromkeys(("agent", "invoke_agent"), SpanKind.OTHER),
    **dict.fromkeys(("guardrail", "evaluator"), SpanKind.CHECK),
    "agent_step": SpanKind.WRAPPER,
}
LOCAL_ROOT_ATTRIBUTES = ("langfuse.internal.is_app_root", "langfuse.internal.as_root")
BRIEF_FIELDS = ("workflow", "project", "keyword", "topic", "language", "sector", "context")

UTILITY_SPAN_NAME = re.compile(r"\w*(?:PromptTemplate|OutputParser)|__start__|ChannelWrite.*|ai\.embed.*")
WRAPPER_NAMES = ("Agent workflow", "turn")  # of OpenAI Agents, through OpenInference
INFRASTRUCTURE_NAME = re.compile(r"(?:SELECT|INSERT|UPDATE|DELETE|COMMIT|GET|POST|PUT|PATCH|HEAD|HTTP)\b")
INFRASTRUCTURE_PREFIXES = ("db.", "http.", "url.", "rpc.", "messaging.", "asgi.")
# Some emitters prefix the name with the kind. A URL's query string may contain a secret.
NAME_AFFIXES = re.compile(r"^(?:execute_task|execute_tool|invoke_agent|invoke_workflow) |\?\S+")
NON_OUTPUT_ATTRIBUTE = re.compile(
    r"^(?:db|exception|error|logfire|validator|code|pydantic_ai)\.|description|definition|instruction|schema"
    r"|metadata|parameters|tools|input|prompt|request|argument|user"
)
MIN_TEXT_WORDS = 5
MIN_LENGTH_LIMIT = 128
SENTENCE_END = re.compile(r"""[.!?。！？>}\]]["”»'*)\s]*$""")


def populate_span(span: Span, raw_attributes: Attributes, length_limit: int | None = None) -> Span:
    """Fill in `span` from its `recorded` attributes, and redact it. See `infer_length_limit` for `length_limit`."""
    attributes = normalize_attributes(raw_attributes)
    span.name = NAME_AFFIXES.sub(
        "", _read_text(attributes, NAME_ATTRIBUTES) or make_storable(span.name)
    ).strip()
    model = _read_text(attributes, MODEL_ATTRIBUTES)
    span.model = "" if model == "unknown" else model
    span.role = _read_text(attributes, ("validator.role",))[:MAX_NAME_LENGTH]
    span.goal = _read_text(attributes, ("validator.goal",))[:MAX_GOAL_LENGTH]
    span.kind = _detect_kind(span, attributes)
    span.is_local_root |= any(str(attributes.get(name)).lower() == "true" for name in LOCAL_ROOT_ATTRIBUTES)
    span.input_tokens = int(min(_read_amount(attributes, INPUT_TOKEN_ATTRIBUTES) or 0, MAX_TOKENS))
    span.output_tokens = int(min(_read_amount(attributes, OUTPUT_TOKEN_ATTRIBUTES) or 0, MAX_TOKENS))
    span.usd = _read_amount(attributes, COST_ATTRIBUTES)
    span.brief = read_brief(attributes)
    if span.kind != SpanKind.UTILITY:
        _read_output(span, attributes, length_limit)
    if span.kind not in (SpanKind.UTILITY, SpanKind.LOOKUP):
        _read_input(span, attributes, length_limit)
    if span.kind == SpanKind.OTHER and span.input is None and span.output is None and not span.unreadable:
        span.kind = _classify_empty_span(span, attributes)
    redact_span(span)
    span.name, span.model = span.name[:MAX_NAME_LENGTH], span.model[:MAX_NAME_LENGTH]
    return span


def read_brief(attributes: Attributes) -> dict[str, str]:
    brief = {name: _read_text(attributes, (f"validator.{name}",)) for name in BRIEF_FIELDS}
    brief["workflow"] = brief["workflow"] or _read_text(attributes, ("langfuse.trace.name",))
    return {name: text[:MAX_CONTEXT_LENGTH] for name, text in brief.items() if text}


def infer_length_limit(values: Iterable[Json]) -> int | None:
    """Return the exporter's probable attribute length limit, given all the `values` that it sent.

    SDKs truncate silently. The only evidence is that the longest value has a round length.
    """
    longest = max((len(value) for value in values if isinstance(value, str)), default=0)
    is_round = longest % 100 == 0 or longest % MIN_LENGTH_LIMIT in (0, MIN_LENGTH_LIMIT - 1)
    return longest if is_round and longest >= MIN_LENGTH_LIMIT else None


def _find_attribute(attributes: Attributes, names: tuple[str, ...]) -> str:
    return next((name for name in names if attributes.get(name) is not None), "")


def _read_text(attributes: Attributes, names: tuple[str, ...]) -> str:
    name = _find_attribute(attributes, names)
    return make_storable(str(attributes[name])) if name else ""


def _read_amount(attributes: Attributes, names: tuple[str, ...]) -> float | None:
    with suppress(ValueError):
        if 0 <= (amount := float(_read_text(attributes, names))) < math.inf:
            return amount
    return None


def _detect_kind(span: Span, attributes: Attributes) -> SpanKind:
    if UTILITY_SPAN_NAME.fullmatch(span.name) or str(attributes.get("ai.operationId")).startswith("ai.embed"):
        kind = SpanKind.UTILITY
    elif "ai.toolCall.name" in attributes:
        kind = SpanKind.LOOKUP
    else:
        kinds = (SPAN_KIND_BY_VALUE.get(str(attributes.get(name)).lower()) for name in KIND_ATTRIBUTES)
        kind = next(filter(None, kinds), SpanKind.MODEL if span.model else SpanKind.OTHER)
    return SpanKind.OTHER if span.role and kind == SpanKind.UTILITY else kind


def _classify_empty_span(span: Span, attributes: Attributes) -> SpanKind:
    if span.role:
        return SpanKind.OTHER
    if span.name in WRAPPER_NAMES:
        return SpanKind.WRAPPER
    if INFRASTRUCTURE_NAME.match(span.name) or any(
        key.startswith(INFRASTRUCTURE_PREFIXES) for key in attributes
    ):
        return SpanKind.INFRASTRUCTURE
    return SpanKind.OTHER


def _read_payload(attributes: Attributes, name: str, author: str, length_limit: int | None) -> Payload:
    payload = Payload.parse(attributes.get(name), author, is_message_body=name in MESSAGE_BODY_ATTRIBUTES)
    text = payload.content
    if isinstance(text, str) and len(text) == length_limit and not SENTENCE_END.search(text[-10:]):
        return Payload(author, unreadable=Unreadable.TRUNCATED)
    return payload


def _read_output(span: Span, attributes: Attributes, length_limit: int | None) -> None:
    payload = _read_payload(
        attributes, _find_attribute(attributes, OUTPUT_ATTRIBUTES), ASSISTANT, length_limit
    )
    span.output, span.unreadable, span.calls_tool = payload.content, payload.unreadable, payload.calls_tool
    if tool_calls := attributes.get("ai.response.toolCalls"):
        span.calls_tool = True
        span.output = span.output or Payload.parse(tool_calls, ASSISTANT).content
    if payload.ends_with_tool_result and span.kind == SpanKind.OTHER:  # such as LangGraph's ToolNode
        span.kind = SpanKind.LOOKUP
    is_graph_node = any(key.endswith("langgraph_node") for key in attributes)
    span.updates_state = is_graph_node or "langgraph_node" in str(attributes.get("metadata"))
    if span.output is None and not span.unreadable:
        span.unknown_attribute = _find_unknown_attribute(attributes)


def _find_unknown_attribute(attributes: Attributes) -> str:
    texts = {
        name: value
        for name, value in attributes.items()
        if isinstance(value, str) and name not in OUTPUT_ATTRIBUTES and not NON_OUTPUT_ATTRIBUTE.search(name)
    }
    name = max(texts, key=lambda name: len(texts[name]), default="")
    return make_storable(name)[:100] if name and count_words(texts[name]) >= MIN_TEXT_WORDS else ""


def _read_input(span: Span, attributes: Attributes, length_limit: int | None) -> None:
    name = _find_attribute(attributes, (*PROMPT_ATTRIBUTES, *INPUT_ATTRIBUTES))
    payload = _read_payload(attributes, name, USER, length_limit)
    span.input, span.input_is_unreadable = payload.content, bool(payload.unreadable)
    span.input_is_prompt = span.kind == SpanKind.MODEL or name in PROMPT_ATTRIBUTES or payload.is_chat
    span.follows_tool = payload.ends_with_tool_result
