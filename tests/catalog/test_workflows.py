import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.catalog import get_invalid_fields, read_form_data, submit_form, upload_and_confirm
from tests.runs import queue_workflow
from validations.catalog.workflows import get_or_create_external_workflow, revise_workflow
from validations.models import Project, Workflow
from validations.steps.workflow import WorkflowSpec

NEW_URL, IMPORT_URL = "/workflows/new/", "/workflows/import/"
REPLACE_STEP = {"type": "replace", "rules": [{"find": "rain", "with": "water"}]}
STEPS = [
    {"type": "generate", "prompt": "Two\nlines", "outline": ["|T0|", "a tag"], "model": "claude-haiku-5-5"},
    {"type": "rewrite", "name": "SEO", "prompt": "seo", "targets": ["faq", "title"], "intensity": "light"},
    {"type": "rewrite", "prompt": "Shorter, for {keyword}.", "may": ["shorten"]},
    {"type": "replace", "rules": [{"find": " ,", "with": ""}, {"find": "a\nb", "with": "\n</textarea> "}]},
    {"type": "http", "url": "https://service.example/polish"},
]


def save_steps(steps, name="flow"):
    return revise_workflow(WorkflowSpec(name=name, steps=steps))


def post_editor_action(portal, page, action, changes=()):
    return portal.post(page.request["PATH_INFO"], read_form_data(page) | dict(changes) | {"action": action})


@pytest.fixture
def has_run(db):
    return queue_workflow([REPLACE_STEP], {"T0": "A rain barrel"}).workflow


def test_a_workflow_is_built_step_by_step(portal):
    page = post_editor_action(portal, portal.get(NEW_URL), "add-replace", {"name": "built"})
    page = post_editor_action(
        portal, page, "add-http", {"s0-rules-left": ["rain", ""], "s0-rules-right": ["water", ""]}
    )
    page = post_editor_action(portal, page, "add-rewrite")
    page = post_editor_action(portal, page, "up-2", {"s2-ready": "seo", "s2-targets": ["title"]})
    page = post_editor_action(portal, page, "remove-2")
    page = post_editor_action(portal, page, "add-generate")
    page = post_editor_action(portal, page, "down-1", {"s0-outline": "|T0| |MC0|"})
    assert (get_invalid_fields(page), Workflow.objects.count()) == (set(), 0)
    assert "add-generate" not in page.text
    post_editor_action(portal, page, "")
    rewrite = {"type": "rewrite", "prompt": "seo", "targets": ["title"]}
    generate = {"type": "generate", "outline": ["|T0|", "|MC0|"]}
    assert Workflow.objects.get(name="built").steps == [generate, rewrite, REPLACE_STEP]


@pytest.mark.parametrize(
    "action", ["up-0", "down-4", "remove-9", "add-generate", "add-nothing", "up--1", "?"]
)
def test_a_button_that_does_not_apply_changes_nothing(portal, action):
    page = portal.get(f"/workflows/{save_steps(STEPS).pk}/edit/")
    assert read_form_data(post_editor_action(portal, page, action)) | {
        "csrfmiddlewaretoken": 0
    } == read_form_data(page) | {"csrfmiddlewaretoken": 0}


def test_saving_untouched_makes_no_revision(portal, has_run):
    Workflow.objects.update(steps=WorkflowSpec(name="flow", steps=STEPS).steps_json)
    before = list(Workflow.objects.values())
    assert submit_form(portal, f"/workflows/{has_run.pk}/edit/").url == has_run.get_absolute_url()
    assert list(Workflow.objects.values()) == before


def test_only_a_workflow_that_has_run_gets_a_new_revision(portal, has_run):
    for word in ("first", "second"):
        submit_form(portal, f"/workflows/{has_run.pk}/edit/", {"s0-rules-right": [word, ""]})
    stored = {workflow.revision: workflow.steps[0]["rules"][0]["with"] for workflow in Workflow.objects.all()}
    assert stored == {1: "water", 2: "second"}
    run_link = f"/validations/new/?workflow={has_run.pk}"
    assert run_link not in portal.get(has_run.get_absolute_url()).text


