"""Importing the completed missing-cells export fills the cells that it lists."""

import json

import pytest

from evaluations.campaigns.importing import (
    WorkflowOutputs,
    import_outputs,
    import_references,
    import_scores,
    read_output_file,
    read_scores,
)
from evaluations.campaigns.missing import export_missing_cells
from tests import catalog
from tests.campaigns import compute_coverage, post_json, run_compare_command, store_scores
from validations.domain.errors import InputError
from validations.models import Project, Validation, Workflow

pytestmark = pytest.mark.django_db

OUTPUT = {"total": 1}
REFERENCES = {"p": OUTPUT, "q": OUTPUT}


def encode_rows(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def export_rows(*names):
    coverage = compute_coverage(*names, projects=["p", "q"])
    return [json.loads(line) for line in export_missing_cells(coverage, "jsonl")]


def import_rows(rows, source="missing-cells.jsonl"):
    return import_outputs(read_output_file(encode_rows(rows), source))


@pytest.fixture
def gaps():
    import_references(REFERENCES, "golden")
    import_outputs(
        [WorkflowOutputs("a", {"p": OUTPUT}, "a"), WorkflowOutputs("b@june", {"q": OUTPUT, "p": None}, "b")]
    )
    return export_rows("a", "b")


@pytest.fixture
def filled(gaps):
    return [row | {"output": OUTPUT} for row in gaps]


def test_the_portal_fills_the_named_cells(portal, filled):
    catalog.upload_and_confirm(
        portal, "/campaigns/import/outputs/", "missing-cells.jsonl", encode_rows(filled)
    )
    assert compute_coverage("a", "b").gaps == []
    assert [str(workflow) for workflow in Workflow.objects.all()] == ["a", "b@june"]


def test_the_api_fills_the_named_cells(api, filled):
    assert post_json(api, "import/outputs", {"outputs": filled}).json()["added"] == 2
    assert compute_coverage("a", "b").gaps == []


def test_the_command_merges_the_file_with_the_other_outputs(tmp_path, filled):
    (tmp_path / "golden.json").write_text(json.dumps(REFERENCES))
    (tmp_path / "a.json").write_text(json.dumps({"p": OUTPUT}))
    (tmp_path / "b@june.json").write_text(json.dumps({"q": OUTPUT, "p": None}))
    (tmp_path / "missing-cells.jsonl").write_bytes(encode_rows(filled))
    _code, report, _error = run_compare_command(
        "--golden", tmp_path / "golden.json", "--outputs", tmp_path, "--json"
    )
    assert report["commonProjects"] == 2


def test_the_input_fields_give_no_label_and_no_warning(filled):
    assert import_rows(filled).warnings == []
    assert [project.labels for project in Project.objects.all()] == [{}, {}]


def test_a_row_that_was_not_filled_in_is_no_failure(gaps, filled):
    run_count = Validation.objects.count()
    import_rows([filled[0], gaps[1]])
    assert Validation.objects.count() == run_count + 1


def test_a_file_without_outputs_is_rejected(gaps):
    with pytest.raises(InputError, match="no row has an output yet"):
        import_rows(gaps)


def test_two_outputs_for_one_cell_are_rejected(filled):
    files = [
        WorkflowOutputs("a", {"q": {"total": 2}}, "a.json"),
        *read_output_file(encode_rows(filled), "m.jsonl"),
    ]
    with pytest.raises(InputError, match="another file has an output of “a” for “q”"):
        import_outputs(files)


@pytest.mark.usefixtures("gaps")
def test_the_cells_of_an_older_revision_are_filled():
    import_outputs([WorkflowOutputs("a@july", REFERENCES, "a")])
    import_rows([row | {"output": OUTPUT} for row in export_rows("a@1")])
    assert compute_coverage("a@1", "a@july").gaps == []


@pytest.mark.usefixtures("gaps")
def test_an_unknown_revision_number_is_rejected():
    with pytest.raises(InputError, match="designates no imported revision"):
        import_rows([{"project": "p", "workflow": "a@#7", "output": OUTPUT}])


@pytest.mark.usefixtures("gaps")
def test_the_label_in_a_file_name_applies_to_rows_of_the_same_workflow():
    imported = import_rows([{"project": "p", "workflow": "b", "output": OUTPUT}], "b@june.jsonl")
    assert [workflow.reference for workflow in imported.workflows] == ["b@june"]


def test_json_lines_filled_in_with_scores_fill_their_cells_and_give_no_label():
    store_scores(a=[1, 2], b=[3])
    Project.objects.update(keyword="compost", content={"|T0|": "Compost"})
    rows = [
        json.loads(line) | {"score": 4} for line in export_missing_cells(compute_coverage("a", "b"), "jsonl")
    ]
    table = read_scores(encode_rows(rows), "missing-cells.jsonl")
    import_scores(table, "missing-cells.jsonl")
    assert (table.labels, table.warnings) == ({}, [])
    assert compute_coverage("a", "b").gaps == []


def test_filled_in_scores_join_their_criterion_with_its_direction():
    store_scores("errors", lower_is_better=True, a=[1, 2], b=[3])
    data = b"".join(export_missing_cells(compute_coverage("a", "b"), "csv")).rstrip() + b"4"
    import_scores(read_scores(data, "missing-cells.csv"), "missing-cells.csv")
    assert compute_coverage("a", "b", criterion="errors").gaps == []
