"""Runs are comparable only if they had the same input."""

import json

import pytest

from evaluations.campaigns.coverage import CellState
from evaluations.campaigns.importing import WorkflowOutputs, import_outputs, import_references
from evaluations.campaigns.inputs import InputChange
from tests.campaigns import (
    HIGH_SCORES,
    compute_coverage,
    get_mean_scores,
    post_json,
    run_campaign,
    run_compare_command,
    write_scores,
)
from tests.campaigns.runs import (
    RUN_MISSING,
    SLUGS,
    build_replace_steps,
    create_recorded_run,
    create_runnable_workflows,
    queue_run,
)
from tests.runs import CONFIG, judge_versions, run_queued_jobs
from validations.models import Personality, Project, Validation

pytestmark = pytest.mark.django_db


def run_on_all_projects(name, personality=None):
    for slug in SLUGS:
        queue_run(name, slug, personality)
    run_queued_jobs()


def test_a_run_on_content_that_was_since_edited_is_not_compared_with_a_current_run():
    create_runnable_workflows(b=build_replace_steps("tank"))
    run_on_all_projects("a")
    Project.objects.update(content={"|MC0|": "Rain rain rain, a game-changing barrel of rain rain rain."})
    assert compute_coverage("a", "b").outdated_counts == {InputChange.CONTENT: 2}
    scores = get_mean_scores(run_campaign("a", "b", choice=RUN_MISSING))
    assert scores["a"] == scores["b"]


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        ({"keyword": "water"}, {InputChange.BRIEF: 2}),
        ({"topic": "Water"}, {InputChange.BRIEF: 2}),
        ({"language": "fr"}, {InputChange.BRIEF: 2}),
        ({"sector": "garden"}, {}),
        ({"reference": {"total": 1}}, {}),
    ],
)
def test_only_what_a_run_read_makes_it_outdated(edit, changes):
    create_runnable_workflows()
    run_on_all_projects("a")
    Project.objects.update(**edit)
    assert compute_coverage("a").outdated_counts == changes


def test_a_workflow_that_writes_from_the_brief_follows_its_sector_and_not_the_content(claude):
    create_runnable_workflows(a=[{"type": "generate", "prompt": "Write for {sector}."}])
    run_on_all_projects("a")
    Project.objects.update(content={"|MC0|": "Other words."})
    assert not compute_coverage("a").gaps
    Project.objects.update(sector="garden")
    assert compute_coverage("a").outdated_counts == {InputChange.BRIEF: 2}


def test_an_earlier_run_counts_again_once_the_content_is_restored():
    create_runnable_workflows()
    first, content = run_queued_jobs(queue_run("a", "p0")), Project.objects.get(slug="p0").content
    Project.objects.update(content={"|MC0|": "Other words."})
    run_queued_jobs(queue_run("a", "p0"))
    Project.objects.update(content=content)
    [(*_cell, result)] = compute_coverage("a").iter_cells(CellState.DONE)
    assert result.validation == first.pk


def test_workflows_are_compared_on_one_personality():
    create_runnable_workflows()
    coach = Personality.objects.create(name="Coach", traits={"style": "brisk"})
    run_on_all_projects("a", coach.voice)
    assert compute_coverage("a", "b").outdated_counts == {InputChange.PERSONALITY: 2}
    assert not compute_coverage("a", "b", personality="Coach").outdated_counts
    run_on_all_projects("b", coach.voice)
    assert not compute_coverage("a", "b").gaps
    Personality.objects.update(traits={"style": "slow"})
    assert compute_coverage("a", "b", personality="Coach").outdated_counts == {InputChange.PERSONALITY: 4}


def test_a_recorded_run_is_checked_against_the_brief_that_it_states():
    create_recorded_run("a", {"|T0|": "A title"})
    create_recorded_run("b", {"|T0|": "A title"}, config=CONFIG | {"keyword": "water tank"})
    create_recorded_run("untold", {"|T0|": "Its own title"}, config={"language": "en"})
    outdated = compute_coverage("a", "b", "untold").iter_cells(CellState.OUTDATED)
    assert [workflow.name for workflow, *_ in outdated] == ["b"]


def test_a_recorded_run_is_checked_against_its_projects_content():
    source = {"|T0|": "A title"}
    Project.objects.create(slug="p0", content=source)
    for name, first in (("a", source), ("b", {"|T0|": "Another page"})):
        config = CONFIG | {"name": name, "project": "p0", "steps": [{"name": "SEO"}]}
        judge_versions({"v1.0": first, "v1.1": {"|T0|": "A better title"}}, config=config)
    outdated = compute_coverage("a", "b").iter_cells(CellState.OUTDATED)
    assert [workflow.name for workflow, *_ in outdated] == ["b"]


def test_an_imported_output_is_never_outdated():
    import_references({"p0": {"total": 1}}, "golden")
    import_outputs([WorkflowOutputs("a", {"p0": {"total": 1}}, "a")])
    Project.objects.update(keyword="invoice", content={"text": "Total: 1"})
    assert not compute_coverage("a").gaps


def test_the_gate_shows_outdated_runs_everywhere(api, portal):
    workflows = create_runnable_workflows()
    run_on_all_projects("a")
    Project.objects.update(keyword="water")
    matrix = post_json(api, "campaigns", {"workflows": ["a", "b"]}).json()
    assert matrix["matrix"]["p0"] == {"a": "outdated", "b": "never"}
    assert matrix["missingRuns"]["runs"] == 4
    assert (
        "Outdated: made on another brief" in portal.get(f"/campaigns/new/?workflows={workflows[0].pk}").text
    )
    assert "another brief" in run_compare_command("--workflows", "a", "b")[2]


def test_fresh_runs_can_be_asked_for():
    create_runnable_workflows()
    run_on_all_projects("a")
    assert run_compare_command("--workflows", "a", "--fresh")[0] == 3
    assert run_compare_command("--workflows", "a", "--fresh", "--run-missing")[0] == 0
    assert Validation.objects.count() == 4


def test_the_gaps_of_an_imported_workflow_are_exported_for_its_own_pipeline(tmp_path, api):
    table = write_scores(tmp_path / "s.csv", main=HIGH_SCORES, new=[*HIGH_SCORES[:6], None])
    assert (
        run_compare_command(
            "--scores", table, "--criterion", "f1", "--export-missing", tmp_path / "todo.jsonl"
        )[0]
        == 3
    )
    cells = [json.loads(line) for line in (tmp_path / "todo.jsonl").read_text().splitlines()]
    assert [(cell["project"], cell["workflow"], cell["state"]) for cell in cells] == [
        ("p6", "new", "failed"),
        ("p7", "new", "never"),
    ]
    missing_cells_csv = (
        api.get("/api/coverage/missing/csv?workflow=main&workflow=new").getvalue().decode("utf-8-sig")
    )
    assert missing_cells_csv.splitlines() == [
        "project,workflow,imported_criterion,score",
        "p6,new,f1,",
        "p7,new,f1,",
    ]
