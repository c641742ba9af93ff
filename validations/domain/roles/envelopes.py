"""Unwraps content from a JSON envelope, so that adding or removing one is not an edit."""

from collections.abc import Callable, Iterator, Sequence

from validations.domain.content.tags import Json
from validations.domain.roles import Role
from validations.domain.roles.links import Node
from validations.domain.roles.outputs import Output, compute_dice, is_version

MAX_DEPTH = 3

type Path = tuple[str | int, ...]
type Parser = Callable[[Json], Output]


def unwrap_envelopes(nodes: Sequence[Node], parse: Parser) -> None:
    """Replace the output of each node that wraps the content. `parse` turns a JSON value into an output."""
    for node in nodes:
        parent = node.parent
        if (
            not parent
            or not node.is_content
            or node.role == Role.DRAFT
            or parent.output.fields & node.output.fields
        ):
            continue
        if path := _find_body(node.output, parent.output):
            node.output = parse(_get_value(node.output.content, path))
        if path := _find_body(parent.output, node.output):
            fields = parent.output.fields
            for other in nodes[: nodes.index(node)]:
                if other.is_content and other.output.fields == fields:
                    other.output = parse(_get_value(other.output.content, path))


def _find_body(envelope: Output, content: Output) -> Path:
    """Return the path of the part of `envelope` that is a version of `content`, or () if the whole is closer."""
    if envelope.is_page or (content.is_json and envelope.fields & content.fields):
        return ()
    parts = {
        path: Output(value, not isinstance(value, str)) for path, value in _iter_parts(envelope.content, ())
    }
    # Of equal matches, prefer the one that has the fields of `content`, then the innermost.
    path = max(
        parts,
        key=lambda path: (
            compute_dice(parts[path].bigrams, content.bigrams),
            bool(parts[path].fields & content.fields),
            len(path),
        ),
    )
    return path if is_version(content, parts[path]) or is_version(parts[path], content) else ()


def _iter_parts(value: Json, path: Path) -> Iterator[tuple[Path, Json]]:
    if isinstance(value, str | dict | list):
        yield path, value
    if len(path) < MAX_DEPTH and isinstance(value, dict | list):
        # The items of a longer list are parts of the content, not wrappers of it.
        children = value.items() if isinstance(value, dict) else enumerate(value if len(value) == 1 else [])
        for key, child in children:
            yield from _iter_parts(child, (*path, key))


def _get_value(content: Json, path: Path) -> Json:
    for key in path:
        content = content[key]
    return content
