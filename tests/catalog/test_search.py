import pytest

from tests.campaigns import queue_campaign, store_scores
from tests.catalog.test_workflows import REPLACE_STEP
from tests.conftest import create_session_client
from tests.runs import queue_workflow
from validations.catalog.personalities import find_personality
from validations.models import Personality, Project, Workflow


@pytest.mark.parametrize(
    ("stored", "typed", "found"),
    [
        ("Économies", "économies", True),
        ("Économies", "ECONOMIES", True),
        ("economies", "Éco", True),
        ("E\u0301te\u0301 chaud", "été chaud", True),
        ("Cœur", "coeur", True),
        ("coeur", "CŒUR", True),
        ("l’eau", "l'eau", True),
        ("Straße", "STRASSE", True),
        ("Ελλάδα", "ελλαδα", True),
        ("雨水", "水", True),
        ("a [b] (c) 5% ^-\\", "[b] (c) 5% ^-\\", True),
        ("abc", "a.c", False),
        ("abc", "a_c", False),
        ("Économies", "économe", False),
    ],
)
def test_search_ignores_case_and_accents_and_nothing_else(db, stored, typed, found):
    Project.objects.create(slug="p", keyword=stored)
    assert Project.objects.filter(keyword__icontains=typed).exists() is found


def count_results(client, url, query):
    context = client.get(url, {"q": query}).context
    return context["cl"].result_count if url.startswith("/admin") else len(context["page"])


@pytest.mark.parametrize(
    "url", ["/workflows/", "/validations/", "/admin/validations/workflow/", "/admin/validations/validation/"]
)
def test_a_revision_is_found_by_its_reference(admin, url):
    queue_workflow([REPLACE_STEP], {"T0": "Rain"})
    Workflow.objects.update(name="Été", revision=2)
    Workflow.objects.create(name="Été", revision=20)
    client = create_session_client(admin)
    assert count_results(client, url, "ete@2") == 1
    assert count_results(client, url, "ete@3") == 0
    assert count_results(client, url, "ete@" + "9" * 30) == 0


def test_a_personality_is_found_in_any_case(db):
    personality = Personality.objects.create(name="Élégante")
    assert find_personality("ÉLÉGANTE") == personality


def test_a_campaign_is_found_by_a_revision_that_it_compares(portal):
    store_scores(**{"Été": [1, 2], "other": [2, 3]})
    queue_campaign("Été", "other", criterion="accuracy")
    assert count_results(portal, "/campaigns/", "ete@1") == 1
    assert count_results(portal, "/campaigns/", "ete@2") == 0
