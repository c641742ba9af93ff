"""Dictionary lookups for a lowercase word: lemma, existence and frequency."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from threading import Lock

lazy from simplemma.strategies import DictionaryLookupStrategy
lazy from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY
lazy from spellchecker import SpellChecker

MAX_WORD_LENGTH = 30
_LOAD_LOCK = Lock()


@dataclass(frozen=True)
class Lexicon:
    """Combines two dictionaries, since each lacks common words that the other has."""

    language: str
    lemmas: DictionaryLookupStrategy
    spell_checker: SpellChecker

    def get_lemma(self, form: str) -> str:
        return _look_up_lemma(self.language, form) or form

    def has_word(self, form: str) -> bool:
        return self.get_frequency_per_million(form) > 0 or _look_up_lemma(self.language, form) is not None

    def get_frequency_per_million(self, form: str) -> float:
        counts = self.spell_checker.word_frequency
        count: int = counts.dictionary.get(form.replace("œ", "oe"), 0)
        return 1e6 * count / counts.total_words if count else 0.0


@cache  # avoids lock contention on every word
def get_lexicon(language: str) -> Lexicon:
    with _LOAD_LOCK:  # Concurrent threads must not each load a copy.
        return _load_lexicon(language)


def strip_accents(form: str) -> str:
    if form.isascii():
        return form
    letters = unicodedata.normalize("NFD", form.replace("œ", "oe"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def _load_lexicon(language: str) -> Lexicon:
    LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)
    return Lexicon(language, DictionaryLookupStrategy(LOW_MEMORY_DICTIONARY_FACTORY), SpellChecker(language))


def _look_up_lemma(language: str, form: str) -> str | None:
    return _look_up_lemma_cached(language, form) if len(form) <= MAX_WORD_LENGTH else None


@lru_cache(maxsize=30_000)
def _look_up_lemma_cached(language: str, form: str) -> str | None:
    lemma = _load_lexicon(language).lemmas.get_lemma(form, language)
    return lemma and lemma.lower()
