"""Shortens long names for charts and headings, and keeps them distinct."""

from collections import defaultdict
from collections.abc import Iterable

PREFIX_LENGTH = 8  # leading characters kept when a name is truncated around a difference
CONTEXT_LENGTH = 4  # characters kept before the first differing character


def build_distinct_labels(names: Iterable[str], max_length: int) -> dict[str, str]:
    """Return a unique label of at most `max_length` characters for each of `names`."""
    names_by_label = defaultdict(list)
    for name in dict.fromkeys(names):
        names_by_label[_truncate_middle(name, max_length)].append(name)
    labels: dict[str, str] = {}
    for label, group in names_by_label.items():
        for name in group:
            unique_label = label if len(group) == 1 else _truncate_around_difference(name, group, max_length)
            if unique_label in labels.values():
                suffix = f" #{len(labels) + 1}"
                unique_label = unique_label[: max_length - len(suffix)] + suffix
            labels[name] = unique_label
    return labels


def _truncate_middle(name: str, max_length: int) -> str:
    if len(name) <= max_length:
        return name
    tail_length = max_length // 2
    return f"{name[: max_length - tail_length - 1]}…{name[-tail_length:]}"


def _truncate_around_difference(name: str, group: list[str], max_length: int) -> str:
    columns = enumerate(zip(*group, strict=False))
    common_length = next((index for index, letters in columns if len(set(letters)) > 1), min(map(len, group)))
    remainder = name[max(PREFIX_LENGTH, common_length - CONTEXT_LENGTH) :]
    available_length = max_length - PREFIX_LENGTH - 1
    if len(remainder) > available_length:
        remainder = remainder[: available_length - 1] + "…"
    return f"{name[:PREFIX_LENGTH]}…{remainder}"