def test_saving_over_someone_elses_edit_warns_first(portal):
    page = post_editor_action(
        portal, portal.get(f"/workflows/{save_steps([REPLACE_STEP]).pk}/edit/"), "add-http"
    )
    save_steps(STEPS)
    warning_page = post_editor_action(portal, page, "", {"s1-url": "https://service.example/"})
    assert "Someone changed this" in warning_page.text
    assert len(Workflow.objects.first().steps) == len(STEPS)
    post_editor_action(portal, warning_page, "")
    assert len(Workflow.objects.first().steps) == len(STEPS) + 1


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": "flow"},
        {"name": "outside"},
        {"name": "a@2"},
        {"s0-outline": "T0\r\nt0"},
        {"s1-targets": []},
        {"s2-prompt": " "},
        {"s4-url": "service.example"},
    ],
)
def test_an_invalid_field_is_marked_and_nothing_is_overwritten(portal, wrong):
    get_or_create_external_workflow("outside")
    page = submit_form(
        portal, f"/workflows/{save_steps(STEPS).pk}/copy/", {"name": "copy", "s1-name": "Typed"} | wrong
    )
    assert get_invalid_fields(page) == set(wrong)
    assert read_form_data(page)["s1-name"] == ["Typed"]
    assert Workflow.objects.count() == 2


def test_errors_of_the_whole_list_are_explained(portal):
    assert "Add at least one step" in submit_form(portal, NEW_URL, name="empty").text
    page = post_editor_action(portal, portal.get(f"/workflows/{save_steps(STEPS).pk}/edit/"), "down-0")
    assert "Move it to the top" in post_editor_action(portal, page, "").text
    assert (
        "Row 1: fill in"
        in post_editor_action(portal, page, "", {"s3-rules-left": [""], "s3-rules-right": ["x"]}).text
    )


def test_an_export_imports_as_the_same_workflow(portal):
    workflow = save_steps(STEPS)
    export = portal.get(f"/workflows/{workflow.pk}/export/").json()
    upload_and_confirm(portal, IMPORT_URL, "w.json", json.dumps(export | {"name": "copy"}))
    assert Workflow.objects.get(name="copy").steps == workflow.steps


def test_an_import_makes_a_revision_only_when_asked(portal, has_run):
    text = json.dumps({"name": "flow", "steps": STEPS})
    assert "Already in the portal: flow" in upload_and_confirm(portal, IMPORT_URL, "w.json", text).text
    assert "as revision 2" in upload_and_confirm(portal, IMPORT_URL, "w.json", text, update="on").text


def test_the_page_describes_steps_and_warns_of_an_address_that_is_not_allowed(portal, settings):
    url = save_steps(STEPS).get_absolute_url()
    for text in ("Help the page answer a search", "2 rules", "FAQ, Titles · Light", "cannot run until"):
        assert text in portal.get(url).text
    settings.HTTP_STEP_PREFIXES = ["https://service.example/"]
    assert "cannot run until" not in portal.get(url).text


def test_an_external_workflow_is_shown_but_not_edited(portal):
    url = get_or_create_external_workflow("outside", "march").get_absolute_url()
    assert "runs elsewhere" in portal.get(url).text
    assert [portal.get(f"{url}{page}/").status_code for page in ("edit", "export")] == [404, 404]


def test_the_api_says_that_it_made_a_revision_and_keeps_the_teams(api):
    team_workflow = save_steps(STEPS)
    body = {
        "workflow": {"name": "flow", "steps": [REPLACE_STEP]},
        "project": {"slug": "p", "content": {"T0": "rain"}},
    }

    def launch_run():
        return api.post("/api/validation/run", body, content_type="application/json").json()

    assert "make a new revision" in launch_run()["notice"]
    assert "notice" not in launch_run()
    assert Workflow.objects.get(revision=1).steps == team_workflow.steps


def test_the_launch_pages_upload_does_not_replace_the_teams_revision(portal):
    team_workflow, project = save_steps(STEPS), Project.objects.create(slug="p", content={"T0": "rain"})
    file = SimpleUploadedFile("w.json", json.dumps({"name": "flow", "steps": [REPLACE_STEP]}).encode())
    page = submit_form(portal, "/validations/new/", workflow_file=file, project=project.pk)
    assert "exists with other steps" in page.text
    assert Workflow.objects.get().steps == team_workflow.steps
