from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from io import StringIO
from time import sleep

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from django.utils import timezone
from django_q.models import Schedule, Task

from tests.runs import judge_versions, queue_recorded
from validations import tasks
from validations.models import Evaluation, Hold, Job, Project, ScoreSummary, Spend, Validation, Version
from validations.models.job import Uptime
from validations.runs import retention
from validations.runs.uptime import record_uptime
from validator_project.server.bootstrap import prepare_site

TITLE = {"v1.0": {"|T0|": "A title"}}
WEEK, LATER = timedelta(days=7), timezone.now() + timedelta(days=400)


def test_a_run_is_purged_after_exactly_the_retention_period(claude, settings):
    active_at = judge_versions(TITLE).active_at
    assert retention.purge_expired_runs(active_at + WEEK - timedelta(seconds=1)) == 0
    for settings.RETENTION_DAYS in (8, 0):
        assert retention.purge_expired_runs(active_at + WEEK) == 0
    settings.RETENTION_DAYS = 7
    assert retention.purge_expired_runs(active_at + WEEK) == 1
    assert not any(model.objects.exists() for model in (Job, Version, Evaluation))
    assert all(model.objects.exists() for model in (Project, Spend, ScoreSummary))


def test_what_is_unfinished_pinned_or_held_stays_and_says_why(db):
    pinned, campaign_held, reviewed, unprotected = (judge_versions(TITLE) for _ in range(4))
    retention.set_pinned(pinned, pinned=True)
    Hold.objects.create(validation=campaign_held, reason=Hold.Why.CAMPAIGN)
    Hold.objects.create(validation=reviewed, reason=Hold.Why.REVIEW)
    queue_recorded(TITLE)
    assert (list(retention.find_expired_runs(LATER)), retention.purge_expired_runs(LATER)) == (
        [unprotected],
        1,
    )
    reasons = [retention.get_retention_reason(validation) for validation in Validation.objects.order_by("pk")]
    assert reasons == ["it is pinned", "a campaign reads it", "a person reviewed it", "it is unfinished"]


def test_the_latest_completed_run_on_a_golden_project_stays(db):
    _, latest, failed = (judge_versions(TITLE) for _ in range(3))
    Job.objects.filter(pk=failed.pk).update(status="failed")
    Project.objects.update(golden=True)
    retention.purge_expired_runs(LATER)
    assert list(Validation.objects.all()) == [latest]
    assert "golden" in retention.get_retention_reason(latest)


def test_opening_a_report_counts_as_activity(portal):
    validation = judge_versions(TITLE)
    Job.objects.update(active_at=timezone.now() - WEEK)
    assert "will be purged" in portal.get(validation.get_absolute_url()).text
    assert retention.purge_expired_runs(timezone.now()) == 0


@pytest.mark.django_db(transaction=True)
def test_a_hold_placed_while_the_purge_runs_wins():
    validation = judge_versions(TITLE)

    def purge():
        try:
            return retention.purge_expired_runs(LATER)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool, transaction.atomic():
        Hold.objects.create(validation=validation, reason=Hold.Why.CAMPAIGN)
        connection.check_constraints()
        purged = pool.submit(purge)
        sleep(0.3)
    assert (purged.result(), validation.evaluations.count()) == (0, 5)


def test_a_dry_run_lists_and_deletes_nothing(db):
    validation, stdout = judge_versions(TITLE), StringIO()
    Job.objects.update(active_at=timezone.now() - WEEK)
    call_command("purge", "--dry-run", stdout=stdout)
    assert (str(validation.uuid) in stdout.getvalue(), Validation.objects.count()) == (True, 1)
    call_command("purge", stdout=stdout)
    assert not Validation.objects.exists()


def test_the_purge_is_scheduled_daily_and_trims_the_queues_tables(db):
    prepare_site()
    assert Schedule.objects.get(name="purge").schedule_type == Schedule.DAILY
    now = timezone.now()
    Task.objects.bulk_create(Task(id=str(n), started=now, stopped=now) for n in range(300))
    tasks.purge()
    assert Task.objects.count() == tasks.MAX_TASK_RESULTS


def test_time_during_which_the_portal_was_stopped_does_not_count(db):
    launched_at = judge_versions(TITLE).active_at
    record_uptime(launched_at)
    for minutes in range(5, 65, 5):
        record_uptime(launched_at + timedelta(minutes=minutes))
    restarted_at = launched_at + timedelta(days=30)
    assert retention.purge_expired_runs(restarted_at) == 0

    record_uptime(restarted_at)
    purge_at = restarted_at + WEEK - timedelta(hours=1)
    assert retention.get_purge_date(Validation.objects.get()) == purge_at
    Uptime.objects.update(seen_at=purge_at)
    assert retention.purge_expired_runs(purge_at - timedelta(seconds=1)) == 0
    assert retention.purge_expired_runs(purge_at) == 1


def test_runs_made_before_the_portal_first_starts_get_their_whole_week(db):
    judge_versions(TITLE)
    record_uptime(LATER)
    assert retention.get_purge_date(Validation.objects.get()) == LATER + WEEK


def test_the_log_names_what_was_purged(db, caplog):
    validation = judge_versions(TITLE)
    retention.purge_expired_runs(LATER)
    assert str(validation.uuid) in caplog.text
    assert "deleted: 1" in caplog.text
