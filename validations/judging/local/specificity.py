"""Detects padding and sales pitches from a sentence's lack of specific words, without a phrase list."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from validations.judging.local.passage import MASK_CHARACTER, Passage, Sentence, Word, is_list_item_start

CLAUSE_BREAK = re.compile(r"[,;:()—–]")
MIN_SENTENCE_WORDS = 5
MIN_INFORMATION_SCORE = 4  # a sentence with this score is never padding, however wordy
# In words: how far a sentence's padding or promotion score must exceed its information score.
MIN_SIGNAL_MARGIN = 1.5


@dataclass(frozen=True)
class SpecificityProfile:
    """Word counts by category for a sentence or clause. `vocabulary/en.toml` defines the categories."""

    vague_count: int
    promotional_count: int
    figurative_count: int
    aside_count: int
    appeal_count: int
    specific_count: int
    recurring_specific_count: int  # specific words that another sentence has too
    has_brief_term: bool
    has_fact: bool  # a number, a proper name or a URL

    @property
    def information_score(self) -> float:
        """The number of specific words. Recurring ones count twice; the brief's terms add only 0.5 in total."""
        return self.specific_count + self.recurring_specific_count + self.has_brief_term / 2

    @property
    def is_low_information(self) -> bool:
        padding_score, content_score = (
            self.vague_count + self.aside_count,
            self.information_score + self.figurative_count / 2,
        )
        return (
            not self.has_fact
            and content_score < MIN_INFORMATION_SCORE
            and padding_score >= content_score + MIN_SIGNAL_MARGIN
        )

    @property
    def is_all_vague(self) -> bool:
        return not self.has_fact and self.vague_count >= 4 and not self.information_score

    @property
    def is_sales_pitch(self) -> bool:
        """Whether the text is a sales pitch.

        Instructions also address the reader, so appeals count only with promotional or figurative words,
        or with no information.
        """
        promotion_score = 2 * self.promotional_count + self.figurative_count + self.appeal_count
        has_sales_tone = (
            self.promotional_count
            or self.figurative_count
            or (self.appeal_count >= 2 and not self.information_score)
        )
        margin = promotion_score + self.vague_count / 2 - self.information_score
        is_uninformative = not self.has_fact and promotion_score >= 2 and margin >= MIN_SIGNAL_MARGIN
        return bool(has_sales_tone and is_uninformative) or self.promotional_count >= max(
            3, self.specific_count
        )


def find_low_information_spans(passage: Passage) -> Iterator[Sequence[Word]]:
    """Yield the low-information sentences of `passage`, and the long, entirely vague clauses of the others."""
    for sentence, profile in _profile_sentences(passage):
        if _is_lead_in(passage, sentence) or is_list_item_start(sentence[0]):
            continue
        if profile.is_low_information:
            yield sentence
        else:
            clauses = (clause for clause in _split_clauses(sentence) if len(clause) > MIN_SENTENCE_WORDS)
            yield from (
                clause for clause in clauses if _build_profile(clause, passage, Counter()).is_all_vague
            )


def find_sales_pitches(passage: Passage) -> Iterator[Sentence]:
    return (sentence for sentence, profile in _profile_sentences(passage) if profile.is_sales_pitch)


def _profile_sentences(passage: Passage) -> Iterator[tuple[Sentence, SpecificityProfile]]:
    sentence_frequency = Counter(
        key for sentence in passage.sentences for key in {word.key for word in sentence}
    )
    sentences = (sentence for sentence in passage.sentences if len(sentence) >= MIN_SENTENCE_WORDS)
    return ((sentence, _build_profile(sentence, passage, sentence_frequency)) for sentence in sentences)


def _build_profile(
    words: Sequence[Word], passage: Passage, sentence_frequency: Counter[str]
) -> SpecificityProfile:
    vocabulary = passage.vocabulary
    content_words = [word for word in words if word.is_content and word.key not in passage.brief_keys]
    categories = [_classify_word(word, vocabulary.sorts, sentence_frequency) for word in content_words]
    specific_words = [
        word for word, category in zip(content_words, categories, strict=True) if category == "specific"
    ]
    span = words[0].start, words[-1].end + 2  # with its closing punctuation
    return SpecificityProfile(
        vague_count=categories.count("vague"),
        promotional_count=categories.count("promotional"),
        figurative_count=categories.count("figurative"),
        aside_count=len(set(vocabulary.asides.findall(passage.lowercase_prose, *span))),
        appeal_count=len(vocabulary.appeals.findall(passage.lowercase_prose, *span)),
        specific_count=len(specific_words),
        recurring_specific_count=sum(sentence_frequency[word.key] > 1 for word in specific_words),
        has_brief_term=sum(word.is_content for word in words) > len(content_words),
        has_fact=any(_is_fact(word) for word in words[1:]) or words[0].form[0].isdigit(),
    )


def _classify_word(word: Word, category_by_word: dict[str, str], sentence_frequency: Counter[str]) -> str:
    """Return the category of `word`. A figurative word that recurs in another sentence is treated as literal."""
    category = category_by_word.get(word.form) or category_by_word.get(word.lemma, "specific")
    return "specific" if category == "figurative" and sentence_frequency[word.key] > 1 else category


def _is_fact(word: Word) -> bool:
    return (
        word.form[0].isdigit()
        or MASK_CHARACTER in word.preceding_separator
        or (word.is_capitalised and word.is_content)
    )


def _is_lead_in(passage: Passage, sentence: Sentence) -> bool:
    """Return True if `sentence` is a lead-in or a subheading, whose information is in the text after it."""
    end = sentence[-1].end
    return passage.prose[end : end + 3].lstrip(" ").startswith((":", "\n", ";"))


def _split_clauses(sentence: Sentence) -> Iterator[Sequence[Word]]:
    start = 0
    for index, word in enumerate(sentence):
        if index and CLAUSE_BREAK.search(word.preceding_separator):
            yield sentence[start:index]
            start = index
    yield sentence[start:]
