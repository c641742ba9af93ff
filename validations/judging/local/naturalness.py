"""The naturalness criterion: stock phrases, empty superlatives and uniform sentence structure."""

import re
from collections.abc import Iterator
from statistics import mean, pstdev

from validations.judging.local.findings import Finding, build_count_finding
from validations.judging.local.grammar import find_doubled_words, find_grammar_errors, find_truncated_ending
from validations.judging.local.passage import Passage, is_list_item_start
from validations.judging.local.repeats import find_repeated_phrases, quote_phrases
from validations.judging.local.specificity import find_sales_pitches
from validations.judging.local.spelling import find_unreadable_words

DASH = re.compile(r"\w{1,20} ?— ?\w{1,20}")
MIN_RHYTHM_SENTENCES = 5
MIN_SENTENCE_LENGTH_VARIATION = 0.18  # coefficient of variation (standard deviation / mean)


def check_naturalness(passage: Passage) -> Iterator[Finding]:
    weight, vocabulary = passage.penalty_weight, passage.vocabulary
    yield build_count_finding("chat", passage.find_matches(vocabulary.chat), 3)
    yield build_count_finding("stock", passage.find_matches(vocabulary.stock), 1.5 * weight)
    yield build_count_finding("hype", _find_hype_words(passage), 0.9 * weight)
    yield build_count_finding(
        "sales_pitch",
        [passage.quote_words(sentence) for sentence in find_sales_pitches(passage)],
        1.3 * weight,
    )
    yield _check_connectors(passage)
    yield _check_sentence_length_variation(passage)
    yield _check_repeated_phrases(passage)
    yield build_count_finding(
        "stumbles",
        find_grammar_errors(passage) + find_doubled_words(passage) + find_truncated_ending(passage),
        0.7 * weight,
    )
    dashes = passage.find_matches(DASH)
    yield Finding("dashes", min(1.5, 0.5 * (len(dashes) - 2) * weight), dashes)
    if unknown_words := find_unreadable_words(passage):
        yield Finding("unreadable", 8, unknown_words)


def _find_hype_words(passage: Passage) -> list[str]:
    """Return the hype words of `passage`, except those in the keyword, which name the subject."""
    keyword_words = set(passage.subject.keyword.lower().split())
    return [
        word for word in passage.find_matches(passage.vocabulary.hype) if word.lower() not in keyword_words
    ]


def _check_connectors(passage: Passage) -> Finding:
    """Penalize sentences that start with a connector, beyond the one in five that is normal in human writing."""
    matches = (
        passage.vocabulary.connectors.match(passage.lowercase_prose, sentence[0].start)
        for sentence in passage.sentences
    )
    connectors = [passage.text[match.start() : match.end()] for match in matches if match]
    excess_count = len(connectors) - max(1, len(passage.sentences) / 5)
    return Finding("connectors", 0.8 * excess_count * passage.penalty_weight, connectors)


def _check_sentence_length_variation(passage: Passage) -> Finding:
    lengths = [len(sentence) for sentence in passage.sentences if not is_list_item_start(sentence[0])]
    if len(lengths) < MIN_RHYTHM_SENTENCES or pstdev(lengths) > MIN_SENTENCE_LENGTH_VARIATION * mean(lengths):
        return Finding("rhythm", 0)
    return Finding("rhythm", 1, message_params={"sentences": len(lengths), "words": round(mean(lengths))})


def _check_repeated_phrases(passage: Passage) -> Finding:
    """Penalize repeated phrases, which a human writer would replace with a pronoun."""
    phrases = find_repeated_phrases(passage)
    repeated_ratio = sum(map(len, phrases)) / len(passage.words)
    return Finding("refrain", 6 * (repeated_ratio - 0.12), quote_phrases(passage, phrases))
