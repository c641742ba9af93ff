from datetime import timedelta

import pytest
from django.utils import timezone

from tests.conftest import create_session_client
from tests.runs import CONFIG, build_standard_versions, judge_versions, queue_recorded, run_queued_jobs
from validations import tasks
from validations.analysis.results import RunAnalysis
from validations.billing.ledger import get_current_month
from validations.domain.errors import InputError
from validations.intake.recorded import build_recorded_run
from validations.jobs.control import explain_status
from validations.jobs.lease import Lease
from validations.models import Budget, Job, Price, Reservation, Spend
from validations.runs import retention
from validations.runs.estimate import estimate_run
from validations.runs.plan import RunOptions, plan_recorded_run
from validations.runs.sweep import sweep_jobs

PAGE = {"v1.0": {f"|T+{n}|": f"Title {n}" for n in range(4)}}
MAX_CALL_USD = 0.036


def test_a_run_pauses_under_its_budget_and_resumes_when_it_is_raised(claude, portal, member):
    validation = judge_versions(PAGE, budget=0.05, owner=member)
    assert (validation.status, validation.reason) == ("paused", "run_budget")
    assert 0.05 - MAX_CALL_USD < claude.usd <= 0.05
    assert not Reservation.objects.exists()
    sweep_jobs()
    assert "Paused at this run’s budget" in portal.get(validation.get_absolute_url()).text
    portal.post(f"/jobs/{validation.uuid}/resume/", {"budget": "5"})
    assert (run_queued_jobs(validation).status, len(claude.billed)) == ("completed", 20)


def test_a_budget_of_zero_sends_nothing(claude):
    assert (judge_versions(budget=0).status, claude.requests) == ("paused", [])


@pytest.mark.django_db(transaction=True)
def test_concurrent_runs_stay_under_the_monthly_budget(claude, admin):
    Budget.objects.create(pk=1, per_month=0.1)
    runs = [queue_recorded(build_standard_versions(f" {n}"), preset="economy") for n in range(3)]
    tasks.work()
    assert 0.1 - MAX_CALL_USD < claude.usd <= 0.1
    assert "monthly budget" in " ".join(explain_status(run.load_subclass_instance()) for run in runs)
    create_session_client(admin).post("/spending/", {"per_run": "25", "per_month": "50"})
    sweep_jobs()
    tasks.work()
    assert ({run.load_subclass_instance().status for run in runs}, claude.duplicate_answer_count) == (
        {"completed"},
        0,
    )


def test_last_months_spending_does_not_count(claude):
    Spend.objects.create(job=Job().uuid, month=get_current_month() - timedelta(days=31), model="m", usd=200)
    assert judge_versions(PAGE).status == "completed"


def test_a_crashed_jobs_reservations_count_as_spent(claude):
    lease = Lease.claim((validation := queue_recorded(PAGE, budget=1)).pk)
    spend = Spend.objects.create(
        job=validation.uuid, month=get_current_month(), model=validation.judge, purpose="judge"
    )
    Reservation.objects.create(request="in flight", spend=spend, usd=0.999, lease=lease.token)
    Job.objects.update(held_until=timezone.now())
    validation = run_queued_jobs(validation)
    sweep_jobs()
    assert (validation.load_subclass_instance().status, claude.requests) == ("paused", [])
    assert RunAnalysis(validation).cost.unconfirmed_usd == 0.999


def test_a_model_with_no_price_runs_only_with_one_or_without_a_budget(claude):
    with pytest.raises(InputError, match="no known price"):
        queue_recorded(judge="in-house")
    Budget.objects.create(pk=1, per_run=None, per_month=None)
    assert RunAnalysis(judge_versions(PAGE, judge="in-house")).cost.usd is None
    Price.objects.create(model="priced", input=2, output=10)
    assert RunAnalysis(judge_versions(PAGE, judge="priced", budget=1)).cost.usd == pytest.approx(
        claude.usd / 2
    )


def test_the_estimate_counts_reuse_and_learns_from_past_usage(claude):
    def estimate_standard_run(salt, **options):
        return estimate_run(
            plan_recorded_run(
                build_recorded_run(build_standard_versions(salt), CONFIG), None, RunOptions(**options)
            )
        )

    assert (estimate_standard_run("").calls, estimate_standard_run("").reused) == (170, 120)
    judge_versions()
    assert (estimate_standard_run("").calls, estimate_standard_run("").usd) == (0, 0)
    long_salt = ", at far greater length than before" * 12
    forecast, batched = estimate_standard_run(long_salt), estimate_standard_run(long_salt, batch=True)
    assert forecast.usd == pytest.approx(
        RunAnalysis(judge_versions(build_standard_versions(long_salt))).cost.usd, rel=0.05
    )
    assert batched.usd == pytest.approx(forecast.usd / 2)


def test_spending_is_shown_by_user_workflow_and_model_and_outlives_the_run(claude, member, portal):
    retention.delete_validation(judge_versions(PAGE, owner=member))
    tables = {title: list(rows) for title, rows in portal.get("/spending/").context["tables"]}
    assert {title: rows[0][:3] for title, rows in tables.items()} == {
        "User": ("member", pytest.approx(claude.usd), 20),
        "Workflow": ("seo-then-style", pytest.approx(claude.usd), 20),
        "Model": ("claude-sonnet-5-6", pytest.approx(claude.usd), 20),
    }
    assert portal.post("/spending/", {"per_month": "9999"}).status_code == 403


@pytest.mark.parametrize("has_history", [False, True])
def test_the_quoted_range_contains_the_bill(claude, has_history):
    if has_history:
        judge_versions(build_standard_versions(" earlier"))
    quote = estimate_run(
        plan_recorded_run(build_recorded_run(build_standard_versions(), CONFIG), None, RunOptions())
    )
    assert quote.low_usd < RunAnalysis(judge_versions()).cost.usd < quote.high_usd
    assert quote.high_usd / quote.low_usd < (1.8 if has_history else 4.5)


def test_the_api_quotes_a_range_beside_the_expected_cost(claude, api):
    body = {"versions": build_standard_versions(), "config": CONFIG}
    quote = api.post("/api/validation/estimate", body, content_type="application/json").json()
    assert 0 < quote["usdLow"] < quote["usd"] < quote["usdHigh"]
