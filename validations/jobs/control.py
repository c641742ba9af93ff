"""Cancels, resumes and deletes jobs, and explains their status."""

from datetime import timedelta

from django.apps import apps
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from validations.domain.estimate import Estimate
from validations.jobs.handler import get_handler
from validations.jobs.heartbeat import get_live_workers
from validations.jobs.lease import LEASE_DURATION
from validations.jobs.queue import is_disk_full, wake_workers
from validations.models import Job, Reason, Status
from validations.models.job import ACTIVE_STATUSES, UNFINISHED_STATUSES

BUSY_THRESHOLD = timedelta(seconds=3)


@transaction.atomic
def cancel_job(job: Job) -> None:
    """Cancel `job` and its unfinished children. A worker still stores the replies to calls in flight."""
    if not _lock_job(job):
        return
    now = timezone.now()
    Job.objects.filter(Q(pk=job.pk) | Q(parent=job.pk), status__in=UNFINISHED_STATUSES).update(
        status=Status.CANCELLED,
        reason=Reason.CANCELLED,
        detail="",
        finished_at=now,
        active_at=now,
        writes=F("writes") + 1,
    )


@transaction.atomic
def resume_job(job: Job, *, budget: float | None = None, foreground: bool = False) -> None:
    """Requeue the stopped `job` and its children. They do only the missing work, including unscored cells."""
    if budget is not None:
        Job.objects.filter(pk=job.pk).update(budget=budget)
    current = _lock_job(job)
    if current is None or not current.is_resumable:
        return
    children = (
        get_handler(current)
        .get_children_to_resume(current)
        .exclude(status__in=[*ACTIVE_STATUSES, Status.COMPLETED])
    )
    _requeue_jobs([*_lock_jobs(children), current], foreground=foreground)


def estimate_resume(job: Job) -> Estimate:
    """Return the expected calls and cost of `resume_job`."""
    return get_handler(job).estimate_resume(job.load_subclass_instance())


@transaction.atomic
def unpause_job(job: Job) -> None:
    """Requeue the paused `job`, and its parent if paused with it. Failed work is not retried."""
    parent = job.parent and _lock_job(job.parent)
    current = _lock_job(job)
    if current is None or current.status != Status.PAUSED:
        return
    _requeue_jobs([current])
    if parent and parent.status == Status.PAUSED and parent.reason in (Reason.OTHER_JOBS, current.reason):
        _requeue_jobs([parent])


@transaction.atomic
def delete_job(job: Job) -> None:
    """Delete `job`. Its children are cancelled, and remain as independent runs."""
    cancel_job(job)
    # Clear the lease first, so that a running worker cannot write to a deleted job.
    Job.objects.filter(pk=job.pk).update(lease=None)
    if current := _lock_job(job):
        get_handler(current).delete(current)


def _lock_job(job: Job) -> Job | None:
    """Lock and reload `job`. Return None if it was deleted."""
    return next(iter(_lock_jobs(Job.objects.filter(pk=job.pk))), None)


def _lock_jobs(jobs: QuerySet[Job]) -> list[Job]:
    """Lock `jobs` until the transaction ends, and return them reloaded as subclass instances."""
    kinds = set(jobs.select_for_update(no_key=True, of=["self"]).values_list("kind", flat=True))
    managers = [apps.get_model(kind)._default_manager for kind in kinds]
    return [job for manager in managers for job in manager.filter(pk__in=jobs.values("pk"))]


def _requeue_jobs(jobs: list[Job], *, foreground: bool = False) -> None:
    for job in jobs:
        get_handler(job).prepare_resume(job)
        if job.reason == Reason.BATCH_UNKNOWN:
            job.batches.filter(remote_id="").delete()
    now = timezone.now()
    rows = Job.objects.filter(pk__in=[job.pk for job in jobs])
    rows.update(
        status=Status.QUEUED,
        reason="",
        detail="",
        phase="queued",
        finished_at=None,
        active_at=now,
        writes=F("writes") + 1,
    )
    rows.filter(lease=None).update(held_until=now + LEASE_DURATION if foreground else now)
    if not foreground:
        transaction.on_commit(wake_workers, robust=True)


def explain_status(job: Job) -> str:
    """Return why `job` is waiting or has stopped, or an empty string if it is proceeding normally."""
    now, reason = timezone.now(), job.reason
    if job.is_active and is_disk_full():
        reason = Reason.DATABASE
    elif job.is_active and job.held_until <= now:
        if not get_live_workers().filter(Q(only_job=None) | Q(only_job__in=[job.pk, job.parent_id])).exists():
            reason = Reason.NO_WORKER
        elif job.lease:
            reason = Reason.INTERRUPTED
        elif now - job.held_until > BUSY_THRESHOLD and not reason:
            reason = Reason.BUSY
    return f"{Reason(reason).label} {job.detail}".strip() if reason else ""
