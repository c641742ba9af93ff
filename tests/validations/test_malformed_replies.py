"""Malformed replies, timeouts and billing errors from the provider, each simulated by the double."""

import threading
import time

import pytest
from aiohttp import web
from django.db import connection

from tests.doubles.loopback import serve_app
from tests.processes import wait_until
from tests.runs import judge_versions, queue_recorded, queue_workflow, run_queued_jobs
from validations.billing.cost import compute_job_cost
from validations.jobs.control import cancel_job, explain_status, resume_job
from validations.llm import dispatch
from validations.llm.providers import _clients, estimate_token_count, set_max_tokens
from validations.llm.request import Request
from validations.models import Reservation

TITLE = {"v1.0": {"|T0|": "A title"}}
LONG_PAGE = {f"|L+{n}|": f"Paragraph {n}. " + "Water runs off the roof. " * 60 for n in range(30)}
REWRITE_STEPS = [{"type": "rewrite", "prompt": "seo"}]


def build_titles(count, text=""):
    return {"v1.0": {f"|T+{n}|": f"Title {n} {text}" for n in range(count)}}


@pytest.mark.parametrize(
    "fault", ["empty_object", "error_object", "html", "a_list", "no_content", "odd_usage", "redirect"]
)
def test_a_malformed_reply_loses_no_other(claude, fault):
    validation = judge_versions({"v1.0": {"|T0|": "Fine", "|T+1|": f"[[fault={fault}]]"}})
    assert validation.evaluations.filter(element="T0").exclude(score=None).count() == 5
    assert validation.status == ("completed" if fault == "odd_usage" else "partial")
    assert compute_job_cost(validation).usd == (None if fault == "odd_usage" else pytest.approx(claude.usd))
    assert not Reservation.objects.exists()


@pytest.mark.parametrize(("fault", "may_be_billed"), [("empty_object", True), ("error_object", False)])
def test_a_transient_malformed_reply_is_retried(claude, fault, may_be_billed):
    claude.next_faults = [fault]
    validation = judge_versions(TITLE)
    assert validation.status == "completed"
    assert (compute_job_cost(validation).unconfirmed_usd > 0) is may_be_billed


def test_a_stalled_reply_times_out_and_is_retried(claude, settings):
    settings.CALL_SECONDS, claude.next_faults = 1, ["drip"]
    validation = judge_versions(TITLE)
    assert validation.status == "completed"
    assert compute_job_cost(validation).unconfirmed_usd > 0


@pytest.mark.django_db(transaction=True)
def test_a_stalled_reply_blocks_neither_cancel_nor_the_next_run(claude, monkeypatch):
    monkeypatch.setattr(dispatch, "CANCEL_GRACE_SECONDS", 0.1)
    claude.next_faults = ["drip"]
    validation = queue_recorded(TITLE)

    def cancel_once_the_others_are_stored():
        wait_until(lambda: validation.evaluations.count() == 4)
        cancel_job(validation)
        connection.close()

    threading.Thread(target=cancel_once_the_others_are_stored).start()
    started = time.monotonic()
    assert run_queued_jobs(validation).status == "cancelled"
    assert time.monotonic() - started < 60  # the call timeout is 120 s
    assert not Reservation.objects.exists()
    assert compute_job_cost(judge_versions(TITLE)).calls == 1


@pytest.mark.parametrize(
    ("fault", "advice", "message"),
    [
        ("no_credit", "no credit left", "Your credit balance is too low"),
        ("payment", "could not take a payment", "Your card was declined"),
        ("spend_limit", "its tier or contract", "spend_limit"),
        ("own_limit", "that your team set", "your specified API usage limits"),
    ],
)
def test_each_billing_error_has_its_own_advice_and_the_providers_message(claude, fault, advice, message):
    claude.next_faults = [fault]
    validation = judge_versions(TITLE)
    assert validation.status == "paused"
    assert advice in explain_status(validation)
    assert message in explain_status(validation)
    resume_job(validation)
    assert run_queued_jobs(validation).status == "completed"


def test_a_key_for_a_whole_organisation_needs_its_workspace(claude, monkeypatch):
    claude.workspace = "wrkspc_1"
    validation = judge_versions(TITLE)
    assert "ANTHROPIC_WORKSPACE_ID" in explain_status(validation)
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    _clients.clear()  # simulates a restart
    resume_job(validation)
    assert run_queued_jobs(validation).status == "completed"
    assert judge_versions(build_titles(1), batch=True).status == "completed"


