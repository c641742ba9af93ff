"""Fifty kills at seeded points, a stalled worker, a long lock, and a database that drops its connections."""

import os
import signal
import time

import pytest
from django.db import connection

from tests import crashes
from tests.benchmarks.measuring import measure_seconds, print_metric
from tests.processes import Portal, wait_until
from validations.billing import ledger

pytestmark = pytest.mark.django_db(transaction=True)

KILL_COUNT = int(os.environ.get("SOAK_KILLS", 50))
LOCK_SECONDS = 45
KILL_TARGETS = ("command", "worker", "web server", "start")


def assert_recovery(claude, seed, name, run):
    expected = crashes.compute_uninterrupted_metrics(f" {seed}")
    claude.latency, before, reports = 0.3, len(claude.billed), []
    elapsed = measure_seconds(lambda: reports.append(run()))
    duplicate_call_count = len(claude.billed) - before - 170
    print_metric(f"{seed}: {name}", f"{elapsed:.0f} s, {duplicate_call_count} calls paid again")
    assert crashes.select_metrics(reports[0]) == expected
    assert 0 <= duplicate_call_count <= crashes.MAX_IN_FLIGHT


@pytest.mark.parametrize("seed", range(KILL_COUNT))
def test_kill(claude, tmp_path, seed):
    if (target := KILL_TARGETS[seed % len(KILL_TARGETS)]) == "command":
        return assert_recovery(
            claude, seed, target, lambda: crashes.kill_and_resume_command(claude, tmp_path, seed)
        )
    portals = [Portal(**crashes.LOW_CONCURRENCY_ENV).wait_until_ready()]

    def kill():
        portal = portals[0]
        targets = {
            "worker": crashes.find_connected_worker(portal),
            "start": portal.process,
        }
        targets.get(target, portal.find_child("daphne")).kill()
        if target == "start":
            portals.append(Portal(**crashes.LOW_CONCURRENCY_ENV))

    try:
        assert_recovery(claude, seed, target, lambda: crashes.kill_during_portal_run(claude, kill, seed))
        wait_until(portals[-1].is_healthy)
    finally:
        for portal in portals:
            portal.__exit__()
    return None


def test_a_stalled_worker_is_restarted(claude):
    with Portal(**crashes.LOW_CONCURRENCY_ENV) as portal:

        def suspend_worker():
            os.killpg(portal.find_child("worker").pid, signal.SIGSTOP)

        portal.wait_until_ready()
        assert_recovery(
            claude, 101, "stalled worker", lambda: crashes.kill_during_portal_run(claude, suspend_worker, 101)
        )


@pytest.mark.parametrize("has_answered", [False, True])
def test_a_stalled_web_server_is_restarted(has_answered):
    with Portal() as portal:
        if has_answered:
            portal.wait_for_address()
        (stalled := wait_until(lambda: portal.find_child("daphne"))).suspend()
        wait_until(lambda: not stalled.is_running() and portal.is_healthy())


@pytest.mark.skipif(connection.vendor != "postgresql", reason="dropped connections. Set TEST_DATABASE_URL.")
def test_the_database_drops_every_connection(claude):
    def drop_connections():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )

    with Portal(**crashes.LOW_CONCURRENCY_ENV) as portal:
        portal.wait_until_ready()
        assert_recovery(
            claude,
            102,
            "dropped connections",
            lambda: crashes.kill_during_portal_run(claude, drop_connections, 102),
        )
        wait_until(portal.is_healthy)


def test_a_worker_that_waits_for_a_lock_is_left_alone(claude):
    with Portal(**crashes.LOW_CONCURRENCY_ENV) as portal:
        worker = portal.wait_until_ready().find_child("worker")

        def hold_lock():
            with ledger.lock_ledger():
                time.sleep(LOCK_SECONDS)

        before = claude.duplicate_answer_count
        assert_recovery(
            claude, 103, "a long lock", lambda: crashes.kill_during_portal_run(claude, hold_lock, 103)
        )
        assert worker.is_running()
        assert claude.duplicate_answer_count - before == 170  # the calls of the uninterrupted reference run
