import base64
import gzip
import json
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from tests.conftest import create_api_client
from tests.traces.sending import (
    POLISHED_TEXT,
    SOURCE,
    WRONG_TEXT,
    build_pipeline_span,
    build_step_span,
    encode_any_value,
    encode_otlp_request,
    flatten_spans,
    get_version_texts,
    process_traces,
    send_and_process,
    send_spans,
)
from validations.intake.traces import otlp
from validations.models import StoredSpan, Trace, Validation
from validations.traces import receiver
from validator_project.models import Token


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_the_real_exporter_needs_two_variables(live_server, member, monkeypatch, compression):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"{live_server.url}/v1/traces")
    monkeypatch.setenv(
        "OTEL_EXPORTER_OTLP_TRACES_HEADERS",
        f"Authorization=Bearer%20{Token.objects.issue_token(member, 'a')}",
    )
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", compression)
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("bakery", attributes={"input.value": SOURCE}):
        tracer.start_span("Polish", attributes={"output.value": POLISHED_TEXT}).end()
    provider.shutdown()
    assert get_version_texts(process_traces()) == [("", SOURCE), ("Polish", POLISHED_TEXT)]


def test_spans_may_come_late_twice_and_out_of_order(api):
    polish, timing, root = flatten_spans(build_pipeline_span())
    send_spans(api, [timing, timing])
    assert process_traces().run is None
    send_spans(api, [root])
    first = process_traces().run
    send_spans(api, [polish, root])
    updated = process_traces()
    assert [name for name, _text in get_version_texts(updated)] == ["", "Polish", "Timing"]
    assert Validation.objects.get().uuid == first.uuid
    send_spans(api, [root, timing, polish])
    assert process_traces().run_id == updated.run_id


def test_a_pinned_run_survives_a_late_span(api):
    polish, *others = flatten_spans(build_pipeline_span())
    send_spans(api, others)
    Validation.objects.filter(pk=process_traces().run_id).update(pinned=True)
    send_spans(api, [polish])
    process_traces()
    assert Validation.objects.count() == 2


def test_spans_are_purged_and_the_run_stays(api):
    run = send_and_process(api, build_pipeline_span()).run
    receiver.purge_expired_traces(timezone.now() + timedelta(hours=25))
    assert not StoredSpan.objects.exists()
    send_spans(api, flatten_spans(build_pipeline_span())[-1:])
    assert process_traces().run == run
    receiver.purge_expired_traces(timezone.now() + timedelta(days=8))
    assert not Trace.objects.exists()
    assert Validation.objects.get() == run


def test_only_a_member_s_token_may_send(portal, viewer, member):
    spans = flatten_spans(build_pipeline_span())
    assert send_spans(portal, spans).status_code == 401
    assert send_spans(create_api_client(viewer), spans).status_code == 403
    assert not Trace.objects.exists()
    basic = base64.b64encode(f"public:{Token.objects.issue_token(member, 'a')}".encode()).decode()
    langfuse = Client(headers={"Authorization": f"Basic {basic}"})
    assert (
        langfuse.post("/api/public/otel/v1/traces", encode_otlp_request(spans), otlp.JSON).status_code == 200
    )


@pytest.mark.parametrize(
    ("data", "content_type", "encoding", "status"),
    [
        (b"{", otlp.JSON, "", 400),
        (b"[]", otlp.JSON, "", 400),
        (b'{"resourceSpans": 3}', otlp.JSON, "", 400),
        (b"\xff\xff", otlp.PROTOBUF, "", 400),
        (b"{}", otlp.JSON, "gzip", 400),
        (b"{}", "text/plain", "", 415),
        (b"{}", otlp.JSON, "br", 415),
        (gzip.compress(b" " * 2_000), otlp.JSON, "gzip", 413),
        (b" " * 2_000, otlp.PROTOBUF, "", 413),
    ],
    ids=range(9),
)
def test_a_bad_request_is_rejected_with_a_message(api, monkeypatch, data, content_type, encoding, status):
    monkeypatch.setattr(otlp, "MAX_BODY_BYTES", 1_000)
    response = api.post("/v1/traces", data, content_type, headers={"Content-Encoding": encoding})
    assert response.status_code == status
    assert len(response.content) > 20


