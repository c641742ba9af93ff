"""Extracts the content from a recorded input or output: messages, an API response, a function's arguments or a state.

System prompts, earlier turns, reasoning and the reprs of objects are dropped here, before anything is stored.
"""

import ast
import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass

from validations.domain.content.tags import Json
from validations.intake.files import UNSTORABLE_CHARACTER
from validations.intake.traces.messages import TOOL, USER, Message, read_messages
from validations.intake.traces.span import Unreadable

MAX_DEPTH = 30
MAX_REPR_LENGTH = 200_000
SYSTEM_PROMPT_FIELD = re.compile(r"system[_-]?(?:prompt|message|instruction)s?", re.IGNORECASE)
OBJECT_REPR = re.compile(r"<[\w.]+(?: .{0,200} at 0x[\da-fA-F]+)?>|[A-Z]\w*\(\w+=.*", re.DOTALL)
UNTERMINATED_STRING = re.compile(r'"(?:[^"\\]|\\.)*+\\?')
STRUCTURE_START = re.compile(r"""\s*(?:\[\s*)*(?:\{\s*\\*["']|\[\s*["'])|"\\*[\[{]""")
TUPLE_START = re.compile(r"""\(\s*(["'])(?:\\.|(?!\1).)*+\1,""")
TRUNCATION_MARK = re.compile(r"[\[<(][^\[<(]{0,30}truncated[^\[<(]{0,40}[\]>)]\W{0,4}$", re.IGNORECASE)
MASKED_VALUE = re.compile(r"__REDACTED__|\[Scrubbed due to .{1,40}\]|<fully masked.{0,40}>|\[?REDACTED\]?")


def make_storable(text: str) -> str:
    return UNSTORABLE_CHARACTER.sub("\ufffd", text)


