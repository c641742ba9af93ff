"""Detects failed translations. Across languages, only length, figures and cognates can be compared."""

import re

from validations.domain.checks.amounts import extract_digit_groups
from validations.domain.text.terms import detect_french_or_english, extract_terms
from validations.domain.text.words import split_sentences, split_words

SAMPLE_LENGTH = 3000  # characters
DENSE_CHARACTER = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")  # kana, Han and Hangul
LETTERS_PER_DENSE_CHARACTER = 3
NON_LATIN_LETTER = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
MIN_SHARED_WORDS = 0.3  # share of a text's words that a text in the same language also has
# Ratios of the longer text's length to the shorter one's, and the difference in letters that each also needs.
IMPOSSIBLE_RATIO, IMPOSSIBLE_DIFFERENCE = 4.0, 60
UNUSUAL_RATIO, UNUSUAL_DIFFERENCE = 1.7, 50
SHORTENED_RATIO, MIN_SHORTENED_LENGTH = 2.0, 120
COGNATE_LETTERS = 4
MIN_COGNATE_TERMS, MIN_SURE_COGNATE_TERMS = 6, 25
MAX_COGNATE_SHARE = 0.05
MIN_FIGURE_DIGITS = 3  # a smaller number is often spelled out, or stands for a month


def is_other_language(reference: str, text: str) -> bool:
    """Return True if `text` is not in the language of `reference`."""
    reference, text = reference[:SAMPLE_LENGTH], text[:SAMPLE_LENGTH]
    if _is_latin(reference) != _is_latin(text):
        return True
    languages = detect_french_or_english(reference), detect_french_or_english(text)
    if all(languages):
        return languages[0] != languages[1]
    shorter, longer = sorted((split_words(reference), split_words(text)), key=len)
    vocabulary = set(longer)
    return sum(word in vocabulary for word in shorter) < MIN_SHARED_WORDS * len(shorter)


def find_translation_failure(original: str, translation: str) -> tuple[str, bool] | None:
    """Return the reason why `translation` cannot be a translation of `original`, and whether that is sure."""
    original_length, length = _measure_length(original), _measure_length(translation)
    shorter, longer = sorted((original_length, length))
    is_unusual_length = longer >= max(UNUSUAL_RATIO * shorter, shorter + UNUSUAL_DIFFERENCE)
    is_impossible_length = longer >= max(IMPOSSIBLE_RATIO * shorter, shorter + IMPOSSIBLE_DIFFERENCE)
    term_count = _count_terms_without_cognates(original, translation)
    signal_count = (
        is_unusual_length + _has_other_figures(original, translation) + (term_count >= MIN_COGNATE_TERMS)
    )
    is_shortened = original_length > max(MIN_SHORTENED_LENGTH, SHORTENED_RATIO * length) and len(
        split_sentences(translation)
    ) < len(split_sentences(original))
    if (
        signal_count >= 2
        or term_count >= MIN_SURE_COGNATE_TERMS
        or (is_impossible_length and not is_shortened)
    ):
        return "translation_failed", True
    return ("much_shorter", is_impossible_length) if is_shortened else None


def _is_latin(text: str) -> bool:
    return text.isascii() or len(NON_LATIN_LETTER.findall(text)) * 4 < sum(map(str.isalpha, text))


def _measure_length(text: str) -> int:
    return len(text) + (LETTERS_PER_DENSE_CHARACTER - 1) * len(DENSE_CHARACTER.findall(text))


def _has_other_figures(original: str, translation: str) -> bool:
    """Return True if the texts share no figure, and `translation` has one of `MIN_FIGURE_DIGITS` digits or more."""
    expected, actual = extract_digit_groups(original), extract_digit_groups(translation)
    significant = (digits.rstrip("0") for digits in actual)
    return not expected & actual and any(len(digits) >= MIN_FIGURE_DIGITS for digits in significant)


def _count_terms_without_cognates(original: str, translation: str) -> int:
    """Count the terms of the shorter text, if almost none has a cognate or is a name in the other.

    French and English share about a third of their terms. For other languages, return 0.
    """
    samples = original[:SAMPLE_LENGTH], translation[:SAMPLE_LENGTH]
    languages = [detect_french_or_english(sample) or "" for sample in samples]
    if not all(languages):
        return 0
    expected, actual = (
        {term[:COGNATE_LETTERS] for term in extract_terms(sample, language)}
        for sample, language in zip(samples, languages, strict=True)
    )
    term_count = min(len(expected), len(actual))
    return term_count if len(expected & actual) <= MAX_COGNATE_SHARE * term_count else 0
