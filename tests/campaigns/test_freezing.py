"""A campaign on imported scores is stored in batches, and is used only once all of them are stored."""

import json

import pytest
from django.db import connection
from django.utils import timezone

from evaluations.campaigns import importing, snapshot
from evaluations.models import Campaign
from tests.campaigns import queue_campaign, run_compare_command
from tests.runs import run_queued_jobs
from validations.models import Reason

TABLE = b"project,workflow,score\np1,a,1\np1,b,0\np2,a,1\np2,b,0.5\n"


@pytest.fixture
def scores(db):
    importing.import_scores(importing.read_scores(TABLE, "s.csv"), "s.csv")


def test_no_transaction_spans_the_entries_and_no_worker_takes_the_campaign_meanwhile(scores, monkeypatch):
    depth, observations, insert = len(connection.atomic_blocks), [], snapshot._insert_entries

    def spy_insert(campaign, entries):
        observations.append(
            (len(connection.atomic_blocks), Campaign.objects.claimable(timezone.now()).count())
        )
        insert(campaign, entries)

    monkeypatch.setattr(snapshot, "_insert_entries", spy_insert)
    campaign = queue_campaign("a", "b")
    assert observations == [(depth, 0)]
    assert run_queued_jobs(campaign).common_count == 2


def test_an_error_leaves_no_campaign(scores, monkeypatch):
    monkeypatch.setattr(snapshot, "_insert_entries", None)
    with pytest.raises(TypeError):
        queue_campaign("a", "b")
    assert not Campaign.objects.exists()


def test_a_campaign_that_a_killed_process_left_half_stored_ranks_nothing(scores):
    campaign = queue_campaign("a", "b")
    Campaign.objects.update(whole=False)
    assert run_queued_jobs(campaign).reason == Reason.HALF_STORED


def test_the_report_keeps_the_warnings_of_the_import(db, tmp_path):
    (outputs := tmp_path / "outputs").mkdir()
    for path in (tmp_path / "golden.json", outputs / "main.json"):
        path.write_text(json.dumps({"p1": {"total": 1}}))
    (outputs / "new.csv").write_text("project,total\np1,1\n")
    _code, report, _error = run_compare_command(
        "--golden", tmp_path / "golden.json", "--outputs", outputs, "--json"
    )
    assert "new.csv" in " ".join(report["warnings"])
