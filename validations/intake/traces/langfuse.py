"""Reads Langfuse's exports: a downloaded trace, in camelCase, or a bulk export's observations, in snake_case."""

import json
import re
from datetime import UTC, datetime

from django.utils.translation import gettext as _

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.intake.traces.conventions import populate_span
from validations.intake.traces.payloads import parse_structure
from validations.intake.traces.span import Span

OBSERVATION_FIELDS = {"id", "trace_id", "start_time"}
# The attribute under which Langfuse's SDK sends each field.
ATTRIBUTE_BY_FIELD = {
    "type": "langfuse.observation.type",
    "input": "langfuse.observation.input",
    "output": "langfuse.observation.output",
    "model": "langfuse.observation.model.name",
    "provided_model_name": "langfuse.observation.model.name",
    "usage_details": "langfuse.observation.usage_details",
    "cost_details": "langfuse.observation.cost_details",
    "trace_name": "langfuse.trace.name",
}
CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


def is_export(row: Json) -> bool:
    if not isinstance(row, dict) or "step" in row:  # a row of a recorded run may have any other field
        return False
    return isinstance(row.get("observations"), list) or _convert_keys(row).keys() >= OBSERVATION_FIELDS


def read_exported_spans(row: Json) -> list[Span]:
    if not isinstance(row.get("observations"), list):
        return [_read_observation(_convert_keys(row))]
    trace = row["trace"] if isinstance(row.get("trace"), dict) else row
    if not all(isinstance(item, dict) for item in row["observations"]):
        raise InputError(_("each item of “observations” must be an object. Download the trace again."))
    observations = [{"trace_name": trace.get("name")} | _convert_keys(item) for item in row["observations"]]
    spans = list(map(_read_observation, observations))
    ids = {span.id for span in spans}
    roots = [span for span in spans if span.parent_id not in ids]
    if not roots or (len(roots) == 1 < len(spans) and roots[0].input is not None):
        return spans
    # The trace itself holds the input of the observations at its top level.
    fields = {
        "id": f"parent of {roots[0].id}",
        "trace_id": roots[0].trace_id,
        "start_time": trace.get("timestamp") or observations[0]["start_time"],
    }
    parent = _read_observation(fields | {name: trace.get(name) for name in ("name", "input", "output")})
    parent.end = max(span.end for span in spans)
    for span in roots:
        span.parent_id = span.parent_id or parent.id
    return [parent, *spans]


def _convert_keys(fields: dict[str, Json]) -> dict[str, Json]:
    return {CAMEL_CASE_BOUNDARY.sub("_", name).lower(): value for name, value in fields.items()}


def _read_observation(fields: dict[str, Json]) -> Span:
    """Convert an observation's `fields` to a span. In CSV, all values are strings and null is blank."""
    fields = {name: value for name, value in fields.items() if value not in (None, "")}
    if missing := OBSERVATION_FIELDS - fields.keys():
        raise InputError(_("an observation has no %(fields)s.") % {"fields": ", ".join(sorted(missing))})
    attributes = _read_metadata(parse_structure(fields.get("metadata")))
    attributes |= {
        attribute: fields[name] for name, attribute in ATTRIBUTE_BY_FIELD.items() if name in fields
    }
    span = Span(
        trace_id=str(fields["trace_id"]),
        id=str(fields["id"]),
        parent_id=str(fields.get("parent_observation_id", "")),
        name=str(fields.get("name", "")),
        start=_parse_time(fields["start_time"]),
        end=_parse_time(fields.get("end_time", fields["start_time"])),
        failed=fields.get("level") == "ERROR",
    )
    return populate_span(span, attributes)


def _read_metadata(metadata: Json) -> dict[str, Json]:
    """Return the relevant attributes in `metadata`, where Langfuse stores span and resource attributes."""
    if not isinstance(metadata, dict):
        return {}
    groups = (parse_structure(metadata.get(name)) for name in ("resourceAttributes", "attributes"))
    merged = {
        name: value for group in groups if isinstance(group, dict) for name, value in group.items()
    } | metadata
    return {
        name: value
        for name, value in merged.items()
        if name.startswith("validator.") or name == "langgraph_node"
    }


def _parse_time(value: Json) -> float:
    """Return the ISO 8601 `value` as a Unix timestamp. A time without a zone, as in bulk exports, is UTC."""
    try:
        timestamp = datetime.fromisoformat(value)
    except TypeError, ValueError:
        message = _("%(value)s is not a time in ISO 8601. Give the file as Langfuse exported it.")
        raise InputError(message % {"value": json.dumps(value)[:40]}) from None
    return max(timestamp.replace(tzinfo=timestamp.tzinfo or UTC).timestamp(), 0)
