import json

import pytest
from django.urls import reverse

from tests.campaigns.runs import create_runnable_workflows, queue_run
from tests.criteria import analyze_rows, get_judge_requests, plan_rows
from tests.pages import extract_quote
from tests.runs import run_queued_jobs, write_run
from tests.validations.test_commands import run_command
from validations.domain.errors import InputError
from validations.models import Criterion, Project, Validation, Workflow
from validations.runs.plan import plan_rerun

pytestmark = pytest.mark.django_db

SOURCE = "The council met on Tuesday. It voted to repair the old bridge over the river."
SUMMARY = {"input": SOURCE, "output": "The council voted to repair the bridge.", "may": ["shorten"]}
CRITERION_FIELDS = {"questions": "Is it ours?", "bands": list("abcde")}


def get_weights(validation):
    return {rubric["key"]: rubric["weight"] for rubric in validation.rubrics}


def test_a_summary_pays_for_no_seo_and_its_edit_is_not_decided_on_it(claude):
    report = analyze_rows(SUMMARY, criteria_set="summary")
    assert report.weights == {"faithfulness": 2, "key-points": 2, "coherence": 1, "concision": 1}
    assert not any("SEO" in body["system"] for body in claude.requests)
    assert all("- Key points:" in system for system, _ in get_judge_requests(claude, pairs=True))


def test_criteria_add_and_weights_weigh_or_leave_out(claude):
    plan = plan_rows(
        SUMMARY, preset="economy", criteria=["coherence"], weights={"seo": 0, "quality": 3, "concision": 2}
    )
    assert get_weights(plan.validation) == {"quality": 3, "naturalness": 1, "coherence": 1, "concision": 2}


def test_a_change_of_weight_alone_costs_nothing(claude):
    analyze_rows(SUMMARY)
    request_count = len(claude.requests)
    analyze_rows(SUMMARY, weights={"seo": 5})
    assert len(claude.requests) == request_count


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"weights": {"soe": 0}}, "no criterion with the key “soe”"),
        ({"criteria_set": "none"}, "at least one criterion"),
        ({"criteria_set": "summary"}, "cannot score “Faithfulness”"),
    ],
)
def test_a_choice_that_cannot_be_met_is_rejected(options, fault):
    with pytest.raises(InputError, match=fault):
        plan_rows(SUMMARY, **options)


def test_the_local_judge_does_not_decide_an_edit_on_a_criterion_that_was_left_out():
    clean = "The barrel stands beside the kitchen door and collects water from the roof."
    row = {"input": clean, "output": clean.replace("stands", "stnads").replace("collects", "colects")}
    assert analyze_rows(row).rows[0].tally.worse == 1
    assert analyze_rows(row, weights={"quality": 0}).rows[0].tally.worse == 0


def test_the_edits_preset_scores_only_what_reads_the_whole_page(claude):
    report = analyze_rows(SUMMARY, preset="edits", criteria_set="summary")
    assert list(report.weights) == ["faithfulness", "key-points", "coherence"]
    assert all("- Concision:" in system for system, _ in get_judge_requests(claude, pairs=True))


def test_running_again_keeps_the_choice(claude):
    run = analyze_rows(SUMMARY, criteria_set="summary").validation
    assert plan_rerun(run).validation.grounds == run.grounds


def test_a_teams_earlier_criterion_keeps_a_key_that_is_now_built_in(claude, portal):
    Criterion.objects.create(key="faithfulness", name="On brief", **CRITERION_FIELDS)
    report = analyze_rows(SUMMARY, criteria=["faithfulness"])
    assert report.rubrics[-1].name == "On brief"
    assert report.rubrics[-1].reads == "element"


def test_the_command_takes_a_set_and_weights(claude, tmp_path):
    directory = write_run(tmp_path)
    _, stdout, _ = run_command(
        "validate", directory, "--criteria-set", "translation", "--weight", "quality=0", "--json"
    )
    assert json.loads(stdout)["config"]["weights"] == {"equivalence": 2, "naturalness": 1}
    assert run_command("validate", directory, "--weight", "quality")[0] == 2


def test_the_api_takes_a_set_and_weights(claude, api):
    body = {
        "rows": [SUMMARY | {"project": "p", "step": "Sum"}],
        "criteria_set": "none",
        "weights": {"coherence": 2},
    }
    uuid = api.post("/api/validation/run", body, "application/json").json()["uuid"]
    run_queued_jobs()
    page = api.get(f"/api/validation/sample/{uuid}/page/0").json()
    assert list(page["evaluations"]) == ["coherence"]


def test_the_launch_page_shows_the_choice_and_runs_it(claude, portal, settings):
    create_runnable_workflows()
    form = {
        "workflow": Workflow.objects.first().pk,
        "project": Project.objects.first().pk,
        "preset": "standard",
    }
    form |= {"judge": settings.DEFAULT_MODEL, "criteria_set": "summary", "weight_coherence": 0}
    preview = portal.post(f"{reverse('launch')}?preview", form, headers={"HX-Request": "true"})
    assert "Faithfulness ×2, Key points ×2, Concision" in preview.text
    portal.post(reverse("launch"), form | {"quote": extract_quote(preview)})
    assert get_weights(Validation.objects.get()) == {"faithfulness": 2, "key-points": 2, "concision": 1}


def test_a_study_of_stored_runs_judges_them_again_only_for_other_criteria(claude):
    create_runnable_workflows()
    for slug in ("p0", "p1"):
        run_queued_jobs(queue_run("a", slug, criteria_set="summary"))

    def count_calls(*options):
        _, stdout, _ = run_command("validate", "--workflow", "a", "--stored", "--dry-run", "--json", *options)
        return json.loads(stdout)["calls"]

    assert count_calls() == 0
    assert count_calls("--criteria-set", "summary") == 0
    assert count_calls("--weight", "seo=0") == 4


def test_a_study_names_its_criteria_and_is_a_baseline_only_for_the_same(portal, tmp_path):
    create_runnable_workflows()
    study = ("validate", "--workflow", "a", "--project", "p0", "p1")
    _, stdout, _ = run_command(*study, "--weight", "seo=0", "--json")
    page = portal.get(reverse("study", args=[json.loads(stdout)["uuid"]]))
    assert "Criteria: Quality, Concision, Repetition, Naturalness." in page.text
    (baseline := tmp_path / "study.json").write_text(stdout)
    assert run_command(*study, "--weight", "seo=0", "--baseline", baseline)[0] == 0
    assert "judged on other criteria" in run_command(*study, "--baseline", baseline)[2]
