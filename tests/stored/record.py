"""Adds this version's database dump to this directory. Run `pytest tests/stored/record.py` when releasing a new
schema.
"""

import gzip
import json
from importlib.metadata import version
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.db import connection

from tests.exports import render_job
from tests.runs import judge_versions, queue_workflow, run_queued_jobs
from tests.team import populate_database
from validations.models import Job, Validation
from validator_project.models import Token

REPORTED_KINDS = ("evaluations.campaign", "evaluations.study", "evaluations.variant")


@pytest.mark.django_db(transaction=True)
def test_record(admin, claude):
    target = Path(__file__).parent / version("pipeline-validator")
    target.mkdir()
    populate_database(admin)
    steps = [{"type": "generate"}, {"type": "rewrite", "prompt": "seo"}]
    workflow_run = run_queued_jobs(
        queue_workflow(steps, preset="economy", criteria=["warmth"], repeats=2, batch=True)
    )
    assert (workflow_run.status, judge_versions(budget=0).status) == ("completed", "paused")
    User.objects.update(password="!")
    Token.objects.update(hash="")
    runs = [Validation.objects.judged().earliest("pk"), workflow_run]
    jobs = [*runs, *(job.load_subclass_instance() for job in Job.objects.filter(kind__in=REPORTED_KINDS))]
    reports = [json.loads(render_job(job, "json")) for job in jobs]
    files = {
        "database.sql.gz": "\n".join(connection.connection.iterdump()),
        "reports.json.gz": json.dumps(reports),
    }
    for name, text in files.items():
        (target / name).write_bytes(gzip.compress(text.encode(), mtime=0))
