"""A job's lease: claimed by a conditional update, renewed by a heartbeat, and checked by each write."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Final
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from validations.models import Job, Reason, Status

LEASE_DURATION = timedelta(seconds=20)
HEARTBEAT_SECONDS = 4
STORE_TIMEOUT = timedelta(seconds=60)  # how long storing paid replies is retried during an outage
MAX_IDLE_CLAIMS = 8  # a job fails after more consecutive claims than this without progress

# Set on shutdown: jobs send no more calls, store the replies in flight, and release their leases.
shutdown_event = threading.Event()


class LeaseLost(Exception):
    """The job was deleted, or another process took it over."""


class JobStopped(Exception):
    """Ends the job with `status`, once the calls in flight have completed."""

    def __init__(self, status: Status, reason: Reason, detail: str = "", usd_needed: float = 0) -> None:
        self.status = status
        self.reason = reason
        self.detail = detail
        self.usd_needed = usd_needed


class JobDeferred(Exception):
    """Releases the worker. The job runs again after `seconds`."""

    def __init__(self, seconds: float, reason: Reason) -> None:
        self.seconds, self.reason = seconds, reason


class Lease[JobType: Job = Job]:
    def __init__(self, job: JobType, token: UUID) -> None:
        self.job: Final = job  # read-only, which makes `Lease` covariant
        self.token = token

    @staticmethod
    def claim(job_id: int, *, holder: str = "") -> Lease | None:
        """Return a lease on `job_id`, or None if it is not claimable. The heartbeat of worker `holder` renews it."""
        now, token = timezone.now(), uuid4()
        claimable = Job.objects.claimable(now).filter(pk=job_id)
        with transaction.atomic():
            claimed = claimable.update(
                status=Status.RUNNING,
                lease=token,
                holder=holder,
                held_until=now + LEASE_DURATION,
                claims=F("claims") + 1,
                writes=F("writes") + 1,
            )
            return Lease(Job.objects.get(pk=job_id).load_subclass_instance(), token) if claimed else None

    @property
    def _leased_row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, lease=self.token)

    def update(self, **changes: object) -> None:
        """Apply `changes` to the job and renew the lease, or raise LeaseLost, which rolls back any transaction."""
        if not self._leased_row.update(
            writes=F("writes") + 1, held_until=timezone.now() + LEASE_DURATION, **changes
        ):
            raise LeaseLost

    @contextmanager
    def write_transaction(self, **changes: object) -> Iterator[None]:
        """Open a transaction that stores progress. Raise LeaseLost if the lease is no longer held."""
        with transaction.atomic():
            self.update(claims=0, **changes)
            yield

    def check_active(self) -> None:
        """Raise if the lease is lost, the job is cancelled or the process is shutting down. Reload the budget."""
        row = self._leased_row.values_list("status", "budget").first()
        if row is None:
            raise LeaseLost
        status, self.job.budget = row
        if status != Status.RUNNING:
            raise JobStopped(Status.CANCELLED, Reason.CANCELLED)
        if shutdown_event.is_set():
            raise JobDeferred(HEARTBEAT_SECONDS, Reason.INTERRUPTED)

    def release(self, **changes: object) -> bool:
        """Release the lease. Apply `changes` and return True, unless the job was cancelled or requeued meanwhile."""
        now = timezone.now()
        release_changes = {
            "lease": None,
            "claims": 0,
            "held_until": now,
            "active_at": now,
            "writes": F("writes") + 1,
        }
        if self._leased_row.filter(status=Status.RUNNING).update(**release_changes | changes):
            return True
        self._leased_row.update(**release_changes)
        return False
