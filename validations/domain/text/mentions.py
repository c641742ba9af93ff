"""Extracts the figures, prices, dates and links of a text, each with a normalized value."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from validations.domain.text.cache import text_cache
from validations.domain.text.dates import DATE_PATTERN, parse_date_interpretations
from validations.domain.text.numbers import GROUP_SEPARATORS, parse_number_interpretations
from validations.domain.text.units import (
    CURRENCIES,
    MULTIPLIERS,
    NUMBER_WORD,
    NUMBER_WORDS,
    UNITS,
    build_alternation,
    parse_number_words,
)

FactKind = Literal["figure", "price", "date", "link"]

ADDRESS = r"(?:[^\s<>\"«»()\[\]]|\([^\s()]*\))+"
LINK = (
    rf"(?:https?://|www\.){ADDRESS}"
    rf"|(?<=\()\.{{0,2}}/{ADDRESS}(?=\))"
    r"|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    rf"|(?:[\w-]{{1,63}}\.){{1,4}}(?:com|org|net|fr|eu|io|gov|edu|uk)\b(?:/{ADDRESS})?"
)
PHONE = r"(?:0|\+33\s?)[1-9](?:[\s.-]?\d\d){4}(?!\d)|0\s?8\d\d(?:\s?\d){6}(?!\d)"
LEGAL_ARTICLE = r"(?-i:[LRD])\.?\s?\d++(?:[-‑–]\d++)++"
TIME_OF_DAY = r"(?P<hours>\d\d?)(?:\s?h\s?|:)(?P<minutes>[0-5]\d)\b"
NUMBER = rf"(?:\d{{1,3}}(?:[{GROUP_SEPARATORS}]\d{{3}}(?!\d))++|\d++)(?:[.,]\d++)*+"
SYMBOL = "[€$£]"
# A one-letter unit must be a whole word: the "l" of "l'eau" is not a litre.
WORD_END = r"(?:(?=CO[2₂]|x\d)|(?![^\W\d]|(?<=[^\W\d])(?:['’]\w|\d)))"
ORDINAL = r"(?:i?[eè]me|[eè]re|er|re|e|è|nde?|de|st|rd|th|[ᵉʳᵈᵐˢ]+)s?\b"
# Letters that are not a known unit, as in "16A": the figure counts as it would before a space.
SUFFIX = rf"(?<=\d)(?!{ORDINAL})[^\W\d_]{{1,4}}\b"
PER = (
    rf"(?:\s(?:HT|TTC))?(?:\s?/\s?|\s(?:par|per|an?|chaque)\s)(?P<per>{build_alternation(*UNITS)}){WORD_END}"
)
QUANTITY = (
    rf"(?:(?P<currency>{SYMBOL}|(?:EUR|USD|CHF)\s)\s?)?"
    rf"(?:(?P<digits>(?:(?<![^\s(])[-−])?{NUMBER})|(?P<words>{NUMBER_WORD}(?:(?:[\s-]et)?[\s-]{NUMBER_WORD}){{0,6}}))"
    rf"(?:\s?(?P<multiplier>{build_alternation(*MULTIPLIERS.keys() - {'m'})}|(?-i:M)|(?(currency)m|(?!))){WORD_END})?"
    rf"(?:(?(multiplier)(?:\sde\s|\sd['’]|\s?)|[\s-]?)(?P<unit>{build_alternation(*UNITS)}){WORD_END})?"
    rf"(?:{WORD_END}|{SUFFIX})(?:{PER})?"
)
MENTION = re.compile(
    rf"(?:(?<!\w)|(?<=[\dm]x)(?=\d))(?:(?P<link>{LINK})|(?P<date>{DATE_PATTERN})|(?P<phone>{PHONE})"
    rf"|(?P<article>{LEGAL_ARTICLE})|{TIME_OF_DAY}|(?<![^\W\d]-)(?<!\d[.,]){QUANTITY})",
    re.IGNORECASE,
)
# Fast prefilters: every mention has one of these or a number in words, and many sentences have none.
LINK_PREFILTER = re.compile(r"[.@/](?<=\S.)\S")
DIGIT, LETTERS = re.compile(r"\d"), re.compile(r"\w+")
LIST_NUMBER = re.compile(r"^[ \t]*\d\d?[.)°] ", re.MULTILINE)
RANGE_SEPARATOR = re.compile(r"\s?[-–—x×]\s?|\s(?:à|et|ou|to|and|or)\s")
YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(frozen=True)
class Mention:
    kind: FactKind
    written: str
    value: Hashable
    unit: str = ""
    in_words: bool = False
    per: Hashable = None  # the month of "20 €/mois". Not in the identity: its wording varies too much

    @property
    def identity(self) -> Hashable:
        """A key that is equal for all formats of one fact."""
        return self.value, self.unit


@text_cache
def extract_mentions(text: str, language: str) -> tuple[Mention, ...]:
    """Return the mentions of `text` in order. `language` disambiguates `1,234` and `03/04/2024`."""
    if not _passes_prefilter(text):
        return ()
    is_english = language.lower().startswith("en")
    text = LIST_NUMBER.sub("", text)
    matches = list(MENTION.finditer(text))
    return tuple(
        _parse_mention(match, following, is_english)
        for match, following in zip(matches, [*matches[1:], None], strict=False)
    )


def _passes_prefilter(text: str) -> bool:
    if DIGIT.search(text) or LINK_PREFILTER.search(text):
        return True
    return not NUMBER_WORDS.keys().isdisjoint(LETTERS.findall(text.lower()))


def _parse_mention(match: re.Match[str], following: re.Match[str] | None, is_english: bool) -> Mention:
    written = match[0]
    if match["link"]:
        return _parse_link(written.rstrip(".,;:!?…*_'’”"))
    if match["date"]:
        return _parse_date(written, is_english)
    if match["phone"]:
        return Mention("figure", written, re.sub(r"\D", "", written)[-9:], "phone")
    if match["article"]:
        return Mention("figure", written, tuple(re.findall(r"[LRD]|\d+", written)), "article")
    if match["hours"]:
        return Mention("figure", written, int(match["hours"]) * 3600 + int(match["minutes"]) * 60, "s")
    if following and _is_range_start(match, following):
        # In "40 à 70 m³", the unit is also that of 40.
        suffix = following[0].removeprefix(following["digits"] or following["words"])
        return replace(_parse_quantity(match, following, is_english), written=written + suffix)
    if YEAR.fullmatch(written):
        return Mention("date", written, int(written))
    return _parse_quantity(match, match, is_english)


def _parse_link(written: str) -> Mention:
    host, _, path = re.sub(r"^(?:https?://)?(?:www\.)?", "", written, flags=re.IGNORECASE).partition("/")
    return Mention("link", written, (host.lower(), path.rstrip("/")))


def _parse_date(written: str, is_english: bool) -> Mention:
    if not (days := parse_date_interpretations(written)):
        return Mention("figure", written, written)
    day = days[-1] if is_english else days[0]
    return Mention("date", written, day._replace(year=day.year + 2000) if 0 < day.year < 100 else day, "day")


def _is_range_start(match: re.Match[str], following: re.Match[str]) -> bool:
    return bool(
        match["digits"] == match[0]
        and (following["unit"] or following["multiplier"])
        and not following["currency"]
        and RANGE_SEPARATOR.fullmatch(match.string, match.end(), following.start())
        # "En 2020 et 3 ans plus tard" is not a range, and in "500 à 2 millions" the million is not shared.
        and not YEAR.fullmatch(match[0])
        and not (following["multiplier"] and len(match[0]) > len(following["digits"] or "") + 1)
    )


def _parse_quantity(number: re.Match[str], measure: re.Match[str], is_english: bool) -> Mention:
    amount = _parse_amount(number, is_english)
    if amount is None:
        return Mention("figure", number[0], number[0])
    unit, factor = _get_unit(measure["currency"] or measure["unit"]) or ("", Decimal(1))
    value = amount * factor * MULTIPLIERS.get((measure["multiplier"] or "").lower(), 1)
    kind: FactKind = "price" if unit in CURRENCIES else "figure"
    return Mention(kind, number[0], value, unit, bool(number["words"]), _get_unit(measure["per"]))


def _get_unit(spelling: str | None) -> tuple[str, Decimal] | None:
    return UNITS.get(" ".join((spelling or "").lower().split()))


def _parse_amount(match: re.Match[str], is_english: bool) -> Decimal | None:
    if match["words"]:
        return Decimal(parse_number_words(match["words"]))
    interpretations = parse_number_interpretations(match["digits"])
    return interpretations.get("." if is_english else ",", next(iter(interpretations.values()), None))
