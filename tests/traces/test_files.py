import base64
import csv
import io
import json
import re

import pytest

from tests.traces.sending import (
    POLISHED_TEXT,
    SOURCE,
    WRONG_TEXT,
    build_pipeline_span,
    build_span,
    encode_otlp_request,
    flatten_spans,
)
from validations.domain.errors import InputError
from validations.intake.recorded import parse_runs_from_rows, read_runs, read_uploaded_runs

PASSWORD = "Otter42marble"
ROOT_INPUT = {"text": SOURCE, "pwd": PASSWORD}
SPANS = flatten_spans(build_pipeline_span(source=ROOT_INPUT))
EXPECTED = ("bakery", ["Polish", "Timing"], [SOURCE, POLISHED_TEXT, WRONG_TEXT])


def build_observations():
    rows = [("root", None, "bakery", 0, 9, json.dumps(ROOT_INPUT), WRONG_TEXT)]
    rows += [
        ("a", "root", "Polish", 1, 2, SOURCE, POLISHED_TEXT),
        ("b", "root", "Timing", 3, 4, POLISHED_TEXT, WRONG_TEXT),
    ]
    return [
        {
            "id": span_id,
            "trace_id": "first",
            "parent_observation_id": parent_id,
            "type": "SPAN",
            "name": name,
            "start_time": f"2026-03-14 09:30:0{start}.000000",
            "end_time": f"2026-03-14 09:30:0{end}.000000",
            "input": step_input,
            "output": output,
        }
        for span_id, parent_id, name, start, end, step_input, output in rows
    ]


def build_download(*, has_root_observation):
    root, *steps = [
        {re.sub(r"_(.)", lambda match: match[1].upper(), name): value for name, value in row.items()}
        for row in build_observations()
    ]
    trace = {"id": "first", "name": "bakery", "input": json.dumps(root["input"])}
    top_level = (
        [root, *steps] if has_root_observation else [row | {"parentObservationId": None} for row in steps]
    )
    return json.dumps({"trace": trace, "observations": top_level})


def build_csv():
    file = io.StringIO()
    writer = csv.DictWriter(file, build_observations()[0])
    writer.writeheader()
    writer.writerows(build_observations())
    return file.getvalue()


def encode_ids(fields):
    ids = ("traceId", "spanId", "parentSpanId")
    return fields | {name: base64.b64encode(bytes.fromhex(fields[name])).decode() for name in ids}


TEMPO = {"batches": [{"instrumentationLibrarySpans": [{"spans": list(map(encode_ids, SPANS))}]}]}
FILES = {
    "otlp.json": encode_otlp_request(SPANS).decode(),
    "collector.jsonl": "\n".join(encode_otlp_request([fields]).decode() for fields in SPANS),
    "tempo.json": json.dumps(TEMPO),
    "tempo-list.json": json.dumps([TEMPO]),
    "tempo-v2.json": json.dumps({"trace": TEMPO}),
    "langfuse.json": build_download(has_root_observation=True),
    "langfuse-top-level.json": build_download(has_root_observation=False),
    "langfuse-bulk.jsonl": "\n".join(map(json.dumps, build_observations())),
    "langfuse-bulk.csv": build_csv(),
}


def summarize_run(run):
    texts = [text for content in run.versions.values() for text in content.values()]
    return run.name, [step.name for step in run.steps_by_position.values()], texts


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_redacted_run(name):
    [run] = read_uploaded_runs(FILES[name].encode(), name)
    assert summarize_run(run) == EXPECTED
    assert PASSWORD not in repr(run)
    assert len(run.warnings) == 1


def test_directory_of_trace_files_gives_a_run_for_each(tmp_path):
    for name in ("otlp.json", "langfuse.json"):
        (tmp_path / name).write_text(FILES[name])
    assert list(map(summarize_run, read_runs(tmp_path))) == [EXPECTED] * 2


def test_api_rows_may_be_traces():
    assert list(map(summarize_run, parse_runs_from_rows([TEMPO]))) == [EXPECTED]


def test_trace_without_steps_is_skipped_with_a_warning():
    [run] = read_uploaded_runs(
        encode_otlp_request([*SPANS, *flatten_spans(build_span("GET /health"), "ab" * 16)]), "export.json"
    )
    assert "ab" * 16 in run.warnings[-1]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.json", encode_otlp_request(flatten_spans(build_span("GET /health"))).decode(), "no steps"),
        ("a.json", '{"batches": []}', "no span"),
        ("a.json", encode_otlp_request([SPANS[0] | {"spanId": "zz"}]).decode(), "16 bytes"),
        ("a.json", json.dumps(build_observations()[0] | {"start_time": "noon"}), "ISO 8601"),
        ("a.jsonl", json.dumps(TEMPO) + '\n{"step": "Polish"}', "line 2"),
        ("a.csv", "project,score\nloaf,3\n", "CSV table"),
    ],
)
def test_unusable_file_is_rejected_with_its_cause(name, text, expected):
    with pytest.raises(InputError, match=expected):
        read_uploaded_runs(text.encode(), name)
