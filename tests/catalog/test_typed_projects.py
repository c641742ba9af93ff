"""A run stores its project file, but never overwrites edits made in the portal."""

from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from validations.catalog.projects import import_projects
from validations.intake.specs import ProjectSpec
from validations.models import Project
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, list_project_warnings, plan_run
from validations.steps.workflow import WorkflowSpec

pytestmark = pytest.mark.django_db

STEP = {"name": "Terms", "type": "replace", "rules": [{"find": "butt", "with": "barrel"}]}
WORKFLOW = WorkflowSpec.model_validate({"name": "terms", "steps": [STEP]})
BRIEF = {"slug": "rain", "keyword": "rain", "language": "en"}


def build_project_spec(text, **fields):
    return ProjectSpec(**BRIEF | fields, content={"|MC0|": text})


def plan_project_run(project):
    return plan_run(WORKFLOW, project, None, RunOptions(judge="local"))


def get_stored_text():
    return Project.objects.get().content["|MC0|"]


def edit_project(portal, **fields):
    assert (
        portal.post(reverse("project-edit", args=[Project.objects.get().pk]), BRIEF | fields).status_code
        == 302
    )


def test_a_file_updates_what_a_file_stored_and_keeps_a_field_that_it_does_not_give(portal):
    launch_run(plan_project_run(build_project_spec("First.")), None)
    edit_project(portal, sector="garden")
    launch_run(plan_project_run(build_project_spec("Second.")), None)
    assert get_stored_text() == "Second."
    assert Project.objects.get().sector == "garden"


def test_a_file_leaves_an_edited_brief_and_the_run_reads_the_file(portal):
    launch_run(plan_project_run(build_project_spec("First.")), None)
    edit_project(portal, keyword="typed")
    plan = plan_project_run(build_project_spec("Second."))
    assert "left as stored: rain" in list_project_warnings([plan])[0]
    run = launch_run(plan, None)
    assert Project.objects.get().keyword == "typed"
    assert run.brief["keyword"] == "rain"
    assert run.versions.get().content == {"|MC0|": "Second."}


def test_a_file_leaves_edited_elements_until_it_is_imported(portal):
    launch_run(plan_project_run(build_project_spec("First.")), None)
    portal.post(
        reverse("project-elements", args=[Project.objects.get().pk]), {"tag": "|MC1|", "text": "Typed."}
    )
    launch_run(plan_project_run(build_project_spec("Second.")), None)
    assert Project.objects.get().content == {"|MC0|": "First.", "|MC1|": "Typed."}

    import_projects([build_project_spec("Second.")], update=True)
    launch_run(plan_project_run(build_project_spec("Third.")), None)
    assert get_stored_text() == "Third."


def test_a_file_leaves_a_project_made_in_the_portal(portal):
    portal.post(reverse("project-new"), BRIEF | {"topic": "Typed"})
    launch_run(plan_project_run(build_project_spec("First.", topic="From the file")), None)
    assert Project.objects.get().topic == "Typed"


@pytest.mark.parametrize(("stored", "after"), [("First.", "Second."), ("Typed.", "Typed.")])
def test_after_an_upgrade_a_file_updates_only_what_a_command_brought(stored, after):
    launch_run(plan_project_run(build_project_spec("First.")), None)
    Project.objects.update(content={"|MC0|": stored})
    import_module("validations.migrations.0025_earlier_typed_fields").mark_typed(apps, None)
    launch_run(plan_project_run(build_project_spec("Second.")), None)
    assert get_stored_text() == after
