"""Runs django-q2's cluster as threads of one process, instead of one process per component."""

import logging
import threading
import time
from collections.abc import Callable
from multiprocessing import Value
from queue import Queue
from typing import Any

from django.db import Error, connection
from django.utils import timezone
from django_q.monitor import monitor
from django_q.pusher import pusher
from django_q.scheduler import scheduler
from django_q.worker import worker

from evaluations.drift.weeks import WeekCacheUpdater
from validations.llm.batch_billing import close_abandoned_batches
from validations.runs.sweep import sweep_jobs
from validations.runs.uptime import UPTIME_INTERVAL, record_uptime
from validations.traces.assembly import assemble_due_traces
from validations.traces.maintenance import run_trace_maintenance
from validator_project.server.schedules import SCHEDULED_TASKS

logger = logging.getLogger(__name__)

TASK_THREAD_COUNT = 1 + len(SCHEDULED_TASKS)  # so that one is always free to run the jobs
RESTART_DELAY_SECONDS = 1
SWEEP_INTERVAL_SECONDS = 1
BATCH_INTERVAL_SECONDS = 5
TRACE_INTERVAL_SECONDS = 10
SCHEDULER_INTERVAL_SECONDS = 30
DRIFT_INTERVAL_SECONDS = 45


def start_cluster(stop_event: threading.Event) -> None:
    """Start the cluster's threads. They accept no new task once `stop_event` is set."""
    tasks: Queue[Any] = Queue(maxsize=1)
    results: Queue[Any] = Queue()

    def repeat(action: Callable[[], object], interval_seconds: float) -> None:
        threading.Thread(
            target=_run_periodically, args=[action, interval_seconds, stop_event], daemon=True
        ).start()

    record_uptime(timezone.now())  # before the scheduler can start a purge

    # These three return only after a failure.
    repeat(lambda: pusher(tasks, stop_event), RESTART_DELAY_SECONDS)
    for _ in range(TASK_THREAD_COUNT):
        repeat(lambda: worker(tasks, results, Value("f", -1), timeout=None), RESTART_DELAY_SECONDS)
    repeat(lambda: monitor(results), RESTART_DELAY_SECONDS)

    repeat(scheduler, SCHEDULER_INTERVAL_SECONDS)
    repeat(lambda: record_uptime(timezone.now()), UPTIME_INTERVAL.total_seconds())
    repeat(sweep_jobs, SWEEP_INTERVAL_SECONDS)
    repeat(close_abandoned_batches, BATCH_INTERVAL_SECONDS)
    repeat(assemble_due_traces, SWEEP_INTERVAL_SECONDS)
    repeat(run_trace_maintenance, TRACE_INTERVAL_SECONDS)
    repeat(WeekCacheUpdater(), DRIFT_INTERVAL_SECONDS)


def _run_periodically(
    action: Callable[[], object], interval_seconds: float, stop_event: threading.Event
) -> None:
    while not stop_event.is_set():
        try:
            action()
        except Error as error:
            logger.warning("The database cannot be used: %s", error)
            connection.close()
        except Exception:
            logger.exception("A part of the worker failed, and will start again")
        time.sleep(interval_seconds)
