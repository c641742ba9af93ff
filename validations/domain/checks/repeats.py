"""Detects duplicated elements and sentences, and keyword stuffing."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import repeat

from validations.domain.checks.step import MAX_QUOTE_LENGTH, CheckedEdit, CheckedStep, compute_word_similarity
from validations.domain.content.prose import is_metadata
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.terms import (
    count_keyword_occurrences,
    find_stuffed_word,
    is_function_word,
    is_stuffing,
)
from validations.domain.text.words import WORD, extract_snippet, split_sentences, split_words

WordSequence = tuple[str, ...]

MIN_WORDS = 6  # shorter texts are often legitimately equal: "Yes.", a town, a price
MIN_HEADING_WORDS = 2
MIN_COPIED_WORDS = 20  # a shorter passage may occur twice
MIN_PRIOR_SIMILARITY = 0.6
MIN_STUFFING_SCORE = 1.5  # about three occurrences of a word close together
MIN_SURE_STUFFING_SCORE = 3.0
MIN_ADDED_OCCURRENCES = 3


def find_repeats(step: CheckedStep) -> Iterator[Alert]:
    """Yield at most one alert per edit: the most specific one."""
    reported_indexes = set()
    # A meta description may legitimately quote the page.
    metadata_indexes = {
        change.index for change in step.changes if any(map(is_metadata, change.edit.after_keys))
    }
    for alert in (*_find_copied_elements(step), *_find_stuffing(step), *_find_copied_sentences(step)):
        if alert.edit not in reported_indexes and (
            alert.edit not in metadata_indexes or alert.reason == "stuffed"
        ):
            reported_indexes.add(alert.edit)
            yield alert


def _find_stuffing(step: CheckedStep) -> Iterator[Alert]:
    for change in step.changes:
        is_written = any(
            split_words(sentence) not in step.before.sentence_counts for sentence in change.added_sentences
        )
        if (
            is_written
            and not change.is_translated
            and (alert := _check_word_stuffing(change) or _check_keyword_stuffing(change))
        ):
            yield alert


def _find_copied_elements(step: CheckedStep) -> Iterator[Alert]:
    keys_by_words: dict[WordSequence, list[str]] = defaultdict(list)
    for key, text in step.after.texts.items():
        keys_by_words[split_words(text)].append(key)
    previous_texts = {key: step.before.texts.get(old, "") for key, old in step.pairing.source.items()}
    for change in step.changes:
        edit, words = change.edit, split_words(change.edit.after)
        if len(words) < (MIN_HEADING_WORDS if change.is_heading and edit.before else MIN_WORDS):
            continue
        duplicate_keys = [key for key in keys_by_words[words][:2] if key not in edit.after_keys]
        if not duplicate_keys or compute_word_similarity(edit.before, edit.after) >= MIN_PRIOR_SIMILARITY:
            continue
        # Two texts that were similar may be reworded, or translated, in the same way.
        if (
            compute_word_similarity(edit.before, previous_texts.get(duplicate_keys[0], ""))
            < MIN_PRIOR_SIMILARITY
            or not edit.before
        ):
            yield change.build_alert(
                AlertKind.REPEATED, "copy", edit.before, edit.after, sure=not change.is_heading
            )


def _find_copied_sentences(step: CheckedStep) -> Iterator[Alert]:
    """Yield an alert for each sentence that now occurs more often than any sentence that it replaced."""
    added: dict[WordSequence, list[tuple[CheckedEdit, str]]] = defaultdict(list)
    for change in step.changes:
        previous_counts = Counter(map(split_words, split_sentences(change.edit.before)))
        for sentence in split_sentences(change.edit.after):
            words = split_words(sentence)
            previous_counts[words] -= 1
            if previous_counts[words] < 0 and len(words) >= MIN_WORDS and _is_new_copy(change, sentence):
                added[words].append((change, sentence))
    copied_word_counts: Counter[int] = (
        Counter()
    )  # by edit, since a copied passage may be made of short sentences
    for words, occurrences in added.items():
        copy_count = min(
            len(occurrences), step.after.sentence_counts[words] - max(1, step.before.sentence_counts[words])
        )
        for change, sentence in occurrences[-copy_count:] if copy_count > 0 else []:
            copied_word_counts[change.index] += len(words)
            if copy_count >= 2 or copied_word_counts[change.index] >= MIN_COPIED_WORDS:
                yield change.build_alert(
                    AlertKind.REPEATED, "sentence_copied", after=sentence, sure=copy_count > 2
                )


def _is_new_copy(change: CheckedEdit, sentence: str) -> bool:
    step = change.step
    # A text may legitimately point to a heading or a question by quoting it.
    if step.after.sentence_counts[split_words(sentence)] < 2 or change.is_heading:
        return False
    if any(step.before.sentence_counts[split_words(old)] > 1 for old in change.removed_sentences):
        return False
    return not any(
        new == sentence and compute_word_similarity(old, new) >= MIN_PRIOR_SIMILARITY
        for old, new in change.reworded_pairs
    )


def _check_word_stuffing(change: CheckedEdit) -> Alert | None:
    edit = change.edit
    if not _has_repeated_new_word(edit.before, edit.after, change.step.language):
        return None
    word, excess = find_stuffed_word(edit.before, edit.after, change.step.language)
    # New information may legitimately name its subject again: stuffing adds few other terms.
    new_term_count = len(change.extract_terms(edit.after) - change.extract_terms(edit.before))
    if excess < MIN_STUFFING_SCORE or _count_occurrences(word, edit.after) - _count_occurrences(
        word, edit.before
    ) < max(MIN_ADDED_OCCURRENCES, new_term_count / 2):
        return None
    sentence = max(change.added_sentences, key=lambda sentence: _count_occurrences(word, sentence))
    occurrences = [match for match in WORD.finditer(sentence) if _count_occurrences(word, match[0])]
    written = occurrences[0][0] if occurrences else word
    if occurrences and len(sentence) > MAX_QUOTE_LENGTH:
        sentence = extract_snippet(sentence, *occurrences[len(occurrences) // 2].span(), 60)
    if _count_occurrences(word, change.step.keyword):
        written = change.step.keyword
    sure = excess >= MIN_SURE_STUFFING_SCORE or _is_keyword_list(change, sentence)
    return change.build_alert(AlertKind.REPEATED, "stuffed", written, sentence, sure=sure)


def _is_keyword_list(change: CheckedEdit, sentence: str) -> bool:
    """Return True if `sentence` repeats the keyword and has almost no other terms."""
    context = change.step.language, change.step.keyword
    return count_keyword_occurrences(sentence, *context) >= MIN_ADDED_OCCURRENCES and is_stuffing(
        sentence, *context
    )


def _has_repeated_new_word(before: str, after: str, language: str) -> bool:
    """Return True if `after` adds a word often enough to be stuffing. This prefilter excludes most edits."""
    old, new = (Counter(map(str.removesuffix, split_words(text), repeat("s"))) for text in (before, after))
    return any(
        count - old[word] >= MIN_ADDED_OCCURRENCES and not is_function_word(word, language)
        for word, count in new.items()
        if count >= MIN_ADDED_OCCURRENCES
    )


def _check_keyword_stuffing(change: CheckedEdit) -> Alert | None:
    """Return an alert if `change` adds the keyword twice or more, in a sentence with few other terms."""
    context = change.step.language, change.step.keyword
    if (
        count_keyword_occurrences(change.edit.after, *context)
        - count_keyword_occurrences(change.edit.before, *context)
        < 2
    ):
        return None
    for sentence in change.added_sentences:
        if count_keyword_occurrences(sentence, *context) >= 2 and is_stuffing(sentence, *context):
            sure = _is_keyword_list(change, sentence)
            return change.build_alert(AlertKind.REPEATED, "stuffed", change.step.keyword, sentence, sure=sure)
    return None


def _count_occurrences(word: str, text: str) -> int:
    return sum(token.removesuffix("s") == word for token in split_words(text))
