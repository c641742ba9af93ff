"""Submits jobs, wakes workers, and selects the next job to claim.

The jobs table is the queue. A django-q2 task runs all claimable jobs, so losing or repeating one is harmless.
"""

import shutil
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import cast
from uuid import UUID, uuid4

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Max, Min, QuerySet
from django.utils import timezone
from django_q.models import OrmQ
lazy from django_q.tasks import async_task

from validations.jobs.heartbeat import get_live_workers
from validations.jobs.heartbeat_file import HeartbeatFile
from validations.jobs.lease import LEASE_DURATION, STORE_TIMEOUT, Lease
from validations.models import Job, Reason, Status
from validations.models.job import ACTIVE_STATUSES, JobQuerySet

NO_TIMEOUT = -1  # the task lasts as long as there are jobs to run
MIN_FREE_BYTES = 5 * 2**20


def create_idempotently[JobType: Job](
    model: type[JobType], uuid: UUID | None, create: Callable[[UUID], JobType]
) -> JobType:
    """Return the job that has `uuid`, as after a double click, or else call `create` in a transaction."""
    uuid = uuid or uuid4()
    matching_jobs = cast("QuerySet[JobType]", model.objects.filter(uuid=uuid))
    if existing := matching_jobs.first():
        return existing
    try:
        with transaction.atomic():
            return create(uuid)
    except IntegrityError:
        if existing := matching_jobs.first():
            return existing
        raise


def submit_job(job: Job, *, foreground: bool = False) -> None:
    """Save and queue `job`. With `foreground`, it is reserved for the calling process."""
    if foreground:
        job.held_until = timezone.now() + LEASE_DURATION
    elif job.parent and job.parent.status == Status.QUEUED:  # it may be a command's, which has yet to start
        job.held_until = max(job.held_until, job.parent.held_until)
    if job.parent_id and Job.objects.filter(pk=job.parent_id, status=Status.CANCELLED).exists():
        job.status, job.reason, job.finished_at = Status.CANCELLED, Reason.CANCELLED, timezone.now()
    job.save()
    if not foreground and not job.parent_id:  # the pool that runs a parent takes its children
        transaction.on_commit(wake_workers, robust=True)


def wake_workers() -> None:
    if not OrmQ.objects.filter(lock__lte=timezone.now()).exists():
        async_task("validations.tasks.work", timeout=NO_TIMEOUT)


def get_unreserved_jobs() -> JobQuerySet[Job]:
    """Return the jobs that no command has reserved. A command may have an API key that the workers lack."""
    reserved_ids = get_live_workers().exclude(only_job=None).values("only_job")
    return Job.objects.exclude(pk__in=reserved_ids).exclude(parent__in=reserved_ids)


def claim_next_job(jobs: QuerySet[Job] | None = None, *, newest: bool, holder: str = "") -> Lease | None:
    """Claim the oldest job, or with `newest` the newest, of the owner who has the fewest running jobs."""
    now = timezone.now()
    claimable = Job.objects.claimable(now)
    if jobs is not None:
        claimable &= jobs
    if not claimable.exists():
        return None
    claimable = claimable.exclude(pk__in=_find_expired_with_live_holder(now, holder))
    next_by_owner = dict(claimable.values_list("owner").annotate(next=Max("pk") if newest else Min("pk")))
    if not next_by_owner:
        return None
    running = Job.objects.filter(status=Status.RUNNING, lease__isnull=False, held_until__gt=now)
    running_counts = Counter(running.values_list("owner", flat=True))
    owner = min(next_by_owner, key=lambda owner: (running_counts[owner], next_by_owner[owner]))
    return Lease.claim(next_by_owner[owner], holder=holder)


def _find_expired_with_live_holder(now: datetime, claimant: str) -> list[int]:
    """Return the ids of jobs whose lease expired recently but whose holder, other than `claimant`, is alive.

    No lease is renewed during a database outage, yet the holder may have paid replies to store.
    """
    expired = Job.objects.filter(
        status__in=ACTIVE_STATUSES, lease__isnull=False, held_until__range=(now - STORE_TIMEOUT, now)
    )
    holders = expired.exclude(holder=claimant).values_list("pk", "holder")
    return [pk for pk, holder in holders if HeartbeatFile(settings.DATA_DIR, holder).is_fresh]


def compute_queue_age(now: datetime) -> timedelta:
    oldest = Job.objects.claimable(now).aggregate(first=Min("held_until"))["first"]
    return now - oldest if oldest else timedelta()


def is_disk_full() -> bool:
    return shutil.disk_usage(settings.DATA_DIR).free < MIN_FREE_BYTES
