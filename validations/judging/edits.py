"""Builds the pairwise comparisons of a job's edits, in both orders, and loads the consensus of each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate

from django.utils.translation import gettext

from validations.domain.checks import find_related_passages
from validations.domain.content.tags import Json, extract_texts, get_leaf_name, is_page_tag
from validations.domain.edits.changes import sample_edit_indexes
from validations.domain.edits.pairing import Edit
from validations.domain.scoring.materials import ExcerptSelector, format_page_text
from validations.domain.scoring.pairwise import (
    Consensus,
    Pair,
    PairwiseCriterion,
    PairwiseJudgment,
    compute_consensus,
)
from validations.domain.stored_json import load_stored
from validations.judging.cells import build_subject
from validations.judging.judges import get_judge
from validations.judging.judges.base import Judge, Question
from validations.judging.lineage import Lineage
from validations.models import Job, Version

MAX_SOURCE_LENGTH = 8_000  # characters of the source, and of the context, that are sent with each pair


@dataclass(frozen=True)
class OrderedEdit:
    """One edit between two versions, in one of its two presentation orders (A/B or B/A)."""

    before: Version
    after: Version
    edit: int
    pair: Pair
    swapped: bool

    @property
    def storage_key(self) -> tuple[int, int, int, bool]:
        return self.before.pk, self.after.pk, self.edit, self.swapped

    def build_question(self, judge: Judge) -> Question[PairwiseJudgment]:
        return judge.build_comparison_question(self.pair.swap_sides() if self.swapped else self.pair)


@dataclass(frozen=True)
class EditJudgments:
    """Results for the edits between two versions, by edit index. An edit in neither dict is pending."""

    consensus_by_edit: dict[int, Consensus]
    errors: dict[int, str]


def build_step_ordered_edits(lineage: Lineage, version: Version) -> Iterator[OrderedEdit]:
    """Yield both orders of each edit to judge in the step that produced `version`."""
    if select_edits(lineage, version):
        before = lineage.get_predecessor(version) or version  # a draft's answers are stored against itself
        earlier_contents = [ancestor.content for ancestor in lineage.get_ancestors(before)]
        edits = lineage.get_pairing(version).edits
        yield from build_ordered_edits(lineage, before, version, edits, earlier_contents, step=version)


def select_edits(lineage: Lineage, version: Version) -> list[int]:
    """Return the indexes of the edits to judge in the step that produced `version`."""
    validation, before = lineage.validation, lineage.get_predecessor(version)
    judge = get_judge(validation.judge)
    if not lineage.is_compared(version) or not (before or judge.is_llm):  # only an LLM checks a source
        return []
    if judge.get_language_pair_error(
        validation.get_version_language(before or version), validation.get_version_language(version)
    ):
        return []
    return sample_edit_indexes(lineage.get_pairing(version).edits)


def build_ordered_edits(
    lineage: Lineage,
    before: Version,
    after: Version,
    edits: Sequence[Edit],
    earlier_contents: Sequence[Json] = (),
    *,
    step: Version | None = None,
    use_run_criteria: bool = True,
) -> Iterator[OrderedEdit]:
    """Yield both orders of `edits`, with the brief and the sources of the run of `lineage`.

    `step` is the version that these edits produced, or None when two runs' final versions are compared.
    Facts taken from `earlier_contents` do not count as invented.
    """
    if not edits:
        return
    validation, step_version = lineage.validation, step or Version(position=0)
    languages = validation.get_version_language(before), validation.get_version_language(after)
    source, context = map(
        _index_text, (format_page_text(lineage.get_source(step_version)), lineage.get_context(step_version))
    )
    is_translation = bool(lineage.get_original(step_version))
    texts = extract_texts(before.content) | extract_texts(after.content)
    offsets = _compute_offsets(before.content) | _compute_offsets(after.content)
    for index in sample_edit_indexes(edits):
        edit = edits[index]
        key, passage = (edit.after_keys or edit.before_keys)[0], f"{edit.before}\n{edit.after}"
        subject = build_subject(key, texts, brief=validation.brief, personality=validation.personality)
        pair = Pair(
            replace(subject, text=edit.before, language=languages[0]),
            replace(subject, text=edit.after, language=languages[1]),
            # A draft's other paragraphs are unchecked, so they are not evidence for this one.
            related_passages=()
            if before is after
            else tuple(find_related_passages(edit, before.content, after.content, earlier_contents)),
            context=context.select_excerpt(passage),
            criteria=tuple(PairwiseCriterion(*criterion) for criterion in validation.grounds)
            if use_run_criteria
            else (),
            source=source.get_window(offsets.get(key, 0))
            if is_translation
            else source.select_excerpt(passage),
            is_translation=is_translation,
            field="" if is_page_tag(edit.tag) else get_leaf_name(edit.tag),
            goal=step.goal if step else "",
            may_add=bool(step and "add" in step.may),
        )
        yield OrderedEdit(before, after, index, pair, swapped=False)
        yield OrderedEdit(before, after, index, pair, swapped=True)


@lru_cache(maxsize=8)
def _index_text(text: str) -> ExcerptSelector:
    return ExcerptSelector(text, MAX_SOURCE_LENGTH)


def _compute_offsets(content: Json) -> dict[str, float]:
    """Return the midpoint of each element of `content`, as a fraction of the total length."""
    lengths = {key: len(text) for key, text in extract_texts(content).items()}
    total_length = max(1, sum(lengths.values()))
    end_offsets = accumulate(lengths.values())
    return {
        key: (end - length / 2) / total_length
        for (key, length), end in zip(lengths.items(), end_offsets, strict=True)
    }


def load_edit_judgments(job: Job, **filters: Version) -> dict[tuple[int, int], EditJudgments]:
    """Return the stored judgments of `job` that match `filters`, keyed by (before id, after id)."""
    judgments: dict[tuple[int, int], EditJudgments] = defaultdict(lambda: EditJudgments({}, {}))
    unswapped_answers: dict[tuple[int, int, int], PairwiseJudgment] = {}
    rows = (
        job.readings.filter(**filters)
        .order_by("swapped")
        .values_list("before", "after", "edit", "swapped", "answer", "error")
    )
    for before, after, edit, swapped, answer, error in rows:
        if answer is None:
            judgments[before, after].errors[edit] = gettext(error)
        elif not swapped:
            unswapped_answers[before, after, edit] = load_stored(PairwiseJudgment, answer)
        elif unswapped_answer := unswapped_answers.get((before, after, edit)):
            judgments[before, after].consensus_by_edit[edit] = compute_consensus(
                unswapped_answer, load_stored(PairwiseJudgment, answer)
            )
    return judgments
