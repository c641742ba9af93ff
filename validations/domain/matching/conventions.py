"""Infers the date order and decimal mark of each field from its values, for references or for outputs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from validations.domain.content.tags import Json
from validations.domain.matching.dates import ANY_ORDER, YEAR_FIRST
from validations.domain.matching.options import FieldOptions, MatchOptions
from validations.domain.matching.values import Convention, Style, parse_value

# The share of a field's unambiguous values that decides it. Real references have a few in another style.
MIN_MAJORITY_SHARE = 0.8
# This many unanimous values make a convention certain. A single one may be a typo.
MIN_UNANIMOUS_VOTES = 3

# By field, then by `dates` or `decimal`: the number of unambiguous values for each choice.
Conventions = dict[str, dict[str, dict[str, int]]]
# The keys of the additional votes from `guesses.add_guesses`.
GUESSED_KEYS = {"dates": "guessed dates", "decimal": "guessed decimal"}


def infer_conventions(documents: Iterable[Json]) -> Conventions:
    """Count the convention votes in `documents`: all references, or all outputs of one workflow. The result is
    JSON.
    """
    votes: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for document in documents:
        for field, leaf in iter_fields(document):
            if isinstance(leaf, str):
                for option, choice in _detect_choices(leaf):
                    votes[field][option][choice] += 1
    return {
        field: {option: dict(count) for option, count in field_votes.items()}
        for field, field_votes in votes.items()
    }


def iter_fields(value: Json, field: str = "") -> Iterator[tuple[str, Json]]:
    """Yield each leaf of `value` with its field, which is its path without indexes."""
    if isinstance(value, dict):
        for name, child in value.items():
            yield from iter_fields(child, f"{field}.{name}" if field else name)
    elif isinstance(value, list):
        for child in value:
            yield from iter_fields(child, field)
    else:
        yield field, value


def _detect_choices(text: str) -> Iterator[tuple[str, str]]:
    value = parse_value(text, normalise=True)
    if len(value.numbers) == 1:
        yield "decimal", next(iter(value.numbers))
    orders = value.dates.keys() - {YEAR_FIRST, ANY_ORDER}
    if len(orders) == 1 and not value.numbers:
        yield "dates", orders.pop()


def assume_choice(conventions: Conventions, document: Json, option: str, choice: str) -> Conventions:
    """Return the `conventions` of the fields of `document`, with `choice` as the guess where `option` is undecided."""
    assumed = {}
    for field, _leaf in iter_fields(document):
        field_votes = assumed[field] = dict(conventions.get(field, {}))
        if not _decide_by_votes(field_votes.get(option, {}), None).choice:
            field_votes.pop(option, None)
            field_votes[GUESSED_KEYS[option]] = {choice: 1}
    return assumed


def resolve_style(
    field_options: FieldOptions, options: MatchOptions, votes: dict[str, dict[str, int]]
) -> Style:
    return Style(
        _resolve_convention("dates", votes, field_options.dates or options.dates),
        _resolve_convention("decimal", votes, field_options.decimal or options.decimal),
    )


def _resolve_convention(option: str, votes: dict[str, dict[str, int]], configured: str | None) -> Convention:
    if not configured and option not in votes and (guesses := votes.get(GUESSED_KEYS[option])):
        return Convention(max(sorted(guesses), key=guesses.__getitem__), is_guessed=True)
    return _decide_by_votes(votes.get(option, {}), configured)


def _decide_by_votes(votes: dict[str, int], configured: str | None) -> Convention:
    total, leader = sum(votes.values()), max(votes, key=votes.__getitem__, default="")
    majority_choice = leader if total and votes[leader] >= MIN_MAJORITY_SHARE * total else ""
    if configured in (YEAR_FIRST, majority_choice):
        return Convention(configured, is_certain=True)
    if configured and not (majority_choice and votes[majority_choice] >= MIN_UNANIMOUS_VOTES):
        return Convention(configured, is_certain=not votes)
    return Convention(majority_choice, is_certain=len(votes) == 1 and total >= MIN_UNANIMOUS_VOTES)
