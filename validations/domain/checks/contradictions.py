"""Detects sentences that are unchanged except for a negation, an antonym or a name."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from rapidfuzz.distance import Indel, Levenshtein
lazy import simplemma

from validations.domain.checks.negations import (
    NEGATIVE_SENSE,
    NEGATORS,
    compute_negated_similarity,
    count_negations,
)
from validations.domain.checks.references import compare_sentences
from validations.domain.checks.step import CheckedEdit, CheckedStep, compute_word_similarity
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.terms import LANGUAGES, is_function_word, is_promotional
from validations.domain.text.words import (
    WORD,
    extract_snippet,
    extract_stems,
    fold_text,
    split_sentences,
    split_words,
)

SUFFIXES = {
    "en": ("", "s", "d", "ed", "ing", "ly"),
    "fr": ("", "s", "e", "es", "ee", "ees", "er", "ent", "ez", "ment", "ement"),
}
NEGATIVE_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "de", "des", "mal", "non")
BASE_LENGTH_THRESHOLD = 4
MIN_SENTENCE_SIMILARITY = 0.6
MIN_SURE_SIMILARITY = 0.9
MIN_NAME_SIMILARITY = 0.7  # two spellings of one name are at least this similar
MAX_NAME_WORDS = 3
MAX_SUBSTITUTIONS = 20  # in one sentence
YES_NO_ANSWER = re.compile(r"\W*(yes|no|oui|non|true|false)\s?(?:[,.!:;]|$)", re.IGNORECASE)


def find_contradictions(step: CheckedStep) -> Iterator[Alert]:
    for change in step.changes:
        if change.removed_sentences and change.added_sentences and not change.is_translated:
            alerts = (
                alert for old, new in change.reworded_pairs for alert in _check_sentence(change, old, new)
            )
            # One alert and one repair of each reason, and a sure one if there is any.
            ranked = sorted(alerts, key=lambda alert: alert.sure)
            yield from {(type(alert), alert.reason): alert for alert in ranked}.values()
            yield from _check_yes_no_answer(change)


def _check_yes_no_answer(change: CheckedEdit) -> Iterator[Alert]:
    """Yield an alert if `change` inverts a yes/no answer to an unchanged question."""
    edit, step = change.edit, change.step
    old, new = YES_NO_ANSWER.match(edit.before), YES_NO_ANSWER.match(edit.after)
    if old and new and (old[1][0] in "nNfF") != (new[1][0] in "nNfF") and not step.has_changed_question(edit):
        yield change.build_alert(
            AlertKind.CONTRADICTED,
            "opposite",
            *(split_sentences(text)[0] for text in (edit.before, edit.after)),
        )


def _check_sentence(change: CheckedEdit, old: str, new: str) -> Iterator[Alert]:
    language = change.step.language
    if (
        split_words(new) in change.step.before.sentence_counts
        and split_words(old) in change.step.after.sentence_counts
    ):
        return  # two sentences were swapped
    if (
        language in LANGUAGES
        and not old.endswith("?")
        and (similarity := compute_negated_similarity(old, new, language))
    ):
        quotes = _quote_difference(old, new, NEGATORS[language])
        yield _build_alert_or_repair(
            change, "negation", (old, new), quotes, sure=similarity >= MIN_SURE_SIMILARITY
        )
    elif compute_word_similarity(old, new) >= MIN_SENTENCE_SIMILARITY:
        for old_words, new_words in islice(_find_substitutions(old, new), MAX_SUBSTITUTIONS):
            if reason := _classify_substitution(change, old_words, new_words):
                quotes = _quote_words(old_words), _quote_words(new_words)
                # A name that the step could have read elsewhere may only be an alias.
                is_known_name = (
                    reason == "name_changed"
                    and extract_stems(" ".join(word[0] for word in new_words)) & change.step.known_stems
                )
                if not is_known_name or compare_sentences(change.step, old, new, by_negation=False):
                    yield _build_alert_or_repair(change, reason, (old, new), quotes)


def _build_alert_or_repair(
    change: CheckedEdit,
    reason: str,
    sentences: tuple[str, str],
    quotes: tuple[str, str],
    *,
    sure: bool = False,
) -> Alert:
    """Return a repair if the new one of `sentences` agrees with a reference, else an alert."""
    step = change.step
    direction = compare_sentences(step, *sentences, by_negation=reason == "negation")
    if direction > 0:
        return change.build_repair(AlertKind.CONTRADICTED, reason, *reversed(quotes))
    # The source may well require the change, in words that cannot be aligned with these.
    return change.build_alert(
        AlertKind.CONTRADICTED, reason, *quotes, sure=sure and (direction < 0 or not step.is_grounded)
    )


def _quote_words(words: Words) -> str:
    return extract_snippet(words[0].string, words[0].start(), words[-1].end())


def _quote_difference(old: str, new: str, preferred_words: frozenset[str]) -> tuple[str, str]:
    """Quote `old` and `new` at the first difference that has one of `preferred_words`, else at the first."""
    old_matches, new_matches = (list(WORD.finditer(text)) for text in (old, new))
    old_words, new_words = ([fold_text(word[0]) for word in side] for side in (old_matches, new_matches))
    blocks = [block for block in Indel.opcodes(old_words, new_words) if block.tag != "equal"]
    block = max(
        blocks,
        key=lambda b: bool(
            preferred_words & {*old_words[b.src_start : b.src_end], *new_words[b.dest_start : b.dest_end]}
        ),
    )
    old_match, new_match = (
        old_matches[min(block.src_start, len(old_matches) - 1)],
        new_matches[min(block.dest_start, len(new_matches) - 1)],
    )
    return extract_snippet(old, *old_match.span(), 45), extract_snippet(new, *new_match.span(), 45)


Words = list[re.Match[str]]


def _find_substitutions(old: str, new: str) -> Iterator[tuple[Words, Words]]:
    """Yield each short run of words in `old` with the run that replaces it in `new`, between unchanged words."""
    old_matches, new_matches = (list(WORD.finditer(text)) for text in (old, new))
    blocks = Levenshtein.opcodes(
        *([fold_text(word[0]) for word in side] for side in (old_matches, new_matches))
    )
    start = other_start = 0
    ends = [(b.src_start, b.dest_start, b.src_end, b.dest_end) for b in blocks if b.tag == "equal"]
    for end, other_end, next_start, next_other_start in [*ends, (len(old_matches), len(new_matches), 0, 0)]:
        old_words, new_words = old_matches[start:end], new_matches[other_start:other_end]
        if 0 < len(old_words) <= MAX_NAME_WORDS and 0 < len(new_words) <= MAX_NAME_WORDS:
            yield old_words, new_words
        start, other_start = next_start, next_other_start


def _classify_substitution(change: CheckedEdit, old_words: Words, new_words: Words) -> str | None:
    language = change.step.language
    old, new = ([fold_text(word[0]) for word in side] for side in (old_words, new_words))
    before, after = old_words[0].string, new_words[0].string
    if language in LANGUAGES and _is_negated_synonym(old, new, language):
        return "negation" if count_negations(before, language) != count_negations(after, language) else None
    if language in LANGUAGES and _are_opposite(old, new, language):
        # "Not before" is "after", and "A is more than B" is "B is less than A".
        is_swap = set(new) <= set(split_words(before)) and set(old) <= set(split_words(after))
        if not is_swap and count_negations(before, language) == count_negations(after, language):
            return "opposite"
    if _is_name(old_words, language) and _is_name(new_words, language) and not change.is_heading:
        is_same = _is_same_name(old, new) or all(
            _is_emphasised(word[0], language) for word in (*old_words, *new_words)
        )
        return None if is_same else "name_changed"
    return None


def _are_opposite(old: list[str], new: list[str], language: str) -> bool:
    if len(old) + len(new) > 3:
        old, new = old[:1], new[:1]
    meanings = _load_opposites(language)
    for old_word in old:
        for new_word in new:
            old_meanings, new_meanings = meanings.get(old_word, {}), meanings.get(new_word, {})
            if any(new_meanings.get(line, meaning) != meaning for line, meaning in old_meanings.items()):
                return True
            base, longer = sorted((old_word, new_word), key=len)
            if len(base) > BASE_LENGTH_THRESHOLD and any(
                longer == prefix + base for prefix in NEGATIVE_PREFIXES
            ):
                # In a word of praise such as "invaluable", the prefix intensifies.
                return not is_promotional(longer, language)
    return False


def _is_negated_synonym(old: list[str], new: list[str], language: str) -> bool:
    """Return True if `new` is a synonym of `old` with a negation added or removed: "must" to "need not"."""
    if bool(NEGATORS[language] & {*old}) == bool(NEGATORS[language] & {*new}):
        return False
    if any(NEGATIVE_SENSE.match(word) for word in {*old} ^ {*new}):
        return False
    meanings = _load_opposites(language)
    old_meanings, new_meanings = (
        {meaning for word in side for meaning in meanings.get(word, {}).items()} for side in (old, new)
    )
    return bool(old_meanings & new_meanings)


@cache
def _load_opposites(language: str) -> dict[str, dict[int, int]]:
    """Map each word to its meaning index in each line of `opposites.toml` that contains it."""
    source = tomllib.loads(Path(__file__).with_name("opposites.toml").read_text(encoding="utf-8"))
    meanings: dict[str, dict[int, int]] = defaultdict(dict)
    for line, text in enumerate(source[language].splitlines()):
        for meaning, words in enumerate(text.split("/")):
            for word in words.split():
                for suffix in SUFFIXES[language] if len(word) > 3 else ("", "s"):
                    meanings[word + suffix][line] = meaning
    return dict(meanings)


def _is_name(words: Words, language: str) -> bool:
    """Return True if `words` are capitalized in mid-sentence. Always False in German, which capitalizes all nouns."""
    is_inside = re.search(r"[\w,'’(]\s?$", words[0].string[max(0, words[0].start() - 2) : words[0].start()])
    return (
        language != "de"
        and bool(is_inside)
        and all(word[0][0].isupper() and not is_function_word(fold_text(word[0]), language) for word in words)
    )


def _is_emphasised(word: str, language: str) -> bool:
    """Return True if the capitals of `word` stress a common word, unlike those of a name or an acronym."""
    if word.isupper() and language in LANGUAGES:
        return simplemma.is_known(word.lower(), language)
    return is_promotional(fold_text(word), language)


def _is_same_name(old: list[str], new: list[str]) -> bool:
    """Return True if one of `old` and `new` is a respelling, an abbreviation or the initials of the other."""
    shorter, longer = sorted(("".join(old), "".join(new)), key=len)
    initials = {"".join(word[0] for word in side) for side in (old, new)}
    return (
        shorter in longer
        or shorter.removesuffix("s") in initials
        or shorter in initials
        or Indel.normalized_similarity(shorter, longer) >= MIN_NAME_SIMILARITY
    )
