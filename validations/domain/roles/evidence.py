"""Collects one run's votes on the roles of its steps, from how their outputs derive from each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from validations.domain.roles import SIDE_ROLES, Role
from validations.domain.roles.outputs import (
    MAX_LABEL_WORDS,
    MIN_PROSE_WORDS,
    Output,
    compute_containment,
    compute_similarity,
    has_comparable_length,
    is_edit,
    is_heavy_rewrite,
    is_on_topic,
    is_translation,
    is_version,
)
from validations.domain.roles.records import RunRecord, StepRecord, find_sections

MIN_FULL_TEXT_WORDS = 60
MIN_SUMMARY_CONTAINMENT = 0.6
MIN_CONTEXT_CONTAINMENT = 0.25  # of the draft's new terms, for the step that provided them to be context
MIN_DERIVED_CONTAINMENT = 0.7
MIN_ANSWER_EDIT_SIMILARITY = 0.35
MIN_LOADED_TEXT_SIMILARITY = 0.6


@dataclass(frozen=True)
class Vote:
    """`role` is REWRITE for any content. It `is_observed` if a derivation shows it, and otherwise a default."""

    role: Role
    is_observed: bool


def collect_votes(run: RunRecord) -> dict[StepRecord, Vote]:
    """Return a vote for each readable step of `run`, in order."""
    steps = [step for step in run.steps if not step.is_unreadable]
    scan = _Scan(run, steps)
    candidates = [step for step in steps if not scan.is_side_by_kind(step)]
    for index, step in enumerate(candidates):
        if sections := find_sections(step.output, candidates[:index]):
            scan.joined.update([*sections, step])
    for index, step in enumerate(candidates):
        scan.add_step(step, candidates[index + 1 :])
    return {step: scan.get_vote(step) for step in steps}


def _is_truncation(content: Output, output: Output) -> bool:
    """Return True if `output` is a prefix of `content`. A single word must be whole: "No" does not start "Norway"."""
    suffix = " " if len(output.words) == 1 else ""
    return content.normalized_text.startswith(output.normalized_text + suffix)


@dataclass
class _Scan:
    """Follows the content through a run. A step that ends up outside `chain` is a side step."""

    run: RunRecord
    steps: list[StepRecord]
    chain: list[StepRecord] = field(default_factory=list)
    observed: set[StepRecord] = field(default_factory=set)
    joined: set[StepRecord] = field(default_factory=set)  # sections, and the steps that join them

    def is_side_by_kind(self, step: StepRecord) -> bool:
        """Return True for a declared side step, and for a lookup or a tool's turn that edits nothing."""
        if step.role or step.may:
            return step.role in SIDE_ROLES
        earlier, later = self._split_at(step)
        if step.role_hint:
            is_lookup = step.role_hint in SIDE_ROLES
        elif step.output.is_passage_list:
            is_lookup = any(
                other.output.word_count >= MIN_PROSE_WORDS and not other.output.is_record for other in later
            )
        else:
            is_first = not any(other.calls_model for other in earlier) and not step.output.is_failure
            is_lookup = self.run.is_plain_function(step) and is_first
        if not is_lookup or (self.run.edits_input(step) and not self.run.has_request):
            return False
        written = [other.output for other in earlier if other not in self.observed]
        if not step.output.is_passage_list and any(is_edit(output, step.output) for output in written):
            return False
        is_loaded_text = not self.run.has_question and any(
            not other.output.is_passage_list
            and other.role_hint not in SIDE_ROLES
            and compute_similarity(step.output, other.output) >= MIN_LOADED_TEXT_SIMILARITY
            for other in later
        )
        if is_loaded_text and step.role_hint != Role.AUXILIARY:
            return False
        self.observed.add(step)
        return True

    def add_step(self, step: StepRecord, later: Sequence[StepRecord]) -> None:
        parent = self._find_parent(step)
        edits_input = self.run.edits_input(step) or bool(step.input and is_edit(step.input, step.output))
        if step.role or step.may or step.role_hint in (Role.DRAFT, Role.REWRITE) or step in self.joined:
            starts_content = Role.DRAFT in (step.role, step.role_hint) or step in self.joined
            is_outline = (
                self.run.has_request
                and self.joined.isdisjoint(self.chain)
                and not self._is_bypassed(step, later)
            )
            if (
                starts_content
                and not parent
                and (not self._is_established() or (step in self.joined and is_outline))
            ):
                self.chain.clear()
        elif not self._is_close_edit(step) and self._is_bypassed(step, later):
            self.observed.add(step)
            return
        elif not parent and not edits_input:
            self._add_unrelated_step(step, later)
            return
        self.chain.append(step)
        self.observed.update([step, parent] if parent else [step])

    def get_vote(self, step: StepRecord) -> Vote:
        role = Role.REWRITE if step in self.chain else step.role or self._classify_side_step(step)
        return Vote(role, step in self.observed or bool(step.role))

    def _add_unrelated_step(self, step: StepRecord, later: Sequence[StepRecord]) -> None:
        """Classify `step` as the start of the content, an assessment of it, or a failed rewrite that replaces it."""
        if self.chain and self._is_assessment(step, later):
            return
        if self.chain and self._supersedes_chain(step):
            self.observed.difference_update(self.chain)
            self.chain.clear()
        self.chain.append(step)

    def _find_parent(self, step: StepRecord) -> StepRecord | None:
        for parent in reversed(self.chain):
            if is_version(parent.output, step.output) and not self._is_answered_from(parent, step):
                return parent
        return self.chain[-1] if self.chain and is_translation(self.chain[-1].output, step.output) else None

    def _is_answered_from(self, source: StepRecord, step: StepRecord) -> bool:
        """Return True if `step` answers the run's question from `source`, which shares terms but not wording."""
        if (
            not self.run.has_question
            or source.calls_model
            or source in self.observed
            or source.name == step.name
        ):
            return False
        later = [
            other
            for other in self._split_at(source)[1]
            if 2 * other.output.word_count > source.output.word_count
        ]
        return all(
            compute_similarity(source.output, other.output) < MIN_ANSWER_EDIT_SIMILARITY for other in later
        )

    def _list_contents(self) -> list[Output]:
        """Return the versions of the content so far, starting with the input unless it is a request."""
        has_text_input = self.run.input and not self.run.has_request
        return [
            *([self.run.input] if self.run.input and has_text_input else []),
            *(s.output for s in self.chain),
        ]

    def _is_close_edit(self, step: StepRecord) -> bool:
        return not step.output.is_commentary and any(
            is_edit(content, step.output)
            or (
                is_version(content, step.output)
                and not step.output.is_record
                and 2 * step.output.word_count >= content.word_count
            )
            for content in reversed(self._list_contents())
        )

    def _is_bypassed(self, step: StepRecord, later: Sequence[StepRecord]) -> bool:
        """Return True if one of `later` derives from the content before `step`, and not from its output."""
        if step.output.is_commentary and self.chain:
            rewrites = (other.output for other in later if not other.output.is_commentary)
            if any(self._is_restated(self.chain[-1], output) for output in rewrites):
                return True
        return any(
            (is_version(content, other.output) or ("translate" in other.may and step.output.is_commentary))
            and compute_similarity(content, other.output) >= compute_similarity(step.output, other.output)
            for content in self._list_contents()[-2:]
            for other in later
        )

    def _is_established(self) -> bool:
        return any(step in self.observed for step in self.chain)

    def _is_assessment(self, step: StepRecord, later: Sequence[StepRecord]) -> bool:
        """Return True if `step` gives a label or a grade for a text, and no later step edits that."""
        texts = [other.output for other in self.chain if not other.output.is_failure]
        output, content = step.output, (texts or [self.chain[-1].output])[-1]
        if output.is_failure or output.fields & content.fields or content.word_count <= MAX_LABEL_WORDS:
            return False
        if output.is_label and output.is_page:
            return not _is_truncation(content, output)
        is_grade = output.is_record or (not output.is_page and len(output.texts) > 1 and output.is_commentary)
        return is_grade and not any(
            other.name != step.name and is_edit(output, other.output) for other in later
        )

    def _supersedes_chain(self, step: StepRecord) -> bool:
        """Return True if `step` writes the first draft, for which the chain so far was only preparation."""
        output, previous = step.output, self.chain[-1].output
        if output.is_failure or output.is_commentary or output.is_label or previous.is_failure:
            return False
        if any(other.role or other.may or other in self.joined for other in self.chain):
            return False
        if (
            previous.is_label
            and output.word_count >= MIN_PROSE_WORDS
            and not self.run.edits_input(self.chain[0])
        ):
            return True
        earlier = [other.output for other in self._split_at(step)[0]]
        if not is_on_topic(output, [*earlier, *filter(None, [self.run.input])]):
            return False
        if not self._is_established():
            return not self._is_restated(self.chain[-1], output) and self._follows_preparation(
                output, previous
            )
        is_preparation = self.run.has_request or not self.run.edits_input(self.chain[0])
        follows_lookup = self.steps.index(step) > self.steps.index(self.chain[-1]) + 1
        min_growth = 1.2 if follows_lookup else 2
        return is_preparation and (output.is_record or output.word_count >= min_growth * previous.word_count)

    def _is_restated(self, step: StepRecord, output: Output) -> bool:
        """Return True if `output` rewords the output of `step`, which is then a draft and never its source."""
        source = self.run.input
        if self.run.has_question and not step.calls_model:  # an answer also rewords retrieved documents
            return False
        if not step.output.is_page or output.is_record or not has_comparable_length(step.output, output):
            return False
        if source and not self.run.has_request and is_translation(source, step.output):
            return True
        # A plan shares the terms of the request with the draft that follows it.
        request_terms = source.terms if source and self.run.has_request else frozenset()
        shared_figures = (step.output.figures & output.figures) - request_terms
        return bool(shared_figures) or is_heavy_rewrite(step.output, output, request_terms)

    def _follows_preparation(self, output: Output, previous: Output) -> bool:
        """Return False if `previous` is a full text, and `output` more likely a heavy or failed rewrite of it."""
        if previous.word_count < MIN_FULL_TEXT_WORDS or self.run.has_question or not previous.is_page:
            return True
        if has_comparable_length(previous, output, ratio=1.5):
            return False
        is_summary = compute_containment(output.terms, previous.terms) >= MIN_SUMMARY_CONTAINMENT
        return is_summary or output.word_count > previous.word_count

    def _classify_side_step(self, step: StepRecord) -> Role:
        """Return CONTEXT if `step` adds material from outside the run, and AUXILIARY if it derives from the run's
        data.
        """
        if step.role_hint in SIDE_ROLES:
            return step.role_hint
        output, (earlier, later) = step.output, self._split_at(step)
        draft = next((other.output for other in later if other in self.chain), None)
        if not draft or output.is_commentary:
            return Role.AUXILIARY
        known = [*(other.output for other in earlier if other in self.chain), *filter(None, [self.run.input])]
        new_terms = draft.terms.difference(*(other.terms for other in known))
        figures = new_terms & output.figures
        is_before_content = not any(other in self.chain for other in earlier)
        if step.calls_model:
            is_only_source = not self.run.has_context and all(
                other.calls_model for other in self.steps if other not in self.chain
            )
            is_context = bool(figures) and is_before_content and is_only_source
        elif self.run.is_plain_function(step) or (output.is_passage_list and not is_before_content):
            known_terms = frozenset[str]().union(*(other.terms for other in known))
            is_derived = compute_containment(output.terms, known_terms) >= MIN_DERIVED_CONTAINMENT
            is_context = bool(figures) or not (is_derived or output.word_count <= MAX_LABEL_WORDS)
        else:
            is_used_by_draft = compute_containment(new_terms, output.terms) >= MIN_CONTEXT_CONTAINMENT
            is_context = is_before_content and (bool(figures) or (is_used_by_draft and not output.is_label))
        return Role.CONTEXT if is_context else Role.AUXILIARY

    def _split_at(self, step: StepRecord) -> tuple[list[StepRecord], list[StepRecord]]:
        index = self.steps.index(step)
        return self.steps[:index], self.steps[index + 1 :]
