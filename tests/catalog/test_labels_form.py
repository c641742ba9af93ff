"""A project's labels are shown, and members edit them."""

import pytest

from tests.catalog import read_form_data, submit_form
from tests.conftest import create_session_client
from validations.models import Project


@pytest.fixture
def project(db):
    return Project.objects.create(slug="p", labels={"<b>kind": "invoice", "items": "few"})


def get_url(project):
    return f"/projects/{project.pk}/labels/"


def replace_value(data, old, new):
    return data | {name: new for name, value in data.items() if name.startswith("label-") and value == [old]}


def test_a_viewer_sees_the_labels_as_text_and_cannot_edit_them(project, viewer):
    client = create_session_client(viewer)
    assert "<dt>&lt;b&gt;kind</dt>" in client.get(project.get_absolute_url()).text
    assert client.post(get_url(project), {"new_name": "a", "new_value": "b"}).status_code == 403


def test_a_label_is_added(portal, project):
    submit_form(portal, get_url(project), new_name="size", new_value="small")
    assert Project.objects.get().labels == {"<b>kind": "invoice", "items": "few", "size": "small"}


def test_clearing_a_value_removes_its_label(portal, project):
    portal.post(get_url(project), replace_value(read_form_data(portal.get(get_url(project))), "few", ""))
    assert Project.objects.get().labels == {"<b>kind": "invoice"}


def test_a_concurrent_change_to_other_labels_is_kept(portal, project):
    data = replace_value(read_form_data(portal.get(get_url(project))), "few", "many")
    Project.objects.update(labels={"<b>kind": "receipt", "items": "few", "size": "small"})
    portal.post(get_url(project), data)
    assert Project.objects.get().labels == {"<b>kind": "receipt", "items": "many", "size": "small"}


@pytest.mark.parametrize(("provided", "missing"), [("new_name", "new_value"), ("new_value", "new_name")])
def test_a_new_label_needs_a_name_and_a_value(portal, project, provided, missing):
    assert list(submit_form(portal, get_url(project), {provided: "size"}).context["form"].errors) == [missing]
