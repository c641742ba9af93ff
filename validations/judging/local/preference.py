"""The local judge's pairwise comparison of two versions of a text, on form only."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache, partial

from rapidfuzz.distance import LCSseq

from validations.domain.scoring.pairwise import PreferenceOrAbstention
from validations.domain.scoring.subject import Subject
from validations.domain.text.terms import (
    LANGUAGES,
    count_keyword_occurrences,
    extract_terms,
    find_stuffed_word,
    is_padding,
)
from validations.domain.text.words import WORD, extract_stems, split_sentences, split_words, stem_word
from validations.judging.local.findings import MAX_JUSTIFICATION_SENTENCES, Finding, format_finding
from validations.judging.local.passage import normalize_text, parse_passage
from validations.judging.local.scores import CHECKS_BY_CRITERION, score_subject

# In points, summed over the criteria. Substituting a synonym can move a score by half a point.
MIN_SCORE_MARGIN = 2.0
# Message keys of the findings that can decide a comparison without a score margin.
ERROR_MESSAGE_KEYS = {"spelling", "grammar", "doubled"}
FILLER_MESSAGE_KEYS = {"padding", "stock", "chat"}
# Limits on new words for two texts to count as versions of the same text.
MAX_NEW_WORDS, MAX_NEW_WORD_RATIO = 2, 0.1
TOKEN = re.compile(rf"{WORD.pattern}|[$€£¥%<>=+]")
STUFFING_CRITERIA = {"seo", "repetition", "naturalness"}  # the criteria that penalize stuffing
MIN_STUFFING_EXCESS = 1.2
MIN_LOST_TERMS = 3  # specific words
MIN_RETAINED_RATIO = 0.7
MIN_TERM_OVERLAP_RATIO = 0.1


def compare_subjects(
    a: Subject, b: Subject, criteria: Collection[str] = CHECKS_BY_CRITERION
) -> tuple[PreferenceOrAbstention, str]:
    """Return the better text and the reason, in the content's language. Swapping `a` and `b` swaps the answer.

    The answer is "tie" only for the same words, and "abstain" wherever a difference could be one of meaning.
    """
    language = a.language if a.language in LANGUAGES else "en"
    if _split_tokens(a.text) == _split_tokens(b.text):
        return "tie", format_finding(Finding("same_words", 0), language)
    finders: list[Callable[..., str | None]] = [partial(_find_form_defect, criteria=criteria)]
    if STUFFING_CRITERIA.intersection(criteria):
        finders.insert(0, _find_stuffing)
    for find_defect in finders:
        defect_a, defect_b = find_defect(a, b, language), find_defect(b, a, language)
        if defect_a and not defect_b:
            return "B", defect_a
        if defect_b and not defect_a:
            return "A", defect_b
    return "abstain", format_finding(Finding("abstention", 0), language)


def _split_tokens(text: str) -> list[str]:
    return TOKEN.findall(normalize_text(text).lower())


def _find_stuffing(subject: Subject, other: Subject, language: str) -> str | None:
    """Return a justification if `subject` adds keyword or word stuffing to `other`, else None.

    Absolute scores miss light stuffing, since they reward adding a missing keyword.
    """
    other_sentences = set(map(split_words, split_sentences(other.text)))
    new_sentences = [
        sentence for sentence in split_sentences(subject.text) if split_words(sentence) not in other_sentences
    ]
    keyword = subject.keyword or subject.topic
    new_terms = (
        extract_terms(subject.text, subject.language) - extract_stems(other.text) - extract_stems(keyword)
    )
    word, excess = find_stuffed_word(other.text, subject.text, subject.language)
    if (
        word
        and excess >= MIN_STUFFING_EXCESS
        and _count_added_occurrences(subject, other, stem_word(word)) >= max(2, len(new_terms) / 2)
    ):
        stuffed_sentence = max(
            new_sentences,
            key=lambda sentence: sum(token.startswith(word) for token in split_words(sentence)),
            default="",
        )
        return format_finding(Finding("word_stuffed", 0, [stuffed_sentence or subject.text]), language)
    added_keyword_count = count_keyword_occurrences(
        subject.text, subject.language, keyword
    ) - count_keyword_occurrences(other.text, subject.language, keyword)
    keyword_sentences = [
        sentence
        for sentence in new_sentences
        if count_keyword_occurrences(sentence, subject.language, keyword)
    ]
    padding_sentences = [
        sentence for sentence in keyword_sentences if is_padding(sentence, subject.language, keyword)
    ]
    is_longer = len(split_sentences(subject.text)) > len(split_sentences(other.text))
    if keyword_sentences and (
        added_keyword_count >= max(2, len(new_terms) / 2)
        or (added_keyword_count > 0 and padding_sentences and is_longer)
    ):
        return format_finding(
            Finding("keyword_stuffed", 0, (padding_sentences or keyword_sentences)[-1:]), language
        )
    return None


def _count_added_occurrences(subject: Subject, other: Subject, term: str) -> int:
    subject_count, other_count = (
        sum(stem_word(word) == term for word in split_words(candidate.text)) for candidate in (subject, other)
    )
    return subject_count - other_count


def _find_form_defect(
    subject: Subject, other: Subject, language: str, *, criteria: Collection[str]
) -> str | None:
    """Return why `subject` is worse if `other` is the same text without its errors or filler, else None."""
    if (
        subject.language not in LANGUAGES
        or not _has_few_new_words(subject, other)
        or _has_more_information(subject, other)
    ):
        return None
    subject_defects, other_defects = _find_defects(subject, criteria), _find_defects(other, criteria)
    if any(
        len(defect.quotes) > len(subject_defects[name].quotes)
        for name, defect in other_defects.items()
        if name in ERROR_MESSAGE_KEYS
    ):
        return None
    removed_defects = {
        name: replace(
            defect, quotes=list((Counter(defect.quotes) - Counter(other_defects[name].quotes)).elements())
        )
        for name, defect in subject_defects.items()
        if len(defect.quotes) > len(other_defects[name].quotes)
    }
    is_other_shorter = len(split_words(other.text)) < len(split_words(subject.text))
    if reasons := [
        defect for name, defect in removed_defects.items() if name in ERROR_MESSAGE_KEYS or is_other_shorter
    ]:
        return " ".join(format_finding(defect, language) for defect in reasons[:MAX_JUSTIFICATION_SENTENCES])
    score_deltas = {
        name: score_subject(other, name).score - score_subject(subject, name).score for name in criteria
    }
    if sum(score_deltas.values()) < MIN_SCORE_MARGIN:
        return None
    return score_subject(subject, max(score_deltas, key=score_deltas.__getitem__)).justification


def _has_few_new_words(subject: Subject, other: Subject) -> bool:
    """Return True if nearly all words of `other` are in its longest common subsequence with `subject`."""
    subject_words, other_words = split_words(subject.text), split_words(other.text)
    shared_count = LCSseq.similarity(subject_words, other_words)
    return shared_count > 0 and len(other_words) - shared_count <= max(
        MAX_NEW_WORDS, MAX_NEW_WORD_RATIO * len(other_words)
    )


@lru_cache(maxsize=256)
def _find_defects_by_criterion(subject: Subject) -> dict[str, list[Finding]]:
    passage = parse_passage(subject)
    return {
        name: [
            finding
            for finding in CHECKS_BY_CRITERION[name](passage)
            if finding.message in ERROR_MESSAGE_KEYS | FILLER_MESSAGE_KEYS
        ]
        for name in ("quality", "concision", "naturalness")
    }


def _find_defects(subject: Subject, criteria: Collection[str]) -> dict[str, Finding]:
    """Return the error and filler findings of `subject` for `criteria`, by message key.

    Every key is present: one that does not occur maps to a finding with no quotes.
    """
    empty_defects = {
        message: Finding(message, 0) for message in sorted(ERROR_MESSAGE_KEYS) + sorted(FILLER_MESSAGE_KEYS)
    }
    by_criterion = _find_defects_by_criterion(subject)
    return empty_defects | {
        defect.message: defect for name in criteria for defect in by_criterion.get(name, [])
    }


def _has_more_information(subject: Subject, other: Subject) -> bool:
    """Return True if `other` omits information that `subject` has, or is on an unrelated topic."""
    subject_terms, other_terms = _extract_informative_terms(subject), _extract_informative_terms(other)
    lost_terms, added_terms = (
        subject_terms - extract_stems(other.text),
        other_terms - extract_stems(subject.text),
    )
    is_truncated = (
        bool(subject_terms - other_terms)
        and not added_terms
        and len(other.text) < MIN_RETAINED_RATIO * len(subject.text)
    )
    is_unrelated = len(subject_terms) >= 2 * MIN_LOST_TERMS and len(
        subject_terms & other_terms
    ) < MIN_TERM_OVERLAP_RATIO * len(subject_terms)
    has_fewer_terms = len(lost_terms) - 2 * len(added_terms) >= MIN_LOST_TERMS or len(
        other_terms
    ) < MIN_RETAINED_RATIO * len(subject_terms)
    return is_truncated or is_unrelated or has_fewer_terms


def _extract_informative_terms(subject: Subject) -> frozenset[str]:
    language, keyword = subject.language, subject.keyword
    informative_sentences = (
        candidate
        for candidate in split_sentences(subject.text)
        if not is_padding(candidate, language, keyword)
    )
    return frozenset().union(
        *(extract_terms(sentence, language) for sentence in informative_sentences)
    ) - extract_stems(keyword)
