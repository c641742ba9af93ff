"""What a call reserves, what a crash leaves unconfirmed, and the bound on an overrun."""

import os
import socket
import time

import pytest
from django.db.models import Sum

from tests.doubles.claude import USD_PER_OUTPUT_TOKEN
from tests.processes import run_validator, spawn_validator, wait_until
from tests.runs import build_standard_versions, judge_versions, write_run
from validations.billing.cost import compute_job_cost
from validations.billing.ledger import compute_tolerance
from validations.billing.sent_log import MAX_AGE_SECONDS, SentLog, delete_expired_logs, read_sent_ids
from validations.llm.request import Request
from validations.llm.settlement import get_model_client
from validations.models import Job, Reservation, Spend, Validation
from validations.runs.sweep import sweep_jobs

CALL_COUNT = 170  # of `build_standard_versions`
REQUEST = Request("claude-sonnet-5-6", "System.", "User.", {"properties": {}}, 100)


def kill_process(process):
    process.kill()
    process.communicate()


@pytest.mark.django_db(transaction=True)
def test_a_killed_run_holds_about_its_bill_and_resumes_within_its_budget(claude, tmp_path):
    claude.latency = 60
    process = spawn_validator("validate", write_run(tmp_path), "--budget", "2")
    wait_until(lambda: len(claude.billed) == Reservation.objects.count() > 40)
    kill_process(process)
    sweep_jobs()
    validation = Validation.objects.get()
    assert claude.usd <= compute_job_cost(validation).unconfirmed_usd < 3 * claude.usd
    claude.latency = 0
    assert run_validator("resume", validation.uuid).returncode == 0


@pytest.mark.django_db(transaction=True)
def test_a_killed_run_is_not_charged_for_calls_that_never_connected(claude, tmp_path, settings):
    """A listener that never answers the TLS handshake keeps every reserved call unsent."""
    with socket.create_server(("127.0.0.1", 0), backlog=CALL_COUNT) as listener:
        settings.ANTHROPIC_BASE_URL = f"https://127.0.0.1:{listener.getsockname()[1]}"
        process = spawn_validator("validate", write_run(tmp_path))
        wait_until(lambda: Reservation.objects.count() == CALL_COUNT)
        kill_process(process)
    sweep_jobs()
    assert not Reservation.objects.exists()
    assert compute_job_cost(Validation.objects.get()).unconfirmed_usd == 0


def test_a_call_is_logged_before_the_provider_receives_it(claude):
    request_counts = []
    get_model_client(REQUEST.model).send_request(
        REQUEST, on_sent=lambda: request_counts.append(len(claude.requests))
    ).result()
    assert (request_counts, len(claude.requests)) == ([0], 1)


def test_a_call_that_cannot_connect_is_not_logged(settings):
    settings.ANTHROPIC_API_KEY = "sk-test-secret-key"
    sent = []
    get_model_client(REQUEST.model).send_request(REQUEST, on_sent=lambda: sent.append(True)).result()
    assert sent == []


def test_with_history_a_lost_call_counts_close_to_the_usual_cost(claude):
    judge_versions()
    usual_usd = claude.usd / CALL_COUNT
    claude.next_faults = ["dropped"]
    unconfirmed_usd = compute_job_cost(judge_versions(build_standard_versions(" again"))).unconfirmed_usd
    assert usual_usd < unconfirmed_usd < 2 * usual_usd


@pytest.mark.parametrize("budget", [0.05, 0.5, 3])
def test_replies_of_the_maximum_length_overrun_a_budget_by_its_tolerance_at_most(claude, monkeypatch, budget):
    answer = claude.answer

    def answer_at_maximum_length(body, fault):
        message = answer(body, fault)
        claude.usd += (body["max_tokens"] - message["usage"]["output_tokens"]) * USD_PER_OUTPUT_TOKEN
        message["usage"]["output_tokens"] = body["max_tokens"]
        return message

    monkeypatch.setattr(claude, "answer", answer_at_maximum_length)
    assert judge_versions(budget=budget).status == "paused"
    assert claude.usd == pytest.approx(Spend.objects.aggregate(usd=Sum("usd"))["usd"])
    assert claude.usd <= budget * 1.1


def test_the_tolerance_is_capped_at_two_dollars():
    assert compute_tolerance(200) == 2


def test_a_finished_run_leaves_no_log(claude, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    judge_versions()
    assert list((tmp_path / "sent-calls").iterdir()) == []


def test_only_expired_logs_are_deleted():
    expired_token, recent_token = Job().uuid, Job().uuid
    expired_log, recent_log = SentLog(expired_token), SentLog(recent_token)
    recent_log.append(7)
    os.utime(expired_log.path, (0, time.time() - MAX_AGE_SECONDS - 1))
    delete_expired_logs()
    assert (read_sent_ids(expired_token), read_sent_ids(recent_token)) == (None, {7})
    expired_log.delete()
    recent_log.delete()
