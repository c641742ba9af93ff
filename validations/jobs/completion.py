"""Computes a job's progress, counted in answers over the job and the runs that it awaits."""

from dataclasses import dataclass
from statistics import fmean

from django.db.models import Q, QuerySet

from validations.jobs.handler import get_handler
from validations.models import Batch, Job, Reservation, Status, Validation

FINISHED_STATUSES = (Status.COMPLETED, Status.PARTIAL)


@dataclass(frozen=True)
class Progress:
    done: int  # the answers stored, `failed` included
    failed: int
    total: int  # extrapolated for the runs that have not counted theirs yet
    percent: int  # of answers without an error; 100 only once the job has finished
    finished_run_count: int = 0
    run_count: int = 0

    @property
    def succeeded(self) -> int:
        return self.done - self.failed


def select_awaited_runs(job: Job) -> QuerySet[Job]:
    """Return the children of `job` and the other jobs that it awaits. `job` must be a subclass instance."""
    return Job.objects.filter(Q(parent=job.pk) | get_handler(job).build_awaited_filter(job))


def compute_progress(job: Job) -> Progress:
    """Return the progress of the subclass instance `job`, weighting each run by its number of answers.

    A finished job with its own total reports only that, so later changes to its runs do not alter it.
    """
    if job.status in FINISHED_STATUSES and job.total:
        return Progress(job.done, job.failed, job.total, percent=100)
    awaited_runs = select_awaited_runs(job)
    runs = list(awaited_runs.only("status", "phase", "done", "failed", "total"))
    percent_by_run = {
        run.pk: 100 - 100 * run.failed // max(run.total, 1) for run in runs if run.status in FINISHED_STATUSES
    }
    if len(percent_by_run) < len(runs):
        started_runs = awaited_runs.exclude(status__in=FINISHED_STATUSES).exclude(done=0, steps_done=0)
        validations = Validation.with_replays.filter(pk__in=started_runs.values("pk"))
        for validation in validations.only("status", "steps", "steps_done", "done", "failed", "total"):
            percent_by_run[validation.pk] = validation.percent
    # A run knows its total once its last step has run.
    known_totals = {
        run.pk: run.total
        for run in runs
        if run.status in FINISHED_STATUSES or (run.total and run.phase != "steps")
    }
    mean_total = round(fmean(known_totals.values())) if known_totals else 0
    totals = {run.pk: known_totals.get(run.pk, max(run.total, mean_total)) for run in runs}
    weighted_percents = [(job.percent, job.total)]
    weighted_percents += [(percent_by_run.get(pk, 0), max(total, 1)) for pk, total in totals.items()]
    percent = fmean(*zip(*weighted_percents, strict=True)) if runs else job.percent
    return Progress(
        done=job.done + sum(run.done for run in runs),
        failed=job.failed + sum(run.failed for run in runs),
        total=job.total + sum(totals.values()),
        percent=100 if job.status in FINISHED_STATUSES else min(int(percent), 99),
        finished_run_count=sum(run.status in FINISHED_STATUSES for run in runs),
        run_count=len(runs),
    )


def count_unsettled(job: Job) -> int:
    """Return how many leases, calls and batches of `job` and its children may still change its cost."""
    job_and_children = Job.objects.filter(Q(pk=job.pk) | Q(parent=job.pk))
    reservations = Reservation.objects.filter(Q(spend__job=job.uuid) | Q(spend__parent=job.uuid))
    batches = Batch.objects.filter(job__in=job_and_children, settled=False)
    return job_and_children.exclude(lease=None).count() + reservations.count() + batches.count()