def test_a_malformed_span_loses_no_other(api):
    spans = flatten_spans(
        build_pipeline_span(
            build_step_span("Polish\x00", f"{POLISHED_TEXT}\x00"), build_step_span("Timing", WRONG_TEXT)
        )
    )
    response = send_spans(api, [*spans, spans[0] | {"traceId": "not hex"}])
    assert response.json()["partialSuccess"]["rejectedSpans"] == "1"
    assert process_traces().run.status == "completed"


@pytest.mark.parametrize("limit", ["MAX_SPANS_PER_WINDOW", "MAX_PENDING_TRACES"])
def test_past_a_limit_senders_get_a_retry_response(api, monkeypatch, limit):
    monkeypatch.setattr(receiver, limit, 1)
    assert send_spans(api, flatten_spans(build_pipeline_span())).status_code == 200
    response = send_spans(api, flatten_spans(build_pipeline_span(), "ab" * 16))
    assert response.status_code == 429
    assert response["Retry-After"] == "5"


def build_request(spans, resource_attributes):
    attributes = [
        {"key": key, "value": encode_any_value(value)} for key, value in resource_attributes.items()
    ]
    return json.dumps(
        {"resourceSpans": [{"resource": {"attributes": attributes}, "scopeSpans": [{"spans": spans}]}]}
    )


@pytest.mark.parametrize("attribute", ["validator.context", "validator.topic", "input.value", "output.value"])
def test_resource_attribute_is_not_copied_into_every_span(api, attribute):
    steps = [build_step_span(f"Step {index}", POLISHED_TEXT) for index in range(50)]
    request = build_request(
        flatten_spans(build_pipeline_span(*steps)), {attribute: "Flour is sold by weight. " * 4_000}
    )
    api.post("/v1/traces", request, otlp.JSON)
    assert len(repr(list(StoredSpan.objects.values()))) < 1.5 * len(request)


def test_resource_context_reaches_the_run(api):
    api.post(
        "/v1/traces",
        build_request(flatten_spans(build_pipeline_span()), {"validator.context": "Ovens vary."}),
        otlp.JSON,
    )
    assert process_traces().run.brief["context"] == "Ovens vary."


def test_resource_context_counts_once_for_each_trace_toward_the_size_limit(api):
    spans = [
        fields for index in range(1, 200) for fields in flatten_spans(build_pipeline_span(), f"{index:032x}")
    ]
    response = api.post(
        "/v1/traces", build_request(spans, {"validator.context": "Flour. " * 30_000}), otlp.JSON
    )
    assert response.status_code == 413


@pytest.mark.parametrize("request_body", ["{}", '{"spans": [{"name": "bakery"}]}'])
def test_request_without_spans_is_explained_in_the_reply_and_on_the_page(api, portal, request_body):
    response = api.post("/v1/traces", request_body, otlp.JSON)
    assert response.json()["partialSuccess"]["errorMessage"] == otlp.NO_SPAN_MESSAGE
    assert str(otlp.NO_SPAN_MESSAGE) in portal.get("/traces/").text


def test_repeated_rejection_is_listed_once(api):
    for _attempt in range(3):
        api.post("/v1/traces", "{", otlp.JSON)
    assert Trace.objects.count() == 1


def test_tempo_field_names_are_read(api):
    request = {
        "batches": [{"instrumentationLibrarySpans": [{"spans": flatten_spans(build_pipeline_span())}]}]
    }
    api.post("/v1/traces", request, otlp.JSON)
    assert len(get_version_texts(process_traces())) == 3
