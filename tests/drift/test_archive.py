"""The weekly metrics and sector scores that remain after a purge or a deletion."""

from datetime import timedelta

import pytest
from django.utils import timezone

from evaluations.drift import weeks
from evaluations.drift.summaries import SummaryReader
from tests.drift.test_weeks import get_lines, run_replace_workflow
from tests.drift.weeks import store_week
from tests.traces.sending import SOURCE, build_pipeline_span, send_and_process
from validations.analysis import sector
from validations.models import Project, ScoreSummary, StepSummary, WeekArchive, Workflow
from validations.runs import archive, retention, weekly


@pytest.fixture
def workflow(db, monkeypatch):
    """Return a workflow, with the archive's limits lowered so that a test can exceed them."""
    monkeypatch.setattr(archive, "MAX_SECTOR_RUNS", 5)
    monkeypatch.setattr(archive, "BATCH_SIZE", 7)
    monkeypatch.setattr(weekly, "MAX_WEEKLY_RUNS", 20)
    return Workflow.objects.create(name="blog")


def purge_all_runs():
    retention.purge_expired_runs(timezone.now() + timedelta(days=30))


def read_results(week_count):
    monday = weekly.get_monday(timezone.now())
    return [
        SummaryReader("blog").read_results(monday - weeks_ago * weekly.WEEK)
        for weeks_ago in range(week_count)
    ]


def test_a_purge_changes_no_weekly_metric(workflow):
    projects = store_week(workflow, 2, steps=["Polish", "SEO", "Polish"])
    store_week(workflow, 2, projects=projects[:4], score=3, tally={"worse": 3, "alerts": 1})
    store_week(workflow, 1, projects=30, tally={"unread": 4})
    store_week(workflow, 0)
    results, points = read_results(3), weeks.read_weeks("blog").points
    purge_all_runs()
    assert read_results(3) == results
    assert weeks.read_weeks("blog").points == points


def test_a_late_run_joins_its_archived_week(workflow):
    projects = store_week(workflow, 3)
    purge_all_runs()
    store_week(workflow, 3, projects=projects[:2])
    store_week(workflow, 3, projects=3)
    purge_all_runs()
    assert get_lines(workflow, "SEO")[0].projects == 15


def test_storage_does_not_grow_with_the_number_of_runs(workflow):
    store_week(workflow, 1, projects=200)
    Project.objects.update(is_anonymous=True)
    purge_all_runs()
    assert (StepSummary.objects.count(), ScoreSummary.objects.count()) == (2, 5)
    assert [len(archive.decode_records(row)) for row in WeekArchive.objects.all()] == [20, 20]


def test_each_named_project_keeps_its_latest_score(workflow):
    projects = store_week(workflow, 1, projects=30)
    store_week(workflow, 1, projects=projects, score=3)
    expected = set(ScoreSummary.objects.filter(score__lt=5))
    purge_all_runs()
    assert set(ScoreSummary.objects.all()) == expected


@pytest.mark.parametrize(
    "fields", [{"labels": {"team": "bakery"}}, {"keyword": "rye"}, {"content": "Knead."}]
)
def test_an_unnamed_project_with_user_data_is_not_deleted(db, fields):
    project = Project.objects.create(slug="trace-1", is_anonymous=True, **fields)
    purge_all_runs()
    assert list(Project.objects.all()) == [project]


def test_a_sector_keeps_the_scores_that_it_reads(workflow, monkeypatch):
    monkeypatch.setattr(sector, "MAX_RUNS", 5)
    store_week(workflow, 1)
    store_week(workflow, 2, score=2)
    summary = ScoreSummary.objects.first()
    expected = sector._load_latest_scores(summary)
    purge_all_runs()
    assert sector._load_latest_scores(summary) == expected


def test_archived_runs_with_a_future_date_are_still_reported(workflow):
    store_week(workflow, -9)
    purge_all_runs()
    assert weeks.read_weeks("blog").future_count == 12


def test_the_unnamed_projects_of_purged_traces_are_deleted(api, workflow):
    for index in range(1, 4):
        trace = send_and_process(api, build_pipeline_span(source=f"{SOURCE} Batch {index}."), f"{index:032x}")
    recorded = trace.run.workflow
    expected = get_lines(recorded, "Timing")
    ScoreSummary.objects.all().delete()
    purge_all_runs()
    assert Project.objects.filter(is_anonymous=True).count() == 1
    assert get_lines(recorded, "Timing") == expected


def test_a_deleted_run_leaves_the_weekly_metrics_and_keeps_its_score(db):
    validation = run_replace_workflow()
    retention.delete_validation(validation)
    assert not weeks.read_weeks(validation.workflow.name).points
    assert ScoreSummary.objects.exists()


def test_the_worker_recomputes_a_large_week_that_lost_rows(workflow, monkeypatch):
    monkeypatch.setattr(weeks, "MAX_ROWS_PER_REQUEST", 10)
    store_week(workflow, 0)
    update_weeks = weeks.WeekCacheUpdater()
    update_weeks()
    purge_all_runs()
    assert weeks.read_weeks("blog").is_behind
    update_weeks()
    assert not weeks.read_weeks("blog").is_behind
