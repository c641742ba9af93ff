"""Maps emitter-specific span attributes to the standard ones that `conventions` reads."""

import re
from collections.abc import Mapping

from validations.domain.content.tags import Json
from validations.intake.traces.payloads import parse_structure

type Attributes = Mapping[str, Json]

# Messages that are flattened into one attribute for each of their fields.
FLAT_MESSAGES = {
    "gen_ai.input.messages": re.compile(
        r"(?:llm\.input_messages|gen_ai\.prompt)\.(\d{1,6})\.(?:message\.)?(.+)"
    ),
    "gen_ai.output.messages": re.compile(
        r"(?:llm\.output_messages|gen_ai\.completion)\.(\d{1,6})\.(?:message\.)?(.+)"
    ),
}
FLAT_DOCUMENT = re.compile(r"retrieval\.documents\.\d+\.document\.content")
LOGFIRE_TOOL, LOGFIRE_AGENT = "Function: {name}", ("Agent run: {name!r}", "OpenAI Agents trace: {name}")


def normalize_attributes(attributes: Attributes) -> Attributes:
    """Return `attributes` plus the derived standard attributes. Recorded values override derived ones."""
    derived = _unflatten(attributes) | _read_langfuse(attributes) | _read_logfire(attributes)
    if attributes.get("gen_ai.operation.name") == "invoke_agent":  # Vercel names the span after the model
        derived["span.name"] = attributes.get("gen_ai.agent.name")
    # Google ADK writes "{}" where it has nothing to record.
    recorded = {
        key: value for key, value in attributes.items() if value != "{}" or not key.startswith("gcp.")
    }
    return derived | recorded


def _unflatten(attributes: Attributes) -> dict[str, Json]:
    derived: dict[str, Json] = {
        name: _unflatten_messages(attributes, pattern) or None for name, pattern in FLAT_MESSAGES.items()
    }
    documents = [text for key, text in attributes.items() if FLAT_DOCUMENT.fullmatch(key)]
    return derived | {"retrieval.documents": documents or None}


def _unflatten_messages(attributes: Attributes, pattern: re.Pattern[str]) -> list[Json]:
    messages: dict[int, dict[str, Json]] = {}
    for key, value in attributes.items():
        if match := pattern.fullmatch(key):
            message = messages.setdefault(int(match[1]), {"role": "", "parts": [], "tool_calls": []})
            # OpenInference may give the same text as `content` and as parts; `content` is then the one read.
            if match[2] in ("role", "content"):
                message[match[2]] = str(value)
            elif match[2].endswith("message_content.text"):
                message["parts"].append(str(value))
            elif match[2].endswith(".arguments"):
                message["tool_calls"].append({"arguments": value})
    return [messages[index] for index in sorted(messages)]


def _read_langfuse(attributes: Attributes) -> dict[str, Json]:
    usage, cost = (
        _read_numbers(attributes.get(f"langfuse.observation.{name}_details")) for name in ("usage", "cost")
    )
    return {
        "gen_ai.usage.input_tokens": _sum_buckets(usage, "input", "prompt_tokens"),
        "gen_ai.usage.output_tokens": _sum_buckets(usage, "output", "completion_tokens"),
        "gen_ai.usage.cost": cost.get("total", sum(cost.values())) if cost else None,
    }


def _read_numbers(value: Json) -> dict[str, float]:
    fields = parse_structure(value)
    if not isinstance(fields, dict):
        return {}
    return {
        name: number for name, number in fields.items() if isinstance(number, int | float) and number < 1e15
    }


def _sum_buckets(usage: dict[str, float], direction: str, openai_name: str) -> float | None:
    """Return the token total for `direction`.

    Langfuse's buckets are disjoint (`input` excludes `input_cache_read`), whereas OpenAI's counts are totals.
    """
    if openai_name in usage:
        return usage[openai_name]
    return sum(count for name, count in usage.items() if direction in name) or None


def _read_logfire(attributes: Attributes) -> dict[str, Json]:
    template = attributes.get("logfire.msg_template")
    if template is None:
        return {}
    if attributes.get("logfire.span_type") in ("log", "pending_span"):
        return {"span.kind": "event"}
    if attributes.get("sdk_span_type") in ("task", "turn"):
        return {"span.kind": "agent_step"}
    if template == LOGFIRE_TOOL:
        return {
            "span.kind": "tool",
            "span.name": attributes.get("name"),
            "output.value": attributes.get("output"),
        }
    if template in LOGFIRE_AGENT:
        return {"span.kind": "agent", "span.name": attributes.get("name")}
    if "gen_ai.request.model" in attributes:
        return {
            "span.name": attributes.get("logfire.msg"),
            "ai.prompt": attributes.get("raw_input") or attributes.get("input"),
            "output.value": attributes.get("response")
            or attributes.get("response_data")
            or attributes.get("output"),
        }
    # The schema lists a function's arguments, each of which is an attribute.
    schema = parse_structure(attributes.get("logfire.json_schema"))
    names = schema.get("properties") if isinstance(schema, dict) else None
    arguments = {
        name: parse_structure(attributes.get(name))
        for name in (names if isinstance(names, dict) else ())
        if name != "return" and "." not in name
    }
    return {"input.value": {"args": [], "kwargs": arguments}}
