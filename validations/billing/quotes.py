"""Price quotes. A form that spends money posts back its displayed price, and a higher one needs confirmation."""

from django.utils.translation import gettext as _

from validations.domain.estimate import Estimate
from validations.rendering.numbers import format_dollars

UNKNOWN_QUOTE = "unknown"
# Estimates learn from past usage, so they vary slightly while other jobs run.
QUOTE_TOLERANCE_FACTOR = 1.05


def format_price_range(estimate: Estimate) -> str:
    if not estimate.usd:
        return format_dollars(estimate.usd)
    return _("%(low)s to %(high)s") % {
        "low": format_dollars(estimate.low_usd),
        "high": format_dollars(estimate.high_usd),
    }


def serialize_price_range(estimate: Estimate, key: str = "usd") -> dict[str, float | None]:
    """Return the expected cost under `key`, and its range under `key` + "Low" and `key` + "High"."""
    amounts = {key: estimate.usd or 0.0, f"{key}Low": estimate.low_usd, f"{key}High": estimate.high_usd}
    return {name: None if estimate.usd is None else round(usd, 6) for name, usd in amounts.items()}


def serialize_estimate(estimate: Estimate) -> dict[str, float | None]:
    return {
        "cells": estimate.cells,
        "edits": estimate.edits,
        "calls": estimate.calls,
        "reused": estimate.reused,
        **serialize_price_range(estimate),
        "reserve": estimate.reserve,
        "set_aside": estimate.max_batch_cost,
    }


def serialize_quote(usd: float | None) -> str:
    """Return `usd` as the value of the hidden field in templates/forms/quote.html."""
    return UNKNOWN_QUOTE if usd is None else repr(float(usd))


def get_quote_error(quote: str | None, usd: float | None) -> str:
    """Return an error message if the current price `usd` exceeds `quote`, else an empty string."""
    if _is_within_quote(quote or "0", usd):
        return ""
    return _("Nothing was launched or spent yet. Check the price, which is now up to date, then confirm.")


def _is_within_quote(quote: str, usd: float | None) -> bool:
    if usd is None:
        return quote == UNKNOWN_QUOTE
    try:
        return usd <= float(quote) * QUOTE_TOLERANCE_FACTOR
    except ValueError:
        return usd == 0
