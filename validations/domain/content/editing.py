"""Removes and inserts elements in a copy of the content."""

from collections.abc import Collection

from validations.domain.content.tags import Json, normalize_tag


def remove_leaves(content: Json, keys: Collection[str], path: str = "") -> Json:
    """Return a copy of `content` without the leaves whose key is in `keys`."""

    def is_kept(child: Json, child_path: str) -> bool:
        return isinstance(child, dict | list) or normalize_tag(child_path) not in keys

    if isinstance(content, dict):
        children = ((name, child, f"{path}.{name}" if path else name) for name, child in content.items())
        return {
            name: remove_leaves(child, keys, child_path)
            for name, child, child_path in children
            if is_kept(child, child_path)
        }
    if isinstance(content, list):
        items = ((child, f"{path}[{index}]") for index, child in enumerate(content))
        return [
            remove_leaves(child, keys, child_path)
            for child, child_path in items
            if is_kept(child, child_path)
        ]
    return content


def insert_element(content: dict[str, Json], tag: str, text: str, *, before: str = "") -> dict[str, Json]:
    """Return a copy of `content` with `text` under `tag`, before the top-level tag `before`, or else last."""
    items = list(content.items())
    items.insert(list(content).index(before) if before in content else len(items), (tag, text))
    return dict(items)