def test_an_overload_inside_a_stream_is_an_overload(claude):
    claude.next_faults = ["stream_overloaded"] * 5
    validation = run_queued_jobs(queue_workflow(REWRITE_STEPS, LONG_PAGE, judge="local", preset="economy"))
    assert validation.status == "completed"
    assert compute_job_cost(validation).unconfirmed_usd == 0


@pytest.mark.parametrize("batch", [False, True])
def test_a_refusal_before_any_output_is_free_in_some_categories(claude, batch):
    claude.next_faults = ["free_refusal", "billed_refusal"]
    cost = compute_job_cost(judge_versions(TITLE, batch=batch))
    assert cost.calls == 6
    assert cost.usd == pytest.approx(claude.usd)
    assert cost.unconfirmed_usd == pytest.approx(0)


def test_a_rewrite_gets_a_schema_that_it_completes_and_double_max_tokens(claude):
    assert (
        run_queued_jobs(queue_workflow(REWRITE_STEPS, LONG_PAGE, judge="local", preset="economy")).status
        == "completed"
    )
    [request] = claude.requests
    assert request["max_tokens"] > 2 * sum(map(len, LONG_PAGE.values())) / 2.5


@pytest.mark.parametrize(
    ("model", "tokens", "room"),
    [("claude-sonnet-5-6", 400, 128_000), ("claude-haiku-4-5", 286, 64_000), ("openai:gpt-4o", 286, 16_000)],
)
def test_token_sizes_follow_the_model(model, tokens, room):
    request = Request(model, "", "", {}, 1)
    assert estimate_token_count(request, 1000) == tokens
    assert set_max_tokens(request, 10**6).max_tokens == room


def test_when_every_call_fails_alike_the_run_stops_early_and_says_why(claude):
    validation = judge_versions(build_titles(20, "[[fault=no_score]]"))
    assert validation.status == "failed"
    assert "same reason" in explain_status(validation)
    assert "The reply was not usable." in explain_status(validation)
    assert len(claude.billed) < 2 * 100  # not five attempts for each of the 100 cells


@pytest.mark.parametrize("batch", [False, True])
def test_a_reason_for_stopping_early_has_the_providers_message(claude, batch):
    validation = judge_versions(build_titles(5, "[[fault=too_long]]"), batch=batch)
    assert validation.status == "failed"
    assert explain_status(validation).endswith("The service rejected the request. too_long")


def test_quick_failures_do_not_stop_a_run_whose_slow_calls_succeed(claude):
    claude.latency, claude.next_faults = 0.3, ["too_long"] * 25
    validation = judge_versions(build_titles(6))
    assert validation.status == "partial"
    claude.next_faults = ["too_long"] * 25
    resume_job(validation)
    assert run_queued_jobs(validation).status == "partial"


def test_an_outage_at_the_start_does_not_stop_a_run(claude):
    claude.next_faults = ["server_error"] * 33
    assert judge_versions(build_titles(6)).status == "completed"


def test_a_batch_that_this_key_cannot_access_is_not_resubmitted(claude):
    claude.batches_visible = False
    validation = judge_versions(TITLE, batch=True)
    assert validation.reason == "batch_elsewhere"
    claude.batches_visible = True
    resume_job(validation)
    assert run_queued_jobs(validation).status == "completed"
    assert len(claude.batches) == 1
    assert compute_job_cost(validation).unconfirmed_usd == pytest.approx(0)


def test_a_batch_whose_results_were_deleted_is_sent_again(claude):
    claude.archived = {"msgbatch_0"}
    assert judge_versions(TITLE, batch=True).status == "completed"
    assert len(claude.batches) == 2


def test_a_malformed_batch_line_loses_no_other(claude):
    claude.next_faults = ["a_list"]
    assert judge_versions(TITLE, batch=True).status == "completed"
    assert [len(batch["rows"]) for batch in claude.batches.values()] == [5, 1]


def test_neither_a_results_url_nor_a_redirect_is_followed_to_another_host(claude):
    requested_paths = []

    async def record_request(request):
        requested_paths.append(request.path)
        return web.Response()

    external_app = web.Application()
    external_app.router.add_route("*", "/{path:.*}", record_request)
    with serve_app(external_app) as claude.external_url:
        assert judge_versions(TITLE, batch=True).status == "completed"
        assert judge_versions(build_titles(1, "[[fault=redirect]]")).status == "partial"
    assert requested_paths == []
