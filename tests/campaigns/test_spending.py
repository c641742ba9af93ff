"""A campaign and the runs that it launches are priced, paused and cancelled together."""

from uuid import uuid4

import pytest

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.gate import accept_stopped_runs
from evaluations.campaigns.reports.as_json import serialize_report
from evaluations.models import Campaign
from tests.campaigns import queue_campaign, read_hidden_fields
from tests.campaigns.runs import RUN_MISSING, SLUGS, create_runnable_workflows, queue_run
from tests.conftest import create_session_client
from tests.runs import run_queued_jobs
from validations.billing.pauses import set_monthly_budget
from validations.jobs.control import cancel_job, resume_job
from validations.models import Project, Reason, Spend, Status, Validation
from validations.runs.sweep import sweep_jobs

pytestmark = pytest.mark.django_db

AB_TEST_URL = "/campaigns/ab-test/"


@pytest.fixture
def form(claude):
    workflows = [workflow.pk for workflow in create_runnable_workflows()]
    projects = list(Project.objects.values_list("pk", flat=True))
    return {"workflows": workflows, "projects": projects, "criterion": "judge", "uuid": uuid4()}


def get_quote_fields(client, form):
    return read_hidden_fields(client.post(f"{AB_TEST_URL}?preview", form).text)


def get_total_spend():
    return sum(Spend.objects.values_list("usd", flat=True))


@pytest.fixture
def paused_by_the_month(form):
    set_monthly_budget(0)
    return run_queued_jobs(queue_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING))


def test_a_campaign_paused_at_the_monthly_budget_says_so_and_resumes_once_it_is_raised(
    paused_by_the_month, admin
):
    assert paused_by_the_month.reason == Reason.MONTH_BUDGET
    assert 'type="number"' in create_session_client(admin).get(paused_by_the_month.get_absolute_url()).text
    set_monthly_budget(100)
    sweep_jobs()
    assert run_queued_jobs(paused_by_the_month).common_count == 2


@pytest.mark.parametrize("stop", [cancel_job, lambda campaign: accept_stopped_runs(campaign, None)])
def test_runs_that_a_campaign_abandoned_spend_nothing_when_the_budget_is_raised(
    paused_by_the_month, claude, stop
):
    stop(paused_by_the_month)
    set_monthly_budget(100)
    sweep_jobs()
    run_queued_jobs()
    assert claude.requests == []


def test_a_campaign_paused_at_its_own_budget_resumes_under_a_higher_one(form):
    campaign = run_queued_jobs(queue_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING, budget=0))
    assert campaign.reason == Reason.RUN_BUDGET
    resume_job(campaign, budget=5)
    assert run_queued_jobs(campaign).common_count == 2


def test_the_cost_includes_the_launched_runs_which_skip_criteria_of_weight_zero(form):
    campaign = run_queued_jobs(
        queue_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING, weights={"seo": 0})
    )
    assert get_total_spend() > 0
    assert serialize_report(CampaignAnalysis(campaign))["cost"]["usd"] == pytest.approx(
        get_total_spend(), abs=1e-6
    )
    assert set(Validation.objects.values_list("evaluations__criterion", flat=True)) == {
        "quality",
        "concision",
        "repetition",
        "naturalness",
    }


def test_the_price_includes_the_end_of_paused_runs(form, portal):
    full_price = float(get_quote_fields(portal, form)["quote_run"])
    for name in "ab":
        for slug in SLUGS:
            queue_run(name, slug, budget=0)
    run_queued_jobs()
    assert set(Validation.objects.values_list("status", flat=True)) == {Status.PAUSED}
    assert float(get_quote_fields(portal, form)["quote_run"]) == pytest.approx(full_price, rel=0.1)


def test_the_price_includes_judging_a_run_in_progress_that_has_another_judge(form, portal):
    for name in "ab":
        for slug in SLUGS:
            queue_run(name, slug, judge="local")
    assert float(get_quote_fields(portal, form)["quote_run"]) > 0


def test_the_gate_warns_of_a_budget_that_will_pause_the_campaign(form, portal):
    assert "It is likely to pause" in portal.post(f"{AB_TEST_URL}?preview", form | {"budget": 0.01}).text
    assert "It is likely to pause" not in portal.post(f"{AB_TEST_URL}?preview", form).text


def test_nothing_is_launched_for_more_than_the_price_shown(form, portal):
    free_quote = get_quote_fields(portal, form | {"judge": "local"})
    assert "Check the price" in portal.post(AB_TEST_URL, form | free_quote | {"way": "run"}).text
    assert not Validation.objects.exists()


def test_a_double_click_makes_one_campaign_and_other_choices_after_back_make_another(form, portal):
    def submit(**changes):
        form_data = form | changes
        post_data = form_data | get_quote_fields(portal, form_data) | {"way": "run"}
        return {portal.post(AB_TEST_URL, post_data).url for _click in range(2)}

    assert len(submit()) == 1
    assert len(submit(weight_seo=2)) == 1
    assert Campaign.objects.count() == 2
