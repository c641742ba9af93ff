import pytest

from tests.runs import queue_recorded, queue_workflow
from validations import api as routes

TITLE = {"v1.0": {"|T0|": "A title"}}


def queue_revision(replacement):
    return queue_workflow([{"type": "replace", "rules": [{"find": "a", "with": replacement}]}], TITLE["v1.0"])


def list_uuids(api, **query):
    return [item["uuid"] for item in api.get("/api/validations", query).json()["items"]]


def test_validations_are_listed_newest_first_and_by_workflow_or_project(api):
    first, second = str(queue_revision("one").uuid), str(queue_revision("two").uuid)
    recorded = str(queue_recorded(TITLE).uuid)
    assert list_uuids(api) == [recorded, second, first]
    assert list_uuids(api, workflow="flow") == [second, first]
    assert list_uuids(api, workflow="flow@1") == [first]
    assert list_uuids(api, project="barrel") == [second, first]
    assert list_uuids(api, workflow="unknown") == []


def test_a_listed_validation_names_its_workflow_project_and_status(api):
    queue_revision("one")
    [item] = api.get("/api/validations").json()["items"]
    assert item.items() >= {"workflow": "flow", "project": "barrel", "status": "queued"}.items()


def test_lists_are_paged_and_end_with_an_empty_page(api, monkeypatch):
    monkeypatch.setattr(routes, "PAGE_SIZE", 2)
    for _ in range(3):
        queue_recorded(TITLE)
    assert [len(list_uuids(api, page=page)) for page in (1, 2, 3, 10**30)] == [2, 1, 0, 0]
    assert api.get("/api/validations?page=2").json()["count"] == 3


@pytest.mark.parametrize("page", ["0", "last"])
def test_a_page_that_cannot_exist_is_refused(api, page):
    assert api.get("/api/projects", {"page": page}).status_code == 400


def test_workflows_and_projects_are_listed(api):
    queue_revision("one")
    queue_revision("two")
    assert [item["revision"] for item in api.get("/api/workflows").json()["items"]] == [2, 1]
    assert [item["slug"] for item in api.get("/api/projects").json()["items"]] == ["barrel"]
