from datetime import date, timedelta

import pytest
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from evaluations.drift import weeks
from evaluations.drift.report import DriftReport
from tests.drift.weeks import store_week
from tests.runs import queue_workflow, run_queued_jobs
from tests.traces.sending import build_pipeline_span, send_and_process
from validations.models import Validation, Workflow
from validations.runs.retention import purge_expired_runs


@pytest.fixture
def workflow(db):
    return Workflow.objects.create(name="blog")


def get_lines(workflow, step="", setting=""):
    return next(
        section.week_rows for section in DriftReport(workflow, setting).sections if section.step == step
    )


def get_metric_keys(workflow):
    return {
        section.step: [metric.key for metric in section.metrics] for section in DriftReport(workflow).sections
    }


def run_replace_workflow(replacement="tank", **options):
    steps = [{"name": "Terms", "type": "replace", "rules": [{"find": "barrel", "with": replacement}]}]
    return run_queued_jobs(queue_workflow(steps, {"T0": "Choosing a rain barrel"}, **options))


def test_each_revision_has_its_own_line_which_outlives_the_purge(db):
    run_replace_workflow()
    workflow = run_replace_workflow("butt").workflow
    purge_expired_runs(timezone.now() + timedelta(days=30))
    assert not Validation.objects.exists()
    assert [line.revision for line in get_lines(workflow)] == ["Revision 2", "Revision 1"]
    assert get_metric_keys(workflow) == {"": ["score"], "Terms": ["alerts"]}  # the local judge abstains


def test_a_recorded_run_counts_in_the_week_of_its_date(api):
    [line] = get_lines(send_and_process(api, build_pipeline_span()).run.workflow, "Timing")
    assert line.monday == date(2026, 5, 25)
    assert line.cells == ["−100%", "100%"]


def test_reruns_of_a_project_count_once(workflow):
    projects = store_week(workflow, 0, projects=6)
    for _ in range(9):
        store_week(workflow, 0, projects=projects[:1], score=0.5)
    [line] = get_lines(workflow)
    assert line.projects == 6
    assert line.cells[0].startswith("6.0 (")
    assert get_lines(workflow, "SEO")[0].cells[1] == "0% (0% to 46%)"


def test_too_few_projects_give_no_interval(workflow):
    store_week(workflow, 0, projects=3)
    assert [section.week_rows[0].cells for section in DriftReport(workflow).sections] == [
        ["7.0"],
        ["+50%", "0%"],
    ]


@pytest.mark.parametrize("other", [{"judge": "claude-haiku-4-5"}, {"preset": "full"}, {"rubric": "edited"}])
def test_other_judges_presets_and_criteria_are_shown_apart(workflow, other):
    store_week(workflow, 0)
    store_week(workflow, 0, projects=3, score=2, tally={"worse": 4}, **other)
    drift = DriftReport(workflow, "nonsense")
    assert len(set(drift.settings.values())) == 2
    assert drift.sections[0].week_rows[0].projects == 12
    assert get_lines(workflow, "SEO", list(drift.settings)[1])[0].cells == ["−100%", "0%"]


def test_steps_are_pooled_by_name_across_loops_and_positions(workflow):
    store_week(workflow, 0, projects=2, steps=["Polish", "SEO", "Polish"])
    store_week(workflow, 0, projects=1, steps=["SEO"])
    [points] = weeks.read_weeks("blog").points.values()
    assert {point.step: point.projects for point in points} == {"": 3, "Polish": 2, "SEO": 3}


def test_unjudged_edits_are_not_ties(workflow):
    store_week(workflow, 0, tally={"unread": 4})
    assert get_metric_keys(workflow)["SEO"] == ["alerts"]


@pytest.mark.parametrize(
    ("role", "expected"), [("context", None), ("auxiliary", None), ("draft", ["alerts"])]
)
def test_a_steps_role_decides_its_metrics(workflow, role, expected):
    store_week(workflow, 0, tally={"role": role, "edits": 0})
    assert get_metric_keys(workflow).get("SEO") == expected


def test_a_minority_of_decided_projects_gives_no_effect(workflow):
    store_week(workflow, 0, tally={"undecided": 4})
    store_week(workflow, 0, projects=1, tally={"worse": 4})
    assert get_metric_keys(workflow)["SEO"] == ["alerts"]


def test_a_date_in_the_future_hides_nothing_and_is_reported(workflow, portal):
    store_week(workflow, 0)
    store_week(workflow, -500, projects=1)
    assert [line.projects for line in get_lines(workflow)] == [12]
    assertContains(portal.get(workflow.get_absolute_url()), "1 run is dated after this week")


def test_the_page_opens_on_the_regressed_step_and_names_the_drop(workflow, portal):
    for weeks_ago in range(3, 8):
        store_week(workflow, weeks_ago, steps=["Polish"])
        store_week(
            workflow, weeks_ago, steps=["SEO"], tally={"worse": 2, "same": 2} if weeks_ago < 5 else None
        )
    assert [section.step for section in DriftReport(workflow).sections] == ["SEO", "", "Polish"]
    assertContains(portal.get(workflow.get_absolute_url()), "The effect of “SEO” fell from +50% to −50%")


def test_steady_weeks_name_no_drop(workflow):
    for weeks_ago in range(3):
        store_week(workflow, weeks_ago)
    assert not DriftReport(workflow).largest_drop


@pytest.mark.parametrize(
    ("week_count", "project_count", "expected"),
    [
        (1, 10, "only with 6 projects"),
        (9, 5, "only with 6 projects"),
        (2, 6, "cannot show"),
        (9, 10, "at least 5"),
    ],
)
def test_the_page_says_what_it_cannot_detect(workflow, portal, week_count, project_count, expected):
    for weeks_ago in range(week_count):
        store_week(workflow, weeks_ago, projects=project_count)
    assertContains(portal.get(workflow.get_absolute_url()), expected)


def test_a_large_week_waits_for_the_worker_and_the_page_says_so(workflow, portal, monkeypatch):
    monkeypatch.setattr(weeks, "MAX_ROWS_PER_REQUEST", 10)
    update_weeks = weeks.WeekCacheUpdater()
    for total in (12, 24):
        store_week(workflow, 0)
        assertContains(portal.get(workflow.get_absolute_url()), "not counted yet")
        update_weeks()
        assertNotContains(portal.get(workflow.get_absolute_url()), "not counted yet")
        assert get_lines(workflow)[0].projects == total


def test_a_workflow_with_no_run_says_what_to_do(workflow, portal):
    assertContains(portal.get(workflow.get_absolute_url()), "Launch a validation")
