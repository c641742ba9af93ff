"""Computes a job's cost from the ledger."""

from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from validations.billing.ledger import get_job_spends
from validations.models import Evaluation, Job, Reading, Reservation


@dataclass(frozen=True)
class Cost:
    usd: float | None  # None when a model's price is unknown
    calls: int
    reused: int
    input_tokens: int
    output_tokens: int
    unconfirmed_usd: float
    pending_calls: int = 0  # in flight, or in a batch that has not ended
    pending_usd: float = 0  # reserved for the pending calls


def compute_job_cost(job: Job) -> Cost:
    """Return the cost of `job` and its child jobs."""
    job_ids = Job.objects.filter(Q(pk=job.pk) | Q(parent=job.pk)).values("pk")
    field_names = ("usd", "calls", "unpriced_calls", "input_tokens", "output_tokens", "unconfirmed_usd")
    total = get_job_spends(job).aggregate(**{f"{name}_": Sum(name, default=0) for name in field_names})
    pending = Reservation.objects.filter(spend__in=get_job_spends(job)).aggregate(
        pending_calls=Count("pk"), pending_usd=Sum("usd", default=0)
    )
    return Cost(
        usd=None if total["unpriced_calls_"] else total["usd_"],
        calls=total["calls_"],
        reused=sum(
            model.objects.filter(job__in=job_ids, reused=True).count() for model in (Evaluation, Reading)
        ),
        input_tokens=total["input_tokens_"],
        output_tokens=total["output_tokens_"],
        unconfirmed_usd=max(0.0, total["unconfirmed_usd_"]),
        **pending,
    )
