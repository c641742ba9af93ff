"""Converts a trace's spans to a recorded run, or determines why they cannot be converted."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property

from django.utils.text import slugify
from django.utils.translation import gettext as _

from validations.domain.content.tags import Json, iter_leaves
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.domain.roles import Role
from validations.domain.roles.outputs import Output, is_edit
from validations.domain.text.words import truncate_text
from validations.domain.trace_outcome import TraceOutcome
from validations.intake.content import MAX_ELEMENT_LENGTH, MAX_ELEMENTS
from validations.intake.model_validation import validate_model
from validations.intake.recorded.config import MAX_TOKENS
from validations.intake.recorded.recorded_run import (
    MAX_NAME_LENGTH,
    MAX_VERSIONS,
    RecordedRun,
    select_workflow_name,
)
from validations.intake.recorded.rows import StepRow, build_run_from_rows
from validations.intake.specs import MAX_CONTEXT_LENGTH
from validations.intake.traces.outcomes import describe_unreadable
from validations.intake.traces.span import Span, SpanKind, Unreadable
from validations.intake.traces.state import extract_contents
from validations.intake.traces.steps import StepCandidate, StepChoices, list_candidates
from validations.intake.traces.tree import SpanNode, find_step_parent, list_texts

MAX_SPANS_PER_TRACE = 2_000
# A state's fields are repeated in each version, so a run can be larger than its spans.
MAX_RUN_LENGTH = 10_000_000
MAX_TITLE_LENGTH = 48
INSTRUCTION = re.compile(r"[^\n]{1,200}?:\s+")


def merge_briefs(root: SpanNode) -> dict[str, str]:
    """Merge the briefs of all spans. Span attributes override resource attributes, and the root overrides others."""
    spans = [node.span for node in root.walk()][::-1]
    briefs = [*(span.resource_brief for span in spans), *(span.brief for span in spans)]
    return {name: value for brief in briefs for name, value in brief.items()}


def get_workflow_name(root: SpanNode) -> str:
    return select_workflow_name(merge_briefs(root).get("workflow", ""), root.span.name, "traces")


class TraceReader:
    """Reads one trace under a team's `choices` of steps."""

    def __init__(self, root: SpanNode, choices: StepChoices) -> None:
        self.root, self.choices = root, choices
        self.brief = merge_briefs(root) | {"workflow": get_workflow_name(root)}
        self.steps = [candidate for candidate in list_candidates(root, choices) if candidate.is_step]
        if len(self.steps) >= MAX_VERSIONS:  # an agent's many tool results then only join the context
            self.steps = [step for step in self.steps if not step.role_hint]

    @cached_property
    def outcome(self) -> TraceOutcome:
        """The conversion outcome. `build_run` may be called only if it is RUN."""
        if self.root.span.failed:
            return TraceOutcome.FAILED
        if any(not step.node.unreadable for step in self.steps):
            return TraceOutcome.RUN
        if any(step.node.unreadable != Unreadable.NOT_RECORDED for step in self.steps):
            return TraceOutcome.STEP_WITHOUT_CONTENT
        spans = [node.span for node in self.root.walk()][1:]
        if spans and all(span.input is None and span.output is None for span in spans):
            return TraceOutcome.NO_CONTENT
        return TraceOutcome.STEP_WITHOUT_CONTENT if self.steps else TraceOutcome.NO_STEPS

    def list_warnings(self) -> list[str]:
        """Return user-facing warnings about unreadable and redacted data."""
        warnings = []
        if self.outcome in (TraceOutcome.RUN, TraceOutcome.STEP_WITHOUT_CONTENT):
            warnings = [
                describe_unreadable(step.path, step.node) for step in self.steps if step.node.unreadable
            ]
            lookups = [node for node in self.root.walk() if node.span.kind == SpanKind.LOOKUP]
            warnings += [
                describe_unreadable(node.span.name, node) for node in lookups if node.span.unreadable
            ]
        if self.outcome == TraceOutcome.RUN and self._source_span and self._source_span.input_is_unreadable:
            warnings.append(
                _("The pipeline’s input was cut short or masked, so the first step is not compared with it.")
            )
        if any(node.span.is_redacted for node in self.root.walk()):
            warnings.append(_("Values that look like credentials were withheld."))
        return list(dict.fromkeys(warnings))

    def build_run(self) -> RecordedRun:
        recorded_input = self._source_span and self._source_span.input
        contents = extract_contents(recorded_input, [step.node for step in self.steps])
        if sum(len(text) for text in list_texts([contents.inputs, contents.outputs])) > MAX_RUN_LENGTH:
            raise InputError(_("Its steps hold more than %(limit)d characters.") % {"limit": MAX_RUN_LENGTH})
        rows = list(map(self._build_row, self.steps, contents.inputs, contents.outputs, strict=True))
        source = contents.source if list_texts(contents.source) else None
        if isinstance(source, str) and self._source_span and self._source_span.input_is_prompt:
            source = _strip_instruction(source, contents.outputs)
        rows[0] |= self.brief | {
            "input": source,
            "context": self._build_context(recorded_input, contents.source),
            "date": _format_date(self.root.span),
        }
        project = self.brief.get("project") or self._build_project_slug(recorded_input, source)
        return build_run_from_rows(
            [(row["step"], validate_model(StepRow, row | {"project": project}, row["step"])) for row in rows]
        )

    @cached_property
    def _source_span(self) -> Span | None:
        """The span that has the pipeline's initial input. Plain text is preferred to text inside a prompt."""
        nodes = (find_step_parent(self.root), self.root, *self.steps[0].node.walk())
        spans = [node.span for node in nodes if list_texts(node.span.input) or node.span.input_is_unreadable]
        # The root may only have been given an id or a URL, from which the text was loaded.
        first_output = Output("\n\n".join(list_texts(self.steps[0].node.output)))
        edited_spans = [
            span for span in spans if is_edit(Output("\n\n".join(list_texts(span.input))), first_output)
        ]
        return min(edited_spans or spans, key=lambda span: span.input_is_prompt, default=None)

    def _build_context(self, recorded_input: Json, source: Json) -> str:
        """Return the context: the pipeline's input other than `source`, and the outputs of non-step lookups."""
        source_texts = set(list_texts(source))
        input_lines = [line for value, line in _list_lines(recorded_input) if value not in source_texts]
        lookup_steps = {
            node for step in self.steps if step.role_hint == Role.CONTEXT for node in step.node.walk()
        }
        lookups = [
            node.span.output
            for node in self.root.walk()
            if node.span.kind == SpanKind.LOOKUP and node not in lookup_steps
        ]
        lines = [
            self.brief.get("context", ""),
            *input_lines,
            *(line for _value, line in _list_lines(lookups)),
        ]
        return "\n\n".join(dict.fromkeys(filter(None, lines)))[:MAX_CONTEXT_LENGTH]

    def _build_project_slug(self, recorded_input: Json, source: Json) -> str:
        """Return a slug of the input's first words and a digest, so that a workflow's equal inputs share a project."""
        text = self.brief.get("topic") or self.brief.get("keyword") or next(iter(list_texts(source)), "")
        title = truncate_text(text[:500], MAX_TITLE_LENGTH)
        slug = (
            slugify(title)
            or slugify(title, allow_unicode=True)
            or slugify(self.brief["workflow"])[:80]
            or "trace"
        )
        return (
            f"{slug}-{compute_digest(self.brief['workflow'], recorded_input or self.root.span.trace_id)[:8]}"
        )

    def _build_row(self, step: StepCandidate, step_input: Json, output: Json) -> dict[str, Json]:
        node, calls = step.node, step.node.list_billed_calls()
        costs = [call.usd for call in calls if call.usd is not None]
        models = dict.fromkeys(span.model for span in node.find_spans(SpanKind.MODEL) or [node.span])
        output_span = node.output_span or node.span
        return {
            "step": step.path[-MAX_NAME_LENGTH:],
            "input": step_input if list_texts(step_input) and _fits_version(step_input) else None,
            "output": "" if output is None else _truncate_side_output(output) if step.role_hint else output,
            "unreadable": node.unreadable,
            "role": node.span.role or output_span.role,
            "goal": node.span.goal or output_span.goal,
            "role_hint": step.role_hint,
            "may": list(self.choices.get(step.path, {}).get("may", [])),
            "model": ", ".join(filter(None, models))[:MAX_NAME_LENGTH],
            "seconds": round(max(node.span.end - node.span.start, 0), 3),
            "inputTokens": min(sum(call.input_tokens for call in calls), MAX_TOKENS),
            "outputTokens": min(sum(call.output_tokens for call in calls), MAX_TOKENS),
            "usd": sum(costs) if calls and len(costs) == len(calls) else node.span.usd,
        }


