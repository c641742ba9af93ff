"""POST /api/campaigns/estimate prices a campaign without creating it."""

import pytest

from evaluations.models import Campaign
from tests.campaigns.runs import SLUGS, create_runnable_workflows
from validations.models import Validation

BODY = {"workflows": ["a", "b"], "projects": list(SLUGS), "run_missing": True}


@pytest.fixture(autouse=True)
def create_workflows(db, claude):
    create_runnable_workflows()


def estimate_campaign(api, **options):
    return api.post("/api/campaigns/estimate", BODY | options, content_type="application/json").json()


def test_missing_runs_are_priced(api):
    assert estimate_campaign(api)["usd"] > 0


def test_nothing_is_stored(api):
    estimate_campaign(api)
    assert (Campaign.objects.count(), Validation.objects.count()) == (0, 0)


def test_budget_below_the_estimate_gives_a_warning(api):
    assert len(estimate_campaign(api, budget=0.0001)["warnings"]) == 1
