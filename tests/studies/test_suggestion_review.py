"""A suggested prompt is read and edited before its trial is paid for."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from evaluations.models import Variant
from tests.catalog import read_form_data
from tests.runs import run_queued_jobs
from tests.studies.studies import TREES
from tests.studies.test_suggestions import DEGRADING_STEP, IMPROVED_PROMPT
from tests.studies.variants import build_variant_report, run_claude_study, try_variant
from validations.jobs import control
from validations.models import Spend, Status, Validation

pytestmark = pytest.mark.django_db

UNRELATED_PROMPT = "Write for a child."


@pytest.fixture
def study(claude):
    claude.suggestion = IMPROVED_PROMPT
    return run_claude_study([DEGRADING_STEP], trees=TREES[:3])


@pytest.fixture
def suggestion(study):
    return try_variant(study, step="Style", suggest=True, trial=False)


def run_try(study, *arguments):
    call_command("try", str(study.uuid), *arguments, stdout=(output := io.StringIO()), stderr=io.StringIO())
    return output.getvalue()


def test_only_the_suggestion_is_paid_for(suggestion):
    assert suggestion.status == Status.COMPLETED
    assert not Validation.with_replays.filter(is_replay=True).exists()
    assert [(spend.purpose, spend.calls) for spend in Spend.objects.filter(job=suggestion.uuid)] == [
        ("suggestion", 1)
    ]


def test_it_has_no_verdict_and_is_no_try(study, suggestion):
    assert build_variant_report(suggestion)["verdict"] is None
    assert try_variant(study, step="Style", skip=True).try_number == 1


def test_a_paused_suggestion_has_a_price_and_resumes(study):
    suggestion = try_variant(study, step="Style", suggest=True, trial=False, budget=0.0001)
    assert control.estimate_resume(suggestion).usd > 0

    control.resume_job(suggestion, budget=5)

    assert run_queued_jobs(suggestion).suggested_prompt == IMPROVED_PROMPT


def test_the_command_prints_the_prompt_and_how_to_try_it(study):
    lines = run_try(study, "--step", "Style", "--suggest", "--no-trial").splitlines()

    assert IMPROVED_PROMPT in lines
    assert f"validator try {study.uuid} --suggestion {Variant.objects.get().uuid} [--prompt TEXT]" in lines


def test_the_command_tries_it_without_asking_again(study, suggestion):
    report = json.loads(run_try(study, "--suggestion", str(suggestion.uuid), "--json"))

    assert report["steps"][0]["prompt"] == IMPROVED_PROMPT
    assert report["rationale"] == suggestion.rationale
    assert Spend.objects.filter(purpose="suggestion").count() == 1


def test_the_command_still_suggests_and_tries_at_once(study):
    assert json.loads(run_try(study, "--step", "Style", "--suggest", "--json"))["projects"] == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ["--step", "Style"],
        ["--step", "Style", "--skip", "--no-trial"],
        ["--suggestion", "{suggestion}", "--skip"],
        ["--suggestion", "{suggestion}", "--no-trial"],
        ["--suggestion", "{suggestion}", "--rival", "{study}"],
        ["--suggestion", "{study}"],
        [],
    ],
)
def test_inconsistent_options_are_bad_input(study, suggestion, arguments):
    with pytest.raises(CommandError) as error:
        run_try(
            study, *(argument.format(suggestion=suggestion.uuid, study=study.uuid) for argument in arguments)
        )

    assert error.value.returncode == 2


def test_the_api_holds_out_its_projects_whatever_the_edit(study, api):
    url = f"/api/studies/{study.uuid}/variants"

    def run_variant(body):
        uuid = api.post(url, body, "application/json").json()["uuid"]
        run_queued_jobs()
        return api.get(f"{url}/{uuid}").json()

    suggestion = run_variant({"step": "Style", "suggest": True, "trial": False})
    assert suggestion["change"]["prompt"] == IMPROVED_PROMPT

    trial = run_variant({"suggestion": suggestion["uuid"], "prompt": UNRELATED_PROMPT})

    assert trial["steps"][0]["prompt"] == UNRELATED_PROMPT
    assert set(trial["byProject"]) == set(TREES[:3]) - set(suggestion["writtenFrom"])


def test_the_portal_suggests_then_prices_the_edited_prompt(study, portal):
    suggest_url = f"{study.get_absolute_url()}steps/1/try/?change=suggest"
    portal.post(suggest_url, read_form_data(portal.get(suggest_url)))
    suggestion = run_queued_jobs(Variant.objects.get())
    assert not suggestion.children.exists()
    trial_url = f"{suggestion.get_absolute_url()}try/"
    assert trial_url in portal.get(suggestion.get_absolute_url()).text

    values = read_form_data(portal.get(trial_url))
    assert values["prompt"] == [IMPROVED_PROMPT]
    portal.post(trial_url, values | {"prompt": UNRELATED_PROMPT})

    trial = run_queued_jobs(Variant.objects.latest("pk"))
    assert trial.steps[0]["prompt"] == UNRELATED_PROMPT
    assert trial.written_from == suggestion.written_from
