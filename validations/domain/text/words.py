"""Splits text into words, stems and sentences, in any language and without a dictionary."""

import re
import unicodedata
from functools import lru_cache

from validations.domain.text.cache import text_cache

STEM_LENGTH = 5
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = re.compile(r"[^\W_\u3040-\u9fff]+|[\u3040-\u9fff]")
# Scripts without spaces between words (Thai, Lao, Myanmar, Khmer; kana and Han), with the characters in a mean word.
UNSPACED_WORD = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,4}|[\u3040-\u9fff\uff66-\uff9f\U00020000-\U0003ffff]{1,2}"
)
FULL_WIDTH_PUNCTUATION = re.compile(r"[\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]")
ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
SENTENCE_BREAK = re.compile(
    r"""\s(?: (?<=\n)
        | (?: (?<=[.!?…]\s) | (?<=[.!?…][”")*]\s) | (?<=[.!?…]\s»\s) )
          (?<!\b[A-Z]\.\s) (?<!\b(?:Mr|Ms|Dr|St|cf|No)\.\s)  # an initial or an abbreviation
          (?![\s»a-zà-ÿ]) (?!(?<=\b[A-Za-z]{3}\.\s)\d) (?!(?<=Sept\.\s)\d)  # "Oct. 25", "art. 3"
    ) | (?<=[。！？])""",
    re.VERBOSE,
)


def fold_text(text: str) -> str:
    """Return `text` in lower case, without accents, and with ASCII spaces and apostrophes."""
    if text.isascii():
        return text.lower()
    unaccented = ACCENTS.sub("", unicodedata.normalize("NFKD", text.lower()))
    return unaccented.replace("’", "'").replace("œ", "oe")


@text_cache
def split_words(text: str) -> tuple[str, ...]:
    """Return the words of `text`, folded so that typography does not affect comparisons."""
    return tuple(WORD.findall(fold_text(text)))


def count_words(text: str) -> int:
    """Count whitespace-separated tokens. In a script without spaces, estimate the count from the characters."""
    if text.isascii():
        return len(text.split())
    remainder, unspaced_count = UNSPACED_WORD.subn(" ", FULL_WIDTH_PUNCTUATION.sub(" ", text))
    return unspaced_count + len(remainder.split())


@lru_cache(maxsize=50_000)
def stem_word(word: str) -> str:
    """Return the stem of the folded `word`, by a language-independent truncation."""
    if word[0].isdigit() or len(word) <= 3:
        return word
    return word.removesuffix("s").removesuffix("e")[:STEM_LENGTH]


@text_cache
def extract_stems(text: str) -> frozenset[str]:
    return frozenset(map(stem_word, split_words(text)))


@text_cache
def split_sentences(text: str) -> tuple[str, ...]:
    """Return the sentences of `text`. A line break always ends a sentence."""
    return tuple(sentence for part in SENTENCE_BREAK.split(text) if (sentence := part.strip()))


def truncate_text(text: str, max_length: int) -> str:
    """Return `text` on one line, cut at a word boundary to at most `max_length` characters."""
    line = re.sub(r"\s*\n\s*", " ", text.strip())
    return line if len(line) <= max_length else line[: max_length - 1].rsplit(" ", 1)[0].rstrip(",;: ") + "…"


def extract_snippet(text: str, start: int, end: int, context_length: int = 30) -> str:
    """Return `text[start:end]` with up to `context_length` characters of whole words on each side."""
    prefix, suffix = text[max(0, start - context_length) : start], text[end : end + context_length]
    if start > context_length:
        prefix = "…" + prefix.partition(" ")[2]
    if end + context_length < len(text):
        suffix = suffix.rpartition(" ")[0] + "…"
    return truncate_text(prefix + text[start:end] + suffix, 4 * context_length + 60)
