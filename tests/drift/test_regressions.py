import json

import pytest
from pytest_django.asserts import assertContains

from evaluations.drift.monitoring import check_drift
from evaluations.models import Fall
from tests.drift.simulation import simulate_notified_weeks
from tests.drift.weeks import store_week
from tests.validations.test_notifying import hooks  # noqa: F401
from validations.models import Workflow


@pytest.fixture
def workflow(db):
    """Return a workflow with two baseline weeks of history."""
    workflow = Workflow.objects.create(name="blog")
    store_week(workflow, 3)
    store_week(workflow, 2)
    return workflow


def detect_regressions():
    check_drift()
    return list(Fall.objects.order_by("step").values_list("step", "measure"))


def test_a_regression_is_mailed_once_to_the_admins_and_shown(workflow, admin, member, portal, mailoutbox):
    for user in (admin, member):
        user.email = f"{user.username}@example.com"
        user.save()
    store_week(workflow, 1, score=4)
    check_drift()
    store_week(workflow, 0, score=4)
    check_drift()
    [mail] = mailoutbox
    assert mail.recipients() == [admin.email]
    assert "The final score fell from 7.0 to 4.0" in mail.body
    assertContains(portal.get(workflow.get_absolute_url()), "fell from 7.0 to 4.0")


@pytest.mark.parametrize(
    ("tally", "measure"), [({"worse": 4}, "effect"), ({"worse": 4, "alerted": 4, "alerts": 4}, "alerts")]
)
def test_a_step_that_turns_harmful_is_named_before_the_week_ends(workflow, tally, measure):
    store_week(workflow, 0, tally=tally)
    assert detect_regressions() == [("SEO", measure)]


@pytest.mark.parametrize(
    "week",
    [
        {"score": 9},
        {"score": 4, "projects": 5},
        {"score": 4, "judge": "other"},
        {"score": 4, "rubric": "new"},
    ],
)
def test_an_increase_few_projects_or_another_setting_is_no_regression(workflow, week):
    store_week(workflow, 0, **week)
    assert not detect_regressions()


def test_importing_an_old_regression_notifies_nobody(workflow):
    store_week(workflow, 4, score=9.5, projects=60)
    assert not detect_regressions()


def test_a_new_revision_is_compared_with_the_one_before(workflow):
    store_week(Workflow.objects.create(name="blog", revision=2), 0, score=4)
    assert detect_regressions() == [("", "score")]


def test_a_revision_that_began_with_few_projects_is_still_compared_with_the_one_before(workflow):
    revised = Workflow.objects.create(name="blog", revision=2)
    store_week(revised, 2, projects=6, score=4)
    store_week(revised, 0, score=4)
    assert detect_regressions() == [("", "score")]


def test_a_regression_goes_only_to_the_drift_webhook(workflow, hooks, settings):  # noqa: F811
    store_week(workflow, 0, score=4)
    check_drift()
    assert not hooks
    Fall.objects.all().delete()
    settings.DRIFT_WEBHOOK_URL = settings.WEBHOOK_URL
    check_drift()
    check_drift()
    [(headers, body)] = hooks
    assert "Validator-Signature" in headers
    assert [(regression["before"], regression["after"]) for regression in json.loads(body)["falls"]] == [
        (7, 4)
    ]


@pytest.mark.parametrize("returning", [False, True])
def test_a_stable_workflow_notifies_nobody_and_a_persistent_regression_once(returning):
    options = {"projects": 30, "returning": returning, "weeks": 14}
    assert simulate_notified_weeks(1, **options) == []
    assert simulate_notified_weeks(1, harm_from=8, score=2, **options) == [8]


def test_a_rise_in_alerts_on_the_same_ten_projects_is_notified(db):
    workflow = Workflow.objects.create(name="blog")
    projects = store_week(workflow, 3, projects=10)
    for weeks_ago in range(4, 11):
        store_week(workflow, weeks_ago, projects=projects)
    for weeks_ago, alerted, clean in ((2, projects[:4], projects[4:]), (1, projects[6:], projects[:6])):
        store_week(workflow, weeks_ago, projects=alerted, tally={"better": 2, "same": 2, "alerts": 1})
        store_week(workflow, weeks_ago, projects=clean)
    assert detect_regressions() == [("SEO", "alerts")]


def test_reruns_of_one_project_with_an_alert_are_no_regression(db):
    workflow = Workflow.objects.create(name="blog")
    projects = store_week(workflow, 1, projects=10)
    for weeks_ago in range(2, 6):
        store_week(workflow, weeks_ago, projects=projects)
    store_week(workflow, 1, projects=projects[:1] * 40, tally={"better": 2, "same": 2, "alerts": 1})
    assert not detect_regressions()
