"""The scheduled tasks. Each runs in a process of its own, since a thread cannot be stopped at a timeout."""

import subprocess
import sys
from typing import NamedTuple

import django
from django.utils.module_loading import import_string


class ScheduledTask(NamedTuple):
    function_path: str
    period: str  # a `schedule_type` of django-q2: "D" is daily, and "H" hourly
    timeout_seconds: float


SCHEDULED_TASKS = {
    "purge": ScheduledTask("validations.tasks.purge", "D", 3600),
    "watch for drift": ScheduledTask("evaluations.drift.monitoring.check_drift", "D", 1800),
    "sync personalities": ScheduledTask("validations.tasks.sync_personalities", "H", 300),
}


def run_scheduled_task(name: str) -> None:
    """Run the task `name`. Raise TimeoutExpired after killing it at its timeout, or CalledProcessError if it fails."""
    task = SCHEDULED_TASKS[name]
    command = [
        sys.executable,
        "-P",
        "-m",
        "validator_project.server.exit_with_parent",
        __name__,
        task.function_path,
    ]
    # Its standard input is a pipe that closes when the worker dies, which ends it too.
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
        try:
            return_code = process.wait(task.timeout_seconds)
        finally:
            process.kill()
    if return_code:
        raise subprocess.CalledProcessError(return_code, task.function_path)


if __name__ == "__main__":
    django.setup()
    import_string(sys.argv[1])()
