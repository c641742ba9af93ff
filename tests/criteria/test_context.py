"""A project's context: an input to its steps, and the evidence that they are checked against."""

import json

import pytest
from django.urls import reverse

from evaluations.campaigns.inputs import InputChange, find_outdated_runs
from tests.criteria import analyze_rows
from tests.runs import run_queued_jobs
from validations.intake.projects import read_projects
from validations.intake.specs import ProjectSpec
from validations.models import Project
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_run
from validations.steps.workflow import WorkflowSpec

pytestmark = pytest.mark.django_db

SOURCE = "A rain barrel stores the water that runs off the roof."
TEXT_WITH_PRICE = f"{SOURCE} It costs 45 euros."
CONTEXT = "Price list: the barrel is 45 euros."
ADD_PRICE_STEP = {
    "name": "Price",
    "type": "replace",
    "rules": [{"find": "roof.", "with": "roof. It costs 45 euros."}],
}


def run_step(step, context, **options):
    project = ProjectSpec(slug="barrel", keyword="barrel", language="en", content=SOURCE, context=context)
    return run_queued_jobs(
        launch_run(plan_run(WorkflowSpec(name="w", steps=[step]), project, {}, RunOptions(**options)), None)
    )


def test_a_page_is_written_from_the_context_and_judged_against_it(claude):
    step = {"name": "Draft", "type": "generate", "outline": ["MC0"]}
    run = run_step(step, ["Barrels are green.", CONTEXT], criteria_set="none", criteria=["faithfulness"])
    generation_request, *judge_requests = map(json.dumps, claude.requests)
    assert CONTEXT in generation_request
    assert CONTEXT in judge_requests[0]
    assert run.status == "completed"


@pytest.mark.parametrize(("context", "alerts"), [("", ["invented"]), (CONTEXT, [])])
def test_a_recorded_run_takes_the_context_of_its_project(context, alerts):
    Project.objects.create(slug="barrel", context=context)
    report = analyze_rows({"input": SOURCE, "output": TEXT_WITH_PRICE, "language": "en"}, judge="local")
    assert [alert.kind for alert in report.rows[0].alerts] == alerts


def test_a_recorded_runs_own_context_is_not_left_on_its_project():
    analyze_rows({"input": SOURCE, "output": TEXT_WITH_PRICE, "context": CONTEXT}, judge="local")
    assert Project.objects.get().context == ""


def test_a_run_made_on_another_context_is_outdated():
    run = run_step(ADD_PRICE_STEP, CONTEXT, judge="local")
    assert find_outdated_runs([run.workflow], {}) == {}
    Project.objects.update(context="The barrel is now 50 euros.")
    assert find_outdated_runs([run.workflow], {}) == {run.pk: InputChange.BRIEF}


def test_a_table_gives_it_and_the_portal_shows_it(portal):
    [spec] = read_projects((f"projet;contexte\nbarrel;{CONTEXT}".encode(), "projects.csv")).projects
    project = Project.objects.create(**spec.model_dump())
    assert CONTEXT in portal.get(project.get_absolute_url()).text
    assert CONTEXT in portal.get(reverse("project-edit", args=[project.pk])).text
