"""Pairs each leaf of an output with that of its reference, and computes the F1 score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import fsum
from typing import Literal, NamedTuple

from validations.domain.content.tags import Json
from validations.domain.matching.conventions import Conventions, infer_conventions
from validations.domain.matching.guesses import add_guesses, copy_guesses
from validations.domain.matching.lists import ListPairing, exclude_indexes
from validations.domain.matching.options import MatchOptions
from validations.domain.matching.shapes import align_shapes, is_empty
from validations.domain.matching.trees import Leaf, LeafPair, ListNode, Node, build_tree, join_path

LeafOutcome = Literal["correct", "wrong", "missing", "extra"]


@dataclass(frozen=True)
class LeafRow:
    """`path` is the reference's, or the output's for an extra item. `field` is the path without indexes."""

    path: str
    field: str
    expected: Json
    produced: Json
    outcome: LeafOutcome
    weight: float


class Ambiguity(NamedTuple):
    """A row whose outcome depends on a guess, and the option that would resolve it: `dates` or `decimal`."""

    row: LeafRow
    option: str


@dataclass(frozen=True)
class MatchResult:
    rows: tuple[LeafRow, ...]
    ambiguities: tuple[Ambiguity, ...] = ()
    ambiguous_choices: frozenset[str] = frozenset()  # the orders and decimal marks that may change the score
    empty_reference: bool = False
    reshaped: bool = False  # the output was decoded, wrapped or unwrapped

    @property
    def f1(self) -> float | None:
        """The F1 score, or None if the options exclude all leaves. A wrong leaf is a false positive and a false
        negative.
        """
        total = fsum(row.weight * (2 if row.outcome in ("correct", "wrong") else 1) for row in self.rows)
        if not total:
            return 1.0 if self.empty_reference else None
        return 2 * fsum(row.weight for row in self.rows if row.outcome == "correct") / total


def match_output(
    reference: Json,
    output: Json,
    options: MatchOptions | None = None,
    conventions: tuple[Conventions, Conventions] | None = None,
) -> MatchResult:
    """Match `output` with `reference`, after aligning their shapes.

    `conventions` are those of all references and of all the workflow's outputs; by default, of these two.
    """
    expected, produced = align_shapes(reference, output)
    reference_conventions, output_conventions = conventions or _infer_pair_conventions(expected, produced)
    result = match_aligned(
        expected,
        produced,
        options or MatchOptions(),
        (copy_guesses(reference_conventions, output_conventions), output_conventions),
    )
    return replace(result, empty_reference=is_empty(expected), reshaped=produced is not output)


def match_aligned(
    reference: Json, output: Json, options: MatchOptions, conventions: tuple[Conventions, Conventions]
) -> MatchResult:
    """Match `output` with `reference` without unwrapping either, each under its given `conventions`."""
    return _Matcher(options).match(reference, output, conventions)


def _infer_pair_conventions(reference: Json, output: Json) -> tuple[Conventions, Conventions]:
    reference_conventions = infer_conventions([reference])
    return reference_conventions, add_guesses(
        [(reference, output)], reference_conventions, infer_conventions([output])
    )


class _Matcher:
    def __init__(self, options: MatchOptions) -> None:
        self.options = options
        self.lists = ListPairing(options)

    def match(
        self, reference: Json, output: Json, conventions: tuple[Conventions, Conventions]
    ) -> MatchResult:
        reference_tree = build_tree(reference, self.options, conventions[0])
        output_tree = build_tree(output, self.options, conventions[1])
        rows, ambiguities = [], []
        ambiguous_choices: set[str] = set()
        for path, expected, produced in self._iter_leaf_pairs(reference_tree, output_tree, ""):
            leaf, ambiguous_option = expected or produced, ""
            assert leaf
            outcome: LeafOutcome = "missing" if expected else "extra"
            if expected and produced:
                is_equal, ambiguous_option = expected.compare_with(produced)
                outcome = "correct" if is_equal else "wrong"
            written = (expected and expected.written, produced and produced.written)
            rows.append(LeafRow(path, leaf.field, *written, outcome, leaf.weight))
            if ambiguous_option and leaf.weight:
                ambiguities.append(Ambiguity(rows[-1], ambiguous_option))
            # Under another interpretation, a list item may be paired differently.
            if ambiguous_option or (outcome != "correct" and path != leaf.field):
                ambiguous_choices.update(
                    *(side.value.find_ambiguous_choices(side.style) for side in (expected, produced) if side)
                )
        return MatchResult(tuple(rows), tuple(ambiguities), frozenset(ambiguous_choices))

    def _iter_leaf_pairs(self, expected: Node | None, produced: Node | None, path: str) -> Iterator[LeafPair]:
        """Yield each (path, expected leaf, produced leaf), in the reference's order."""
        if expected and produced and type(expected) is not type(produced):
            yield from self._iter_leaf_pairs(expected, None, path)
            yield from self._iter_leaf_pairs(None, produced, path)
        elif isinstance(expected, dict | None) and isinstance(produced, dict | None):
            left, right = expected or {}, produced or {}
            for name in left | right:
                yield from self._iter_leaf_pairs(left.get(name), right.get(name), join_path(path, name))
        elif isinstance(expected, ListNode | None) and isinstance(produced, ListNode | None):
            yield from self._iter_list_pairs(expected, produced, path)
        elif isinstance(expected, Leaf | None) and isinstance(produced, Leaf | None):
            yield path, expected, produced

    def _iter_list_pairs(
        self, expected: ListNode | None, produced: ListNode | None, path: str
    ) -> Iterator[LeafPair]:
        left, right = expected.items if expected else {}, produced.items if produced else {}
        paired_indexes = (
            dict(self.lists.pair_items(left, right, expected.field)) if expected and produced else {}
        )
        for index, item in left.items():
            paired_item = right[paired_indexes[index]] if index in paired_indexes else None
            yield from self._iter_leaf_pairs(item, paired_item, f"{path}[{index}]")
        for index, item in exclude_indexes(right, paired_indexes.values()).items():
            yield from self._iter_leaf_pairs(None, item, f"{path}[{index}]")
