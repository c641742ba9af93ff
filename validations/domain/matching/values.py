"""Parses JSON leaves and compares them for equivalence."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from validations.domain.content.tags import Json
from validations.domain.matching.amounts import (
    CURRENCY_CODE_HOMOGRAPH,
    IDENTIFIER,
    NO_AMOUNT,
    PERCENT,
    parse_amount,
)
from validations.domain.matching.dates import YEAR_FIRST, ParsedDate, parse_dates
from validations.domain.text.numbers import parse_number_interpretations

TYPOGRAPHY = str.maketrans(
    dict.fromkeys("’‘‚‛ʼ´`′", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("‐‑‒–—―−⁻", "-")
    | {"⁄": "/"}
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
)
# Unicode's compatibility form would join these to the preceding digit: 10² to 102, and 1½ to 11/2.
SUPERSCRIPT_START = re.compile(r"(?<=\d)(?=[⁺⁻]?[⁰¹²³⁴-⁹])")
SUBSCRIPT_START = re.compile(r"(?<=\d)(?=[₀-₉])")
FRACTION_START = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
# The space in "1 2" is kept, or it would equal "12".
SPACING = re.compile(r"(?<!\d) | (?!\d)")
GROUPING = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
FIGURE = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)*")
EPSILON = 1e-9
MAX_CACHED_LENGTH = 100


class Convention(NamedTuple):
    """The date order or decimal mark of one field on one side. `choice` is empty if undecided."""

    choice: str = ""
    is_certain: bool = False  # configured or unanimous, so other interpretations are excluded
    is_guessed: bool = False  # chosen only because it matches the other side best


class Style(NamedTuple):
    dates: Convention = Convention()
    decimal: Convention = Convention()


class ValueMatch(NamedTuple):
    """The result of a comparison. `ambiguous_option` is the option, `dates` or `decimal`, that could reverse it."""

    is_equal: bool
    ambiguous_option: str = ""


EQUAL, NOT_EQUAL = ValueMatch(True), ValueMatch(False)


@dataclass(frozen=True, slots=True)
class Value:
    """A parsed leaf: its `numbers` by decimal mark, and its `dates` by date order."""

    text: str
    numbers: Mapping[str, Decimal] = field(default_factory=dict)
    unit: frozenset[str] = frozenset()
    by_value: bool = False
    dates: Mapping[str, ParsedDate] = field(default_factory=dict)
    figures: tuple[str, ...] = ()  # the numbers within a normalised text
    tax: str = ""

    @property
    def blocking_keys(self) -> set[Hashable]:
        """Keys of which two formats of a value share at least one, under any convention. Other values may collide."""
        if self.dates:
            return {tuple(sorted(day)) for parsed_date in self.dates.values() for day in parsed_date.days}
        for number in self.numbers.values():
            return {"".join(map(str, number.as_tuple().digits)).strip("0")}
        return {self.text}

    def find_ambiguous_choices(self, style: Style) -> set[str]:
        """Return the date orders and decimal marks that give different interpretations under `style`."""
        kinds = (
            _select_possible_interpretations(self.dates, style.dates),
            _select_possible_interpretations(self.numbers, style.decimal),
        )
        return {
            choice
            for interpretations in kinds
            if len(set(interpretations.values())) > 1
            for choice in interpretations
        }

    def compute_identity(self, style: Style) -> Hashable:
        """Return a key such that values with equal keys match under any similarity and tolerance."""
        if self.dates:
            return frozenset(
                parsed_date._replace(utc=None)
                for parsed_date in select_likely_interpretations(self.dates, style.dates).values()
            )
        if self.numbers and self.by_value:
            return (
                frozenset(select_likely_interpretations(self.numbers, style.decimal).values()),
                self.unit,
                self.tax,
            )
        return self.text


def parse_value(leaf: Json, *, normalise: bool, as_text: bool = False) -> Value:
    if isinstance(leaf, bool):
        return Value(str(leaf).lower())
    if as_text:
        return build_text_value(normalize_text(str(leaf))) if normalise else Value(str(leaf))
    if not isinstance(leaf, str):
        dates = parse_dates(str(leaf)) if normalise and isinstance(leaf, int) else {}
        figures = extract_figures(str(leaf)) if normalise else ()
        return Value(str(leaf), {"": Decimal(str(leaf))}, by_value=True, dates=dates, figures=figures)
    if not normalise:
        return Value(leaf, parse_english_number(leaf))
    return _parse_string_cached(leaf) if len(leaf) <= MAX_CACHED_LENGTH else _parse_string(leaf)


def normalize_text(text: str) -> str:
    """Return `text` in lower case, with ASCII punctuation and single spaces."""
    if not text.isascii() or "`" in text:
        text = FRACTION_START.sub(" ", SUBSCRIPT_START.sub("_", SUPERSCRIPT_START.sub("^", text)))
        text = unicodedata.normalize("NFKC", text.translate(TYPOGRAPHY)).translate(TYPOGRAPHY)
    return " ".join(text.casefold().split())


def build_text_value(text: str) -> Value:
    return Value(SPACING.sub("", text), figures=extract_figures(text))


def _parse_string(leaf: str) -> Value:
    value = build_text_value(text := normalize_text(leaf))
    if not value.figures:
        return value
    numbers, unit, tax = NO_AMOUNT if CURRENCY_CODE_HOMOGRAPH.search(leaf) else parse_amount(text)
    return Value(
        value.text, numbers, unit, by_value=True, dates=parse_dates(text), figures=value.figures, tax=tax
    )


_parse_string_cached = lru_cache(maxsize=20_000)(_parse_string)


def parse_english_number(text: str) -> dict[str, Decimal]:
    """Parse `text` as a number. If both decimal marks are valid, as in "1,234", use the point, as JSON does."""
    text = " ".join(text.split())
    interpretations = {} if IDENTIFIER.search(text) else parse_number_interpretations(text)
    number = interpretations.get(".", interpretations.get(","))
    return {} if number is None else {"": number}


def extract_figures(text: str) -> tuple[str, ...]:
    return tuple(FIGURE.findall(GROUPING.sub("", text).replace(",", ".").replace("−", "-")))


def compare_values(
    first: Value, second: Value, styles: tuple[Style, Style], *, similarity: float, tolerance: Decimal | None
) -> ValueMatch:
    """Compare `first` and `second`. `similarity` tolerates typos in text, but not in figures, amounts or dates."""
    has_same_text = first.text == second.text
    by_value = tolerance is not None or (first.by_value and second.by_value)
    if first.dates and second.dates and not (first.numbers and second.numbers):
        orders = styles[0].dates, styles[1].dates
        return _compare_interpretations(
            first.dates, second.dates, orders, ParsedDate.is_equivalent, "dates", has_same_text
        )
    if by_value and first.numbers and second.numbers:
        return _compare_amounts(
            first, second, (styles[0].decimal, styles[1].decimal), tolerance or Decimal(0)
        )
    if has_same_text:
        return EQUAL
    if similarity == 1 or first.figures != second.figures:
        return NOT_EQUAL
    return ValueMatch(Indel.normalized_similarity(first.text, second.text) >= similarity - EPSILON)


def _compare_amounts(
    first: Value, second: Value, marks: tuple[Convention, Convention], tolerance: Decimal
) -> ValueMatch:
    """Compare two amounts within `tolerance`.

    A bare number takes the other's currency and tax mark. It matches a percentage as a figure or as a fraction.
    """
    if first.tax and second.tax and first.tax != second.tax:
        return NOT_EQUAL
    if first.unit and second.unit and first.unit.isdisjoint(second.unit):
        return NOT_EQUAL

    def is_equal(one: Decimal, other: Decimal) -> bool:
        if first.unit == PERCENT and not second.unit and abs(one / 100 - other) <= tolerance:
            return True
        if second.unit == PERCENT and not first.unit and abs(one - other / 100) <= tolerance:
            return True
        return one == other or abs(one - other) <= tolerance

    return _compare_interpretations(
        first.numbers, second.numbers, marks, is_equal, "decimal", first.text == second.text
    )


def select_likely_interpretations[Reading](
    interpretations: Mapping[str, Reading], convention: Convention
) -> Mapping[str, Reading]:
    """Return the `interpretations` that `convention` allows. Year-first is kept only if chosen, or if it is the
    only one.
    """
    if convention.choice in interpretations:
        return {convention.choice: interpretations[convention.choice]}
    return {
        key: interpretation for key, interpretation in interpretations.items() if key != YEAR_FIRST
    } or interpretations


def _compare_interpretations[Reading](
    first: Mapping[str, Reading],
    second: Mapping[str, Reading],
    conventions: tuple[Convention, Convention],
    is_equal: Callable[[Reading, Reading], bool],
    option: str,
    has_same_text: bool,
) -> ValueMatch:
    """Compare `first` and `second` under `conventions`. An ambiguous value may match, and `option` is then
    reported.
    """
    if not any(is_equal(one, other) for one in first.values() for other in second.values()):
        return NOT_EQUAL
    if has_same_text and not all(convention.is_certain for convention in conventions):
        return EQUAL
    first_candidates, second_candidates = (
        select_likely_interpretations(first, conventions[0]),
        select_likely_interpretations(second, conventions[1]),
    )
    equalities = [
        is_equal(first_candidates[key], second_candidates[key])
        for key in first_candidates.keys() & second_candidates.keys()
    ]
    if equalities and all(equalities):
        return EQUAL
    if any(is_equal(one, other) for one in first_candidates.values() for other in second_candidates.values()):
        is_ambiguous = [
            len(set(interpretations.values())) > 1
            for interpretations in (first_candidates, second_candidates)
        ]
        guessed = any(map(_depends_on_guess, (first, second), conventions, strict=True))
        # Two ambiguous values are assumed to follow one convention: 04/03 is not 03/04.
        return ValueMatch(not all(is_ambiguous), option if any(is_ambiguous) or guessed else "")
    first_candidates, second_candidates = (
        _select_possible_interpretations(first, conventions[0]),
        _select_possible_interpretations(second, conventions[1]),
    )
    could_agree = any(
        is_equal(one, other) for one in first_candidates.values() for other in second_candidates.values()
    )
    return ValueMatch(False, option if could_agree else "")


def _depends_on_guess[Reading](interpretations: Mapping[str, Reading], convention: Convention) -> bool:
    return (
        convention.is_guessed
        and len(set(select_likely_interpretations(interpretations, Convention()).values())) > 1
    )


def _select_possible_interpretations[Reading](
    interpretations: Mapping[str, Reading], convention: Convention
) -> Mapping[str, Reading]:
    """Return the `interpretations` that `convention` does not exclude.

    Other values can exclude day-first or month-first, but rarely year-first: 24/03/26 fits both.
    """
    if not convention.is_certain:
        return interpretations
    return {
        **select_likely_interpretations(interpretations, convention),
        **{key: interpretations[key] for key in interpretations.keys() & {YEAR_FIRST}},
    }
