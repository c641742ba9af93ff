"""The quality criterion: spelling, grammar, typography and run-on sentences."""

from collections.abc import Iterator

from validations.judging.local.findings import Finding, build_count_finding
from validations.judging.local.grammar import find_doubled_words, find_grammar_errors, find_truncated_ending
from validations.judging.local.passage import Passage
from validations.judging.local.spelling import find_misspellings, find_unreadable_words
from validations.judging.local.typography import find_missing_french_spaces, find_typography_errors

MAX_SENTENCE_WORDS = 55


def check_quality(passage: Passage) -> Iterator[Finding]:
    weight = passage.penalty_weight
    if passage.language != passage.subject.language:
        yield Finding("wrong_language", 6, [passage.text])
    if unknown_words := find_unreadable_words(passage):
        yield Finding("unreadable", 8, unknown_words)
    else:
        yield build_count_finding("spelling", find_misspellings(passage), 1.5 * weight)
    yield build_count_finding("grammar", find_grammar_errors(passage), 1.5 * weight)
    yield build_count_finding("doubled", find_doubled_words(passage), 1.5 * weight)
    yield build_count_finding("typography", find_typography_errors(passage), 1.2 * weight)
    yield build_count_finding("cut_short", find_truncated_ending(passage), 2)
    if missing_spaces := find_missing_french_spaces(passage):
        yield Finding("french_space", 0.5, missing_spaces)
    run_on_sentences = [
        passage.quote_words(sentence) for sentence in passage.sentences if len(sentence) > MAX_SENTENCE_WORDS
    ]
    yield build_count_finding("run_on", run_on_sentences, 0.7 * weight)
    if len(passage.words) > 12 and passage.prose.isupper():
        yield Finding("capitals", 2, [passage.text])
