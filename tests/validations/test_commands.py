import json
from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command

from tests.runs import TAGS, build_standard_versions, write_run
from validations.models import Validation


def run_command(*arguments):
    """Run a management command and return its exit code, stdout and stderr."""
    stdout, stderr = StringIO(), StringIO()
    try:
        call_command(*map(str, arguments), stdout=stdout, stderr=stderr)
    except CommandError as error:
        return error.returncode, stdout.getvalue(), f"{stderr.getvalue()}{error}"
    return 0, stdout.getvalue(), stderr.getvalue()


def test_the_report_goes_to_stdout_and_the_uuid_to_stderr(claude, tmp_path):
    exit_code, stdout, stderr = run_command("validate", write_run(tmp_path), "--json")
    assert (exit_code, json.loads(stdout)["uuid"]) == (0, stderr.splitlines()[0])


def test_the_gate_fails_on_a_degraded_step_or_an_alert(claude, tmp_path):
    versions = build_standard_versions()
    runs = {
        "better": {"v1.1": versions["v1.1"], "v1.2": versions["v1.2"]},
        "worse": versions,
        "alert": {
            "v1.0": {"T0": "Title", "MC0": "The kit costs $45, with its lid."},
            "v1.1": {"T0": "Title"},
        },
    }
    results = {
        n: run_command("validate", write_run(tmp_path / n, run), "--fail-on-degraded")
        for n, run in runs.items()
    }
    assert {name: result[0] for name, result in results.items()} == {"better": 0, "worse": 3, "alert": 3}
    assert "−2.06" in results["worse"][1]
    assert "Lost, MC0:" in results["alert"][1]
    assert "1 alert (lost)" in results["alert"][2]


def test_half_the_judgements_failing_exits_1_even_with_the_gate(claude, tmp_path):
    directory = write_run(tmp_path, {"v1.0": {"T0": "Fine", "MC0": "[[fault=refusal]]"}})
    exit_code, stdout, _ = run_command("validate", directory, "--fail-on-degraded")
    assert (exit_code, "5 of 10 cells scored" in stdout) == (1, True)


def test_a_budget_exits_3_and_resume_finishes(claude, tmp_path):
    exit_code, _, stderr = run_command("validate", write_run(tmp_path), "--budget", "0.04")
    assert (exit_code, "validator resume" in stderr) == (3, True)
    exit_code, stdout, _ = run_command("resume", Validation.objects.get().uuid, "--budget", "25", "--json")
    assert (exit_code, json.loads(stdout)["cost"]["calls"], claude.duplicate_answer_count) == (0, 170, 0)


def test_the_command_waits_for_its_batch(claude, tmp_path):
    exit_code, stdout, _ = run_command(
        "validate", write_run(tmp_path, {"v1.0": {"T0": "Title"}}), "--batch", "--json"
    )
    assert (exit_code, json.loads(stdout)["scored"], len(claude.batches)) == (0, 5, 1)


def test_files_saved_by_windows_are_read(db, tmp_path):
    workflow = {"name": "été", "steps": [{"type": "replace", "rules": [{"find": "été", "with": "hiver"}]}]}
    (tmp_path / "w.json").write_text(json.dumps(workflow, ensure_ascii=False), encoding="utf-8-sig")
    project = {"slug": "p", "language": "FR", "content": {"|T0|": "Un été à Sète"}}
    (tmp_path / "p.json").write_text(json.dumps(project, ensure_ascii=False), encoding="cp1252")
    _, stdout, _ = run_command(
        "validate", "--workflow", tmp_path / "w.json", "--project", tmp_path / "p.json", "--json"
    )
    assert json.loads(stdout)["samples"]["titles"][0]["versions"]["v2.0"] == "Un hiver à Sète"


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("versions/v1.1.json", '{"|T0|": "cut', "versions/v1.1.json"),
        ("versions/v1.1.json", "3", "versions/v1.1.json: this must be an object"),
        ("versions/draft.json", "{}", "versions/draft.json: this is not a version’s label"),
        ("versions/v1.01.json", "{}", "the same version as"),
        ("versions/v2.0.json", "{}", "no text to judge"),
        (
            "config.json",
            '{"steps": [{"duration": "long"}]}',
            "config.json, steps[0].duration: this must be a number",
        ),
        ("personality.json", "[]", "personality.json: this must be an object"),
    ],
)
def test_a_malformed_run_exits_2_before_anything_is_spent(claude, tmp_path, file, text, said):
    (write_run(tmp_path) / file).write_text(text)
    exit_code, stdout, stderr = run_command("validate", tmp_path)
    assert (exit_code, stdout, claude.requests, Validation.objects.count()) == (2, "", [], 0)
    assert said in stderr


@pytest.mark.parametrize(
    "arguments", [["validate"], ["validate", "missing"], ["validate", "--workflow", "w"], ["resume", uuid4()]]
)
def test_arguments_that_name_nothing_exit_2(db, arguments):
    assert run_command(*arguments)[0] == 2


def test_resume_applies_the_gate_that_the_run_was_launched_with(claude, tmp_path):
    run_command("validate", write_run(tmp_path), "--budget", "0", "--fail-on-degraded")
    exit_code, _, stderr = run_command("resume", Validation.objects.get().uuid, "--budget", "25")
    assert (exit_code, "v1.1 SEO: Degraded" in stderr) == (3, True)


def test_economy_judges_skipped_steps_together_and_the_gate_sees_them(claude, tmp_path):
    scores = [9, 9, 2, 2, 2, 2]
    versions = {
        f"v1.{n}": {tag: f"{tag} [[round={n}]] [[score={score}]]" for tag in TAGS}
        for n, score in enumerate(scores)
    }
    exit_code, stdout, _ = run_command(
        "validate", write_run(tmp_path, versions), "--preset", "economy", "--fail-on-degraded", "--json"
    )
    spans = [(span["version"], span["verdict"], span["delta"]) for span in json.loads(stdout)["spans"]]
    assert (exit_code, spans) == (3, [("v1.1–v1.2", "degraded", -7), ("v1.3–v1.5", "unclear", 0)])
    assert json.loads(stdout)["headline"].startswith("“Style” hurt the most")
