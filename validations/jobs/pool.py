"""Runs jobs concurrently, one thread each, in a worker or in a command."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from itertools import cycle

from django.db import Error, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from validations.jobs.execution import execute_job
from validations.jobs.heartbeat import Heartbeat
from validations.jobs.lease import Lease, shutdown_event
from validations.jobs.queue import claim_next_job
from validations.models import Job, Reservation

logger = logging.getLogger(__name__)

MAX_JOBS = 40
# Jobs with no call in flight compete for the CPU or for a call slot, so more of them only add latency.
MAX_JOBS_WITHOUT_CALLS = 10
MAX_JOBS_WHEN_SATURATED = 2  # more would only share the same rate limit
NEW_JOB_INTERVAL = timedelta(seconds=5)  # past those two limits, one new job is admitted per interval
POLL_SECONDS = 0.05


class JobPool:
    """`get_jobs` returns the jobs that it may claim. `is_saturated` is True while calls wait for a rate limit."""

    def __init__(
        self, heartbeat: Heartbeat, *, get_jobs: Callable[[], QuerySet[Job]], is_saturated: Callable[[], bool]
    ) -> None:
        self.heartbeat = heartbeat
        self.get_jobs = get_jobs
        self.is_saturated = is_saturated
        self.running_job_ids: set[int] = set()
        self.job_ended = threading.Event()
        self.claimed_at = timezone.now()
        # Every other claim takes the newest job, so one launched behind a long queue does not wait for it all.
        self.newest_first = cycle([False, True])

    def drain(self) -> None:
        """Run jobs until none is running in this pool and none can be claimed."""
        while True:
            self.job_ended.clear()
            was_idle = not self.running_job_ids
            if not self._start_available_jobs() and was_idle:
                return
            self.job_ended.wait(POLL_SECONDS)

    def run_in_this_thread(self, job: Job) -> None:
        """Run a short `job` that was just submitted in the foreground, without a new thread or connection."""
        with transaction.atomic():
            Job.objects.filter(pk=job.pk, lease=None).update(held_until=timezone.now())
            lease = Lease.claim(job.pk, holder=self.heartbeat.name)
        if lease:
            self._register_lease(lease)
            self._run_job(lease)

    def wait_until_idle(self, timeout_seconds: float) -> None:
        deadline = time.monotonic() + timeout_seconds
        while self.running_job_ids and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    def _start_available_jobs(self) -> bool:
        """Start as many jobs as the limits allow. Return True if any started."""
        started = False
        try:
            while lease := self._claim_next_job():
                self._start_job(lease)
                started = True
        except Error as error:
            logger.warning("Jobs cannot be taken from the database: %s", error)
            connection.close()
            time.sleep(1)
        return started

    def _claim_next_job(self) -> Lease | None:
        if len(self.running_job_ids) >= MAX_JOBS or shutdown_event.is_set():
            return None
        if not self._is_at_capacity():
            return claim_next_job(
                self._get_candidate_jobs(), newest=next(self.newest_first), holder=self.heartbeat.name
            )
        if timezone.now() - self.claimed_at > NEW_JOB_INTERVAL:
            new_jobs = self._get_candidate_jobs().filter(active_at__gt=self.claimed_at)
            return claim_next_job(new_jobs, newest=True, holder=self.heartbeat.name)
        return None

    def _get_candidate_jobs(self) -> QuerySet[Job]:
        return self.get_jobs().exclude(pk__in=list(self.running_job_ids))

    def _is_at_capacity(self) -> bool:
        running_count = len(self.running_job_ids)
        if running_count >= MAX_JOBS_WHEN_SATURATED and self.is_saturated():
            return True
        if running_count < MAX_JOBS_WITHOUT_CALLS:
            return False
        leases_with_calls = (
            Reservation.objects.filter(lease__in=list(self.heartbeat.leases)).values("lease").distinct()
        )
        return running_count - leases_with_calls.count() >= MAX_JOBS_WITHOUT_CALLS

    def _start_job(self, lease: Lease) -> None:
        self.claimed_at = timezone.now()
        self._register_lease(lease)
        if connection.in_atomic_block:  # no other thread could see the job
            self._run_job(lease)
        else:
            threading.Thread(target=self._run_in_thread, args=[lease], daemon=True).start()

    def _register_lease(self, lease: Lease) -> None:
        self.running_job_ids.add(lease.job.pk)
        self.heartbeat.leases.add(lease.token)

    def _run_in_thread(self, lease: Lease) -> None:
        try:
            self._run_job(lease)
        finally:
            connection.close()

    def _run_job(self, lease: Lease) -> None:
        try:
            execute_job(lease)
        finally:
            self.heartbeat.leases.discard(lease.token)
            self.running_job_ids.discard(lease.job.pk)
            self.job_ended.set()
