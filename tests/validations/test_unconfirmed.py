import pytest

from tests.conftest import create_session_client
from tests.runs import judge_versions, queue_recorded, run_queued_jobs
from validations.billing.cost import compute_job_cost
from validations.billing.ledger import get_current_month
from validations.billing.unconfirmed import sum_clearable_usd
from validations.jobs.control import cancel_job
from validations.models import Budget
from validations.runs.sweep import sweep_jobs

TITLE = {"v1.0": {"|T0|": "A title"}}


@pytest.fixture
def unanswered(claude):
    claude.next_faults = ["dropped"] * 3
    return judge_versions(TITLE)


def clear_unconfirmed_spend(client, **fields):
    displayed_usd = client.get("/spending/").context["clearing"]["unconfirmed"].value()
    return client.post("/spending/", {"unconfirmed": displayed_usd, "billed": 0} | fields, follow=True)


def test_an_admin_clears_it_keeping_what_the_bill_shows(claude, unanswered, admin):
    assert "was cleared" in clear_unconfirmed_spend(create_session_client(admin), billed=0.01).text
    assert compute_job_cost(unanswered).unconfirmed_usd == 0
    assert compute_job_cost(unanswered).usd == pytest.approx(claude.usd + 0.01)


def test_clearing_it_frees_a_run_that_it_had_paused(unanswered, admin):
    Budget.objects.update(per_month=0.05)
    paused = judge_versions({"v1.0": {"|T0|": "Another title"}})
    assert paused.reason == "month_budget"
    clear_unconfirmed_spend(create_session_client(admin))
    sweep_jobs()
    assert run_queued_jobs(paused).status == "completed"


def test_neither_a_member_nor_a_stale_page_clears_it(unanswered, admin, portal):
    unconfirmed_usd = compute_job_cost(unanswered).unconfirmed_usd
    assert clear_unconfirmed_spend(portal).status_code == 403
    assert (
        "nothing was cleared" in clear_unconfirmed_spend(create_session_client(admin), unconfirmed=0.001).text
    )
    assert compute_job_cost(unanswered).unconfirmed_usd == unconfirmed_usd > 0


def test_what_a_batch_will_still_report_cannot_be_cleared(claude):
    claude.completes_batches = False
    cancel_job(validation := run_queued_jobs(queue_recorded(TITLE, batch=True)))
    sweep_jobs()
    assert compute_job_cost(validation).unconfirmed_usd > 0
    assert sum_clearable_usd(get_current_month()) == 0
