"""Detects edits that revert an earlier step."""

from validations.domain.checks.page import Page
from validations.domain.checks.step import (
    MIN_ORIGIN_CONTAINMENT,
    CheckedEdit,
    CheckedStep,
    compute_word_similarity,
)
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.edits.pairing import pair_versions
from validations.domain.text.words import extract_stems, split_words

MIN_RESTORED_SIMILARITY = 0.9  # between the text after the edit and its earlier version
MIN_DISTANCE_RATIO = 3  # the distance to that version before the edit, divided by the distance after


def find_reverted_edits(step: CheckedStep) -> dict[int, int]:
    """Map the index of each reverting edit to the position of the latest earlier version that it restores."""
    positions = {}
    for position, page in enumerate(step.earlier):
        # Only a text that has changed since can be restored.
        unchanged = {"", *page.texts.values()}
        changed = (change for change in step.changes if change.edit.before not in unchanged)
        candidates = [change for change in changed if _is_revert_candidate(change, page)]
        previous_texts = _map_previous_texts(page, step.before) if candidates else {}
        for change in candidates:
            if _is_revert(change, previous_texts):
                positions[change.index] = position
    return positions


def is_caused_by_revert(alert: Alert, change: CheckedEdit, position: int | None) -> bool:
    """Return True if `alert` only reports that `change` restored the earlier version at `position`."""
    if position is None:
        return False
    if change.step.is_grounded and alert.kind is not AlertKind.LOST:
        return False  # the source or the context takes precedence over any earlier version
    earlier = change.step.earlier[position]
    if change.edit.after in earlier.searchable:
        # No step is responsible for the source. What an earlier step broke or invented is still an error.
        return position == 0 or alert.kind in (AlertKind.LOST, AlertKind.CONTRADICTED)
    # A nearly restored text may still differ in the figure that the alert reports.
    return alert.kind is AlertKind.CONTRADICTED and alert.after.strip("…") in earlier.searchable


def _is_revert_candidate(change: CheckedEdit, earlier: Page) -> bool:
    """Return False if `change` cannot restore `earlier`. This prefilter avoids pairing with most versions."""
    after = change.edit.after
    if not after or after in earlier.searchable:
        return True
    removes_new_sentence = any(
        split_words(sentence) not in earlier.sentence_counts for sentence in change.removed_sentences
    )
    restores_sentence = any(
        split_words(sentence) in earlier.sentence_counts for sentence in change.added_sentences
    )
    stems = extract_stems(after)
    return (removes_new_sentence or restores_sentence) and len(
        stems & earlier.stems
    ) >= MIN_ORIGIN_CONTAINMENT * len(stems)


def _map_previous_texts(earlier: Page, before: Page) -> dict[str, str]:
    """Map the key in `before` of each element edited since `earlier` to its text there, or to "" if it is new."""
    edits = pair_versions(earlier.content, before.content).edits
    return {key: edit.before for edit in edits for key in edit.after_keys}


def _is_revert(change: CheckedEdit, previous_texts: dict[str, str]) -> bool:
    edit = change.edit
    if not edit.before_keys or any(key not in previous_texts for key in edit.before_keys):
        return False
    previous_text = "\n\n".join(dict.fromkeys(previous_texts[key] for key in edit.before_keys))
    if not edit.after:
        # Removing a paragraph from a page that was expanded from an outline does not revert to the outline.
        return not previous_text and change.is_sentence_added_earlier(edit.before)
    if edit.after == previous_text:
        return True
    similarity_after, similarity_before = (
        compute_word_similarity(edit.after, previous_text),
        compute_word_similarity(edit.before, previous_text),
    )
    return (
        similarity_after >= MIN_RESTORED_SIMILARITY
        and MIN_DISTANCE_RATIO * (1 - similarity_after) < 1 - similarity_before
    )
