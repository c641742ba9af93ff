"""Budget warnings before a launch, and the details of a job that a budget has paused."""

import math
from dataclasses import dataclass

from django.utils.translation import gettext as _

from validations.billing import ledger
from validations.models import Budget, Job, Reason, Spend, Status
from validations.models.ledger import MAX_BATCH_REQUESTS
from validations.rendering.numbers import format_dollars


@dataclass(frozen=True)
class BudgetPause:
    """A budget pause, in dollars. Unanswered calls count as spent, since they may have been billed."""

    job: Job  # the job whose budget must be raised
    is_monthly: bool
    limit: float
    spent: float
    required_usd: float  # the remaining budget that the next call requires

    @property
    def minimum_limit(self) -> float:
        """The lowest limit at which the job can resume, rounded up to a cent."""
        return _round_up_to_cent(self.spent + self.required_usd)


def get_budget_pause(job: Job) -> BudgetPause | None:
    """Return the pause of `job`, or None unless a budget has paused it or one of its child jobs."""
    if job.status != Status.PAUSED:
        return None
    paused_jobs = [job, *job.children.filter(status=Status.PAUSED)]
    blocked_jobs = [
        paused_job
        for paused_job in paused_jobs
        if paused_job.reason in (Reason.RUN_BUDGET, Reason.MONTH_BUDGET)
    ]
    if not blocked_jobs:
        return None
    budget = Budget.get_current()
    required_usd = max(paused_job.usd_needed for paused_job in blocked_jobs)
    is_monthly = blocked_jobs[0].reason == Reason.MONTH_BUDGET
    if is_monthly:
        limit, spends = budget.per_month, Spend.objects.filter(month=ledger.get_current_month())
    else:
        if job.budget is None or ledger.get_job_remaining(job, budget).unspent_usd >= required_usd:
            job = ledger.get_budget_owner(job)
        limit, spends = budget.get_run_limit(job), ledger.get_job_spends(job)
    if limit is None:
        return None
    return BudgetPause(job, is_monthly, limit, spent=ledger.sum_spent_usd(spends), required_usd=required_usd)


def set_monthly_budget(usd: float) -> None:
    with ledger.lock_ledger() as budget:
        budget.per_month = usd
        budget.save(update_fields=["per_month"])


def get_budget_warning(job: Job, *, usd: float | None, reserve: float) -> str:
    """Return a warning if a budget is likely to pause `job`, whose expected cost is `usd`, else ""."""
    if not usd:
        return ""
    budget = Budget.get_current()
    limit, month_remaining_usd = budget.get_run_limit(job), ledger.get_month_remaining(budget).unspent_usd
    required_usd = _round_up_to_cent(usd + max(0, reserve - ledger.compute_tolerance(usd)))
    if month_remaining_usd < required_usd:
        warning = _(
            "It is likely to pause: the monthly budget has %(left)s left, and it needs about %(needed)s."
        )
        warning %= {
            "left": format_dollars(max(month_remaining_usd, 0)),
            "needed": format_dollars(required_usd),
        }
    elif limit is not None and limit < required_usd:
        warning = _("It is likely to pause: its budget is %(limit)s, and it needs about %(needed)s.")
        warning %= {"limit": format_dollars(limit), "needed": format_dollars(required_usd)}
    else:
        return ""
    explanation = _("The last call needs room for its longest possible reply, up to %(reserve)s.")
    explanation %= {"reserve": format_dollars(reserve)}
    return f"{warning} {explanation}"


def get_batch_warning(job: Job, *, call_count: int, usd: float | None, max_usd: float) -> str:
    """Return a warning with the maximum delay if `call_count` calls need several batches, else ""."""
    if not job.batch or not call_count:
        return ""
    budget = Budget.get_current()
    limit = budget.get_run_limit(job)
    month = ledger.get_month_remaining(budget)
    run_remaining_usd = math.inf if limit is None else limit + ledger.compute_tolerance(limit)
    remaining_usd = min(run_remaining_usd, month.unspent_usd + month.tolerance)
    batch_count, remaining_calls = 0, call_count
    while remaining_calls:
        batch_size = min(remaining_calls, MAX_BATCH_REQUESTS)
        if max_usd and remaining_usd < math.inf:
            batch_size = min(batch_size, math.floor(remaining_usd * call_count / max_usd))
        if batch_size < 1:  # the job pauses here, which `get_budget_warning` reports
            break
        batch_count, remaining_calls, remaining_usd = (
            batch_count + 1,
            remaining_calls - batch_size,
            remaining_usd - batch_size * (usd or 0) / call_count,
        )
    if batch_count < 2:
        return ""
    warning = _(
        "It will be sent as %(count)d batches, one after another: up to %(count)d days, not 24 hours."
    )
    warning %= {"count": batch_count}
    if call_count > MAX_BATCH_REQUESTS:
        return warning
    advice = _(
        "One batch needs %(needed)s free in the budgets, since it sets aside the most that it could cost."
    )
    return f"{warning} {advice % {'needed': format_dollars(_round_up_to_cent(max_usd))}}"


def _round_up_to_cent(usd: float) -> float:
    return math.ceil(round(usd * 100, 6)) / 100
