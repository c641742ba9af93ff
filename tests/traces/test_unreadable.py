import json

import pytest

from tests.traces.sending import (
    POLISHED_TEXT,
    SOURCE,
    WRONG_TEXT,
    build_pipeline_span,
    build_span,
    build_step_span,
    list_alerts,
    send_and_process,
)
from validations.models import TraceOutcome

LONG_TEXT = f"{WRONG_TEXT} " * 6
UNREADABLE_STEPS = {
    "messages": (
        {"gen_ai.output.messages": json.dumps([{"role": "assistant", "content": WRONG_TEXT}])[:-9]},
        "truncated",
    ),
    "object": ({"output.value": json.dumps({"text": WRONG_TEXT, "title": "Loaf"})[:-4]}, "truncated"),
    "repr": ({"output.value": repr({"text": WRONG_TEXT})[:-9]}, "truncated"),
    "plain_text": ({"output.value": LONG_TEXT[:512]}, "truncated"),
    "marked": ({"output.value": f"{WRONG_TEXT[:50]}... [truncated]"}, "truncated"),
    "hidden": ({"output.value": "__REDACTED__"}, "masked"),
    "other_attribute": ({"app.result": WRONG_TEXT}, "unknown_attribute"),
    "model_call": ({"gen_ai.request.model": "small"}, "not_recorded"),
    "function": ({}, "not_recorded"),
}


def trace_unreadable_step(api, attributes):
    return send_and_process(
        api,
        build_pipeline_span(
            build_step_span("Polish", POLISHED_TEXT),
            build_span("Expand", attributes),
            build_step_span("Trim", WRONG_TEXT),
        ),
    )


@pytest.mark.parametrize("form", UNREADABLE_STEPS)
def test_next_step_is_not_blamed_for_an_unreadable_one(api, form):
    attributes, reason = UNREADABLE_STEPS[form]
    trace = trace_unreadable_step(api, attributes)
    assert trace.run.versions.get(name="Expand").unreadable == reason
    assert trace.run.versions.get(name="Trim").derives_from is None
    assert list_alerts(trace.run) == []
    assert "“Expand”" in trace.detail


def test_unknown_attribute_is_named(api):
    assert "app.result" in trace_unreadable_step(api, {"app.result": WRONG_TEXT}).detail


def test_change_outside_any_recorded_output_is_blamed_on_no_step(api):
    trim = build_span("Trim", {"input.value": WRONG_TEXT, "output.value": WRONG_TEXT})
    assert (
        list_alerts(
            send_and_process(
                api, build_pipeline_span(build_step_span("Polish", POLISHED_TEXT), build_span("Expand"), trim)
            ).run
        )
        == []
    )


@pytest.mark.parametrize("form", ["messages", "object", "other_attribute"])
def test_capture_is_not_asked_for_when_it_is_on(api, form):
    trace = send_and_process(api, build_pipeline_span(build_span("Expand", UNREADABLE_STEPS[form][0])))
    assert trace.outcome == TraceOutcome.STEP_WITHOUT_CONTENT


def test_text_that_a_step_truncated_is_readable_if_a_longer_value_arrived(api):
    trace = send_and_process(
        api, build_pipeline_span(build_step_span("Shorten", LONG_TEXT[:512]), source=LONG_TEXT)
    )
    assert trace.run.versions.last().unreadable == ""


def test_truncated_source_is_not_compared(api):
    trace = send_and_process(
        api,
        build_pipeline_span(
            build_step_span("Polish", POLISHED_TEXT), source=json.dumps({"text": SOURCE})[:-30]
        ),
    )
    assert [version.name for version in trace.run.versions.all()] == ["Polish"]
    assert "input was cut short" in trace.detail


def test_markdown_that_starts_with_a_bracket_is_readable(api):
    text = f'["Bread"](https://bakery.example/bread): {POLISHED_TEXT}'
    assert (
        send_and_process(api, build_pipeline_span(build_step_span("Link", text)))
        .run.versions.last()
        .unreadable
        == ""
    )


@pytest.mark.parametrize(("output", "blamed"), [(WRONG_TEXT, "Guard"), ("passed", "Trim")])
def test_guardrail_is_blamed_only_if_it_changed_the_text(api, output, blamed):
    guard = build_step_span("Guard", output, **{"openinference.span.kind": "GUARDRAIL"})
    run = send_and_process(
        api,
        build_pipeline_span(
            build_step_span("Polish", POLISHED_TEXT), guard, build_step_span("Trim", WRONG_TEXT)
        ),
    ).run
    assert list_alerts(run) == [(blamed, "figure_changed")]


def test_truncated_lookup_inside_a_step_is_reported(api):
    search = build_step_span("Search", json.dumps([SOURCE])[:-9], **{"openinference.span.kind": "RETRIEVER"})
    call = build_step_span("Call", POLISHED_TEXT, **{"openinference.span.kind": "LLM"})
    assert (
        "“Search” was cut short"
        in send_and_process(
            api, build_pipeline_span(build_step_span("Polish", POLISHED_TEXT, search, call))
        ).detail
    )
