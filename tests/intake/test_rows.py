import json
from datetime import UTC, datetime

import pytest

from validations.domain.errors import InputError
from validations.intake.recorded import read_uploaded_runs
from validations.intake.recorded.lineage import build_version_fields, infer_roles


def build_row(step, output="Text", project="rye", **fields):
    return {"project": project, "step": step, "output": output, **fields}


def read_rows(*rows):
    return read_uploaded_runs("\n".join(map(json.dumps, rows)).encode(), "bakery.jsonl")


def get_step_names(run):
    return {position: step.name for position, step in run.steps_by_position.items()}


def test_rows_are_grouped_by_project_in_the_file_s_order():
    rye, oat = read_rows(
        build_row("Edit", "B", input="A"), build_row("Write", "X", project=7), build_row("Trim", "C")
    )
    assert rye.versions == {"v1.0": {"|MC0|": "A"}, "v1.1": {"|MC0|": "B"}, "v1.2": {"|MC0|": "C"}}
    assert get_step_names(rye) == {1: "Edit", 2: "Trim"}
    assert get_step_names(oat) == {0: "Write"}
    assert oat.project == "7"
    assert oat.name == "bakery"


@pytest.mark.parametrize(
    ("output", "content"),
    [
        ("# Rye\n\nBake.", {"|T0|": "Rye", "|MC0|": "Bake."}),
        ("<h1>Rye</h1>", {"|T0|": "Rye"}),
        ({"total": 3}, {"total": 3}),
        ('```json\n{"total": 3}\n```', {"total": 3}),
        ('{"total": ', {"|MC0|": '{"total":'}),
        (3, {"value": 3}),
        ("", {}),
    ],
)
def test_an_output_is_whatever_the_step_wrote(output, content):
    [run] = read_rows(build_row("Edit", output, input="A"))
    assert run.versions["v1.1"] == content


@pytest.mark.parametrize(
    ("rows", "lengths"),
    [
        ([build_row("Write"), build_row("Edit"), build_row("Write"), build_row("Edit")], [2, 2]),
        ([build_row("Edit", input="A"), build_row("Edit", input="A")], [1, 1]),
        ([build_row("Edit", input="A"), build_row("Check"), build_row("Edit")], [3]),
        ([build_row("Edit", "B", input="A"), build_row("Edit", "C", input="B")], [2]),
        (
            [
                build_row("Write", workflow="a"),
                build_row("Edit"),
                build_row("Draft", workflow="b"),
                build_row("Trim", workflow="a"),
            ],
            [3, 1],
        ),
    ],
)
def test_a_project_may_have_several_runs(rows, lengths):
    assert [len(run.steps_by_position) for run in read_rows(*rows)] == lengths


def test_what_a_row_says_of_its_run_is_kept():
    [run] = read_rows(
        build_row("Find", context=["One.", "Two."], date="2026-03-14T09:30:00Z", api_key="secret"),
        build_row("Answer", context="Three.", sector="food", keyword="rye", language=""),
    )
    assert run.brief["context"] == "One.\n\nTwo.\n\nThree."
    assert run.brief["sector"] == "food"
    assert run.config.date == datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
    assert "secret" not in repr(run)


@pytest.mark.parametrize(
    "usage",
    [
        {"inputTokens": 10, "outputTokens": 5, "usd": 0.25, "seconds": 2},
        {"usage": {"prompt_tokens": 10, "completion_tokens": 5}, "cost": 0.25, "duration": 2},
    ],
)
def test_usage_is_kept_and_an_unknown_cost_is_not_zero(usage):
    [run] = read_rows(build_row("Write", **usage), build_row("Edit"))
    assert (
        build_version_fields(run, infer_roles([run], {}))[0].items()
        >= {"input_tokens": 10, "output_tokens": 5, "usd": 0.25, "duration": 2}.items()
    )
    assert run.steps_by_position[1].usd is None


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ({"project": "rye", "output": "Text"}, "step: this field is missing"),
        (build_row("Edit", None), "output: this field is missing"),
        (build_row("Edit", date="03/04/2026"), "date: this is not a date"),
        (build_row("Edit", date=20260314), "date: this is not a date"),
        (build_row("Edit", may=["cut"]), r"may\[0\]: use one of"),
        (build_row("Edit", usd=-1), "usd: this must be at least"),
        (build_row("Edit", language="Elvish"), "language: “Elvish” is not a language"),
    ],
)
def test_a_bad_row_is_rejected_with_its_line(bad, said):
    with pytest.raises(InputError, match=f"^bakery.jsonl, line 2, {said}"):
        read_rows(build_row("Write"), bad)


@pytest.mark.parametrize("written", ["2026-03-14", "14/03/2026", "14 mars 2026", 1773446400])
def test_a_date_is_read_in_any_clear_form(written):
    assert read_rows(build_row("Write", date=written))[0].config.date == datetime(2026, 3, 14, tzinfo=UTC)


def test_a_project_s_rows_are_not_split_by_how_its_name_is_written():
    assert len(read_rows(build_row("Write", project="blé"), build_row("Edit", project="ble\u0301"))) == 1
    with pytest.raises(InputError, match=r"line 2: .* differ only in case"):
        read_rows(build_row("Write"), build_row("Edit", project="Rye"))
