"""Parses French and English dates."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

MONTH_NAMES = (
    "janvier janv january jan",
    "février fevrier févr fevr fév february feb",
    "mars march mar",
    "avril avr april apr",
    "mai may",
    "juin june jun",
    "juillet juil july jul",
    "août aout august aug",
    "septembre september sept sep",
    "octobre october oct",
    "novembre november nov",
    "décembre decembre déc december dec",
)
MONTHS = {name: number for number, names in enumerate(MONTH_NAMES, start=1) for name in names.split()}
MONTH = f"(?:{'|'.join(MONTHS)})\\b"
DAY = r"(?:[0-2]?\d|3[01])(?:er|ᵉʳ|st|nd|rd|th)?\b"
YEAR = r"[12]\d{3}(?!\d)"
DATE_PATTERN = (
    rf"{YEAR}[-/.]\d\d?[-/.]\d\d?(?!\d)"
    rf"|\d\d?[-/.]\d\d?[-/.]{YEAR}"
    r"|\d\d?/\d\d?/\d\d(?!\d)"
    rf"|{DAY}\s(?:of\s)?{MONTH}(?:\.?,?\s{YEAR})?"
    rf"|{MONTH}\.?\s(?:{DAY}(?:,?\s{YEAR})?|{YEAR})"
)
DATE = re.compile(DATE_PATTERN, re.IGNORECASE)
LEAP_YEAR = 2000


class PartialDate(NamedTuple):
    """A date in which an omitted component is 0. A two-digit year is not expanded."""

    year: int
    month: int
    day: int


def parse_date_interpretations(text: str) -> list[PartialDate]:
    """Return the valid interpretations of `text`, day-first first: two for `01/02/2024`, none for a non-date."""
    if not DATE.fullmatch(text):
        return []
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    months = [MONTHS[word] for word in re.findall(r"[^\W\d]+", text.casefold()) if word in MONTHS]
    if months:
        year = numbers.pop() if numbers[-1] > 31 else 0
        days = [PartialDate(year, months[0], numbers[0] if numbers else 0)]
    elif len(numbers) != 3:
        days = []
    elif numbers[0] > 999:
        days = [PartialDate(*numbers)]
    else:
        days = [
            PartialDate(numbers[2], numbers[1], numbers[0]),
            PartialDate(numbers[2], numbers[0], numbers[1]),
        ]
    return [day for day in dict.fromkeys(days) if _is_valid_date(day)]


def _is_valid_date(day: PartialDate) -> bool:
    with suppress(ValueError):
        return bool(date(day.year or LEAP_YEAR, day.month, day.day or 1))
    return False
