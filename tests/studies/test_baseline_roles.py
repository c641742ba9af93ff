import json

import pytest

from tests.intake.pipelines import CRITIQUE, DRAFT, PASSAGES, POLISHED, QUESTION, REVISED, build_rows
from tests.validations.test_commands import run_command

pytestmark = pytest.mark.django_db


def write_runs(path, last_output):
    outputs = (PASSAGES, DRAFT, CRITIQUE, REVISED, last_output)
    rows = [row for index in range(2) for row in build_rows(*outputs, project=f"p{index}", input=QUESTION)]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.fixture
def baseline_path(tmp_path):
    _exit_code, report, _stderr = run_command(
        "validate", write_runs(tmp_path / "runs.jsonl", POLISHED), "--json"
    )
    (path := tmp_path / "baseline.json").write_text(report)
    return path


def test_a_study_with_side_steps_passes_against_its_own_report(tmp_path, baseline_path):
    exit_code, _stdout, _stderr = run_command(
        "validate", tmp_path / "runs.jsonl", "--baseline", baseline_path
    )
    assert exit_code == 0


def test_a_rewrite_that_now_returns_only_a_status_fails_the_gate(tmp_path, baseline_path):
    runs_path = write_runs(tmp_path / "runs.jsonl", "Done")
    exit_code, _stdout, stderr = run_command("validate", runs_path, "--baseline", baseline_path)
    assert exit_code == 3
    assert "“s4”" in stderr
