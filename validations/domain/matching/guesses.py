"""Guesses an undecided convention once per field, rather than once per value."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping

from validations.domain.content.tags import Json
from validations.domain.matching.conventions import GUESSED_KEYS, Conventions, iter_fields, resolve_style
from validations.domain.matching.options import MatchOptions
from validations.domain.matching.values import parse_value, select_likely_interpretations

Interpretations = Mapping[str, Hashable]  # one value under each remaining convention
NO_OPTIONS = MatchOptions()


def add_guesses(
    pairs: Iterable[tuple[Json, Json]], references: Conventions, outputs: Conventions
) -> Conventions:
    """Return `outputs` with, for each convention, the number of values that it makes equal in `pairs`."""
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for reference, output in pairs:
        expected, produced = (
            _collect_interpretations(reference, references),
            _collect_interpretations(output, outputs),
        )
        for key in expected.keys() & produced.keys():
            votes[key].update(_find_matching_choices(expected[key], produced[key]))
            votes[key].update(_find_matching_choices(produced[key], expected[key]))
    guessed = {field: dict(field_votes) for field, field_votes in outputs.items()}
    for (field, option), count in votes.items():
        if count:
            guessed.setdefault(field, {})[GUESSED_KEYS[option]] = dict(count)
    return guessed


def copy_guesses(references: Conventions, outputs: Conventions) -> Conventions:
    """Return `references` with the guesses of `outputs`."""
    shared = dict(references)
    for field, field_votes in outputs.items():
        if guesses := {key: field_votes[key] for key in GUESSED_KEYS.values() if key in field_votes}:
            shared[field] = references.get(field, {}) | guesses
    return shared


def _collect_interpretations(
    document: Json, conventions: Conventions
) -> dict[tuple[str, str], list[Interpretations]]:
    """Return the interpretations of each value of `document`, by field and option."""
    interpretations: dict[tuple[str, str], list[Interpretations]] = defaultdict(list)
    for field, leaf in iter_fields(document):
        if leaf is None or not (value := parse_value(leaf, normalise=True)).figures:
            continue
        style = resolve_style(NO_OPTIONS.get_field_options(field), NO_OPTIONS, conventions.get(field, {}))
        if value.numbers:
            interpretations[field, "decimal"].append(
                select_likely_interpretations(value.numbers, style.decimal)
            )
        elif value.dates:
            days = select_likely_interpretations(value.dates, style.dates)
            interpretations[field, "dates"].append(
                {order: (m.year, m.month, m.day) for order, m in days.items()}
            )
    return interpretations


def _find_matching_choices(values: list[Interpretations], others: list[Interpretations]) -> Iterator[str]:
    """For each of `values`, yield the only convention under which it equals an unambiguous value of `others`."""
    unambiguous = {
        interpretation
        for other in others
        if len(set(other.values())) == 1
        for interpretation in other.values()
    }
    for value in values:
        matching_choices = [
            choice for choice, interpretation in value.items() if interpretation in unambiguous
        ]
        if len(value) > 1 and len(matching_choices) == 1:
            yield matching_choices[0]
