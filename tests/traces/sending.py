"""Builders of OTLP traces, and helpers that send and process them."""

import json
from itertools import count

from django.apps import apps
from django.utils import timezone

from tests.runs import run_queued_jobs
from validations.analysis.results import RunAnalysis
from validations.models import Trace
from validations.reports.serializers import serialize_report
from validations.traces.assembly import assemble_due_traces

SOURCE = "Bake the loaf for 40 minutes in a hot oven, then let it cool on a rack before you cut it."
POLISHED_TEXT = SOURCE.replace("let it cool", "leave it to cool")
WRONG_TEXT = POLISHED_TEXT.replace("40", "75")
TRACE_ID = "0af7651916cd43dd8448eb211c80319c"
START_TIMESTAMP = 1_780_000_000


def build_span(name, attributes=None, *children, **fields):
    return {"name": name, "attributes": attributes or {}, "children": children, "fields": fields}


def build_step_span(name, output, *children, **attributes):
    return build_span(name, {"output.value": output, **attributes}, *children)


def build_pipeline_span(*steps, source=SOURCE, name="bakery"):
    steps = steps or (build_step_span("Polish", POLISHED_TEXT), build_step_span("Timing", WRONG_TEXT))
    return build_span(name, {"input.value": source, "validator.language": "en"}, *steps)


def flatten_spans(root, trace_id=TRACE_ID):
    """Return the OTLP JSON spans under `root`, root last. Each start or end is one second after the previous one."""
    clock = count(START_TIMESTAMP)

    def visit(node, parent_id):
        start = next(clock)
        span_id = f"{start:016x}"
        for child in node["children"]:
            yield from visit(child, span_id)
        yield {
            "traceId": trace_id,
            "spanId": span_id,
            "parentSpanId": parent_id,
            "name": node["name"],
            "startTimeUnixNano": str(start * 10**9),
            "endTimeUnixNano": str(next(clock) * 10**9),
            "attributes": [
                {"key": key, "value": encode_any_value(value)} for key, value in node["attributes"].items()
            ],
            **node["fields"],
        }

    return list(visit(root, ""))


def encode_any_value(value):
    if isinstance(value, int | float):
        return {"intValue": str(value)} if isinstance(value, int) else {"doubleValue": value}
    return {"stringValue": value if isinstance(value, str) else json.dumps(value)}


def encode_otlp_request(spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}], "newField": 1}).encode()


def send_spans(api, spans):
    return api.post("/v1/traces", encode_otlp_request(spans), content_type="application/json")


def process_traces():
    """Assemble the pending traces and run their jobs without the worker's delays. Return the latest trace."""
    Trace.objects.exclude(due_at=None).update(due_at=timezone.now())
    assemble_due_traces()
    run_queued_jobs()
    return Trace.objects.latest("created_at")


def send_and_process(api, root, trace_id=TRACE_ID):
    assert send_spans(api, flatten_spans(root, trace_id)).status_code == 200
    return process_traces()


def get_version_texts(trace):
    return [(version.name, *version.content.values()) for version in trace.run.versions.all()]


def list_roles(run):
    return [(version.name, version.role) for version in run.versions.all() if version.is_step]


def list_alerts(run):
    return [
        (step["name"], alert["reason"])
        for step in serialize_report(RunAnalysis(run))["steps"]
        for alert in step["alerts"]
    ]


def dump_database():
    return repr([list(model._base_manager.values()) for model in apps.get_models()])
