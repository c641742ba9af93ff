"""The SEO criterion: keyword presence, keyword stuffing and text structure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from validations.domain.content.tags import Kind
from validations.judging.local.findings import Finding
from validations.judging.local.passage import Passage, Word, extract_word_keys, normalize_text

# With more content words than this, a keyword is a whole title, and is not expected verbatim.
MAX_PHRASE_TERMS = 4
MAX_KEYWORD_TERMS = 12
PROXIMITY_WINDOW_WORDS = 40
MAX_TITLE_LENGTH = 70
MAX_PARAGRAPH_WORDS = 150
BURST_WINDOW_WORDS = 14
MIN_TEXT_WORDS = 8
PHRASE_BOUNDARY = re.compile(r"[.,;:!?\n]")


def check_seo(passage: Passage) -> Iterator[Finding]:
    keyword = normalize_text(passage.subject.keyword) or normalize_text(passage.subject.topic)
    terms = extract_word_keys(keyword, passage.language)[:MAX_KEYWORD_TERMS]
    occurrences = list(_find_keyword_occurrences(passage, terms))
    if terms:
        yield _check_keyword_presence(passage, keyword, terms, occurrences)
    else:
        yield Finding("no_keyword", 0, is_positive=True)
    stuffing_findings = [
        _check_keyword_stuffing(passage, list(_find_keyword_occurrences(passage, phrase)))
        for phrase in _list_keyword_phrases(terms)
    ]
    yield max([*stuffing_findings, _check_word_overuse(passage)], key=lambda finding: finding.penalty)
    yield from _check_structure(passage)


def _list_keyword_phrases(terms: list[str]) -> list[list[str]]:
    """Return the phrases to check for stuffing: `terms`, or its 3-grams and 2-grams if it is a whole title."""
    if len(terms) <= MAX_PHRASE_TERMS:
        return [terms]
    return [terms[start : start + size] for size in (3, 2) for start in range(len(terms) - size + 1)]


def _find_keyword_occurrences(passage: Passage, terms: list[str]) -> Iterator[Sequence[Word]]:
    """Yield each occurrence of `terms` in `passage`, ignoring inflection, function words and word order."""
    content_words, index = passage.content_words, 0
    while terms and index < len(content_words):
        window = content_words[index : index + len(terms)]
        is_match = window[0].key in terms and _is_keyword(passage, window, terms)
        if is_match:
            yield window
        index += len(terms) if is_match else 1


def _is_keyword(passage: Passage, window: Sequence[Word], expected_keys: list[str]) -> bool:
    """Return True if `window` has `expected_keys` in order, or in any order with no punctuation between them."""
    keys = [word.key for word in window]
    return keys == expected_keys or (
        sorted(keys) == sorted(expected_keys) and not PHRASE_BOUNDARY.search(passage.quote_words(window))
    )


def _check_keyword_presence(
    passage: Passage, keyword: str, terms: list[str], occurrences: list[Sequence[Word]]
) -> Finding:
    if occurrences:
        return Finding("keyword_present", 0, [passage.quote_words(occurrences[0])], is_positive=True)
    matched_terms = {
        word.key: passage.quote_words([word]) for word in passage.content_words if word.key in terms
    }
    # No page should hold its keyword in every element, so its absence costs less than stuffing.
    penalty = 1.0 if passage.subject.kind is Kind.FAQ else 1.5
    if not matched_terms:
        return Finding("keyword_missing", penalty, [keyword])
    if len(matched_terms) == len(set(terms)) or (len(terms) > MAX_PHRASE_TERMS and len(matched_terms) > 1):
        return Finding("keyword_terms", 0, list(matched_terms.values()), is_positive=True)
    return Finding("keyword_partial", penalty / 2, list(matched_terms.values()))


def _check_keyword_stuffing(passage: Passage, occurrences: list[Sequence[Word]]) -> Finding:
    """Penalize `occurrences` that are close together. A multi-word phrase weighs more than a single word."""
    if len(occurrences) < 2:
        return Finding("stuffing", 0)
    index_by_offset = {word.start: index for index, word in enumerate(passage.words)}
    distances = [
        index_by_offset[second[0].start] - index_by_offset[first[-1].start]
        for first, second in pairwise(occurrences)
    ]
    word_count = len(passage.words)
    excess_density = (
        sum(max(0, 1 - distance / PROXIMITY_WINDOW_WORDS) for distance in distances)
        - min(word_count, 80) / 160
    )
    weight = (1.7 if len(occurrences[0]) > 1 else 1.1) * (2.5 if passage.is_heading else 1)
    penalty = weight * excess_density * passage.penalty_weight
    # Three occurrences within BURST_WINDOW_WORDS are stuffing, whatever the text's length.
    if any(first + second <= BURST_WINDOW_WORDS for first, second in pairwise(distances)):
        penalty += 1.5
    return Finding(
        "stuffing",
        penalty,
        [passage.quote_words(occurrences[0])],
        {"uses": len(occurrences), "words": word_count},
    )


def _check_word_overuse(passage: Passage) -> Finding:
    """Penalize overuse of the most frequent content word, in case the keyword is unknown or partly repeated."""
    if not passage.content_words:
        return Finding("hammering", 0)
    [(key, occurrence_count)] = Counter(word.key for word in passage.content_words).most_common(1)
    first_occurrence, word_count = (
        next(word for word in passage.content_words if word.key == key),
        len(passage.words),
    )
    penalty = 0.8 * (occurrence_count - 2 - 0.035 * word_count) * passage.penalty_weight
    return Finding(
        "hammering",
        penalty,
        [passage.quote_words([first_occurrence])],
        {"uses": occurrence_count, "words": word_count},
    )


def _check_structure(passage: Passage) -> Iterator[Finding]:
    subject, character_count = passage.subject, len(passage.text)
    if subject.kind is Kind.TITLE:
        message_params = {"characters": character_count, "limit": MAX_TITLE_LENGTH}
        yield Finding(
            "title_cut", 3 * (1 - MAX_TITLE_LENGTH / character_count), message_params=message_params
        )
    elif subject.is_question:
        yield Finding("not_a_question", 0 if "?" in passage.text else 1, [passage.text])
    elif len(passage.words) < MIN_TEXT_WORDS:
        yield Finding("thin", 1, [passage.text])
    else:
        longest_paragraph_words = max(len(line.split()) for line in passage.text.splitlines())
        yield Finding(
            "block",
            2 * (1 - MAX_PARAGRAPH_WORDS / longest_paragraph_words),
            message_params={"words": longest_paragraph_words},
        )
