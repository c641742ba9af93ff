"""Records a batch's actual cost in the ledger, even if its job was cancelled or deleted."""

from collections.abc import Mapping
from contextlib import suppress

from django.db.models import Q, QuerySet

from validations.billing import ledger
from validations.billing.prices import Prices
from validations.jobs.lease import JobStopped
from validations.llm.providers.client import ServiceError
from validations.llm.replies import NO_REPLY, Reply
from validations.llm.settlement import build_charge, get_batch_service
from validations.models import Batch, Reservation, Status


def rebuild_reservations(batch: Batch) -> dict[str, Reservation]:
    """Rebuild the reservations from `batch.requests`, since cancelling a job deletes their rows."""
    return {
        key: Reservation(pk, key, spend_id, usd, max_usd=usd)
        for key, (pk, spend_id, usd, _size) in batch.requests.items()
    }


def settle_batch_once(batch: Batch, replies: Mapping[str, Reply]) -> None:
    """Charge for `replies`, unless `batch` is already settled. Requires the ledger lock."""
    if Batch.objects.filter(pk=batch.pk, settled=False).update(settled=True):
        prices, charges = Prices(batch=True), []
        for key, reservation in rebuild_reservations(batch).items():
            reply, characters = replies.get(key, NO_REPLY), batch.requests[key][-1]
            charges.append(build_charge(reservation, reply, prices, model=batch.model, characters=characters))
        ledger.settle_charges(charges)


def get_abandoned_batches() -> QuerySet[Batch]:
    return Batch.objects.filter(Q(job=None) | Q(job__status=Status.CANCELLED), settled=False).exclude(
        remote_id=""
    )


def close_abandoned_batches() -> None:
    """Cancel the abandoned batches that are running and settle those that ended. A resume can still read them."""
    for batch in get_abandoned_batches():
        with suppress(ServiceError, JobStopped):  # retried at the next periodic call
            service = get_batch_service(batch.model)
            if (replies := service.fetch_replies(batch.remote_id)) is None:
                service.cancel_batch(batch.remote_id)
            else:
                with ledger.lock_ledger():
                    settle_batch_once(batch, replies)
