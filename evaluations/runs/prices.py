"""Estimates the cost of many runs or projects from a sample."""

from collections.abc import Callable, Sequence

from django.db.models import QuerySet

from validations.models import Job, Status, Validation
from validations.runs.estimate import Estimate, estimate_run_remainder

MAX_SAMPLE_SIZE = 24


def estimate_from_sample[Item](items: Sequence[Item], estimate_item: Callable[[Item], Estimate]) -> Estimate:
    """Return the total estimate for `items`, extrapolated from at most MAX_SAMPLE_SIZE evenly spaced ones."""
    if not (sample_size := min(len(items), MAX_SAMPLE_SIZE)):
        return Estimate()
    sample_estimate = sum(
        (estimate_item(items[index * len(items) // sample_size]) for index in range(sample_size)), Estimate()
    )
    return sample_estimate * (len(items) / sample_size)


def estimate_remaining_work(runs: QuerySet[Job] | QuerySet[Validation]) -> Estimate:
    """Return the estimate for the work that `runs` have left."""
    unfinished = list(runs.exclude(status=Status.COMPLETED).order_by("pk").values_list("pk", flat=True))
    return estimate_from_sample(
        unfinished, lambda pk: estimate_run_remainder(Validation.with_replays.get(pk=pk))
    )
