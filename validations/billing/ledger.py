"""The spending ledger. A call is sent only if two sums over the calls in flight fit each budget.

Their reservations (expected costs, with a margin) must fit the limit. Their maximum costs must fit the limit
plus its tolerance, which therefore bounds any overrun.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Greatest
from django.utils import timezone

from validations.billing.prices import Prices, Usage
from validations.billing.sent_log import read_sent_ids
from validations.jobs.lease import JobStopped, Lease
from validations.models import Batch, Budget, Job, Reason, Reservation, Spend, Status
from validations.models.job import ACTIVE_STATUSES

TOLERANCE_RATIO, MAX_TOLERANCE_USD = 0.1, 2.0


@dataclass(frozen=True)
class RemainingBudget:
    """The dollars left under one budget, and the amounts reserved by calls in flight."""

    reason: Reason
    unspent_usd: float = math.inf  # the limit minus spending, ignoring reservations
    tolerance: float = 0
    reserved_usd: float = 0
    reserved_max_usd: float = 0

    def compute_required_usd(self, usd: float, max_usd: float) -> float:
        """Return the dollars that must be left to send calls that reserve `usd` and cost `max_usd` at most."""
        return max(usd, max_usd - self.tolerance)

    def can_afford(self, usd: float, max_usd: float) -> bool:
        """Return True if calls that reserve `usd` and cost at most `max_usd` fit alongside those in flight."""
        required_usd = self.compute_required_usd(self.reserved_usd + usd, self.reserved_max_usd + max_usd)
        return required_usd <= self.unspent_usd


def compute_tolerance(limit: float) -> float:
    """Return the most by which spending can exceed a budget of `limit` dollars."""
    return min(limit * TOLERANCE_RATIO, MAX_TOLERANCE_USD)


@dataclass(frozen=True)
class PlannedCall:
    """A call that is about to be sent."""

    key: str
    model: str
    purpose: str
    expected_usage: Usage
    max_usage: Usage


@dataclass(frozen=True)
class Charge:
    """The billing outcome of a reserved call."""

    reservation: Reservation
    usage: Usage | None  # None when nothing is known to be billed
    usd: float | None  # None when the price is unknown
    characters: int  # the prompt's length
    unconfirmed_usd: float = 0  # counted for a call that may have been billed, for an unknown amount


def get_current_month() -> date:
    return timezone.localdate().replace(day=1)


@contextmanager
def lock_ledger() -> Iterator[Budget]:
    """Open a transaction with an exclusive lock on the ledger. Acquire it before locking any job row."""
    with transaction.atomic():
        yield Budget.objects.select_for_update().get_or_create(pk=1)[0]


def get_budget_owner(job: Job) -> Job:
    """Return the job whose budget covers `job`: its parent if that has a budget, otherwise `job`."""
    if not job.parent_id:
        return job
    return Job.objects.filter(pk=job.parent_id).exclude(budget=None).only("uuid", "budget").first() or job


def get_job_spends(job: Job) -> QuerySet[Spend]:
    """Return the Spend rows of `job` and its child jobs, including deleted children."""
    return Spend.objects.filter(Q(job=job.uuid) | Q(parent=job.uuid))


def get_job_remaining(job: Job, budget: Budget) -> RemainingBudget:
    """Return the remaining budget of `job`. An explicit budget also covers its children; the default does not."""
    spends = Spend.objects.filter(job=job.uuid) if job.budget is None else get_job_spends(job)
    return _get_remaining(Reason.RUN_BUDGET, budget.get_run_limit(job), spends)


def list_run_remaining(job: Job, budget: Budget) -> list[RemainingBudget]:
    """Return the run budgets that limit `job`. A parent's replaces the default, but not the child's explicit one."""
    budget_owner = get_budget_owner(job)
    budget_owners = [budget_owner] if budget_owner is job or job.budget is None else [budget_owner, job]
    return [get_job_remaining(budget_owner, budget) for budget_owner in budget_owners]


def get_month_remaining(budget: Budget) -> RemainingBudget:
    return _get_remaining(
        Reason.MONTH_BUDGET, budget.per_month, Spend.objects.filter(month=get_current_month())
    )


def sum_spent_usd(spends: QuerySet[Spend]) -> float:
    """Return the dollars that count against a budget: confirmed plus unconfirmed spending."""
    return spends.aggregate(total=Sum(F("usd") + F("unconfirmed_usd")))["total"] or 0.0


def _get_remaining(reason: Reason, limit: float | None, spends: QuerySet[Spend]) -> RemainingBudget:
    if limit is None:
        return RemainingBudget(reason)
    reserved = Reservation.objects.filter(spend__in=spends).aggregate(
        reserved_usd=Sum("usd", default=0), reserved_max_usd=Sum("max_usd", default=0)
    )
    return RemainingBudget(reason, limit - sum_spent_usd(spends), compute_tolerance(limit), **reserved)


def forfeit_abandoned_reservations() -> None:
    """Delete the reservations of dead, stopped or deleted jobs, and count the sent ones as unconfirmed.

    All reservations of a batch, or of a lease with no log on this host, count as sent. Requires the ledger lock.
    """
    lease_holders = Job.objects.filter(lease=OuterRef("lease"), held_until__gt=timezone.now())
    # Read once: a late heartbeat could change the set between two queries.
    abandoned = list(
        Reservation.objects.filter(~Exists(lease_holders)).exclude(batch__job__status__in=ACTIVE_STATUSES)
    )
    sent_ids_by_lease = {lease: read_sent_ids(lease) for lease in {row.lease for row in abandoned}}
    usd_by_spend: dict[int, float] = defaultdict(float)
    for reservation in abandoned:
        sent_ids = None if reservation.batch_id else sent_ids_by_lease[reservation.lease]
        if sent_ids is None or reservation.pk in sent_ids:
            usd_by_spend[reservation.spend_id] += reservation.usd
    for spend_id, usd in usd_by_spend.items():
        Spend.objects.filter(pk=spend_id).update(unconfirmed_usd=F("unconfirmed_usd") + usd)
    Reservation.objects.filter(pk__in=[row.pk for row in abandoned]).delete()


def settle_charges(charges: Sequence[Charge]) -> None:
    """Replace the reservations of `charges`, even forfeited ones, with actual costs. Requires the ledger lock."""
    reservations = Reservation.objects.filter(pk__in=[charge.reservation.pk for charge in charges])
    existing_ids = set(reservations.values_list("pk", flat=True))
    totals: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(int))
    for charge in charges:
        reservation, usage = charge.reservation, charge.usage or Usage()
        total, is_billed = totals[reservation.spend_id], charge.usage is not None
        total["calls"] += is_billed
        total["unpriced_calls"] += charge.usd is None
        total["characters"] += is_billed * charge.characters
        total["input_tokens"] += usage.total_input
        total["output_tokens"] += usage.output
        total["usd"] += charge.usd or 0
        total["unconfirmed_usd"] += charge.unconfirmed_usd
        if reservation.pk not in existing_ids:  # it was counted as unconfirmed when it was forfeited
            total["unconfirmed_usd"] -= reservation.usd
    for spend_id, total in totals.items():
        sums: dict[str, Any] = {name: F(name) + amount for name, amount in total.items()}
        if "unconfirmed_usd" in sums:  # an admin may already have cleared the amount subtracted here
            sums["unconfirmed_usd"] = Greatest(sums["unconfirmed_usd"], 0.0)
        Spend.objects.filter(pk=spend_id).update(**sums)
    reservations.delete()


class JobAccount:
    """Reserves spending for one job. Its methods require the ledger lock."""

    def __init__(self, lease: Lease, prices: Prices) -> None:
        self.lease, self.job, self.prices = lease, lease.job, prices
        self.spend_defaults = {
            "user": self.job.owner.username if self.job.owner else "",
            "workflow": self.job.ledger_workflow_name,
            "parent": self.job.parent.uuid if self.job.parent else None,
        }

    def reserve_calls(
        self, calls: Sequence[PlannedCall], budget: Budget, batch: Batch | None = None
    ) -> list[Reservation]:
        """Reserve the longest prefix of `calls` that the budgets allow.

        Pause the job if the first call would not fit even with no call in flight.
        """
        limits = [*list_run_remaining(self.job, budget), get_month_remaining(budget)]
        spends: dict[tuple[str, str], Spend] = {}
        reservations: list[Reservation] = []
        total_usd = total_max_usd = 0.0
        for call in calls:
            usd = self.prices.compute_reservation(call.model, call.expected_usage, call.max_usage)
            if usd is None and any(limit.unspent_usd < math.inf for limit in limits):
                raise JobStopped(Status.PAUSED, Reason.NO_PRICE, f"({call.model})")
            usd, max_usd = usd or 0, self.prices.compute_max_cost(call.model, call.max_usage) or 0
            total_usd, total_max_usd = total_usd + usd, total_max_usd + max_usd
            if not all(limit.can_afford(total_usd, total_max_usd) for limit in limits):
                if not reservations:
                    _pause_if_exhausted(limits, usd, max_usd)
                break
            if (spend_key := (call.model, call.purpose)) not in spends:
                spends[spend_key] = self._get_or_create_spend(*spend_key)
            reservations.append(
                Reservation(
                    request=call.key,
                    spend=spends[spend_key],
                    usd=usd,
                    max_usd=max_usd,
                    lease=self.lease.token,
                    batch=batch,
                )
            )
        return Reservation.objects.bulk_create(reservations)

    def _get_or_create_spend(self, model: str, purpose: str) -> Spend:
        return Spend.objects.get_or_create(
            job=self.job.uuid,
            month=get_current_month(),
            model=model,
            purpose=purpose,
            defaults=self.spend_defaults,
        )[0]


def _pause_if_exhausted(limits: Sequence[RemainingBudget], usd: float, max_usd: float) -> None:
    for limit in limits:
        if limit.unspent_usd < (required_usd := limit.compute_required_usd(usd, max_usd)):
            raise JobStopped(Status.PAUSED, limit.reason, usd_needed=required_usd)
