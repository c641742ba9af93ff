"""Reads chat messages in the formats of OpenAI, Anthropic, Gemini, Bedrock, LangChain and OpenTelemetry GenAI."""

from collections.abc import Iterator
from dataclasses import dataclass

from validations.domain.content.tags import Json

ASSISTANT, USER, TOOL = "assistant", "user", "tool"
# The canonical name of each role. A flattened message may have a blank one.
ROLES = {
    **dict.fromkeys(("assistant", "ai", "model"), ASSISTANT),
    **dict.fromkeys(("user", "human"), USER),
    **dict.fromkeys(("tool", "function"), TOOL),
    **dict.fromkeys(("system", "developer"), "system"),
    "": "",
}
CALL_TYPES = ("tool_call", "tool-call", "tool_use", "function_call")
CALL_FIELDS = ("function", "function_call", "functionCall", "toolUse")
RESULT_TYPES = ("tool_call_response", "tool-result", "tool_result", "function_call_output")
RESULT_FIELDS = {"function_response", "functionResponse", "toolResult"}


@dataclass(frozen=True)
class Message:
    role: str
    text: Json  # a tool's result may be a structure
    tool_arguments: tuple[Json, ...] = ()  # one item for each tool call


def read_messages(value: Json) -> list[Message]:
    """Return the messages in `value`, a message or a list of them. Empty if it holds none."""
    if message := _read_message(value):
        return [message]
    return list(filter(None, map(_read_message, value))) if isinstance(value, list) else []


def _read_message(value: Json) -> Message | None:
    match value:
        case {"lc": _, "kwargs": dict(inner)} | {"type": str(), "data": dict(inner)}:
            value = inner
    match value:
        case [str(role), str(content)] if role and role in ROLES:
            return Message(ROLES[role], content)
        case {"type": "function_call", "arguments": arguments}:
            return Message(ASSISTANT, "", (arguments,))
        case {"type": "function_call_output", "output": output}:
            return Message(TOOL, output)
        case {"role": str(role)} if role in ROLES and value.keys() & {"content", "parts", "tool_calls"}:
            return _build_message(ROLES[role], value)
        case {"type": str(role), "content": _} if role and role in ROLES:
            return _build_message(ROLES[role], value)
    return None


def _build_message(role: str, fields: dict[str, Json]) -> Message:
    content = fields.get("content") or fields.get("parts") or ""
    if role == TOOL:
        return Message(TOOL, content)
    parts = content if isinstance(content, list) else [content]
    if role == USER and any(map(_is_tool_result, parts)):
        return Message(TOOL, parts)
    if isinstance(content, dict) and "text" not in content:  # a structured output that is already parsed
        return Message(role, content)
    text = "".join(_iterate_texts(parts))
    return Message(role, text, tuple(_iterate_tool_arguments(fields, parts)))


def _is_tool_result(part: Json) -> bool:
    return isinstance(part, dict) and (part.get("type") in RESULT_TYPES or any(map(part.get, RESULT_FIELDS)))


def _iterate_texts(parts: list[Json]) -> Iterator[str]:
    """Yield the text of `parts`, skipping reasoning, images and tool calls."""
    for part in parts:
        is_text = isinstance(part, dict) and str(part.get("type", "text")).endswith("text")
        text = (part.get("text") or part.get("content")) if is_text and not part.get("thought") else part
        if isinstance(text, str):
            yield text


def _iterate_tool_arguments(fields: dict[str, Json], parts: list[Json]) -> Iterator[Json]:
    extra = fields.get("additional_kwargs")
    listed_calls = fields.get("tool_calls") or (extra.get("tool_calls") if isinstance(extra, dict) else None)
    inline_calls = [
        part
        for part in parts
        if isinstance(part, dict) and (part.get("type") in CALL_TYPES or any(map(part.get, CALL_FIELDS)))
    ]
    for call in [*inline_calls, *(listed_calls if isinstance(listed_calls, list) else [])]:
        if isinstance(call, dict):
            inner = next((call[name] for name in CALL_FIELDS if isinstance(call.get(name), dict)), call)
            yield inner.get("arguments") or inner.get("args") or inner.get("input") or ""
