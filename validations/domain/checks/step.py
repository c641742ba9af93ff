"""A step and its edits, with cached analyses that all the checks share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import Indel

from validations.domain.checks.amounts import extract_digit_groups
from validations.domain.checks.page import Page
from validations.domain.checks.search import SearchableText
from validations.domain.checks.translations import is_other_language
from validations.domain.content.tags import get_question_key, is_heading
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.edits.pairing import Edit, Pairing
from validations.domain.text.mentions import Mention
from validations.domain.text.similarity import InvertedIndex, Stems
from validations.domain.text.terms import LANGUAGES, detect_french_or_english, extract_terms
from validations.domain.text.words import extract_stems, split_sentences, split_words, truncate_text

MAX_QUOTE_LENGTH = 160
LANGUAGE_SAMPLE_LENGTH = 3000  # characters
MIN_SENTENCE_OVERLAP = 0.5  # the share of the shorter sentence's words that the other contains
MAX_DIRECT_COMPARISONS = 30
MIN_ORIGIN_CONTAINMENT = (
    0.85  # the share of a text's words that an earlier version had, for the text to be that version's
)
MIN_PARAPHRASE_TERMS = 10
MIN_PARAPHRASE_SHARE = 0.06
MIN_SENTENCE_COVERAGE = 0.6  # the share of a sentence's terms that one sentence must contain to restate it
MIN_GROUNDED_SHARE = 0.5  # of the content's terms, in the material that it was written from


class Repair(Alert):
    """An alert that the edit cleared: `before` has the correct text, and `after` the wrong text that it removed."""


@dataclass
class CheckedStep:
    before: Page
    after: Page
    pairing: Pairing
    earlier: Sequence[Page]
    provided: Page  # the brief, personality, context and source
    stated_language: str
    keyword: str
    may: Collection[str]
    source: Page  # what the content must be faithful to. Empty if there is none, or if it is only a request
    context: str

    @cached_property
    def material(self) -> Page:
        """The source and the context."""
        return Page([self.source.content, self.context])

    @property
    def references(self) -> Sequence[Page]:
        """The pages with which a changed fact is compared, in order of precedence."""
        return (self.provided, *self.earlier)

    @cached_property
    def revises_translation(self) -> bool:
        """Whether the content before the step is already a translation of the source."""
        if not (self.source.texts and self.before.texts):
            return False
        return all(is_other_language(self.source.text, page.text) for page in (self.before, self.after))

    @cached_property
    def is_grounded(self) -> bool:
        """Whether the content was written from the source or the context, so that a fact they lack is unsupported."""
        if not self.material.texts:
            return False
        terms = extract_terms(self.before.text, self.language)
        return self.revises_translation or len(terms & self.material.stems) >= MIN_GROUNDED_SHARE * len(terms)

    @cached_property
    def changes(self) -> list[CheckedEdit]:
        return [CheckedEdit(self, index, edit) for index, edit in enumerate(self.pairing.edits)]

    @cached_property
    def language(self) -> str:
        """The language of the text before the step, which an earlier step may have translated."""
        stated = self.stated_language.lower().partition("-")[0]
        if stated not in LANGUAGES:
            return stated
        return detect_french_or_english(self.before.text[:LANGUAGE_SAMPLE_LENGTH]) or stated

    @cached_property
    def is_paraphrasing(self) -> bool:
        """Whether the step paraphrases, so that a missing word is weak evidence of a loss."""
        term_count = new_term_count = 0
        for change in self.changes:
            if change.removed_sentences:
                new_sentences = (
                    sentence
                    for sentence in change.added_sentences
                    if split_words(sentence) not in self.before.sentence_counts
                )
                terms = change.extract_terms(" ".join(new_sentences))
                term_count += len(terms)
                new_term_count += len(terms - extract_stems(change.edit.before))
        return new_term_count >= max(MIN_PARAPHRASE_TERMS, MIN_PARAPHRASE_SHARE * term_count)

    @cached_property
    def added_stems(self) -> Stems:
        """The stems that any edit added, which may be information moved from another edit."""
        edits = self.pairing.edits
        return frozenset().union(*(extract_stems(edit.after) - extract_stems(edit.before) for edit in edits))

    @cached_property
    def term_count_ratio(self) -> float:
        """The term count of the edited texts after the step, divided by their term count before."""
        before = sum(len(change.extract_terms(change.edit.before)) for change in self.changes)
        after = sum(len(change.extract_terms(change.edit.after)) for change in self.changes)
        return after / before if before else 1.0

    @cached_property
    def known_text(self) -> SearchableText:
        """The text of all the inputs available to the step."""
        return SearchableText("\n".join(page.text for page in (self.before, *self.earlier, self.provided)))

    @cached_property
    def known_stems(self) -> Stems:
        return self.provided.stems.union(self.before.stems, *(page.stems for page in self.earlier))

    @cached_property
    def known_digits(self) -> set[str]:
        return extract_digit_groups(self.known_text.text)

    @cached_property
    def origins(self) -> list[Page]:
        """The earlier versions that already contained the step's output."""
        return self.find_origins(self.after.stems)

    def find_origins(self, kept_stems: Stems) -> list[Page]:
        return [
            page
            for page in self.earlier
            if len(kept_stems & page.stems) >= MIN_ORIGIN_CONTAINMENT * len(kept_stems) > 0
        ]

    def is_provided(self, mention: Mention) -> bool:
        return self.provided.has_mention(mention, self.language)

    def has_changed_question(self, answer: Edit) -> bool:
        """Return True if `answer` edits a FAQ answer whose question also changed."""
        old, new = (
            page.texts.get(get_question_key(keys[0]) or "", "")
            for page, keys in ((self.before, answer.before_keys), (self.after, answer.after_keys))
        )
        return split_words(old) != split_words(new)


