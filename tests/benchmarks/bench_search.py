"""A search of 5,000 projects stays within the 200 ms of any page."""

import time

import pytest

from validations.models import Project

TOPIC = "Comment choisir un récupérateur d’eau de pluie pour son jardin et son potager"


@pytest.mark.parametrize("query", ["economies 4999", "introuvable"])
def test_searching_many_projects(portal, query):
    Project.objects.bulk_create(
        Project(slug=f"page-{n}", keyword=f"Économies d’énergie {n}", topic=TOPIC) for n in range(5_000)
    )
    portal.get("/projects/", {"q": "warm-up"})
    started = time.process_time()
    portal.get("/projects/", {"q": query})
    seconds = time.process_time() - started
    print(f"{query}: {seconds * 1000:.0f} ms of CPU")
    assert seconds < 0.2
