"""Recorded runs given as rows, and their reports."""

import json

from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.reports.serializers import serialize_study
from tests.runs import run_queued_jobs
from tests.studies.studies import run_recorded_study
from validations.analysis.results import RunAnalysis
from validations.intake.recorded.rows import parse_runs_from_rows
from validations.reports.serializers import serialize_report
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_recorded_run


def build_row(step, output, *, project="kiln", role="rewrite", **fields):
    return {"project": project, "step": step, "output": output, "role": role, "language": "en", **fields}


def run_rows(rows, **options):
    [run] = parse_runs_from_rows(rows, "pottery")
    return run_queued_jobs(
        launch_run(plan_recorded_run(run, None, RunOptions(preset="edits", **options)), None)
    )


def study_rows(rows, **options):
    return run_recorded_study(parse_runs_from_rows(rows, "pottery"), **options)


def get_run_steps(validation):
    return index_steps(serialize_report(RunAnalysis(validation)))


def get_study_steps(study):
    return index_steps(serialize_study(StudyAnalysis(study)))


def index_steps(report):
    return {step["name"]: step for step in json.loads(json.dumps(report))["steps"]}
