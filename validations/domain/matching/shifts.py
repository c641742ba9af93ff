"""Computes the sensitivity of a score to the guessed conventions."""

from typing import get_args

from validations.domain.content.tags import Json
from validations.domain.matching.agreement import MatchResult, match_aligned
from validations.domain.matching.conventions import Conventions, assume_choice
from validations.domain.matching.guesses import copy_guesses
from validations.domain.matching.options import DateOrder, DecimalMark, MatchOptions
from validations.domain.matching.shapes import align_shapes

CHOICES = {"dates": get_args(DateOrder), "decimal": get_args(DecimalMark)}
# `CHOICES` apply to both sides. In this extra case, the output follows one convention, and its reference another.
OPPOSITE = "opposite"

Shifts = dict[str, dict[str, float]]  # by option, then by choice: what that choice would add to a score


def compute_shifts(
    result: MatchResult,
    reference: Json,
    output: Json,
    options: MatchOptions,
    conventions: tuple[Conventions, Conventions],
) -> Shifts:
    """Return the change in the F1 of `result` under each alternative convention. Empty if nothing was guessed.

    Each choice is matched again, since it can change how a list is paired.
    """
    if not result.ambiguous_choices or (base_f1 := result.f1) is None:
        return {}
    expected, produced = align_shapes(reference, output)
    reference_conventions, output_conventions = copy_guesses(*conventions), conventions[1]

    def compute_shift(configured_options: MatchOptions, sides: tuple[Conventions, Conventions]) -> float:
        return (match_aligned(expected, produced, configured_options, sides).f1 or 0) - base_f1

    shifts = {}
    for option, choices in CHOICES.items():
        if getattr(options, option) or result.ambiguous_choices.isdisjoint(choices):
            continue
        shifts_by_choice = {
            choice: compute_shift(
                options.model_copy(update={option: choice}), (reference_conventions, output_conventions)
            )
            for choice in choices
            if choice in result.ambiguous_choices
        }
        opposed = (
            assume_choice(reference_conventions, expected, option, choices[0]),
            assume_choice(output_conventions, produced, option, choices[1]),
        )
        shifts_by_choice[OPPOSITE] = compute_shift(options, opposed)
        if any(shifts_by_choice.values()):
            shifts[option] = {choice: amount for choice, amount in shifts_by_choice.items() if amount}
    return shifts
