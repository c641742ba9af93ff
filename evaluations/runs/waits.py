"""Defers or pauses a job until the runs that it needs have ended."""

from collections.abc import Callable

from django.db.models import QuerySet

from validations.jobs.children import WAITING_PHASE, wait_for_children
from validations.jobs.lease import JobDeferred, JobStopped, Lease
from validations.models import Job, Reason, Status, Validation
from validations.models.job import ACTIVE_STATUSES
from validations.runs.estimate import Estimate

WAIT_SECONDS = 1


def await_runs(
    lease: Lease, runs: QuerySet[Validation], estimate_follow_up: Callable[[], Estimate] = Estimate
) -> None:
    """Defer the job while any of `runs` is active, child or not. Pause it if a budget paused one.

    `estimate_follow_up` returns the judging that follows the runs, which the job's progress includes.
    """
    if not lease.job.total and runs.filter(status__in=ACTIVE_STATUSES).exists():
        follow_up = estimate_follow_up()
        lease.update(total=follow_up.cells + 2 * follow_up.edits)
    wait_for_children(lease)
    _defer_if_runs_active(lease, runs)
    paused = runs.filter(status=Status.PAUSED).order_by("usd_needed")
    paused_by_month = paused.filter(reason=Reason.MONTH_BUDGET).first()
    if paused_run := paused_by_month or paused.filter(reason=Reason.RUN_BUDGET, parent=lease.job.pk).first():
        raise JobStopped(Status.PAUSED, Reason(paused_run.reason), usd_needed=paused_run.usd_needed)


def pause_if_child_paused(job: Job) -> None:
    """Pause `job` with the reason of a paused child, such as an account with no credit."""
    if paused := job.children.filter(status=Status.PAUSED).first():
        raise JobStopped(Status.PAUSED, Reason(paused.reason), paused.detail, paused.usd_needed)


def build_failure(runs: QuerySet[Validation]) -> JobStopped:
    """Return the exception for a job with no result, with the reason of the first failure among `runs`."""
    run = runs.filter(status=Status.FAILED).exclude(reason="").first()
    return (
        JobStopped(Status.FAILED, Reason(run.reason), run.detail)
        if run
        else JobStopped(Status.FAILED, Reason.GAPS)
    )


def _defer_if_runs_active(lease: Lease, runs: QuerySet[Validation]) -> None:
    if runs.filter(status__in=ACTIVE_STATUSES).exists():
        lease.update(phase=WAITING_PHASE, claims=0)
        raise JobDeferred(WAIT_SECONDS, Reason.OTHER_JOBS)
