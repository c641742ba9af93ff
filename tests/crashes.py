"""Kills the product at a seeded point of a run, for the crash tests and the soak test."""

import json
import random
import time
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction

from tests.processes import run_validator, spawn_validator, wait_until
from tests.runs import build_standard_versions, queue_recorded, run_queued_jobs, write_run
from validations.analysis.results import RunAnalysis
from validations.models import Validation
from validations.reports.serializers import serialize_report

MAX_IN_FLIGHT = 20
LOW_CONCURRENCY_ENV = {"VALIDATOR_MAX_CONCURRENCY": str(MAX_IN_FLIGHT)}


def select_metrics(report):
    return {name: report[name] for name in ("status", "scored", "evaluations", "steps", "aggregated")}


def compute_uninterrupted_metrics(salt):
    with transaction.atomic():
        expected = select_metrics(
            serialize_report(RunAnalysis(run_queued_jobs(queue_recorded(build_standard_versions(salt)))))
        )
        transaction.set_rollback(True)
    return expected


def wait_for_random_call(claude, seed):
    rng = random.Random(seed)
    target_call_count = len(claude.billed) + rng.randint(1, 130)
    wait_until(lambda: len(claude.billed) >= target_call_count)
    time.sleep(rng.uniform(0, claude.latency))


def find_connected_worker(portal):
    """Return the process of `portal` that is connected to the Claude double, or None."""
    port = urlsplit(settings.ANTHROPIC_BASE_URL).port
    connected_processes = (
        p
        for p in portal.list_descendants()
        if any(c.raddr and c.raddr.port == port for c in p.net_connections())
    )
    return next(connected_processes, None)


def kill_and_resume_command(claude, directory, seed):
    """Kill `validator validate` during a run, resume the run and return its JSON report."""
    process = spawn_validator(
        "validate", write_run(directory, build_standard_versions(f" {seed}")), **LOW_CONCURRENCY_ENV
    )
    uuid = process.stderr.readline().strip()
    wait_for_random_call(claude, seed)
    process.kill()
    process.communicate()
    return json.loads(run_validator("resume", uuid, "--json").stdout)


def kill_during_portal_run(claude, kill, seed):
    """Call `kill` during a run and return its JSON report. The run must complete unaided within 60 s."""
    validation = queue_recorded(build_standard_versions(f" {seed}"))
    wait_for_random_call(claude, seed)
    kill()
    wait_until(lambda: Validation.objects.filter(pk=validation.pk, status="completed").exists(), 60)
    return serialize_report(RunAnalysis(validation.load_subclass_instance()))
