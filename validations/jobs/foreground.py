"""Runs a job, and the jobs that it awaits, in the command's process, without a server."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection
from django.db.models import QuerySet
from django.utils import timezone

from validations.jobs.completion import select_awaited_runs
from validations.jobs.control import cancel_job
from validations.jobs.heartbeat import remove_dead_workers, run_heartbeat
from validations.jobs.pool import JobPool
from validations.models import Job, Status

POLL_SECONDS = 0.2
PROGRESS_SECONDS = 0.5
CANCEL_GRACE_SECONDS = 8  # for the calls in flight to complete


def run_in_foreground[JobType: Job](
    job: JobType,
    on_progress: Callable[[Job], None] = lambda job: None,
    *,
    is_saturated: Callable[[], bool] = lambda: False,
) -> JobType:
    """Run `job` and return it once it is no longer active. Ctrl-C cancels it.

    If a live process holds its lease, only poll it, so that no call is paid twice.
    """
    job = job.load_subclass_instance()
    with run_heartbeat(only_job=job.pk) as heartbeat, _report_progress(job, on_progress):
        # These jobs were delayed so that no worker claimed them before this heartbeat reserved them.
        _select_job_and_awaited(job).filter(status=Status.QUEUED, lease=None).update(
            held_until=timezone.now()
        )
        pool = JobPool(heartbeat, get_jobs=lambda: _select_job_and_awaited(job), is_saturated=is_saturated)
        try:
            while True:
                remove_dead_workers()
                pool.drain()
                if not (job := job.load_subclass_instance()).is_active:
                    return job
                time.sleep(POLL_SECONDS)
        except KeyboardInterrupt:
            cancel_job(job)
            pool.wait_until_idle(CANCEL_GRACE_SECONDS)
            raise


def _select_job_and_awaited(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk) | select_awaited_runs(job)


@contextmanager
def _report_progress(job: Job, on_progress: Callable[[Job], None]) -> Iterator[None]:
    finished = threading.Event()

    def poll_progress() -> None:
        while not finished.wait(PROGRESS_SECONDS):
            with suppress(Error, Job.DoesNotExist):
                on_progress(job.load_subclass_instance())
        connection.close()

    threading.Thread(target=poll_progress, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
