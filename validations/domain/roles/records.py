"""The run and step records that role inference reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from validations.domain.roles import Role
from validations.domain.roles.outputs import (
    MIN_PROSE_WORDS,
    Output,
    compute_containment,
    compute_similarity,
    has_comparable_length,
    is_edit,
    is_heavy_rewrite,
    is_on_topic,
    is_projection,
    is_translation,
    is_version,
)

QUESTION_MARKS = ("?", "？", "؟")
MAX_QUESTION_WORDS = 40
MIN_EXPANDED_WORDS = 25  # a shorter input is a title or a brief, which a draft may repeat
MIN_REPLY_CONTAINMENT = 0.2
MIN_SECTION_BIGRAMS = 3
MIN_SECTION_CONTAINMENT = 0.6
MIN_COPY_SIMILARITY = 0.8


@dataclass(frozen=True, eq=False)
class StepRecord:
    name: str
    output: Output
    input: Output | None = None  # what it read, if that was recorded apart from the run's input
    role: Role | None = None  # declared, or corrected by a member
    role_hint: Role | None = None
    may: Sequence[str] = ()
    calls_model: bool = False
    is_unreadable: bool = False


@dataclass(frozen=True)
class RunRecord:
    input: Output | None
    steps: Sequence[StepRecord]
    has_context: bool = False  # its brief has source material

    @cached_property
    def has_question(self) -> bool:
        text = " ".join(self.input.texts) if self.input else ""
        is_short = bool(self.input and self.input.word_count <= MAX_QUESTION_WORDS)
        return text.endswith(QUESTION_MARKS) or (is_short and any(mark in text for mark in QUESTION_MARKS))

    @cached_property
    def has_request(self) -> bool:
        """Whether its input is a question or a brief, and so is not a version of the content."""
        if not self.input:
            return False
        longest = max(
            (step.output.word_count for step in self.steps if not step.output.is_commentary), default=0
        )
        return self.has_question or longest >= max(2 * self.input.word_count, MIN_PROSE_WORDS)

    @cached_property
    def records_models(self) -> bool:
        return any(step.calls_model for step in self.steps)

    def is_plain_function(self, step: StepRecord) -> bool:
        """Return True if `step` called no model, in a run that records its model calls."""
        return self.records_models and not step.calls_model

    def edits_input(self, step: StepRecord) -> bool:
        if not self.input:
            return False
        if step.output.is_record and not self.input.is_record and len(step.output.texts) > 2:
            return is_projection(self.input, step.output)
        if self.has_question or self.input.word_count < MIN_PROSE_WORDS:
            return is_edit(self.input, step.output)
        is_kept_whole = self.input.word_count >= MIN_EXPANDED_WORDS and step.output.contains(self.input)
        return is_kept_whole or is_version(self.input, step.output)

    def classify_first_content(self, step: StepRecord) -> Role | None:
        """Return the role of `step` as the run's first content step, or None if its output is no evidence."""
        source, output = self.input, step.output
        if not source or not source.words or "translate" in step.may:
            return Role.DRAFT
        if self.edits_input(step):
            return Role.REWRITE
        if output.is_failure or output.is_commentary:
            return None
        if self.has_request or (output.is_record and not source.is_record) or is_translation(source, output):
            return Role.DRAFT
        if is_heavy_rewrite(source, output):
            return Role.REWRITE
        is_same_shape = has_comparable_length(source, output) and source.is_record == output.is_record
        if is_same_shape and source.word_count < 2 * MIN_PROSE_WORDS:
            return None
        is_classification = output.is_label and not source.contains(output)
        return (
            Role.DRAFT
            if self.has_context or is_classification or is_on_topic(output, [source], MIN_REPLY_CONTAINMENT)
            else None
        )


def find_sections(joined: Output, earlier: Sequence[StepRecord]) -> list[StepRecord]:
    """Return the steps of `earlier` whose outputs `joined` puts together: two or more, in order, or none."""
    sections: list[StepRecord] = []
    covered: frozenset[tuple[str, str]] = frozenset()
    for step in reversed(earlier):
        uncovered_bigrams = step.output.bigrams - covered
        is_distinct = len(uncovered_bigrams) >= MIN_SECTION_BIGRAMS and not step.output.is_commentary
        if (
            not is_distinct
            or compute_containment(uncovered_bigrams, joined.bigrams) < MIN_SECTION_CONTAINMENT
        ):
            continue
        if compute_containment(step.output.bigrams, joined.bigrams) < MIN_SECTION_CONTAINMENT:
            continue
        # An earlier version of a section is not another section. Text that a step cut and `joined` restores is none.
        if not any(_overlaps(step.output, section.output) for section in sections):
            sections.append(step)
            covered |= step.output.bigrams
    is_join = len(sections) > 1 and compute_containment(joined.bigrams, covered) >= MIN_SECTION_CONTAINMENT
    return sections[::-1] if is_join else []


def _overlaps(first: Output, second: Output) -> bool:
    shares = (
        compute_containment(first.bigrams, second.bigrams),
        compute_containment(second.bigrams, first.bigrams),
    )
    return max(shares) >= MIN_SECTION_CONTAINMENT


def find_alternatives(steps: Sequence[StepRecord], run_input: Output | None) -> list[StepRecord]:
    """Return those of the content `steps` that write another draft, rather than edit the first one, a draft.

    They read the same input as it, or have independent wording and a later step copies a draft that is not the last.
    """
    drafts, first_input = list(steps[:1]), steps[0].input or run_input
    with_same_input = [
        step for step in steps[1:] if step.input and first_input and step.input.words == first_input.words
    ]
    for step in steps[1:]:
        is_independent = not any(_overlaps(draft.output, step.output) for draft in drafts)
        is_similar = step.may == drafts[0].may and has_comparable_length(drafts[0].output, step.output)
        if step not in with_same_input and not (is_independent and is_similar):
            is_choice = any(
                compute_similarity(draft.output, step.output) >= MIN_COPY_SIMILARITY for draft in drafts[:-1]
            )
            return drafts[1:] if is_choice else [draft for draft in drafts if draft in with_same_input]
        drafts.append(step)
    return with_same_input
