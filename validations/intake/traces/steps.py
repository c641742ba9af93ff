"""Selects the spans that are a trace's steps. Roles are inferred later, as for any recorded run."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from validations.domain.content.tags import Json
from validations.domain.roles import Role
from validations.domain.text.words import truncate_text
from validations.intake.traces.span import SpanKind
from validations.intake.traces.tree import SpanNode, find_step_parent, list_texts

MAX_STEP_DEPTH = 3
EXCERPT_LENGTH = 80
PATH_SEPARATOR = " › "
TOOL_TURN_SUFFIX = " (tool call)"
# Generic span names for model calls. Two calls with such a name are not iterations of one step.
GENERIC_CALL_NAME = re.compile(
    r"chat|completion|generat(?:e_content|eText|eObject)|-generation|^responses?\b|llm|^messages|^ai\.|^Runnable",
    re.IGNORECASE,
)

# By a span's path: {"step": bool, "may": [...]}.
type StepChoices = Mapping[str, Mapping[str, Json]]


@dataclass(frozen=True)
class StepCandidate:
    """A span that is a step, or can be chosen as one. The iterations of a loop share a `path`."""

    path: str
    node: SpanNode
    is_step: bool
    role_hint: Role | None

    @property
    def excerpt(self) -> str:
        return truncate_text(" ".join(list_texts(self.node.output)), EXCERPT_LENGTH)


def list_candidates(root: SpanNode, choices: StepChoices) -> list[StepCandidate]:
    """Return the step candidates by start time. The default steps are the children of `find_step_parent(root)`."""
    return list(_iterate_candidates(find_step_parent(root), choices, (), is_inside_step=False))


def _iterate_candidates(
    parent: SpanNode, choices: StepChoices, ancestors: tuple[str, ...], *, is_inside_step: bool
) -> Iterator[StepCandidate]:
    children = [
        child for child in parent.children if child.span.kind != SpanKind.UTILITY and not child.span.failed
    ]
    has_parts = sum(child.output is not None for child in children) > 1
    tool_turns = _find_tool_turns(children)
    for index, (node, name) in enumerate(zip(children, _name_nodes(children, tool_turns), strict=True)):
        names = (*ancestors, name)
        path = PATH_SEPARATOR.join(names)
        is_default = not ancestors and _is_default_step(node, children[index + 1 :])
        is_step = not is_inside_step and bool(choices.get(path, {}).get("step", is_default))
        # Deeper spans are offered only where a step has several parts.
        if is_step or not ancestors or (has_parts and node.output is not None):
            is_auxiliary = node in tool_turns or node.span.kind == SpanKind.CHECK
            hint = Role.AUXILIARY if is_auxiliary else Role.CONTEXT if _is_lookup_only(node) else None
            yield StepCandidate(path, node, is_step, hint)
        if len(names) < MAX_STEP_DEPTH:
            yield from _iterate_candidates(node, choices, names, is_inside_step=is_inside_step or is_step)


def _find_tool_turns(siblings: Sequence[SpanNode]) -> set[SpanNode]:
    """Return the nodes whose tool call was executed. A tool call with no result is a structured output."""
    active = [node for node in siblings if node.output_span or node.find_spans(SpanKind.LOOKUP)]
    return {
        node
        for node, following in pairwise(active)
        if node.output_span
        and node.output_span.calls_tool
        and (_is_lookup_only(following) or any(inner.span.follows_tool for inner in following.walk()))
    }


def _name_nodes(siblings: Sequence[SpanNode], tool_turns: set[SpanNode]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    for node in siblings:
        name = node.span.name or "step"
        if node in tool_turns:
            yield name + TOOL_TURN_SUFFIX
            continue
        counts[name] += 1
        is_generic = (
            node.span.kind == SpanKind.MODEL or name.startswith("Runnable")
        ) and GENERIC_CALL_NAME.search(name)
        yield f"{name} {counts[name]}" if is_generic and counts[name] > 1 else name


def _is_lookup_only(node: SpanNode) -> bool:
    is_lookup = node.span.kind == SpanKind.LOOKUP
    return is_lookup or (bool(node.find_spans(SpanKind.LOOKUP)) and not node.find_spans(SpanKind.MODEL))


def _is_default_step(node: SpanNode, later_siblings: Sequence[SpanNode]) -> bool:
    """Return True if `node` may have changed the text.

    An unreadable span still counts, so that its changes are not attributed to the next step.
    """
    if node.span.role:
        return True
    if node.output_span:
        return not _is_pass_through(node)
    if node.span.kind != SpanKind.OTHER or node.span.updates_state or _is_lookup_only(node):
        return False
    # It recorded no output and called no model. The next step's input, if recorded, shows whether the text changed.
    following = next(
        (other for other in later_siblings if other.output_span and not _is_lookup_only(other)), None
    )
    return following is not None and following.input_span is None


def _is_pass_through(node: SpanNode) -> bool:
    """Return True for one of LangChain's unnamed parts that returns its input."""
    if not node.span.name.startswith("Runnable") or node.find_spans(SpanKind.MODEL) or node.unreadable:
        return False
    return set(list_texts(node.output)) <= set(list_texts(node.span.input))
