"""Reads OTLP in protobuf or JSON, including Tempo's variant, and encodes the responses to a request."""

import base64
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.intake.files import MEGABYTE
from validations.intake.traces.conventions import infer_length_limit, populate_span, read_brief
from validations.intake.traces.redaction import Redactor
from validations.intake.traces.span import Span

PROTOBUF, JSON = "application/x-protobuf", "application/json"
MAX_BODY_BYTES = 20 * MEGABYTE
MAX_SPANS_PER_REQUEST = 10_000
TRACE_ID_BYTES, SPAN_ID_BYTES = 16, 8
ID_FIELDS = {"traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id"}
# Tempo's names, and those of OTLP before 1.0.
FIELD_ALIASES = {"batches": "resourceSpans", "instrumentationLibrarySpans": "scopeSpans"}
REQUEST_FIELDS = {"resourceSpans", "resource_spans", "batches"}
# The attribute that holds the message, in the events of older GenAI conventions.
MESSAGE_EVENTS = {"gen_ai.user.message": "content", "gen_ai.choice": "message"}

INVALID_ID_MESSAGE = _("A trace’s id has 16 bytes and a span’s 8, in hex in JSON.")
NO_SPAN_MESSAGE = _("No span was found. OTLP has them under resourceSpans, scopeSpans and spans.")


class RequestError(InputError):
    """An invalid OTLP request. The message is translated lazily, so that it can be stored in each language."""

    def __init__(self, message: StrOrPromise, **parameters: str | int) -> None:
        self.message, self.parameters = message, parameters
        super().__init__(self.get_message())

    def get_message(self) -> str:
        return str(self.message) % self.parameters


