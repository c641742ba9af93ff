"""Campaigns scored against references, from files in common layouts."""

import json

import pytest

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.importing import WorkflowOutputs, import_outputs, import_references
from evaluations.models import Campaign
from tests.campaigns import run_campaign, run_compare_command
from validations.models import Project, Version

pytestmark = pytest.mark.django_db


@pytest.fixture
def run(tmp_path):
    def run(references, files, *arguments):
        (directory := tmp_path / "outputs").mkdir(exist_ok=True)
        golden = tmp_path / "golden.json"
        for path, content in {
            golden: references,
            **{directory / name: file_content for name, file_content in files.items()},
        }.items():
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        return run_compare_command("--golden", golden, "--outputs", directory, "--json", *arguments)

    return run


def build_documents(field, *values):
    return {f"p{index}": {field: value} for index, value in enumerate(values)}


def encode_json_lines(*rows):
    return "\n".join(map(json.dumps, rows))


def get_scores(report):
    return {line["workflow"]: line["score"] for line in report["ranking"]}


def test_each_workflow_s_dates_are_read_in_its_own_order(run):
    files = {
        "french.json": build_documents("date", "03/01/2024", "14/01/2024"),
        "american.json": build_documents("date", "1/3/24", "1/14/24"),
        "swapped.json": build_documents("date", "01/03/2024", "14/01/2024"),
    }
    _code, report, _error = run(build_documents("date", "2024-01-03", "2024-01-14"), files)
    assert get_scores(report) == {"french": 1, "american": 1, "swapped": 0.5}
    [ambiguity_warning] = [warning for warning in report["warnings"] if "Nothing settles" in warning]
    assert "of “swapped” (1 in all)" in ambiguity_warning


def test_the_view_by_field_reads_values_as_the_score_did(run):
    run(
        build_documents("date", "2024-01-03", "2024-01-14"),
        {"swapped.json": build_documents("date", "01/03/2024", "14/01/2024")},
    )
    scoreboard = CampaignAnalysis(Campaign.objects.get()).scoreboard
    rows = scoreboard.build_leaf_rows(list(scoreboard.entries.order_by("project__slug")))
    assert [row.outcome for _entry, row in rows] == ["wrong", "correct"]


def test_a_guess_is_in_the_warnings_until_an_option_resolves_it(run, tmp_path):
    references, files = (
        build_documents("date", "2026-03-04"),
        {"a.json": build_documents("date", "04/03/2026")},
    )
    assert "“04/03/2026” was counted as right for “2026-03-04”" in " ".join(
        run(references, files)[1]["warnings"]
    )
    (options := tmp_path / "match.json").write_text('{"dates": "month-first"}')
    report = run(references, files, "--match", options)[1]
    assert get_scores(report) == {"a": 0}
    assert "Nothing settles" not in " ".join(report["warnings"])


def test_json_in_a_string_is_parsed_with_a_warning(run):
    report = run(build_documents("total", 10), {"a.json": {"p0": '```json\n{"total": "RM 10.00"}\n```'}})[1]
    assert get_scores(report) == {"a": 1}
    assert "code fence" in " ".join(report["warnings"])


def test_a_workflow_that_matches_no_field_stops_with_both_shapes(run):
    code, _report, error = run(
        build_documents("total", 10, 11),
        {"a.json": build_documents("total", 10, 0), "b.json": build_documents("sum", 10, 11)},
    )
    assert code == 2
    assert 'reads {"total": 11} and its output {"sum": 11}' in error
    assert not Project.objects.exists()


def test_no_winner_is_named_over_a_workflow_that_matches_only_outside_the_campaign():
    import_references(build_documents("total", *range(9)), "golden")
    mismatched_outputs = build_documents("sum", *range(8)) | {"p8": {"total": 8}}
    import_outputs(
        [
            WorkflowOutputs("a", build_documents("total", *range(9)), "a"),
            WorkflowOutputs("b", mismatched_outputs, "b"),
        ]
    )
    report = run_campaign("a", "b", projects=[f"p{index}" for index in range(8)])
    assert report.winner is None
    assert "No output of “b”" in report.scoreboard.get_warnings()[0]


def test_json_lines_carry_labels_cost_and_time(run):
    references = encode_json_lines(
        {"id": 1, "expected": {"t": 1}, "kind": "invoice"}, {"id": 2, "expected": {"t": 2}}
    )
    outputs = encode_json_lines(
        {"id": 1, "output": {"t": 1}, "cost": 0.02, "latency_ms": 1500}, {"id": 2, "output": {"t": 3}}
    )
    assert get_scores(run(references, {"new.jsonl": outputs})[1]) == {"new": 0.5}
    assert Project.objects.get(slug="1").labels == {"kind": "invoice"}
    assert list(Version.objects.values_list("usd", "duration")) == [(0.02, 1.5), (None, None)]


def test_rows_may_hold_their_fields_directly_or_come_as_a_list(run):
    files = {
        "a.json": [{"project": "p", "output": {"t": 1}}],
        "b.ndjson": encode_json_lines({"project": "p", "t": 1}),
    }
    assert get_scores(
        run(encode_json_lines({"id": "p", "t": 1}) + '\n{"id": "q", "t": 2}', files, "--restrict")[1]
    ) == {
        "a": 1,
        "b": 1,
    }


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        (
            encode_json_lines({"id": "p0", "output": 1}, {"id": "p0", "output": 2}),
            "line 2: the project “p0” appears twice",
        ),
        (encode_json_lines({"name": "p0", "output": 1}), "no row names its project"),
        (encode_json_lines({"id": "P0", "output": 1}), "differs only in case from “p0”"),
        ('{"id": "p0", "output": 1}\n3', "line 2: each row must be an object"),
    ],
)
def test_bad_rows_are_named_and_nothing_is_imported(run, rows, told):
    code, _report, error = run(build_documents("t", 1), {"a.jsonl": rows})
    assert code == 2
    assert told in error
    assert not Project.objects.exists()


def test_a_rejected_import_restores_the_references_that_it_replaced(run):
    import_references(build_documents("t", 1), "golden")
    assert run(build_documents("t", 2), {"a.json": build_documents("t", 2)}, "--drop", "typo")[0] == 2
    assert Project.objects.get().reference == {"t": 1}
    assert not Version.objects.exists()


def test_the_portal_shows_both_shapes_instead_of_creating_the_campaign(portal):
    import_references(build_documents("total", 1), "golden")
    [workflow] = import_outputs([WorkflowOutputs("a", build_documents("sum", 1), "a")]).workflows
    page = portal.post("/campaigns/new/", {"workflows": [workflow.pk], "criterion": "reference"})
    assert "No output of “a” has a field in common" in page.text
    assert not Campaign.objects.exists()
