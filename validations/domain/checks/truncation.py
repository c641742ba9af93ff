"""Detects a text that is truncated in mid-sentence, as when a model reaches its token limit."""

import re
from collections.abc import Iterator

from validations.domain.checks.step import CheckedEdit, CheckedStep
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.terms import LANGUAGES, is_padding
from validations.domain.text.words import WORD, extract_snippet, split_sentences, split_words
from validations.domain.vocabulary import load_vocabulary

FULL_STOP = re.compile(r"(?<!\.\.)[.!?。！？][\s»”\"')*_]{0,6}$")
OPEN_END = re.compile(r"(?:[\w,'’(«\[-]|\.\.\.|…)$")
DANGLING_PUNCTUATION = ",'’(«[-"
LIST_ITEM = re.compile(r"[-–•*|#]|\d+[.)]")
MIN_WORDS = 6
MAX_LENGTH_RATIO = 0.85
MAX_INFLECTION_LENGTH = 2  # losing this many letters is an inflection, not a truncation


def find_truncations(step: CheckedStep) -> Iterator[Alert]:
    for change in step.changes:
        after = change.edit.after.rstrip()
        if not change.added_sentences or not OPEN_END.search(after[-3:]):
            continue
        last = split_sentences(after)[-1]
        if last != change.added_sentences[-1] or not split_words(last):
            continue
        original = next(
            (
                old
                for old in change.removed_sentences
                if _is_truncated_prefix(split_words(last), split_words(old))
            ),
            None,
        )
        if _is_truncation(change, last, original) if original else _is_truncated_rewrite(change, last):
            quote = extract_snippet(after, len(after), len(after), 70)
            sure = bool(original and FULL_STOP.search(original))
            yield change.build_alert(AlertKind.BROKEN, "cut_short", original or "", quote, sure=sure)


def _is_truncated_prefix(prefix: tuple[str, ...], original: tuple[str, ...]) -> bool:
    """Return True if `prefix` is `original` with its end removed, possibly inside a word."""
    count = len(prefix)
    if (
        len(original) < count
        or original[: count - 1] != prefix[:-1]
        or not original[count - 1].startswith(prefix[-1])
    ):
        return False
    return len(original) > count or len(original[-1]) - len(prefix[-1]) > MAX_INFLECTION_LENGTH


def _is_truncation(change: CheckedEdit, last: str, original: str) -> bool:
    """Return True if `last` truncates `original`. A heading, label or last list item may lose whole words."""
    is_label = change.is_heading or (
        not FULL_STOP.search(original) and change.edit.before.rstrip().endswith(original)
    )
    words = split_words(last)
    # Padding that was appended to a text without a full stop may be removed.
    tail = change.edit.before.partition(last)[2]
    if tail[1:2].isupper() and is_padding(tail, change.step.language, change.step.keyword):
        return False
    return (
        not is_label
        or split_words(original)[len(words) - 1] != words[-1]
        or _has_dangling_end(last, change.step.language)
    )


def _is_truncated_rewrite(change: CheckedEdit, last: str) -> bool:
    """Return True if a reworded text lost its full stop, and now has a dangling end or is much shorter."""
    before, after = change.edit.before, change.edit.after
    if (
        change.is_heading
        or len(split_words(after)) < MIN_WORDS
        or (before and not FULL_STOP.search(before[-10:]))
    ):
        return False
    if _has_dangling_end(last, change.step.language):
        return True
    return last[-1].isalnum() and not LIST_ITEM.match(last) and len(after) < MAX_LENGTH_RATIO * len(before)


def _has_dangling_end(sentence: str, language: str) -> bool:
    """Return True if `sentence` ends with punctuation or a word that cannot end a sentence."""
    if sentence[-1] in DANGLING_PUNCTUATION:
        return not re.search(r"[.!?]['’]$|\s['‘]\w.*['’]$", sentence[-200:])
    last = WORD.findall(sentence[-40:])[-1:]
    return language in LANGUAGES and bool(last) and last[0] in load_vocabulary(language).never_last
