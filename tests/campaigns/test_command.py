import json

import pytest

from evaluations.models import Campaign
from tests.campaigns import HIGH_SCORES, LOW_SCORES, run_compare_command, write_scores
from validations.models import Project

pytestmark = pytest.mark.django_db


def test_gaps_stop_the_command_until_they_are_accepted(tmp_path):
    table = write_scores(tmp_path / "s.csv", a=HIGH_SCORES, b=LOW_SCORES, patchy=[0.8])
    code, _, error = run_compare_command("--scores", table)
    assert (code, "“patchy” shrinks" in error, Campaign.objects.count()) == (3, True, 0)
    code, report, _ = run_compare_command("--scores", table, "--accept-gaps", "--json")
    assert code == 0
    assert (
        report["ranking"][0].items()
        >= {
            **{"workflow": "a", "rank": 1, "score": 0.9, "tiedWithBest": True},
            **{"coverage": 8, "fullCoverageScore": 0.775},
        }.items()
    )
    assert "“a” wins" in run_compare_command("--scores", table, "--drop", "patchy")[1]


def test_a_file_is_compared_on_what_it_holds_and_not_on_earlier_imports(tmp_path):
    run_compare_command(
        "--scores", write_scores(tmp_path / "s.csv", a=HIGH_SCORES, b=LOW_SCORES), "--criterion", "f1"
    )
    current_table = write_scores(tmp_path / "s.csv", a=HIGH_SCORES, b=[None, *LOW_SCORES[1:]])
    assert run_compare_command("--scores", current_table, "--criterion", "f1")[0] == 3
    assert run_compare_command("--workflows", "a", "b", "--json")[1]["commonProjects"] == 8


@pytest.mark.parametrize(
    ("new", "options", "code"),
    [
        (LOW_SCORES, [], 3),
        ([0, *(score - 0.01 for score in HIGH_SCORES[1:])], [], 3),
        (LOW_SCORES, ["--lower-is-better"], 0),
        (HIGH_SCORES, [], 0),
        (HIGH_SCORES[:5], ["--accept-gaps"], 3),
        ([None] * 8, ["--accept-gaps"], 3),
        ([], [], 3),
    ],
)
def test_ci_fails_on_a_worse_workflow_and_on_an_empty_comparison(tmp_path, new, options, code):
    table = write_scores(tmp_path / "s.csv", main=HIGH_SCORES, new=new)
    assert run_compare_command("--scores", table, "--fail-if-worse-than", "main", *options)[0] == code


def test_an_invalid_option_imports_nothing(tmp_path):
    table = write_scores(tmp_path / "s.csv", a=HIGH_SCORES)
    code, _, error = run_compare_command("--scores", table, "--fail-if-worse-than", "typo")
    assert (code, "“typo” is not one" in error, Project.objects.count()) == (2, True, 0)
    assert [
        run_compare_command(*invalid_arguments)[0]
        for invalid_arguments in ([], ["--golden", table], ["--scores", tmp_path / "none"])
    ] == [2] * 3


def test_outputs_are_matched_under_the_given_options(tmp_path):
    files = {
        "golden.json": {"p": {"name": "Ada", "note": "x"}, "untried": {"name": "Bo"}},
        "match.json": {"ignore": ["note"]},
        "a.json": {"p": {"name": "ADA"}},
        "b.json": {"p": {"name": "Eve"}, "untried": None},
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    options = [
        "--golden",
        tmp_path / "golden.json",
        "--outputs",
        tmp_path,
        "--match",
        tmp_path / "match.json",
    ]
    report = run_compare_command(*options, "--accept-gaps", "--json")[1]
    assert [(line["workflow"], line["score"]) for line in report["ranking"]] == [("a", 1), ("b", 0)]
    assert (report["totalProjects"], report["fields"]["name"]["b"]["wrong"]) == (2, 1)
