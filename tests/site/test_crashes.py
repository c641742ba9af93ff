import signal

import pytest

from tests import crashes
from tests.processes import Portal, spawn_validator, wait_until
from tests.runs import queue_recorded, run_queued_jobs, write_run
from validations.billing.cost import compute_job_cost
from validations.models import Validation

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_killed_command_resumes_to_the_same_report(claude, tmp_path):
    expected = crashes.compute_uninterrupted_metrics(" 1")
    claude.latency = 0.1
    assert crashes.select_metrics(crashes.kill_and_resume_command(claude, tmp_path, 1)) == expected
    assert 2 * 170 <= len(claude.billed) <= 2 * 170 + crashes.MAX_IN_FLIGHT


def test_a_graceful_shutdown_pays_nothing_twice(claude):
    claude.latency = 1
    with Portal(**crashes.LOW_CONCURRENCY_ENV) as portal:
        portal.wait_until_ready()
        validation = queue_recorded()
        wait_until(lambda: claude.in_flight)
    assert (validation.load_subclass_instance().status, validation.load_subclass_instance().lease) == (
        "running",
        None,
    )
    claude.latency = 0
    assert (run_queued_jobs(validation).status, len(claude.billed)) == ("completed", 170)


def test_of_two_hosts_the_other_finishes_the_run_of_the_one_that_is_killed(claude):
    expected = crashes.compute_uninterrupted_metrics(" 2")
    claude.latency = 0.3
    with (
        Portal(**crashes.LOW_CONCURRENCY_ENV) as first_host,
        Portal(**crashes.LOW_CONCURRENCY_ENV) as second_host,
    ):
        hosts = [first_host.wait_until_ready(), second_host.wait_until_ready()]

        def kill_busy_host():
            busy = next(host for host in hosts if crashes.find_connected_worker(host))
            busy.process.kill()
            hosts.remove(busy)

        assert crashes.select_metrics(crashes.kill_during_portal_run(claude, kill_busy_host, 2)) == expected
        assert hosts[0].is_healthy()
    assert 2 * 170 <= len(claude.billed) <= 2 * 170 + crashes.MAX_IN_FLIGHT


def test_ctrl_c_cancels_a_command_and_keeps_the_replies_in_flight(claude, tmp_path):
    claude.latency = 0.5
    command = spawn_validator("validate", write_run(tmp_path / "run"), **crashes.LOW_CONCURRENCY_ENV)
    wait_until(lambda: claude.in_flight)
    command.send_signal(signal.SIGINT)
    assert "validator resume" in command.communicate(timeout=60)[1]
    validation = Validation.objects.get()
    assert validation.status == "cancelled"
    assert 0 < compute_job_cost(validation).calls == len(claude.billed) < 140
