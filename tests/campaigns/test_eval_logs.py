"""promptfoo's results and Inspect's logs are read wherever scores are."""

import io
import json
import math
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluations.campaigns.importing import read_score_files
from evaluations.campaigns.importing.formats import inspect
from evaluations.models import ImportedScore
from tests.campaigns import run_compare_command
from tests.catalog import read_preview_field
from validations.domain.errors import InputError
from validations.models import Price

pytestmark = pytest.mark.django_db


def build_row(word="one", column=0, test_index=0, **fields):
    return {
        "testIdx": test_index,
        "promptIdx": column,
        "provider": {"id": "acme:small", "label": ""},
        "prompt": {"label": f"Prompt {column}"},
        "testCase": {"vars": {"word": word}, "metadata": {"topic": "numbers"}},
        "score": 1,
        "failureReason": 0,
        "cost": 0,
        "latencyMs": 1500,
        "response": {"output": word, "cost": 0.25},
    } | fields


def encode_promptfoo(*rows):
    return json.dumps({"evalId": "eval-1", "results": {"version": 3, "results": rows}}, indent=2).encode()


def build_sample(sample_id=1, value="C", **fields):
    return {
        "id": sample_id,
        "epoch": 1,
        "target": "4",
        "scores": {"match": {"value": value}},
        "model_usage": {"acme/small": {"total_cost": 0.25}, "acme/grader": {"total_cost": 9}},
        "working_time": 1.5,
        "total_time": 7,
    } | fields


def build_header(**fields):
    return {
        "version": 2,
        "eval": {"task": "sums", "task_id": "t", "run_id": "r", "model": "acme/small"} | fields,
    }


def encode_zip(members, compression=zipfile.ZIP_ZSTANDARD):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, value in members.items():
            archive.writestr(name, json.dumps(value))
    return buffer.getvalue()


def encode_inspect(*samples, compression=zipfile.ZIP_ZSTANDARD, **fields):
    return encode_zip({"header.json": build_header(**fields), "summaries.json": samples}, compression)


def read_logs(*files, metric=""):
    return read_score_files([(data, "log") for data in files], metric)


def get_values(*files, metric=""):
    return [score.value for score in read_logs(*files, metric=metric).scores.values()]


@pytest.mark.parametrize(
    "data",
    [
        encode_promptfoo(build_row()),
        json.dumps(json.loads(encode_promptfoo(build_row()))).encode(),
        json.dumps(build_row()).encode(),
        encode_inspect(build_sample()),
        encode_inspect(build_sample(), compression=zipfile.ZIP_DEFLATED),
        encode_zip({"_journal/start.json": build_header(), "_journal/summaries/1.json": [build_sample()]}),
        json.dumps(build_header() | {"samples": [build_sample()]}).encode("utf-8-sig"),
    ],
    ids=["promptfoo", "minified", "jsonl", "zstd", "deflate", "interrupted", "inspect-json"],
)
def test_each_format_gives_the_score_cost_and_latency(data):
    assert list(read_logs(data).scores.values()) == [(1, (0.25, 1.5))]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"failureReason": 1, "error": "Expected another word", "gradingResult": {"pass": False}}, 0),
        ({"failureReason": 2, "error": "HTTP 500"}, None),
        ({"failureReason": None, "error": "HTTP 500"}, None),
        (
            {
                "failureReason": 1,
                "gradingResult": {"componentResults": [{"metadata": {"graderError": True}}]},
            },
            None,
        ),
    ],
)
def test_a_promptfoo_test_that_failed_to_run_is_a_gap(fields, expected):
    assert get_values(encode_promptfoo(build_row(), build_row("two", score=0, **fields))) == [1, expected]


@pytest.mark.parametrize(
    ("response", "expected"), [({}, (None, 1.5)), ({"cached": True, "cost": 0}, (None, None))]
)
def test_an_unreported_or_cached_cost_is_unknown(response, expected):
    [score] = read_logs(encode_promptfoo(build_row(response=response))).scores.values()
    assert score.expense == expected


def test_each_prompt_is_a_workflow():
    table = read_logs(encode_promptfoo(build_row(), build_row(column=1)))
    assert table.workflows == ["acme:small (prompt=Prompt 0)", "acme:small (prompt=Prompt 1)"]


def test_a_promptfoo_test_is_one_project_whatever_its_index():
    other = build_row(test_index=5, provider={"id": "acme:large"})
    table = read_logs(encode_promptfoo(build_row()), encode_promptfoo(other))
    assert table.labels == {table.projects[0]: {"topic": "numbers"}}
    assert len(table.projects) == 1


def test_a_named_score_leaves_out_the_tests_that_lack_it():
    data = encode_promptfoo(build_row(namedScores={"tone": 0.3}), build_row("two"))
    assert get_values(data, metric="tone") == [0.3]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("I", 0),
        ("P", 0.5),
        ("N", 0),
        (True, 1),
        ("no", 0),
        ("0.7", 0.7),
        (math.nan, None),
        ([1], None),
        ("?", None),
    ],
)
def test_inspect_values_are_converted(value, expected):
    assert get_values(encode_inspect(build_sample(), build_sample(2, value))) == [1, expected]


