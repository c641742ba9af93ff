"""The repetition criterion: repeated words, phrases and sentence openings."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from validations.judging.local.findings import MAX_QUOTES, Finding, build_count_finding
from validations.judging.local.grammar import find_doubled_words
from validations.judging.local.passage import Passage, is_list_item_start
from validations.judging.local.repeats import find_repeated_phrases, find_repeated_words, quote_phrases

# A repeated phrase this long is a copied clause; a shorter one is often a term that has no synonym.
MIN_CLAUSE_WORDS = 7


def check_repetition(passage: Passage) -> Iterator[Finding]:
    yield _check_repeated_phrases(passage)
    yield _check_repeated_words(passage)
    yield _check_repeated_openings(passage)
    yield build_count_finding("doubled", find_doubled_words(passage), passage.penalty_weight)


def _check_repeated_phrases(passage: Passage) -> Finding:
    phrases = find_repeated_phrases(passage)
    repeated_ratio = sum(map(len, phrases)) / len(passage.words)
    clause_count = sum(len(phrase) >= MIN_CLAUSE_WORDS for phrase in phrases)
    penalty = 9 * repeated_ratio + clause_count * passage.penalty_weight
    return Finding("repeated_phrases", penalty, quote_phrases(passage, phrases))


def _check_repeated_words(passage: Passage) -> Finding:
    weight_by_key: dict[str, float] = defaultdict(float)
    quote_by_key: dict[str, str] = {}
    for word, proximity in find_repeated_words(passage):
        weight_by_key[word.key] += proximity
        quote_by_key.setdefault(word.key, passage.quote_words([word]))
    top_keys = sorted(weight_by_key, key=lambda key: -weight_by_key[key])[:MAX_QUOTES]
    occurrence_counts = Counter(word.key for word in passage.content_words)
    penalty = 9 * sum(weight_by_key.values()) / max(len(passage.content_words), 6)
    quotes = [quote_by_key[key] for key in top_keys]
    return Finding(
        "repeated_words", penalty, quotes, occurrence_counts=[occurrence_counts[key] for key in top_keys]
    )


def _check_repeated_openings(passage: Passage) -> Finding:
    """Penalize sentences that start with the same two words. List items are exempt: they are parallel by design."""
    sentences = [
        candidate
        for candidate in passage.sentences
        if len(candidate) > 3 and not is_list_item_start(candidate[0])
    ]
    opening_counts = Counter(passage.quote_words(sentence[:2]) for sentence in sentences)
    repeated_openings = {
        opening: count
        for opening, count in opening_counts.most_common()
        if count >= max(3, len(sentences) / 5)
    }
    return Finding(
        "repeated_openings",
        2 * sum(repeated_openings.values()) / max(len(sentences), 1),
        list(repeated_openings),
    )
