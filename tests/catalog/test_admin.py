import json

import pytest

from tests.catalog import get_invalid_fields, read_form_data
from tests.catalog.test_criteria import BANDS, FORM_DATA
from tests.catalog.test_projects import NESTED_CONTENT
from tests.catalog.test_workflows import REPLACE_STEP, STEPS
from tests.conftest import create_session_client
from tests.runs import queue_workflow
from validations.models import Criterion, Personality, Project, Workflow


@pytest.fixture
def save(admin):
    client = create_session_client(admin)

    def post(path, changes=(), **fields):
        url = f"/admin/validations/{path}/"
        return client.post(
            url, read_form_data(client.get(url), "#content-main form") | dict(changes, **fields)
        )

    return post


def test_editing_a_workflow_that_has_run_makes_a_revision_and_freezes_the_old_one(save):
    first = queue_workflow([REPLACE_STEP], {"T0": "Rain"}).workflow
    response = save(f"workflow/{first.pk}/change", steps=json.dumps(STEPS), _continue="1")
    second = Workflow.objects.get(revision=2)
    assert response.url.endswith(f"/workflow/{second.pk}/change/")
    assert save(f"workflow/{first.pk}/change", steps=json.dumps(STEPS)).status_code == 403
    assert Workflow.objects.get(revision=1).steps == [REPLACE_STEP]


def test_a_workflow_is_checked_as_in_the_portal(save):
    steps = json.dumps([REPLACE_STEP])
    assert save("workflow/add", name="flow", steps=steps).status_code == 302
    assert get_invalid_fields(save("workflow/add", name="flow", steps=json.dumps(STEPS))) == {"name"}
    assert "steps[0].prompt" in save("workflow/add", name="new", steps='[{"type": "rewrite"}]').text
    assert [*Workflow.objects.values_list("steps", flat=True)] == [[REPLACE_STEP]]


def test_a_project_keeps_its_content_and_is_checked(save):
    path = f"project/{Project.objects.create(slug='barrel', content=NESTED_CONTENT).pk}/change"
    assert get_invalid_fields(save(path, content='{"T0": "a", "t0": "b"}')) == {"content"}
    save(path, keyword="rain")
    assert [*Project.objects.values_list("keyword", "content")] == [("rain", NESTED_CONTENT)]


@pytest.mark.parametrize(("action", "golden"), [("mark_golden", True), ("unmark_golden", False)])
def test_projects_are_marked_golden_together(admin, action, golden):
    selected_ids = [Project.objects.create(slug=slug, golden=not golden).pk for slug in "ab"]
    create_session_client(admin).post(
        "/admin/validations/project/", {"action": action, "_selected_action": selected_ids}
    )
    assert Project.objects.filter(golden=golden).count() == 2


def test_criteria_and_personalities_use_the_portals_forms(save):
    assert get_invalid_fields(save("criterion/add", FORM_DATA, key="seo")) == {"key"}
    save("criterion/add", FORM_DATA)
    save("personality/add", {"name": "Coach", "traits-left": "style", "traits-right": "plain"})
    assert (Criterion.objects.get().bands, Personality.objects.get().traits) == (BANDS, {"style": "plain"})


def test_a_rejected_deletion_names_what_uses_the_item(admin):
    validation, client = queue_workflow([REPLACE_STEP], {"T0": "Rain"}), create_session_client(admin)
    for kind, pk in [("project", validation.project_id), ("workflow", validation.workflow_id)]:
        url = f"/admin/validations/{kind}/"
        single_response = client.post(f"{url}{pk}/delete/", {"post": "yes"})
        bulk_response = client.post(url, {"action": "delete_selected", "_selected_action": pk, "post": "yes"})
        for page in (single_response, bulk_response):
            assert f'<a href="{validation.get_absolute_url()}">{validation}</a>' in page.text
            assert "permission" not in page.text
