"""Detects the harms that a step removed. Each is represented by the alert that adding it would have raised."""

from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import replace

from validations.domain.checks import leftovers, links, losses, markup, notes, repeats, truncation
from validations.domain.checks.page import Page
from validations.domain.checks.replacements import Failure, find_failure_against, is_non_answer
from validations.domain.checks.step import CheckedEdit, CheckedStep
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.edits.pairing import Edit
from validations.domain.text.words import extract_stems, split_words

# These defects are detectable in a single text. Any other reason needs an earlier version without the defect.
INTRINSIC_REASONS = {"markup_broken", "garbled", "link_broken", "image_broken"}
MIN_ANSWER_WORDS = 4
MIN_REMARK_LENGTH = 20  # characters


def find_repairs(step: CheckedStep, undone_indexes: Collection[int]) -> Iterator[Alert]:
    """Check the step in reverse. `undone_indexes` are the edits that restore an earlier version."""
    reverse = _reverse_step(step)
    reversed_removals = copy(reverse)
    reversed_removals.changes = [change for change in reverse.changes if _has_new_sentence(change)]
    for alert in (
        *leftovers.find_leftovers(reversed_removals),
        *notes.find_notes(reversed_removals),
        *repeats.find_repeats(reversed_removals),
        *truncation.find_truncations(reverse),
    ):
        if alert.sure or alert.edit in undone_indexes:
            yield alert
    for alert in (*links.find_broken_links(reverse), *markup.find_markup_alerts(reverse)):
        is_restored = alert.before and any(alert.before in page.searchable for page in step.earlier)
        if alert.sure if alert.reason in INTRINSIC_REASONS else is_restored:
            yield alert
    if undone_indexes:
        yield from (alert for alert in losses.find_losses(reverse) if alert.edit in undone_indexes)
    for change in reverse.changes:
        if is_non_answer(change.edit.after) and len(split_words(change.edit.before)) >= MIN_ANSWER_WORDS:
            yield change.build_alert(
                AlertKind.BROKEN, "non_answer", change.edit.before, change.edit.after, sure=True
            )


def find_page_repair(step: CheckedStep) -> Alert | None:
    """Return a repair if the content was not a version of its source or predecessor before `step`, and now is."""
    first_written = next((change for change in step.changes if change.added_sentences), None)
    if (
        not first_written
        or not step.before.texts
        or 2 * len(step.before.sentence_counts & step.after.sentence_counts)
        > len(step.before.sentence_counts)
    ):
        return None
    for reference in (step.source, *step.earlier[-1:]):
        if not reference.texts or reference.text == step.before.text:
            continue
        old_reason = _get_sure_reason(find_failure_against(reference, step.before.text, step.language))
        if old_reason and not _get_sure_reason(
            find_failure_against(reference, step.after.text, step.language)
        ):
            return first_written.build_alert(
                AlertKind.BROKEN, old_reason, reference.text, step.before.text, sure=True
            )
    return None


def _has_new_sentence(change: CheckedEdit) -> bool:
    """Return True if `change` does more than reword: only then can it add a remark or a repetition."""
    old, new = change.edit.before, change.edit.after
    if len(new) >= len(old) + MIN_REMARK_LENGTH:
        return True
    return any(
        2 * len(extract_stems(sentence) & extract_stems(old)) < len(extract_stems(sentence))
        for sentence in change.added_sentences
    )


def _get_sure_reason(failure: Failure | None) -> str | None:
    return failure[0] if failure and failure[1] else None


def _reverse_step(step: CheckedStep) -> CheckedStep:
    pairing = replace(
        step.pairing,
        edits=[_reverse_edit(edit) for edit in step.pairing.edits],
        source={old: new for new, old in step.pairing.source.items()},
        emptied=[],
    )
    empty = Page({})
    reverse = replace(
        step, before=step.after, after=step.before, pairing=pairing, earlier=(), source=empty, may=()
    )
    for change, original in zip(reverse.changes, step.changes, strict=True):
        change.removed_sentences, change.added_sentences, change.is_translated = (
            original.added_sentences,
            original.removed_sentences,
            original.is_translated,
        )
    return reverse


def _reverse_edit(edit: Edit) -> Edit:
    return Edit(edit.after_keys, edit.before_keys, edit.tag, edit.kind, edit.after, edit.before)
