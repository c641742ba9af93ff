"""Clearing unconfirmed spending, once an admin has checked the provider's bill."""

from datetime import date

from django.db.models import F, QuerySet, Sum

from validations.billing import ledger
from validations.models import Batch, Spend

NEGLIGIBLE_USD = 0.00005


def get_clearable_spends(month: date) -> QuerySet[Spend]:
    """Return the Spend rows of `month` with unconfirmed spending.

    Rows in an unsettled batch are excluded: the provider will report the actual cost, which replaces the
    estimate.
    """
    batches = Batch.objects.filter(settled=False).exclude(remote_id="").values_list("requests", flat=True)
    pending_spend_ids = {spend_id for requests in batches for _reservation, spend_id, *_ in requests.values()}
    return Spend.objects.filter(month=month, unconfirmed_usd__gt=0).exclude(pk__in=pending_spend_ids)


def sum_clearable_usd(month: date) -> float:
    total = get_clearable_spends(month).aggregate(total=Sum("unconfirmed_usd"))["total"] or 0.0
    return total if total > NEGLIGIBLE_USD else 0.0


def clear_unconfirmed(month: date, *, expected_usd: float, billed_usd: float) -> bool:
    """Replace the unconfirmed spending of `month` with `billed_usd`, distributed proportionally.

    Return False, and change nothing, if the unconfirmed total is no longer `expected_usd`.
    """
    with ledger.lock_ledger():
        total = sum_clearable_usd(month)
        if not total or abs(total - expected_usd) > NEGLIGIBLE_USD:
            return False
        get_clearable_spends(month).update(
            usd=F("usd") + F("unconfirmed_usd") * (billed_usd / total), unconfirmed_usd=0
        )
    return True
