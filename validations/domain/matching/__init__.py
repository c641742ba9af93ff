"""Matches an output with its reference: F1 over leaves, and the outcome of each leaf."""

from validations.domain.matching.agreement import Ambiguity, LeafRow, MatchResult, match_output
from validations.domain.matching.conventions import Conventions, infer_conventions
from validations.domain.matching.guesses import add_guesses
from validations.domain.matching.options import MatchOptions
from validations.domain.matching.shapes import align_shapes, has_common_field, is_empty
from validations.domain.matching.shifts import Shifts, compute_shifts

__all__ = [
    "Ambiguity",
    "Conventions",
    "LeafRow",
    "MatchOptions",
    "MatchResult",
    "Shifts",
    "add_guesses",
    "align_shapes",
    "compute_shifts",
    "has_common_field",
    "infer_conventions",
    "is_empty",
    "match_output",
]