@dataclass
class CheckedEdit:
    """An edit, with the sentences that it removed and added."""

    step: CheckedStep
    index: int
    edit: Edit

    def build_alert(
        self, kind: AlertKind, reason: str, before: str = "", after: str = "", *, sure: bool = False
    ) -> Alert:
        quotes = (truncate_text(text, MAX_QUOTE_LENGTH) for text in (before, after))
        return Alert(kind, reason, self.edit.tag, next(quotes), next(quotes), self.index, sure)

    def build_repair(self, kind: AlertKind, reason: str, correct: str = "", wrong: str = "") -> Repair:
        return Repair(**vars(self.build_alert(kind, reason, correct, wrong, sure=True)))

    def extract_terms(self, text: str) -> Stems:
        """Return the terms of `text`, without those of the keyword, which add no information."""
        return extract_terms(text, self.step.language) - extract_stems(self.step.keyword)

    @property
    def is_heading(self) -> bool:
        return is_heading(self.edit.tag)

    @cached_property
    def removed_sentences(self) -> list[str]:
        return _subtract_sentences(self.edit.before, self.edit.after)

    @cached_property
    def added_sentences(self) -> list[str]:
        return _subtract_sentences(self.edit.after, self.edit.before)

    @cached_property
    def reworded_pairs(self) -> list[tuple[str, str]]:
        """Each removed sentence with the most similar added one, if they overlap enough."""
        index = (
            InvertedIndex({new: extract_stems(new) for new in self.added_sentences})
            if len(self.added_sentences) > MAX_DIRECT_COMPARISONS
            else None
        )
        pairs = []
        for old in self.removed_sentences:
            stems = extract_stems(old)
            candidates = index.find_nearest(stems) if index else self.added_sentences
            new = max(candidates, key=lambda new: compute_word_similarity(old, new), default="")
            if (
                len(stems & extract_stems(new))
                >= MIN_SENTENCE_OVERLAP * min(len(stems), len(extract_stems(new)))
                > 0
            ):
                pairs.append((old, new))
        return pairs

    @cached_property
    def has_changed_language(self) -> bool:
        if not self.removed_sentences or self.step.language not in LANGUAGES:
            return False
        old, new = (
            detect_french_or_english(" ".join(side))
            for side in (self.removed_sentences, self.added_sentences)
        )
        return bool(old and new and old != new)

    @cached_property
    def is_translated(self) -> bool:
        """Whether the edit is a translation, so that its two texts cannot be compared lexically."""
        return self.has_changed_language or (
            "translate" in self.step.may and compute_word_similarity(self.edit.before, self.edit.after) < 0.5
        )

    @cached_property
    def _origins(self) -> list[Page]:
        """The earlier versions that already contained this edit's output, or for a removal, the rest of the page."""
        if not self.edit.after:
            return self.step.origins
        return self.step.find_origins(extract_stems(self.edit.after))

    def is_sentence_added_earlier(self, sentence: str) -> bool:
        """Return True if an earlier step added `sentence` to the text that this edit keeps."""
        terms = self.extract_terms(sentence) or extract_stems(sentence)
        return any(
            page.compute_sentence_coverage(terms) < MIN_SENTENCE_COVERAGE / 2 or not terms & page.stems
            for page in self._origins
        )

    def is_token_added_earlier(self, token: str) -> bool:
        """Return True if an earlier step added `token` (a figure, address or placeholder) to the text that is kept."""
        return any(not extract_stems(token) <= page.stems for page in self._origins)


def compute_word_similarity(first: str, second: str) -> float:
    """Return the normalized Indel similarity of the words of `first` and `second`, from 0 to 1."""
    return Indel.normalized_similarity(split_words(first), split_words(second))


def _subtract_sentences(text: str, other: str) -> list[str]:
    shared = set(map(split_words, split_sentences(other)))
    return [sentence for sentence in split_sentences(text) if split_words(sentence) not in shared]
