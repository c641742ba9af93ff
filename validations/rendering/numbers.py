"""Formats numbers and short lists in the active language."""

from collections.abc import Sequence

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from validations.domain.statistics.comparison import Difference

MAX_NAMES = 8
MAX_QUOTED_NAMES = 3
NO_VALUE = "–"


def format_number(value: float | None, decimals: int = 1) -> str:
    return (
        NO_VALUE if value is None else number_format(f"{round(value, decimals) + 0:.{decimals}f}", decimals)
    )


def format_signed(value: float | None, decimals: int = 2) -> str:
    if value is None or not round(value, decimals):
        return format_number(value and abs(value), decimals)
    return ("+" if value > 0 else "−") + format_number(abs(value), decimals)


def format_dollars(value: float | None) -> str:
    if value is None:
        return _("unknown")
    return _("$%(amount)s") % {"amount": format_number(value, 4 if 0 < value < 0.1 else 2)}


def format_interval(difference: Difference, decimals: int = 2) -> str:
    if difference.low is None:
        return NO_VALUE
    low, high = format_signed(difference.low, decimals), format_signed(difference.high, decimals)
    return _("%(low)s to %(high)s") % {"low": low, "high": high}


def format_names(names: Sequence[str], max_count: int = MAX_NAMES) -> str:
    """Join the first `max_count` of `names`, followed by the number of omitted ones."""
    shown = ", ".join(names[:max_count])
    omitted_count = len(names) - max_count
    return (
        _("%(names)s and %(n)d more") % {"names": shown, "n": omitted_count} if omitted_count > 0 else shown
    )


def format_quoted_names(names: Sequence[str]) -> str:
    return format_names([_("“%(name)s”") % {"name": name} for name in names], MAX_QUOTED_NAMES)
