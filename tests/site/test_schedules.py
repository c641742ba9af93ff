"""Scheduled tasks run in their own process, which is killed at its timeout."""

import subprocess
from ast import literal_eval

import psutil
import pytest
from django.utils.module_loading import import_string
from django_q.models import Schedule

from tests.processes import build_environment
from validator_project.server.bootstrap import prepare_site
from validator_project.server.schedules import SCHEDULED_TASKS, ScheduledTask, run_scheduled_task

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _share_database(monkeypatch):
    for name, value in build_environment(DJANGO_SETTINGS_MODULE="validator_project.settings").items():
        monkeypatch.setenv(name, value)


def test_every_stored_schedule_runs():
    prepare_site()
    assert Schedule.objects.count() == len(SCHEDULED_TASKS)
    for schedule in Schedule.objects.all():
        import_string(schedule.func)(*literal_eval(schedule.args))


def test_a_task_that_hangs_is_killed_at_its_timeout(monkeypatch):
    monkeypatch.setitem(SCHEDULED_TASKS, "hang", ScheduledTask("signal.pause", "D", 3))
    earlier_processes = psutil.Process().children()
    with pytest.raises(subprocess.TimeoutExpired):
        run_scheduled_task("hang")
    assert psutil.Process().children() == earlier_processes


def test_a_task_that_fails_is_reported_as_failed(monkeypatch):
    monkeypatch.setitem(SCHEDULED_TASKS, "fail", ScheduledTask("json.loads", "D", 60))
    with pytest.raises(subprocess.CalledProcessError):
        run_scheduled_task("fail")