def parse_structure(value: Json) -> Json:
    """Decode `value` if it is JSON (possibly double-encoded) or a Python literal. Otherwise return it unchanged."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[", "(", '"')):
        return value
    with suppress(ValueError, RecursionError):
        parsed = json.loads(value)
        return (
            parse_structure(parsed) if isinstance(parsed, str) and STRUCTURE_START.match(parsed) else parsed
        )
    if (STRUCTURE_START.match(value) or TUPLE_START.match(value)) and len(value) <= MAX_REPR_LENGTH:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(value)))
    return value


@dataclass
class Payload:
    """The parsed input or output of a span."""

    author: str  # the role whose last message is the content
    content: Json = None
    unreadable: str = ""
    is_chat: bool = False
    calls_tool: bool = False
    ends_with_tool_result: bool = False

    @classmethod
    def parse(cls, value: Json, author: str, *, is_message_body: bool = False) -> Payload:
        parsed = parse_structure(value)
        payload = cls(author, unreadable=_detect_unreadable(parsed))
        if is_message_body and not read_messages(parsed) and isinstance(parsed, str | list):
            parsed = {"role": author, "content": parsed}
        if not payload.unreadable:
            payload.content = payload._extract_content(parsed, MAX_DEPTH)
        if isinstance(payload.content, str) and MASKED_VALUE.fullmatch(payload.content):
            payload.content, payload.unreadable = None, Unreadable.MASKED
        return payload

    def _extract_content(self, value: Json, depth: int) -> Json:
        if depth == 0 or (isinstance(value, float) and not math.isfinite(value)):
            return None
        if isinstance(value, str):
            return make_storable(value)
        if messages := read_messages(value):
            return self._extract_content(self._select_message(messages), depth - 1)
        if (inner := _unwrap_envelope(value)) is not value:
            return self._extract_content(inner, depth - 1)
        if isinstance(value, list):
            return [self._extract_content(item, depth - 1) for item in value]
        if not isinstance(value, dict):
            return value
        fields = {
            make_storable(name): self._extract_content(item, depth - 1)
            for name, item in value.items()
            if not SYSTEM_PROMPT_FIELD.fullmatch(name) and not _is_object_repr(item)
        }
        return {name: item for name, item in fields.items() if item is not None} or None

    def _select_message(self, messages: list[Message]) -> Json:
        self.is_chat, self.ends_with_tool_result = True, messages[-1].role == TOOL
        if self.author != USER and self.ends_with_tool_result:
            return [message.text for message in messages if message.role == TOOL]
        authored = [message for message in messages if message.role in (self.author, "")]
        if not authored:
            return None
        last = authored[-1]
        self.calls_tool = bool(last.tool_arguments)
        # A structured output may be given as the arguments of a tool call.
        content = max((last.text, *last.tool_arguments), key=lambda item: len(str(item)))
        parsed = parse_structure(content)
        return parsed if isinstance(parsed, dict) else content if self.author != USER else content or None


def _detect_unreadable(value: Json) -> str:
    """Return `Unreadable.TRUNCATED` if `value` looks truncated, else an empty string.

    `value` is the result of `parse_structure`, so a structure that is still a string failed to parse.
    """
    if not isinstance(value, str):
        return ""
    if TRUNCATION_MARK.search(value[-100:]):
        return Unreadable.TRUNCATED
    if not STRUCTURE_START.match(value):
        return ""
    try:
        json.JSONDecoder().raw_decode(value := value.strip())  # ignores text after a complete structure
    except json.JSONDecodeError as error:
        is_closed = value.endswith(("}", "]"))
        is_at_end = UNTERMINATED_STRING.fullmatch(value, error.pos) or error.pos >= len(value) - 6
        if is_at_end or (not is_closed and "](" not in value[:200]):
            return Unreadable.TRUNCATED
    except ValueError, RecursionError:
        pass
    return ""


def _is_object_repr(value: Json) -> bool:
    return isinstance(value, str) and bool(OBJECT_REPR.fullmatch(value))


def _unwrap_envelope(value: Json) -> Json:
    """Return what a framework's envelope holds, or else `value` itself."""
    match value:
        case {"inputs": inner, "kwargs": _} | {"outputs": inner, "kwargs": _}:
            return inner
        case {"args": list(positional), "kwargs": dict(named)}:
            return _merge_arguments(positional, named)
        case {"lc": _, "type": "constructor", "kwargs": inner}:
            return inner
        case {"type": str(), "data": {"type": str()} as inner}:
            return inner
        case {"lc": _}:
            return None
        case {"graph": _, "update": inner, "goto": _}:  # LangGraph's Command
            return inner
        case {"messages": [list(inner)]} if read_messages(inner):
            return inner
        case {"messages": inner} | {"contents": inner} if read_messages(inner) and (
            len(value) == 1 or value.keys() & {"model", "system"}
        ):
            return inner
        case {"prompt": str(inner)} if value.keys() <= {"prompt", "system"}:
            return inner
    return _unwrap_response(value)


def _merge_arguments(positional: list[Json], named: dict[str, Json]) -> Json:
    positional = [argument for argument in positional if not _is_object_repr(argument)]
    named = {name: argument for name, argument in named.items() if name not in ("self", "cls")}
    if len(positional) == 1 and not named:
        return positional[0]
    return {f"argument{number}": argument for number, argument in enumerate(positional, start=1)} | named


def _unwrap_response(value: Json) -> Json:
    """Return what the whole response of a model or a retriever holds, or else `value` itself."""
    match value:
        case {"generations": [[{"message": inner}, *_], *_]} if read_messages(inner):
            return inner
        case {"generations": [[{"text": inner}, *_], *_]} | {"choices": [{"message": inner}, *_]}:
            return inner
        case {"candidates": [{"content": inner}, *_]} | {"object": "response", "output": inner}:
            return inner
        case {"content": {"role": str(), "parts": list()} as inner} | {"page_content": inner}:
            return inner
    return value
