from datetime import timedelta

import pytest
from django.db.models import F

from tests.processes import find_free_port
from tests.runs import CONFIG, build_standard_versions, judge_versions, queue_recorded, run_queued_jobs
from validations.analysis.results import RunAnalysis
from validations.jobs.control import cancel_job, explain_status, resume_job
from validations.jobs.execution import execute_job
from validations.jobs.lease import Lease
from validations.llm.batch_billing import close_abandoned_batches
from validations.models import Batch, Budget, Reservation, Spend
from validations.runs import retention
from validations.runs.sweep import sweep_jobs

TITLE = {"v1.0": {"|T0|": "A title"}}


def submit_batch_run(**options):
    validation = queue_recorded(TITLE, batch=True, **options)
    execute_job(Lease.claim(validation.pk))
    return validation.load_subclass_instance()


def test_a_batch_costs_half_and_gives_the_same_verdicts(claude):
    report = RunAnalysis(judge_versions(batch=True))
    assert [step.effect.verdict for step in report.steps] == ["degraded", "improved", "unchanged"]
    assert (len(claude.batches), claude.requests, report.cost.calls) == (1, [], 170)
    assert report.cost.usd == pytest.approx(claude.usd)
    assert report.cost.usd == pytest.approx(
        report.cost.input_tokens * 1e-6 + report.cost.output_tokens * 5e-6
    )


def test_waiting_holds_no_worker_and_keeps_its_reservations(claude):
    claude.completes_batches = False
    validation = submit_batch_run()
    sweep_jobs()
    assert (validation.status, validation.lease, Reservation.objects.count()) == ("running", None, 5)
    assert "Waiting for the batch" in explain_status(validation)
    assert (run_queued_jobs(validation).status, len(claude.batches)) == ("running", 1)


def test_failed_and_expired_items_are_sent_again(claude):
    claude.next_faults = ["dropped", "server_error", "score_42"]
    assert judge_versions(TITLE, batch=True).status == "completed"
    assert [len(batch["rows"]) for batch in claude.batches.values()] == [5, 3]


def test_an_item_that_always_fails_ends_unscored(claude):
    validation = judge_versions({"v1.0": {"|T0|": "[[fault=refusal]]"}}, batch=True)
    assert (validation.status, len(claude.batches)) == ("partial", 3)


def test_a_batch_whose_id_was_never_stored_is_found_again(claude):
    validation = submit_batch_run()
    Batch.objects.update(remote_id="")
    assert (run_queued_jobs(validation).status, len(claude.batches)) == ("completed", 1)


def test_an_unsent_batch_is_sent(claude):
    validation = submit_batch_run()
    Batch.objects.update(remote_id="", created_at=F("created_at") - timedelta(minutes=5))
    claude.batches.clear()
    assert (run_queued_jobs(validation).status, len(claude.batches)) == ("completed", 1)


def test_a_batch_in_an_unknown_state_needs_a_manual_resume(claude):
    validation, claude.lists_batches = submit_batch_run(), False
    Batch.objects.update(remote_id="")
    assert (run_queued_jobs(validation).reason, len(claude.batches)) == ("batch_unknown", 1)
    resume_job(validation)
    assert (run_queued_jobs(validation).status, len(claude.batches)) == ("completed", 2)


def test_another_run_waits_for_the_batch_rather_than_pay_again(claude):
    claude.completes_batches = False
    submit_batch_run()
    direct = run_queued_jobs(queue_recorded(TITLE))
    assert (direct.reason, direct.lease) == ("batch", None)
    claude.completes_batches = True
    assert (run_queued_jobs(direct).status, claude.requests) == ("completed", [])


@pytest.mark.parametrize("stop", [cancel_job, retention.delete_validation])
def test_a_stopped_runs_batch_is_cancelled_and_its_real_cost_recorded(claude, stop):
    claude.completes_batches = False
    stop(submit_batch_run())
    sweep_jobs()
    close_abandoned_batches()
    assert (claude.batches["msgbatch_0"]["cancelled"], Reservation.objects.count()) == (True, 0)
    claude.completes_batches = True
    close_abandoned_batches()
    spend = Spend.objects.get()
    assert (spend.usd, spend.unconfirmed_usd) == (pytest.approx(claude.usd), pytest.approx(0, abs=1e-9))


def test_resuming_a_cancelled_run_reads_its_batch_and_counts_it_once(claude):
    cancel_job(validation := submit_batch_run())
    close_abandoned_batches()
    resume_job(validation)
    report = RunAnalysis(run_queued_jobs(validation))
    assert (report.scored, report.cost.calls, len(claude.batches)) == (5, 5, 1)


def test_a_batch_that_cannot_be_sent_fails_with_an_explanation(claude, settings):
    settings.ANTHROPIC_BASE_URL = f"http://127.0.0.1:{find_free_port()}"
    assert "could not be reached" in explain_status(validation := submit_batch_run())
    assert (run_queued_jobs(validation).status, RunAnalysis(validation).cost.unconfirmed_usd) == ("failed", 0)


def test_a_run_short_of_budget_that_a_batch_holds_frees_its_worker(claude):
    claude.completes_batches = False
    Budget.objects.create(pk=1, per_month=0.1)
    submit_batch_run()
    other = run_queued_jobs(queue_recorded({"v1.0": {"|T0|": "Another title"}}))
    assert (other.status, other.reason, other.lease) == ("running", "budget_held", None)


def test_the_true_delay_of_a_batch_that_the_budget_splits_is_given_before_launch(claude, api):
    def fetch_warnings(budget):
        body = {"versions": build_standard_versions(), "config": CONFIG, "batch": True, "budget": budget}
        return api.post("/api/validation/estimate", body, content_type="application/json").json()["warnings"]

    assert fetch_warnings(25) == []
    assert "sent as 2 batches, one after another: up to 2 days" in fetch_warnings(2.5)[0]
    assert judge_versions(batch=True, budget=2.5).status == "completed"
    assert len(claude.batches) == 2
