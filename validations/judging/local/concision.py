"""The concision criterion: information density, and a length that suits the element kind."""

from collections.abc import Iterator

from validations.domain.content.tags import Kind
from validations.judging.local.findings import Finding, build_count_finding
from validations.judging.local.passage import Passage
from validations.judging.local.repeats import find_repeated_phrases, find_repeated_words, quote_phrases
from validations.judging.local.specificity import find_low_information_spans
from validations.judging.local.spelling import find_unreadable_words

MAX_SENTENCE_WORDS = {"fr": 28, "en": 22}


def check_concision(passage: Passage) -> Iterator[Finding]:
    weight, vocabulary = passage.penalty_weight, passage.vocabulary
    yield build_count_finding("padding", passage.find_matches(vocabulary.padding), 1.2 * weight)
    intensifiers = [
        passage.quote_words([word]) for word in passage.words if word.form in vocabulary.intensifiers
    ]
    yield build_count_finding("intensifiers", intensifiers, 0.5 * weight)
    yield _check_low_information(passage)
    yield _check_restatement(passage)
    yield _check_sentence_length(passage)
    yield _check_text_length(passage)
    if unknown_words := find_unreadable_words(passage):
        yield Finding("unreadable", 6, unknown_words)


def _check_low_information(passage: Passage) -> Finding:
    spans = [] if passage.is_heading else find_low_information_spans(passage)
    return build_count_finding(
        "hollow", [passage.quote_words(words) for words in spans], 1.6 * passage.penalty_weight
    )


def _check_restatement(passage: Passage) -> Finding:
    """Penalize the fraction of words that repeat an earlier word or phrase."""
    phrases = find_repeated_phrases(passage)
    repeated_words = [word for word, _ in find_repeated_words(passage)]
    redundant_word_count = len(
        {word.start for phrase in phrases for word in phrase} | {word.start for word in repeated_words}
    )
    redundant_ratio = redundant_word_count / max(len(passage.words), 8)
    quotes = quote_phrases(passage, phrases) or [passage.quote_words([word]) for word in repeated_words]
    return Finding(
        "restatement",
        7 * (redundant_ratio - 0.03),
        quotes,
        {"spent": redundant_word_count, "words": len(passage.words)},
    )


def _check_sentence_length(passage: Passage) -> Finding:
    limit = MAX_SENTENCE_WORDS[passage.language]
    excess_word_count = sum(max(0, len(sentence) - limit) for sentence in passage.sentences)
    longest = max(passage.sentences, key=len)
    points = 4 * excess_word_count / len(passage.words)
    return Finding("long_sentence", points, [passage.quote_words(longest)], {"words": len(longest)})


def _check_text_length(passage: Passage) -> Finding:
    subject, word_count = passage.subject, len(passage.words)
    if subject.kind is Kind.TITLE:
        message, limit = "long_title", 14
    elif subject.is_question:
        message, limit = "long_question", 20
    else:
        message, limit = "long_text", 150 if subject.kind is Kind.FAQ else 220
    max_penalty = 1.0 if message == "long_text" else 5.0
    return Finding(
        message, max_penalty * (1 - limit / word_count), message_params={"words": word_count, "limit": limit}
    )
