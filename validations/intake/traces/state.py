"""Separates a shared state, such as LangGraph's, into what each step read and wrote."""

from collections.abc import Sequence
from dataclasses import dataclass

from validations.domain.content.tags import Json
from validations.domain.text.words import count_words
from validations.intake.traces.tree import SpanNode, list_texts

MIN_MAIN_TEXT_RATIO = 0.8
MAX_LABEL_WORDS = 3
MAX_SHORT_FIELD_WORDS = 15

type State = dict[str, Json]


@dataclass
class TraceContents:
    source: Json  # the run's input
    inputs: list[Json]  # one for each step, None if it is not known
    outputs: list[Json]


def extract_contents(source: Json, steps: Sequence[SpanNode]) -> TraceContents:
    contents = TraceContents(
        source, [step.input_span and step.input_span.input for step in steps], [step.output for step in steps]
    )
    if any(step.span.updates_state for step in steps) or sum(map(_adds_field, steps)) > 1:
        return _split_state(contents, steps)
    if any(_list_changed_numeric_fields(source, output) for output in contents.outputs):
        return contents
    if any(
        len(list_texts(output)) == 1 and _count_words(output) > MAX_LABEL_WORDS for output in contents.outputs
    ):
        return TraceContents(
            _extract_main_text(source),
            list(map(_extract_main_text, contents.inputs)),
            list(map(_extract_main_text, contents.outputs)),
        )
    return contents


def _count_words(content: Json) -> int:
    return sum(map(count_words, list_texts(content)))


def _extract_main_text(content: Json) -> Json:
    """Return the text that makes up nearly all of the object `content`, or else `content`."""
    texts = list_texts(content) if isinstance(content, dict) else []
    longest = max(texts, key=len, default="")
    is_main = (
        len(longest) >= MIN_MAIN_TEXT_RATIO * sum(map(len, texts)) and count_words(longest) > MAX_LABEL_WORDS
    )
    return longest if is_main else content


def _list_changed_numeric_fields(source: Json, state: Json) -> list[str]:
    """Return the short fields of `source` that contain digits, such as a price or an IBAN, and differ in `state`.

    They are content, unlike a status or a counter that starts at 0 or 1.
    """
    if not isinstance(source, dict) or not isinstance(state, dict):
        return []
    return [
        name
        for name, value in source.items()
        if value not in (0, 1)
        and state.get(name, value) != value
        and any(map(str.isdigit, str(value)))
        and _count_words(value) <= min(MAX_SHORT_FIELD_WORDS, _count_words(source) / 2)
    ]


def _adds_field(step: SpanNode) -> bool:
    """Return True if `step` returned the state that it was given, with more fields."""
    before, after = step.span.input, step.output
    return isinstance(before, dict) and isinstance(after, dict) and before.keys() < after.keys()


def _split_state(contents: TraceContents, steps: Sequence[SpanNode]) -> TraceContents:
    """Return `contents`, with each step's input and output narrowed to the field group that it wrote.

    A draft, a critique and retrieved documents are examples of separate groups.
    """
    initial = contents.source if isinstance(contents.source, dict) else {}
    transitions: list[tuple[State, State, list[str]]] = []
    state = initial
    for step, output in zip(steps, contents.outputs, strict=True):
        before = state | step.span.input if isinstance(step.span.input, dict) else state
        update = output if isinstance(output, dict) else {}
        state = before | update
        is_whole_state = len(update) > 1 and update.keys() >= before.keys()
        written = [name for name in update if not is_whole_state or before.get(name) != update[name]]
        transitions.append((before, state, written))
    groups = _group_fields(initial, transitions)
    source_fields = next(
        (groups[name] for name in initial if name in groups and list_texts(initial[name])), None
    )
    result = TraceContents(
        _select_fields(initial, source_fields) if source_fields else _extract_main_text(contents.source),
        [],
        [],
    )
    fields_by_step: dict[str, list[str]] = {}
    latest_fields = source_fields or []
    for step, output, (before, after, written) in zip(steps, contents.outputs, transitions, strict=True):
        fields = next((groups[name] for name in written if name in groups and after[name]), None)
        if not fields and isinstance(output, dict) and not written:  # it changed nothing
            fields = fields_by_step.get(step.span.name, latest_fields)
        if fields := fields or [name for name in written if name in groups]:
            latest_fields = fields_by_step[step.span.name] = fields
        step_input = _select_fields(before, fields or []) if step.span.input is not None else None
        result.inputs.append(step_input if list_texts(step_input) else None)
        labels = {name: after[name] for name in written} or output
        result.outputs.append(_select_fields(after, fields) if fields else labels)
    return result


def _group_fields(
    initial: State, transitions: Sequence[tuple[State, State, list[str]]]
) -> dict[str, list[str]]:
    """Map each field that holds content to its group: the fields that a step writes together with it."""
    groups: dict[str, list[str]] = {}
    for _before, after, written in transitions:
        # A counter or a status next to a text is metadata, not content.
        names = [name for name in written if _count_words(after[name]) > MAX_LABEL_WORDS]
        merged = list(dict.fromkeys(member for name in names for member in groups.get(name, [name])))
        groups |= dict.fromkeys(merged, merged)
    # Several rewritten fields of the input are parts of one page, as are its other texts.
    rewritten = [name for name in initial if name in groups and list_texts(initial[name])]
    numeric_fields = _list_changed_numeric_fields(initial, transitions[-1][1])
    if len(rewritten) > 1 or numeric_fields:
        page = [name for name in initial if list_texts(initial[name]) or name in numeric_fields]
        merged = list(dict.fromkeys([*page, *(member for name in rewritten for member in groups[name])]))
        groups |= dict.fromkeys(merged, merged)
    return groups


def _select_fields(state: State, fields: Sequence[str]) -> Json:
    if len(fields) == 1:
        return state.get(fields[0])
    return {name: state[name] for name in fields if name in state}
