"""Shared helpers for the tests of criteria."""

import json

from tests.runs import run_queued_jobs
from validations.analysis.results import RunAnalysis
from validations.intake.recorded import parse_runs_from_rows
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_recorded_run


def plan_rows(*rows, **options):
    """Plan a recorded run of one project, with one step for each of `rows`."""
    [run] = parse_runs_from_rows(
        [{"project": "barrel", "step": f"Step {number}"} | row for number, row in enumerate(rows, 1)]
    )
    return plan_recorded_run(run, None, RunOptions(**options))


def analyze_rows(*rows, **options):
    return RunAnalysis(run_queued_jobs(launch_run(plan_rows(*rows, **options), None)))


def get_judge_requests(double, *, pairs):
    """Return (system prompt, message) for each pairwise request if `pairs`, else for each single-text request."""
    requests = [(body["system"], json.loads(body["messages"][0]["content"])) for body in double.requests]
    return [(system, message) for system, message in requests if ("A" if pairs else "text") in message]
