import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.intake.test_recorded import ENGLISH, FRENCH
from tests.runs import judge_versions, run_queued_jobs
from tests.validations.test_commands import run_command
from validations.forms.launch import RecordedLaunchForm
from validations.models import Validation, Workflow

ROWS = [
    {
        "project": "bread",
        "step": "Trim",
        "input": f"{ENGLISH} Bake at 230 °C.",
        "output": ENGLISH,
        "may": ["shorten"],
    },
    {
        "project": "bread",
        "step": "Tone",
        "output": f"{ENGLISH} Enjoy.",
        "usd": 0.25,
        "outputTokens": 7,
        "seconds": 2,
    },
]
ROWS[0] |= {"date": "2026-03-14", "sector": "food", "context": "From the baker’s notes."}
JSON_LINES = "\n".join(map(json.dumps, ROWS))


def test_the_command_judges_json_lines_and_keeps_what_they_say(db, tmp_path):
    (tmp_path / "bakery.jsonl").write_text(JSON_LINES)
    exit_code, stdout, _ = run_command("validate", tmp_path / "bakery.jsonl", "--json")
    validation = Validation.objects.get()
    assert exit_code == 0
    assert [step["name"] for step in json.loads(stdout)["steps"]] == ["Trim", "Tone"]
    assert list(validation.versions.values_list("may", "usd")) == [
        ([], None),
        (["shorten"], None),
        ([], 0.25),
    ]
    assert validation.brief["language"] == "en"
    assert validation.brief["context"] == "From the baker’s notes."
    assert validation.project.sector == "food"
    assert validation.dated_at.isoformat().startswith("2026-03-14")


@pytest.mark.parametrize("rows", [ROWS, JSON_LINES], ids=["list", "text"])
def test_the_api_takes_rows(api, rows):
    assert api.post("/api/validation/run", {"rows": rows}, content_type="application/json").status_code == 202
    assert run_queued_jobs(Validation.objects.get()).status == "completed"


def test_json_lines_can_be_uploaded(db):
    form = RecordedLaunchForm(
        {"judge": "local"}, {"run": SimpleUploadedFile("bakery.jsonl", JSON_LINES.encode())}
    )
    form.is_valid()
    assert form.cleaned_data["run"].project == "bread"


def test_a_translation_is_scored_in_its_own_language(db):
    translated = judge_versions({"v1.0": FRENCH, "v1.1": ENGLISH}, config={"steps": [{"may": ["translate"]}]})
    assert translated.score == judge_versions({"v1.0": ENGLISH}, config={}).score


@pytest.mark.parametrize("name", ["@cf/acme/small", "bakery@june"])
def test_a_run_s_workflow_is_found_by_a_name_with_an_at_sign(db, name):
    assert judge_versions({"v1.0": ENGLISH}, config={"name": name}).workflow == Workflow.objects.named(name)