def _list_lines(content: Json) -> list[tuple[Json, str]]:
    """Return each text or number in `content`, with its line of context. A number needs its field's name."""
    return [
        (value, value if isinstance(value, str) else f"{tag.rpartition('.')[2]}: {value}")
        for tag, value in iter_leaves(content)
        if isinstance(value, str | int | float) and not isinstance(value, bool)
    ]


def _fits_version(content: Json) -> bool:
    lines = _list_lines(content)
    return len(lines) <= MAX_ELEMENTS // 2 and sum(len(line) for _value, line in lines) <= MAX_ELEMENT_LENGTH


def _truncate_side_output(output: Json) -> Json:
    """Truncate `output` if it exceeds a version's limits, so that a large tool result does not fail the run."""
    if _fits_version(output):
        return output
    return ["\n".join(line for _value, line in _list_lines(output))[:MAX_ELEMENT_LENGTH]]


def _strip_instruction(prompt: str, outputs: Sequence[Json]) -> str:
    """Remove a lead-in such as "Rewrite this:", unless an output has it too."""
    instruction = INSTRUCTION.match(prompt)
    if not instruction or any(instruction[0].strip() in text for text in list_texts(list(outputs))):
        return prompt
    return prompt[instruction.end() :] or prompt


def _format_date(span: Span) -> str | None:
    """Return the start of `span` in ISO 8601, or None if the year is implausible (an unset clock)."""
    timestamp = datetime.fromtimestamp(span.start, UTC)
    return timestamp.isoformat() if 2000 <= timestamp.year < 2200 else None
