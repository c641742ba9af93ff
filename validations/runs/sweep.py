"""The periodic scan of the jobs table, which resumes the jobs that should be running."""

from django.db.models import F, Q
from django.utils import timezone

from validations.billing import ledger
from validations.jobs.control import unpause_job
from validations.jobs.heartbeat import remove_dead_workers
from validations.jobs.queue import get_unreserved_jobs, wake_workers
from validations.models import Budget, Job, Reason, Reservation, Status

PAUSED_BY_BUDGET = Q(status=Status.PAUSED, reason__in=[Reason.RUN_BUDGET, Reason.MONTH_BUDGET])


def sweep_jobs() -> None:
    remove_dead_workers()
    if Job.objects.filter(PAUSED_BY_BUDGET).exists() or Reservation.objects.exists():
        with ledger.lock_ledger() as budget:
            ledger.forfeit_abandoned_reservations()
        for job in _find_affordable_jobs(budget):
            unpause_job(job)
    if get_unreserved_jobs().claimable(timezone.now()).exists():
        wake_workers()


def _find_affordable_jobs(budget: Budget) -> list[Job]:
    """Return the paused jobs that the budgets now allow. A parent is omitted, since it resumes with its children."""
    paused = Job.objects.filter(PAUSED_BY_BUDGET)
    paused = paused.exclude(pk__in=paused.exclude(parent=None).values("parent"))
    month_remaining = ledger.get_month_remaining(budget).unspent_usd
    remaining_by_payer: dict[int | None, float] = {}  # cached, since many children may share one budget
    affordable: list[Job] = []
    for job in paused.annotate(parents_budget=F("parent__budget")):
        if job.usd_needed > month_remaining:
            continue
        payer_id = job.parent_id if job.budget is None and job.parents_budget is not None else job.pk
        if payer_id not in remaining_by_payer:
            remaining_by_payer[payer_id] = min(
                limit.unspent_usd for limit in ledger.list_run_remaining(job, budget)
            )
        if job.usd_needed <= remaining_by_payer[payer_id]:
            affordable.append(job)
    return affordable
