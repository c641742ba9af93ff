"""A study's runs link to it, and stay out of the default list of validations."""

import pytest

from tests.runs import judge_versions, run_queued_jobs
from tests.studies.studies import TREES
from tests.studies.variants import queue_workflow_study

STEPS = [{"name": "Terms", "type": "replace", "rules": [{"find": "the", "with": "that"}]}]


@pytest.fixture
def study(db):
    return run_queued_jobs(queue_workflow_study(STEPS, trees=TREES[:2]))


def test_a_run_links_to_its_study(portal, study):
    assert study.get_absolute_url() in portal.get(study.children.first().get_absolute_url()).text


def test_the_list_counts_the_runs_of_studies_instead_of_listing_them(portal, study):
    single_run = judge_versions()
    response = portal.get("/validations/")
    assert list(response.context["page"]) == [single_run]
    assert "2 runs launched by studies" in response.text


@pytest.mark.parametrize("query", ["show=studies", "q=orchard"])
def test_the_runs_of_studies_are_listed_on_request(portal, study, query):
    assert len(portal.get(f"/validations/?{query}").context["page"]) == 2