class RequestTooLargeError(RequestError):
    def __init__(self) -> None:
        message = _(
            "A request holds at most %(spans)d spans and %(size)d MB once unpacked, counting a resource’s "
            "validator.* attributes once for each trace. Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE."
        )
        super().__init__(message, spans=MAX_SPANS_PER_REQUEST, size=MAX_BODY_BYTES // MEGABYTE)


def read_spans(body: bytes, content_type: str, *, gzipped: bool) -> tuple[list[Span], int]:
    """Return the request's spans, and the number of those that were rejected for an invalid id."""
    request = _decode_request(_decompress(body) if gzipped else body, content_type)
    span_count = sum(len(scope.spans) for group in request.resource_spans for scope in group.scope_spans)
    if span_count > MAX_SPANS_PER_REQUEST:
        raise RequestTooLargeError
    spans = _convert_request(request)
    return spans, span_count - len(spans)


def is_request(row: Json) -> bool:
    match row:
        case {"trace": dict(inner)}:  # Tempo's API v2
            return is_request(inner)
    return isinstance(row, dict) and bool(row.keys() & REQUEST_FIELDS)


def read_exported_spans(fields: Json) -> list[Span]:
    """Read one request of a file. Raise InputError on an invalid id, since a step would silently be missing."""
    request = _parse_json(json.dumps(fields.get("trace", fields)).encode())
    spans = [span for group in request.resource_spans for scope in group.scope_spans for span in scope.spans]
    if not all(map(_has_valid_ids, spans)):
        raise RequestError(INVALID_ID_MESSAGE)
    return _convert_request(request)


def encode_success(content_type: str, *, rejected_count: int, warning: str) -> bytes:
    response = ExportTraceServiceResponse()
    if warning:
        response.partial_success.rejected_spans = rejected_count
        response.partial_success.error_message = warning
    return (
        json_format.MessageToJson(response).encode() if content_type == JSON else response.SerializeToString()
    )


def encode_failure(content_type: str, message: str) -> bytes:
    """Encode a `google.rpc.Status`. `ExportTracePartialSuccess` has the same field 2, which saves a dependency."""
    if content_type == PROTOBUF:
        return ExportTracePartialSuccess(error_message=message).SerializeToString()
    return json.dumps({"message": message}).encode()


def _decompress(body: bytes) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
    except OSError, EOFError, zlib.error:
        raise RequestError(_("The body is not valid gzip, though Content-Encoding says so.")) from None


def _decode_request(body: bytes, content_type: str) -> ExportTraceServiceRequest:
    if len(body) > MAX_BODY_BYTES:
        raise RequestTooLargeError
    if content_type == JSON:
        return _parse_json(body)
    try:
        return ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise _build_format_error(PROTOBUF) from None


def _parse_json(body: bytes) -> ExportTraceServiceRequest:
    try:
        fields = json.loads(body, object_hook=_normalize_object)
        if not isinstance(fields, dict):
            raise _build_format_error(JSON)
        return json_format.ParseDict(fields, ExportTraceServiceRequest(), ignore_unknown_fields=True)
    except json_format.ParseError, ValueError, TypeError, RecursionError:
        raise _build_format_error(JSON) from None


def _build_format_error(content_type: str) -> InputError:
    return RequestError(_("This is not an OTLP trace request in %(type)s."), type=content_type)


def _normalize_object(fields: dict[str, Json]) -> dict[str, Json]:
    """Resolve field aliases, and convert ids to the base64 that protobuf expects.

    OTLP JSON encodes ids in hex. Tempo may use base64.
    """
    for name in ID_FIELDS & fields.keys():
        encoded = str(fields[name] or "")
        try:
            raw = base64.b64decode(encoded) if encoded.endswith("=") else bytes.fromhex(encoded)
        except ValueError:
            raw = b"\x01"  # of the wrong length, so that only this span is rejected
        fields[name] = base64.urlsafe_b64encode(raw).decode()
    for alias in FIELD_ALIASES.keys() & fields.keys():
        fields.setdefault(FIELD_ALIASES[alias], fields.pop(alias))
    return fields


def _has_valid_ids(span: trace_pb2.Span) -> bool:
    has_lengths = len(span.trace_id) == TRACE_ID_BYTES and len(span.span_id) == SPAN_ID_BYTES
    return has_lengths and any(span.trace_id) and len(span.parent_span_id) in (0, SPAN_ID_BYTES)


def _convert_request(request: ExportTraceServiceRequest) -> list[Span]:
    """Return the spans of `request`. A resource's brief is copied once per trace, up to MAX_BODY_BYTES in total."""
    spans, copied_length = [], 0
    for group in request.resource_spans:
        brief = read_brief(_convert_attributes(group.resource.attributes))
        redacted_brief = Redactor().redact(brief)
        group_spans = list(_convert_spans(group))
        for span in {span.trace_id: span for span in group_spans}.values():
            span.resource_brief = redacted_brief
            span.is_redacted |= redacted_brief != brief
            copied_length += sum(map(len, brief.values()))
        spans += group_spans
    if copied_length > MAX_BODY_BYTES:
        raise RequestTooLargeError
    return spans


def _convert_spans(group: trace_pb2.ResourceSpans) -> Iterator[Span]:
    messages = [span for scope in group.scope_spans for span in scope.spans if _has_valid_ids(span)]
    attribute_sets = list(map(_collect_attributes, messages))
    length_limit = infer_length_limit(value for attributes in attribute_sets for value in attributes.values())
    for message, attributes in zip(messages, attribute_sets, strict=True):
        span = Span(
            trace_id=message.trace_id.hex(),
            id=message.span_id.hex(),
            parent_id=message.parent_span_id.hex() if any(message.parent_span_id) else "",
            name=message.name,
            start=message.start_time_unix_nano / 1e9,
            end=message.end_time_unix_nano / 1e9,
            is_local_root=bool(message.flags & trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK),
            failed=message.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
        )
        yield populate_span(span, attributes, length_limit)


def _collect_attributes(span: trace_pb2.Span) -> dict[str, Json]:
    """Return the attributes of `span` merged with those of its events, where some emitters put messages."""
    attributes: dict[str, Json] = {}
    for event in span.events:
        values = _convert_attributes(event.attributes)
        if event.name in MESSAGE_EVENTS:
            values[event.name] = values.pop(MESSAGE_EVENTS[event.name], None)
        elif event.name.startswith("gen_ai."):
            values.pop("content", None)  # a system prompt or an earlier turn
        attributes |= values
    return attributes | _convert_attributes(span.attributes)


def _convert_attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: _convert_value(pair.value) for pair in pairs}


def _convert_value(value: AnyValue) -> Json:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_convert_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _convert_attributes(value.kvlist_value.values)
        case None | "bytes_value":
            return None
    return getattr(value, kind)
