"""Extracts a text's terms (words other than function, filler or promotional words) and detects padding."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache

from validations.domain.text.cache import text_cache
from validations.domain.text.words import extract_stems, fold_text, split_words, stem_word
from validations.domain.vocabulary import load_vocabulary

LANGUAGES = ("fr", "en")  # those that have word lists
SUFFIX = re.compile(r"(?<=\w{3})(?:ement|ment|aient|ent|ant|ons|ez|er|ir|ing|ed|ly|ee?s?|s)$")
ADDRESS = re.compile(r"(?<=\])\([^\s()]*\)|https?://\S+|</?[a-z][^<>]*>")
MIN_CONTENT_WORD_LENGTH = 3
MIN_PADDING_WORDS = 5  # a shorter text is a label, never padding
MAX_PADDING_TERMS = 3
WORDS_PER_TERM = 5  # a text with more words than this per term is padding
REPETITION_WINDOW = 20  # in words; occurrences further apart are not a repetition


@dataclass(frozen=True)
class _WordLists:
    function_words: frozenset[str]
    generic_roots: frozenset[str]  # the roots of words that fit any subject
    promotional_roots: frozenset[str]  # the roots of promotional words


@cache
def _load_word_lists(language: str) -> _WordLists:
    if language not in LANGUAGES:
        return _WordLists(frozenset(), frozenset(), frozenset())
    vocabulary = load_vocabulary(language)
    generic_words = (word for word, category in vocabulary.sorts.items() if category != "figurative")
    return _WordLists(
        function_words=frozenset(split_words(" ".join(vocabulary.function))),
        generic_roots=frozenset(
            _strip_suffix(fold_text(word)) for word in (*generic_words, *vocabulary.intensifiers)
        ),
        promotional_roots=frozenset(
            _strip_suffix(fold_text(word))
            for word, category in vocabulary.sorts.items()
            if category == "promotional"
        ),
    )


def _strip_suffix(word: str) -> str:
    return SUFFIX.sub("", word)


def is_function_word(word: str, language: str) -> bool:
    """Return True if the folded `word` is a function word in `language`."""
    return (
        len(word) < MIN_CONTENT_WORD_LENGTH and word.isascii() and word.isalpha()
    ) or word in _load_word_lists(language).function_words


def is_promotional(word: str, language: str) -> bool:
    """Return True if the folded `word` is promotional or a superlative of praise."""
    if language not in LANGUAGES:
        return False
    return _strip_suffix(word) in _load_word_lists(language).promotional_roots or bool(
        load_vocabulary(language).hype.fullmatch(word)
    )


@lru_cache(maxsize=50_000)
def _is_specific(word: str, language: str) -> bool:
    return (
        not is_function_word(word, language)
        and _strip_suffix(word) not in _load_word_lists(language).generic_roots
    )


@text_cache
def extract_terms(text: str, language: str) -> frozenset[str]:
    """Return the stems of the words of `text` that are neither function words nor generic."""
    prose = ADDRESS.sub(" ", text)
    if language in LANGUAGES:
        vocabulary = load_vocabulary(language)
        prose = vocabulary.padding.sub(" ", prose.lower().replace("’", "'"))
        prose = vocabulary.stock.sub(" ", prose)
    return frozenset(stem_word(word) for word in set(split_words(prose)) if _is_specific(word, language))


def is_padding(sentence: str, language: str, keyword: str = "") -> bool:
    """Return True if `sentence` has almost no terms other than `keyword`."""
    words = split_words(sentence)
    if len(words) < MIN_PADDING_WORDS:
        return False
    terms = extract_terms(sentence, language) - extract_stems(keyword)
    has_few_terms = len(terms) <= MAX_PADDING_TERMS and len(terms) * WORDS_PER_TERM <= len(words)
    has_figure = any(word[0].isdigit() for word in words)
    return (has_few_terms and not has_figure) or is_stuffing(sentence, language, keyword)


def is_stuffing(sentence: str, language: str, keyword: str = "") -> bool:
    """Return True if `sentence` has `keyword` twice, or any word three times, and few other terms."""
    terms = extract_terms(sentence, language) - extract_stems(keyword)
    keyword_count = count_keyword_occurrences(sentence, language, keyword)
    if keyword_count >= 2 and len(terms) <= keyword_count + 1:
        return True
    words = (word for word in split_words(sentence) if word.isalpha())
    counts = Counter(stem_word(word) for word in words if not is_function_word(word, language))
    max_count = max(counts.values(), default=0)
    return max_count >= 3 and len(terms) <= max_count + 1


def count_keyword_occurrences(text: str, language: str, keyword: str) -> int:
    """Return the number of times that `text` has all the content stems of `keyword`."""
    keyword_stems = {stem_word(word) for word in split_words(keyword) if not is_function_word(word, language)}
    counts = (
        Counter(map(stem_word, split_words(text)))
        if keyword_stems and keyword_stems <= extract_stems(text)
        else Counter()
    )
    return min((counts[keyword_stem] for keyword_stem in keyword_stems), default=0)


@lru_cache(maxsize=1024)
def compute_repetition_scores(text: str, language: str) -> dict[str, float]:
    """Score each repeated word of `text` by its repetitions, weighted by proximity. Lines are scored separately."""
    scores: dict[str, float] = defaultdict(float)
    for line in ADDRESS.sub(" ", text).splitlines():
        last_indexes: dict[str, int] = {}
        for index, word in enumerate(split_words(line)):
            if not is_function_word(word, language) and not word[0].isdigit():
                key = word.removesuffix("s")
                if (gap := index - last_indexes.get(key, -REPETITION_WINDOW)) < REPETITION_WINDOW:
                    scores[key] += 1 - gap / REPETITION_WINDOW
                last_indexes[key] = index
    return dict(scores)


def find_stuffed_word(before: str, after: str, language: str) -> tuple[str, float]:
    """Return the word whose repetition score increases most from `before` to `after`, and the increase.

    A term that only replaced an equally frequent one is not stuffing.
    """
    old, new = compute_repetition_scores(before, language), compute_repetition_scores(after, language)
    word = max(new, key=lambda word: new[word] - old.get(word, 0), default="")
    max_decrease = max((old[other] - new.get(other, 0) for other in old), default=0)
    return word, max(0, new.get(word, 0) - old.get(word, 0) - max(0, max_decrease))


def detect_french_or_english(text: str) -> str | None:
    """Return "fr" or "en" if the function words of `text` clearly indicate it, else None."""
    words = split_words(text)
    french, english = (_load_word_lists(language).function_words for language in LANGUAGES)
    counts = {
        "fr": sum(word in french and word not in english for word in words),
        "en": sum(word in english and word not in french for word in words),
    }
    best = max(counts, key=counts.__getitem__)
    is_clear = counts[best] >= max(4, len(words) / 5, 3 * min(counts.values()))
    return best if is_clear else None
