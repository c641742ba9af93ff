"""Builds a document's tree of parsed leaves, without its ignored and empty parts."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from validations.domain.content.tags import Json
from validations.domain.matching.conventions import Conventions, resolve_style
from validations.domain.matching.options import MatchOptions
from validations.domain.matching.values import Style, Value, ValueMatch, compare_values, parse_value

NO_STYLE = Style()


@dataclass(frozen=True, slots=True)
class Leaf:
    field: str
    written: Json
    value: Value
    style: Style
    weight: float
    tolerance: Decimal | None
    similarity: float

    def compare_with(self, other: Leaf) -> ValueMatch:
        styles = self.style, other.style
        return compare_values(
            self.value, other.value, styles, similarity=self.similarity, tolerance=self.tolerance
        )


@dataclass(frozen=True, slots=True)
class ListNode:
    field: str
    items: dict[int, Node]


Node = Leaf | ListNode | dict[str, "Node"]
Items = dict[int, Node]
LeafPair = tuple[str, Leaf | None, Leaf | None]


def join_path(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def compute_identity(node: Node | None) -> Hashable:
    if isinstance(node, dict):
        return frozenset((name, compute_identity(child)) for name, child in node.items())
    if isinstance(node, ListNode):
        return frozenset(Counter(map(compute_identity, node.items.values())).items())
    return node and node.value.compute_identity(node.style)


def get_key_node(node: Node | None, key: str) -> Node | None:
    if not isinstance(node, dict):
        return None
    name, dot, rest = key.partition(".")
    return node.get(key) or (get_key_node(node.get(name), rest) if dot else None)


def iter_tree_leaves(node: Node) -> Iterator[Leaf]:
    if isinstance(node, Leaf):
        yield node
    else:
        for child in (node if isinstance(node, dict) else node.items).values():
            yield from iter_tree_leaves(child)


def build_tree(document: Json, options: MatchOptions, conventions: Conventions) -> Node | None:
    def build_leaf(value: Json, field: str) -> Leaf:
        resolved = options.get_field_options(field)
        weight = 1.0 if resolved.weight is None else resolved.weight
        tolerance = None if resolved.tolerance is None else Decimal(str(resolved.tolerance))
        parsed_value = parse_value(value, normalise=options.normalise, as_text=resolved.type == "text")
        style = (
            resolve_style(resolved, options, conventions.get(field, {})) if parsed_value.figures else NO_STYLE
        )
        return Leaf(field, value, parsed_value, style, weight, tolerance, options.similarity)

    def build_node(value: Json, field: str) -> Node | None:
        if field and options.is_ignored(field):
            return None
        if isinstance(value, dict):
            children = ((name, build_node(child, join_path(field, name))) for name, child in value.items())
            return {name: child for name, child in children if child} or None
        if isinstance(value, list):
            items = {
                index: resolved for index, item in enumerate(value) if (resolved := build_node(item, field))
            }
            return ListNode(field, items) if items else None
        return None if value is None or not str(value).strip() else build_leaf(value, field)

    return build_node(document, "")
