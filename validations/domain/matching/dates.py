"""Parses a field's value as a date, in the formats of receipts, invoices and programs."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from validations.domain.text.dates import MONTHS

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day-first", "month-first", "year-first"
ANY_ORDER = ""

# German, Spanish, Italian, Portuguese and Dutch, in addition to the French and English of `MONTHS`.
OTHER_MONTH_NAMES = (
    "januar jänner enero ene gennaio gen janeiro januari",
    "februar febrero febbraio fevereiro fev februari",
    "märz mär mrz marzo março maart mrt",
    "abril abr aprile",
    "mayo maggio mag maio mei",
    "juni junio giugno giu junho",
    "juli julio luglio lug julho",
    "agosto ago augustus",
    "septiembre settembre set setembro",
    "oktober okt octubre ottobre ott outubro out",
    "noviembre novembro",
    "dezember dez diciembre dic dicembre dezembro",
)
ALL_MONTHS = MONTHS | {
    name: number for number, names in enumerate(OTHER_MONTH_NAMES, start=1) for name in names.split()
}
FILLER = re.compile(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu|thur|thurs|fri|sat|sun"
    r"|lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche|lun|mer|jeu|ven|sam|dim|le|the|of|de|del"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|den|(?:lun|mart|mercol|giov|vener)(?:e?d[iì])|sabato|domenica"
    r"|lunes|martes|mi[eé]rcoles|jueves|viernes|s[aá]bado|domingo|(?:maan|dins|woens|donder|vrij|zater|zon)dag)\b"
    r"|(?<=\d)(?:er|st|nd|rd|th)\b|[年月日]"
)
TIME = re.compile(
    r"(?:t|,? (?:at |à |- )?)(?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap])?(?(half)\.?m\.?) ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?$"
)
# As C and Java print a timestamp, with the year last: "fri mar 15 00:00:00 2024".
YEAR_AFTER_TIME = re.compile(r"(?P<time> \d\d:\d\d:\d\d(?: utc| gmt)?)(?P<year> \d{4})$")
SEPARATOR = r"[-/.,' ]*"
PART = r"\d++|[^\W\d_]++"
PARTS = re.compile(rf"[(., ]*({PART}){SEPARATOR}({PART})(?:{SEPARATOR}({PART}))?[). ]*")
MONTH_AND_YEAR = re.compile(r"\d\d?[-/]\d{4}|\d{4}[-/]\d\d")
COMPACT = re.compile(r"\d{8}")
# Not "1,234.50", which has three parts too.
SAME_SEPARATOR = re.compile(r"[(., ]*\d+ ?([-/. ]) ?\d+ ?\1 ?\d+[). ]*")
MAX_LENGTH = 60


class ParsedDate(NamedTuple):
    """`century` is None for a year of two digits, `day` 0 for a whole month, and `time` empty at midnight."""

    century: int | None
    year: int
    month: int
    day: int
    time: tuple[float | str, ...] = ()
    utc: datetime | None = None  # where the text gives its zone

    def is_equivalent(self, other: ParsedDate) -> bool:
        if self.utc and self.utc == other.utc:
            return True
        same_century = self.century == other.century or None in (self.century, other.century)
        return same_century and self[1:-1] == other[1:-1]

    @property
    def days(self) -> list[tuple[int, int, int]]:
        """The (year, month, day) as written, and in UTC if the time zone is known."""
        written = self.year, self.month, self.day
        return [written, (self.utc.year % 100, self.utc.month, self.utc.day)] if self.utc else [written]


def parse_dates(text: str) -> dict[str, ParsedDate]:
    """Map each valid date order to the date that the lower-case `text` denotes. Empty if it is not a date."""
    if len(text) > MAX_LENGTH:
        return {}
    text = YEAR_AFTER_TIME.sub(r"\g<year>\g<time>", text)
    if time_match := TIME.search(text):
        text = text[: time_match.start()]
    interpretations = {order: _build_date(*parts) for order, parts in _split_by_order(text).items()}
    return {
        order: _add_time(parsed_date, time_match) if time_match else parsed_date
        for order, parsed_date in interpretations.items()
        if parsed_date
    }


def _split_by_order(text: str) -> dict[str, tuple[str, str, str]]:
    """Map each date order to the (year, month, day) strings of `text`."""
    if COMPACT.fullmatch(text):
        if text[:2] in ("19", "20") and _build_date(text[:4], text[4:6], text[6:]):
            return {ANY_ORDER: (text[:4], text[4:6], text[6:])}
        return _order_numeric_parts(text[:2], text[2:4], text[4:]) if text[4:6] in ("19", "20") else {}
    text = FILLER.sub(" ", text)
    if not (match := PARTS.fullmatch(text)):
        return {}
    parts = [part for part in match.groups() if part]
    if not all(part.isdecimal() for part in parts):
        return _order_named_month_parts(parts)
    if MONTH_AND_YEAR.fullmatch(text):
        month, year = sorted(parts, key=len)
        return {ANY_ORDER: (year, month, "")}
    return _order_numeric_parts(*parts) if SAME_SEPARATOR.fullmatch(text) else {}


def _order_numeric_parts(first: str, second: str, third: str) -> dict[str, tuple[str, str, str]]:
    if len(first) == 4:
        return {ANY_ORDER: (first, second, third)}
    return {
        DAY_FIRST: (third, second, first),
        MONTH_FIRST: (third, first, second),
        YEAR_FIRST: (first, second, third),
    }


def _order_named_month_parts(parts: list[str]) -> dict[str, tuple[str, str, str]]:
    names = [part for part in parts if not part.isdecimal()]
    numbers = [part for part in parts if part.isdecimal()]
    if len(names) != 1 or names[0] not in ALL_MONTHS:
        return {}
    month = str(ALL_MONTHS[names[0]])
    if len(numbers) == 1:
        return {ANY_ORDER: (numbers[0], month, "")} if len(numbers[0]) == 4 else {}
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return {ANY_ORDER: (year, month, day)}


def _build_date(year: str, month: str, day: str) -> ParsedDate | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    century = int(year[:2]) if len(year) == 4 else None
    with suppress(ValueError):
        date(int(year) if century else 2000 + int(year), int(month), int(day or 1))
        return ParsedDate(century, int(year[-2:]), int(month), int(day or 0))
    return None


def _add_time(day: ParsedDate, time_match: re.Match[str]) -> ParsedDate:
    hour = int(time_match["hour"])
    if time_match["half"]:
        hour = hour % 12 + (12 if time_match["half"] == "p" else 0)
    time = hour, int(time_match["minute"]), float((time_match["second"] or "0").replace(",", "."))
    zone = (time_match["zone"] or "").replace(":", "").ljust(5, "0")
    offset = zone if zone[0] in "+-" and int(zone) else ""
    utc = _convert_to_utc(day, time, offset or "+0000") if time_match["zone"] else None
    return day._replace(time=(*time, offset) if any(time) else (), utc=utc)


def _convert_to_utc(day: ParsedDate, time: tuple[int, int, float], offset: str) -> datetime | None:
    utc_offset = timedelta(hours=int(offset[:3]), minutes=int(offset[0] + offset[3:]))
    with suppress(ValueError, OverflowError):
        midnight = datetime(100 * (day.century or 20) + day.year, day.month, day.day)  # noqa: DTZ001
        return midnight + timedelta(hours=time[0], minutes=time[1], seconds=time[2]) - utc_offset
    return None