def test_a_sample_that_failed_or_never_ran_is_a_gap():
    failed = build_sample(2, "I", error="Timeout")
    assert get_values(encode_inspect(build_sample(), failed, dataset={"sample_ids": [1, 2, 3]})) == [
        1,
        None,
        None,
    ]


def test_epochs_are_averaged_over_those_that_ran():
    epochs = [build_sample(), build_sample(1, "I", epoch=2), build_sample(1, "I", epoch=3, error="Timeout")]
    assert get_values(encode_inspect(*epochs)) == [0.5]


def test_a_retry_completes_its_log_in_either_order():
    logs = [encode_inspect(build_sample(error="Timeout")), encode_inspect(build_sample())]
    assert get_values(*logs) == get_values(*logs[::-1]) == [1]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ["acme/small", "acme/small #2"]),
        ({"task_args": {"shots": 5}}, ["acme/small", "acme/small (shots=5)"]),
        ({"task": "dates"}, ["acme/small"]),
    ],
)
def test_two_runs_of_a_model_on_the_same_tests_are_not_pooled(fields, expected):
    logs = [encode_inspect(build_sample()), encode_inspect(build_sample(), task_id="u", **fields)]
    assert read_logs(*logs).workflows == expected


def test_workflows_are_scored_on_the_same_metric_whatever_the_order_of_scorers():
    scores = {"includes": {"value": "C"}, "match": {"value": "I"}}
    logs = [
        encode_inspect(build_sample(scores=scores)),
        encode_inspect(build_sample(scores=dict(reversed(scores.items()))), task_id="u", model="acme/large"),
    ]
    assert get_values(*logs) == [1, 1]
    assert get_values(*logs, metric="match") == [0, 0]


def test_the_default_metric_is_the_tasks_first_scorer():
    sample = build_sample(scores={"includes": {"value": "C"}, "match": {"value": "I"}})
    assert get_values(encode_inspect(sample, scorers=[{"name": "match"}, {"name": "includes"}])) == [0]


def test_the_order_of_keys_does_not_change_a_project_name():
    assertions = [{"type": "contains", "value": "one"}, {"value": "one", "type": "contains"}]
    rows = [build_row(testCase={"assert": [assertion]}) for assertion in assertions]
    assert len(read_logs(encode_promptfoo(*rows)).projects) == 1


def test_tokens_are_priced_when_the_log_has_no_cost():
    Price.objects.create(model="openai:house", input=2, output=4)
    usage = {"openai/house": {"input_tokens": 1_000_000, "output_tokens": 500_000}}
    [score] = read_logs(encode_inspect(build_sample(model_usage=usage), model="openai/house")).scores.values()
    assert score.expense.usd == 4


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (encode_promptfoo(build_row())[:-40], "damaged or truncated"),
        (encode_promptfoo(build_row(score="high")), r"results\.results\.0\.score: this must be a number"),
        (encode_promptfoo(build_row("a\x00b")), "a NUL"),
        (encode_promptfoo(), "no test has a score"),
        (encode_inspect(build_sample())[:-40], "the log is damaged"),
        (encode_inspect(build_sample()).replace(b"\x28\xb5\x2f\xfd", b"zstd"), "the log is damaged"),
        (encode_inspect(build_sample(error="Timeout")), "no test has a score"),
    ],
    ids=["truncated-json", "wrong-type", "nul", "empty", "truncated-zip", "corrupt-frame", "all-failed"],
)
def test_a_damaged_file_is_rejected(data, message):
    with pytest.raises(InputError, match=message):
        read_logs(data)


def test_oversized_summaries_are_rejected():
    with pytest.raises(InputError, match="unpack to more than 50 MB"):
        read_logs(encode_inspect(build_sample(input="x" * inspect.MAX_BYTES)))


def test_two_tables_that_disagree_on_a_cell_are_rejected():
    with pytest.raises(InputError, match="another file has a different score"):
        read_logs(b"project,workflow,score\np,a,1", b"project,workflow,score\np,a,2")


LOGS = {
    "small.eval": encode_inspect(build_sample()),
    "large.eval": encode_inspect(build_sample(value="I"), task_id="u", model="acme/large"),
}
EXPECTED_SCORES = {"acme/small": 1, "acme/large": 0}


def build_uploads():
    return [SimpleUploadedFile(name, data) for name, data in LOGS.items()]


def get_stored_scores():
    return dict(ImportedScore.objects.values_list("workflow__name", "value"))


@pytest.mark.parametrize("names", [list(LOGS), ["."]])
def test_the_command_makes_one_campaign_of_several_logs(tmp_path, names):
    for name, data in (LOGS | {"listing.json": b"{}"}).items():
        (tmp_path / name).write_bytes(data)
    _code, report, _error = run_compare_command("--scores", *(tmp_path / name for name in names), "--json")
    assert {line["workflow"]: line["score"] for line in report["ranking"]} == EXPECTED_SCORES


def test_the_portal_imports_several_logs(portal):
    preview = portal.post("/campaigns/import/", {"file": build_uploads()})
    portal.post("/campaigns/import/", {"file": build_uploads(), **read_preview_field(preview)})
    assert get_stored_scores() == EXPECTED_SCORES


def test_the_api_imports_several_logs(api):
    response = api.post("/api/import/scores/files", {"files": build_uploads(), "criterion": "match"})
    assert response.json()["criterion"] == "match"
    assert get_stored_scores() == EXPECTED_SCORES
