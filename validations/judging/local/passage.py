"""Tokenizes a text into sentences and words, once for all criteria."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

from validations.domain.content.tags import Kind
from validations.domain.scoring.subject import Subject
from validations.domain.vocabulary import Vocabulary, load_vocabulary
from validations.judging.local.lexicon import get_lexicon, strip_accents

MASK_CHARACTER = "\ufffc"
INVISIBLE_CHARACTER = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff\r]")
CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
# Unicode normalization of a long sequence of combining marks takes quadratic time.
EXCESS_COMBINING_MARKS = re.compile(r"([^\w\s]{30})[^\w\s]+")
ASCII_TRANSLATION_TABLE = str.maketrans("’ʼ\u00a0\u202f\u2009\t\u2011İ", "''    -I")
NON_PROSE = re.compile(
    r"""(?:https?://|www\.)\S*[^\s.,;:!?()»”"]
    | (?<![\w.+-])[\w.+-]{1,64}@[\w.-]{1,80}\w
    | (?<![\w.-])[\w.-]{1,60}\.(?:com|org|net|fr|eu|io|gov|edu|uk|ca|be|ch|info|pdf|html?|js|json|py|txt|csv)
      \b(?:/\S*[\w/])?
    | `[^`\n ]{1,80}` | </?[a-zA-Z][^<>\n]{0,200}> | \{\{?[^{}\n]{1,60}\}\}? | &\#?\w{2,8};
    | (?<=\])\([^\s()]{1,200}\) | (?<!\S)[\#@]\w+""",
    re.VERBOSE,
)
INCLUSIVE_SUFFIX = r"(?:[·•⋅‧][^\W\d]{1,6}|[.-](?:e|es|ne|nes|rice|rices|euse|euses|s)\b|\([^\W\d]{1,6}\))"
WORD = re.compile(
    rf"""((?:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu)'(?=[\w{MASK_CHARACTER}«"])
    | \d+(?:[.,]\d+)+
    | \w+(?:(?!{INCLUSIVE_SUFFIX})['-]\w+)*) {INCLUSIVE_SUFFIX}*""",
    re.VERBOSE,
)
SENTENCE_END = re.compile(r"[.!?…][»”\")*]{0,3} |; |•")
LIST_MARKER = re.compile(r"(?:^|\n) {0,8}[-–•*] ")

BASELINE_WORD_COUNT = 60
LONG_TEXT_WORD_COUNT = 600
MIN_PENALTY_WEIGHT = 0.42  # up to LONG_TEXT_WORD_COUNT, one error still costs half a point


@dataclass(frozen=True, slots=True)
class Word:
    start: int
    end: int
    form: str  # lower case
    lemma: str
    key: str  # shared by the forms of a word, with or without accents
    preceding_separator: str  # the text between the previous word and this one
    is_capitalised: bool
    is_content: bool


Sentence = Sequence[Word]


@dataclass(frozen=True)
class Passage:
    """A tokenized text. `text`, `prose` and `lowercase_prose` have equal lengths, so they share offsets."""

    subject: Subject
    language: str  # detected; may differ from `subject.language`
    text: str
    prose: str  # with plain spaces and apostrophes; URLs, emails and markup are masked
    lowercase_prose: str
    words: Sequence[Word]

    @property
    def vocabulary(self) -> Vocabulary:
        return load_vocabulary(self.language)

    @cached_property
    def content_words(self) -> list[Word]:
        return [word for word in self.words if word.is_content]

    @cached_property
    def sentences(self) -> list[Sentence]:
        sentences: list[list[Word]] = []
        for word in self.words:
            if not sentences or self._is_sentence_boundary(sentences[-1][-1], word):
                sentences.append([])
            sentences[-1].append(word)
        return list(sentences)

    @property
    def penalty_weight(self) -> float:
        """The penalty multiplier: 1 for a short text, inversely proportional to length for a very long one."""
        word_count = max(len(self.words), BASELINE_WORD_COUNT)
        return max(MIN_PENALTY_WEIGHT, sqrt(BASELINE_WORD_COUNT / word_count)) * min(
            1, LONG_TEXT_WORD_COUNT / word_count
        )

    @property
    def is_heading(self) -> bool:
        return self.subject.kind is Kind.TITLE or self.subject.is_question

    @cached_property
    def brief_keys(self) -> frozenset[str]:
        """The word keys of the subject's keyword, topic and question."""
        subject = self.subject
        return frozenset(
            extract_word_keys(f"{subject.keyword} {subject.topic} {subject.question}", self.language)
        )

    def quote_words(self, words: Sequence[Word]) -> str:
        return self.text[words[0].start : words[-1].end]

    def find_matches(self, pattern: re.Pattern[str]) -> list[str]:
        return [self.text[match.start() : match.end()] for match in pattern.finditer(self.lowercase_prose)]

    def _is_sentence_boundary(self, previous_word: Word, next_word: Word) -> bool:
        if "\n" in next_word.preceding_separator:
            return True
        is_abbreviation = previous_word.form in self.vocabulary.abbreviations or (
            len(previous_word.form) == 1 and previous_word.is_capitalised
        )
        return bool(SENTENCE_END.search(next_word.preceding_separator)) and not (
            is_abbreviation and next_word.preceding_separator.startswith(".")
        )


def parse_passage(subject: Subject) -> Passage:
    text = normalize_text(subject.text)
    prose = _mask_non_prose(text)
    lowercase_prose = prose.lower()
    language = _detect_language(lowercase_prose, subject.language)
    return Passage(subject, language, text, prose, lowercase_prose, list(_tokenize_words(prose, language)))


def extract_word_keys(phrase: str, language: str) -> list[str]:
    """Return the `Word.key` of each content word in `phrase`."""
    return [
        word.key
        for word in _tokenize_words(_mask_non_prose(normalize_text(phrase)), language)
        if word.is_content
    ]


def is_list_item_start(word: Word) -> bool:
    return bool(LIST_MARKER.search(word.preceding_separator)) or word.form.isdigit()


def normalize_text(text: str) -> str:
    visible = CONTROL_CHARACTER.sub(" ", INVISIBLE_CHARACTER.sub("", text))
    return unicodedata.normalize("NFC", EXCESS_COMBINING_MARKS.sub(r"\1", visible)).strip()


def _mask_non_prose(text: str) -> str:
    return NON_PROSE.sub(
        lambda match: MASK_CHARACTER * len(match[0]), text.translate(ASCII_TRANSLATION_TABLE)
    )


def _detect_language(lowercase_prose: str, expected_language: str) -> str:
    """Return "fr" or "en", by function-word counts, so that text in the wrong language is still checked."""
    other_language = "en" if expected_language == "fr" else "fr"
    forms = WORD.findall(lowercase_prose)
    expected_count, other_count = (
        sum(form in load_vocabulary(name).function for form in forms)
        for name in (expected_language, other_language)
    )
    return other_language if other_count >= 3 + 2 * expected_count else expected_language


def _tokenize_words(prose: str, language: str) -> Iterator[Word]:
    lexicon, function_words = get_lexicon(language), load_vocabulary(language).function
    end = 0
    for match in WORD.finditer(prose.lower()):
        form, start = match[1], match.start()
        lemma = lexicon.get_lemma(form)
        is_content = form not in function_words and len(form) > 1 and not form[0].isdigit()
        key = strip_accents(lemma).removesuffix("s")
        yield Word(start, match.end(), form, lemma, key, prose[end:start], prose[start].isupper(), is_content)
        end = match.end()
