"""Finds repeated words and phrases in a passage."""

from collections.abc import Iterator, Sequence

from validations.judging.local.passage import Passage, Word

NGRAM_SIZE = 3
REPEAT_WINDOW_WORDS = 30  # readers do not notice a repeat at a greater distance


def find_repeated_phrases(passage: Passage) -> list[Sequence[Word]]:
    """Return the word sequences that already occurred in `passage`, longest first, without first occurrences."""
    phrases = (
        phrase
        for phrase in _find_repeated_spans(passage)
        if sum(word.is_content for word in phrase) >= _get_min_content_words(phrase)
    )
    return sorted(phrases, key=len, reverse=True)


def find_repeated_words(passage: Passage) -> Iterator[tuple[Word, float]]:
    """Yield each content word that repeats within `REPEAT_WINDOW_WORDS`, with its proximity from 0 to 1."""
    last_index_by_key: dict[str, int] = {}
    for index, word in enumerate(passage.words):
        if word.is_content:
            if (
                distance := index - last_index_by_key.get(word.key, -REPEAT_WINDOW_WORDS)
            ) < REPEAT_WINDOW_WORDS:
                yield word, 1 - distance / REPEAT_WINDOW_WORDS
            last_index_by_key[word.key] = index


def quote_phrases(passage: Passage, phrases: list[Sequence[Word]]) -> list[str]:
    """Return the text of `phrases`, each trimmed to its first and last content words if it has several."""
    return [
        passage.quote_words(
            [word for word in phrase if word.is_content] if _has_multiple_content_words(phrase) else phrase
        )
        for phrase in phrases
    ]


def _has_multiple_content_words(phrase: Sequence[Word]) -> bool:
    return sum(word.is_content for word in phrase) > 1


def _get_min_content_words(phrase: Sequence[Word]) -> int:
    return 2 if len(phrase) == NGRAM_SIZE else 1


def _find_repeated_spans(passage: Passage) -> Iterator[Sequence[Word]]:
    seen_ngrams: set[tuple[str, ...]] = set()
    for sentence in passage.sentences:
        start = end = 0
        for index in range(len(sentence) - NGRAM_SIZE + 1):
            ngram = tuple(word.key for word in sentence[index : index + NGRAM_SIZE])
            if ngram in seen_ngrams:
                if index >= end:
                    yield sentence[start:end]
                    start = index
                end = index + NGRAM_SIZE
            seen_ngrams.add(ngram)
        yield sentence[start:end]
