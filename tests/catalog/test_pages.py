import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.conftest import create_session_client
from validations.models import Criterion, Personality, Project, Workflow

MARKUP = "<script>alert(1)</script>"
READ_PATHS = ["projects/", "projects/{}/", "workflows/", "workflows/{}/", "personalities/", "criteria/"]
EDIT_PATHS = [
    *(
        f"{kind}/{page}/"
        for kind in ("projects", "workflows", "personalities", "criteria")
        for page in ("new", "import", "{}/edit")
    ),
    *("projects/{}/elements/", "workflows/{}/copy/"),
]


def create_catalog_items(pk):
    name = f"{MARKUP}{pk}"
    steps = [{"type": "replace", "name": name, "rules": [{"find": name, "with": name}]}]
    Project.objects.create(pk=pk, slug=name, keyword=name, topic=name, content={name: name}, reference=[name])
    Workflow.objects.create(pk=pk, name=name, steps=steps)
    Workflow.objects.create(pk=pk + 100, name=f"{MARKUP}1", revision=pk + 1, steps=steps)
    Personality.objects.create(pk=pk, name=name, traits={name: name})
    Criterion.objects.create(pk=pk, key=f"k{pk}", name=name, questions=name, bands=[name] * 5)


def get_pages(client, paths):
    return {path: client.get(f"/{path.format(1)}") for path in paths}


@pytest.fixture(autouse=True)
def _stored(db):
    create_catalog_items(1)


def test_users_text_stays_text(portal):
    pages = get_pages(portal, READ_PATHS + EDIT_PATHS)
    assert {page.status_code for page in pages.values()} == {200}
    assert [path for path, page in pages.items() if MARKUP in page.text] == []


def test_a_viewer_reads_and_is_offered_nothing_else(viewer):
    client = create_session_client(viewer)
    assert {page.status_code for page in get_pages(client, EDIT_PATHS).values()} == {403}
    for page in get_pages(client, READ_PATHS).values():
        assert page.status_code == 200
        assert not re.search(r'href="[^"]*/(new|import|edit|copy|elements)/', page.text)


def test_queries_do_not_grow_with_the_data(portal):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            get_pages(portal, READ_PATHS)
        return len(queries)

    baseline_count = count_queries()
    for pk in range(2, 8):
        create_catalog_items(pk)
    assert count_queries() == baseline_count
