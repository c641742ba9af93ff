"""Pairs the items of an output's list with those of its reference's list."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from validations.domain.errors import InputError
from validations.domain.matching.assignment import (
    Assignment,
    Features,
    solve_assignment,
    solve_assignment_lazily,
)
from validations.domain.matching.options import MatchOptions
from validations.domain.matching.trees import (
    Items,
    Leaf,
    ListNode,
    Node,
    compute_identity,
    get_key_node,
    iter_tree_leaves,
)

# Up to this many pairs of items, all are tried. In longer lists, identical items pair up first.
MAX_EXHAUSTIVE_PAIRS = 400
MAX_PAIRS = 9_000_000
# Among pairings of equal F1, the one that pairs the most leaves is the easiest to read.
TIE_BREAK = 1e-9


def _group_items(items: Items, get_key: Callable[[Node], Hashable]) -> dict[Hashable, Items]:
    groups: dict[Hashable, Items] = defaultdict(dict)
    for index, item in items.items():
        groups[get_key(item)][index] = item
    return groups


def exclude_indexes(items: Items, indexes: Iterable[int]) -> Items:
    excluded = set(indexes)
    return {index: item for index, item in items.items() if index not in excluded}


def _find_key_matches(left: Items, right: Items, key: str) -> dict[int, list[int]]:
    """Map each index of `left` to those of `right` with an equivalent `key`.

    Equivalent keys need not be identical: an amount and a bare number, or an ambiguous date.
    """
    blocks: dict[Hashable, dict[int, Leaf]] = defaultdict(dict)
    for index, item in right.items():
        if isinstance(key_leaf := get_key_node(item, key), Leaf) and key_leaf.value.figures:
            for right_key in key_leaf.value.blocking_keys:
                blocks[right_key][index] = key_leaf
    candidate_indexes = {}
    for index, item in left.items():
        if isinstance(key_leaf := get_key_node(item, key), Leaf):
            candidates = {
                right_index: other
                for blocking_key in key_leaf.value.blocking_keys
                for right_index, other in blocks[blocking_key].items()
            }
            candidate_indexes[index] = sorted(
                right_index
                for right_index, other in candidates.items()
                if key_leaf.compare_with(other).is_equal
            )
    return candidate_indexes


class ListPairing:
    def __init__(self, options: MatchOptions) -> None:
        self.options = options

    def pair_items(self, left: Items, right: Items, field: str) -> Assignment:
        if key := self.options.get_field_options(field).key:
            return self._pair_by_key(left, right, field, key)
        if self.options.lists == "position":
            return [(index, index) for index in left if index in right]
        return self._pair_unordered(left, right, field)

    def _pair_by_key(self, left: Items, right: Items, field: str, key: str) -> Assignment:
        left_groups, right_groups = (
            _group_items(items, lambda item: compute_identity(get_key_node(item, key)))
            for items in (left, right)
        )
        pairs = [
            pair
            for name in left_groups
            for pair in self._pair_unordered(left_groups[name], right_groups[name], field)
        ]
        unpaired = exclude_indexes(left, dict(pairs)), exclude_indexes(right, dict(pairs).values())
        return pairs + self._pair_by_equivalent_keys(*unpaired, field, key)

    def _pair_by_equivalent_keys(self, left: Items, right: Items, field: str, key: str) -> Assignment:
        """Pair items whose `key` is equivalent. Items with the same candidates are assigned together."""
        items_by_candidates: dict[tuple[int, ...], Items] = defaultdict(dict)
        for index, right_indexes in _find_key_matches(left, right, key).items():
            items_by_candidates[tuple(right_indexes)][index] = left[index]
        pairs: Assignment = []
        paired_indexes: set[int] = set()
        for candidate_indexes, items in items_by_candidates.items():
            unpaired = {
                right_index: right[right_index]
                for right_index in candidate_indexes
                if right_index not in paired_indexes
            }
            new_pairs = self._pair_unordered(items, unpaired, field)
            pairs += new_pairs
            paired_indexes.update(right_index for _index, right_index in new_pairs)
        return pairs

    def _pair_unordered(self, left: Items, right: Items, field: str) -> Assignment:
        pairs: Assignment = []
        if len(left) * len(right) > MAX_EXHAUSTIVE_PAIRS:
            left_groups, right_groups = (
                _group_items(left, compute_identity),
                _group_items(right, compute_identity),
            )
            pairs = [
                pair
                for name in left_groups
                for pair in zip(left_groups[name], right_groups[name], strict=False)
            ]
            left, right = exclude_indexes(left, dict(pairs)), exclude_indexes(right, dict(pairs).values())
        if len(left) * len(right) > MAX_PAIRS:
            raise InputError(
                f'The list "{field}" has too many differing items to pair up ({len(left)} and {len(right)}). '
                'Give it a "key" under "fields", or set "lists" to "position".'
            )
        return pairs + self._find_optimal_pairs(left, right)

    def _find_optimal_pairs(self, left: Items, right: Items) -> Assignment:
        """Return the pairing with the largest matched weight, which has the highest F1."""
        if len(left) * len(right) <= 1:
            return list(zip(left, right, strict=False))
        left_nodes, right_nodes = list(left.values()), list(right.values())
        if len(left) * len(right) <= MAX_EXHAUSTIVE_PAIRS:
            assignment = solve_assignment(
                [
                    [self._compute_gain(left_node, right_node) for right_node in right_nodes]
                    for left_node in left_nodes
                ]
            )
        else:
            left_features = [self._extract_features(item) for item in left_nodes]
            right_features = [self._extract_features(item) for item in right_nodes]
            assignment = solve_assignment_lazily(
                left_features,
                right_features,
                lambda row, column: self._compute_gain(left_nodes[row], right_nodes[column]),
            )
        rows, columns = list(left), list(right)
        return [(rows[row], columns[column]) for row, column in assignment]

    def _extract_features(self, item: Node) -> Features:
        return [
            ((leaf.field, blocking_key), leaf.weight)
            for leaf in iter_tree_leaves(item)
            for blocking_key in self._get_blocking_keys(leaf)
        ]

    def _get_blocking_keys(self, leaf: Leaf) -> set[Hashable]:
        """Return keys such that any leaf equivalent to `leaf` shares at least one."""
        value = leaf.value
        if leaf.tolerance or (self.options.similarity < 1 and not self.options.normalise):
            return {None}
        if self.options.similarity < 1 and not (value.numbers or value.dates):
            return {value.figures}
        return value.blocking_keys

    def _compute_gain(self, expected: Node, produced: Node) -> float:
        if isinstance(expected, Leaf) and isinstance(produced, Leaf):
            return expected.weight * (1 if expected.compare_with(produced).is_equal else TIE_BREAK)
        if isinstance(expected, dict) and isinstance(produced, dict):
            return sum(
                self._compute_gain(child, produced[name])
                for name, child in expected.items()
                if name in produced
            )
        if isinstance(expected, ListNode) and isinstance(produced, ListNode):
            pairs = self.pair_items(expected.items, produced.items, expected.field)
            return sum(
                self._compute_gain(expected.items[left_index], produced.items[right_index])
                for left_index, right_index in pairs
            )
        return 0
