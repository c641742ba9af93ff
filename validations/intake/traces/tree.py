"""Builds a trace's tree, and finds the span whose children are the steps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from validations.domain.content.tags import Json, iter_leaves
from validations.intake.traces.span import Span, SpanKind, Unreadable

MAX_DEPTH = 50
CLOCK_TOLERANCE = 0.002  # in seconds: exports round to the millisecond


def list_texts(content: Json) -> list[str]:
    return [value for _tag, value in iter_leaves(content) if isinstance(value, str) and value.strip()]


@dataclass(eq=False)
class SpanNode:
    span: Span
    children: list[SpanNode] = field(default_factory=list)

    def walk(self) -> Iterator[SpanNode]:
        yield self
        for child in self.children:
            yield from child.walk()

    def find_spans(self, kind: SpanKind) -> list[Span]:
        return [node.span for node in self.walk() if node.span.kind == kind]

    @cached_property
    def output_span(self) -> Span | None:
        """The span that has this node's output, readable or not: itself, or else the last writer inside it."""
        span = self.span
        writers = [child for child in self.writers if not span.calls_tool or child.find_spans(SpanKind.MODEL)]
        inner = max(writers, key=lambda child: child.span.end).output_span if writers else None
        # An agent's own output may join all its turns, so its last call is read instead.
        if (span.output is not None or span.unreadable) and not (span.calls_tool and inner):
            return span
        return inner or (span if span.kind == SpanKind.MODEL or span.unknown_attribute else None)

    @cached_property
    def writers(self) -> list[SpanNode]:
        """The children that produced an output, readable or not, other than lookups, checks and failed attempts."""
        return [
            child
            for child in self.children
            if child.span.kind not in (SpanKind.LOOKUP, SpanKind.CHECK)
            and not child.span.failed
            and child.output_span
        ]

    @property
    def output(self) -> Json:
        return self.output_span.output if self.output_span else None

    @property
    def unreadable(self) -> str:
        """Why there is no `output`. Blank if there is one."""
        if self.output is not None:
            return ""
        span = self.output_span or self.span
        return span.unreadable or (
            Unreadable.UNKNOWN_ATTRIBUTE if span.unknown_attribute else Unreadable.NOT_RECORDED
        )

    @property
    def input_span(self) -> Span | None:
        """The span that has this node's input: itself, or else the first one inside it."""
        return next((node.span for node in self.walk() if list_texts(node.span.input)), None)

    def list_billed_calls(self) -> list[Span]:
        """Return the innermost spans that report usage, since an outer one may repeat their sum."""
        inner = [span for child in self.children for span in child.list_billed_calls()]
        reports_usage = self.span.input_tokens or self.span.output_tokens or self.span.usd is not None
        return inner or ([self.span] if reports_usage else [])


def build_tree(spans: Iterable[Span]) -> SpanNode | None:
    """Return None until a root has arrived: a span without a parent, or else the local roots."""
    ordered = sorted(spans, key=lambda span: (span.start, -span.end))
    ids = {span.id for span in ordered}
    by_parent: dict[str, list[Span]] = {}
    for span in ordered:
        by_parent.setdefault(span.parent_id, []).append(span)
    orphans = [span for span in ordered if span.parent_id not in ids]
    roots = by_parent.get("") or [span for span in orphans if span.is_local_root]
    if not roots:
        return None
    root = roots[0]
    if not all(_encloses(root, other) for other in roots):  # sibling steps, whose parent was not exported
        root = Span(
            root.trace_id, f"parent of {root.id}", "", "", root.start, max(span.end for span in roots)
        )
    for orphan in orphans:
        if orphan is not root:
            by_parent.setdefault(_find_enclosing_span(root, orphan, by_parent).id, []).append(orphan)
    return SpanNode(root, _build_children(root, by_parent, MAX_DEPTH))


def _encloses(outer: Span, inner: Span) -> bool:
    return outer.start - CLOCK_TOLERANCE <= inner.start and inner.end <= outer.end + CLOCK_TOLERANCE


def _find_enclosing_span(root: Span, orphan: Span, by_parent: Mapping[str, list[Span]]) -> Span:
    """Langfuse drops other libraries' spans, so an orphan belongs to the innermost span that ran around it."""
    parent = root
    for _depth in range(MAX_DEPTH):
        enclosing = [
            child
            for child in by_parent.get(parent.id, [])
            if child.kind != SpanKind.MODEL
            and child.start <= orphan.start < child.end
            and _encloses(child, orphan)
        ]
        if len(enclosing) != 1:
            break
        parent = enclosing[0]
    return parent


def _build_children(parent: Span, by_parent: Mapping[str, Sequence[Span]], depth: int) -> list[SpanNode]:
    nodes: list[SpanNode] = []
    for span in by_parent.get(parent.id, []) if depth else []:
        children = _build_children(span, by_parent, depth - 1)
        nodes += children if span.kind == SpanKind.WRAPPER else [SpanNode(span, children)]
    return sorted(nodes, key=lambda node: (node.span.start, node.span.end))


def find_step_parent(root: SpanNode) -> SpanNode:
    """Return `root`, unless it only wraps the pipeline, as a web request's span does."""
    if len(root.writers) == 1 and _is_pipeline(root.writers[0]):
        return find_step_parent(root.writers[0])
    return root


def _is_pipeline(node: SpanNode) -> bool:
    if node.span.kind == SpanKind.WORKFLOW:
        return bool(node.writers)
    if len(node.writers) == 1:
        return _is_pipeline(node.writers[0])
    return sum(child.span.kind != SpanKind.MODEL for child in node.writers) > 1
