"""A step's output, and lexical measures of whether one output is a version of another."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

from validations.domain.content.tags import Json, Kind, classify_tag, is_paragraph, iter_leaves, normalize_tag
from validations.domain.scoring.materials import format_leaf
from validations.domain.text.terms import LANGUAGES, is_function_word
from validations.domain.text.words import count_words, fold_text, split_words, stem_word

MAX_LABEL_WORDS = 3
MIN_PROSE_WORDS = 8
MIN_PASSAGE_WORDS = 5
MAX_COMMENTARY_WORDS = 400
MIN_EDIT_BIGRAM_SIMILARITY = 0.5
MIN_VERSION_TERM_SIMILARITY = 0.4
MIN_HEAVY_REWRITE_TERM_SIMILARITY = 0.25
MIN_EXTRACT_CONTAINMENT = 0.9
MIN_EXPANSION_CONTAINMENT = 0.7
MIN_TOPIC_CONTAINMENT = 0.1

ERROR_VALUE = re.compile(
    r"\W*(?:(?:n/?a|none|null|nil|nan|undefined|unknown|todo|empty|timeout)\W*$|err(?:or|eur)\b)"
)
# Cues of a critique, a prompt or a refusal, in folded English or French. Two distinct ones are required.
COMMENTARY_CUES = [
    re.compile(pattern)
    for pattern in (
        r"^\W*(?:feedback|critique|review|suggestions?|issues|verdict|commentaires?|remarques?|avis)\W{0,3}:",
        r"\b(?:th(?:e|is)|your|le|la|ce|cette|votre|l') ?(?:following )?(?:text|draft|answer|response|review|reply"
        r"|article|paragraph|translation|summary|wording|tone|texte|brouillon|reponse|paragraphe|traduction|resume)\b",
        r"\b(?:(?:could|should) (?:be|use|mention)|needs?|lacks|consider|(?:pourrait|devrait) etre|manque|il faut)\b",
        r"\b(?:is|est|are) (?:too|trop|accurate|clear|vague|wordy|correcte?|claire?|good|fine|bonn?e?)\b",
        r"(?:^|[.:] )(?:please )?(?:rewrite|rephrase|improve|shorten|translate|you are an?|reecris|reformule|tu es)\b",
        r"\b(?:cliches?|filler|jargon|phrasing|readability|word choice|redundan|repetiti|grammar|typos?\b"
        r"|sentence (?:length|rhythm|structure)|(?:first|last|opening|closing) (?:sentence|paragraph|line)"
        r"|tournure|lisibilite|coquille)",
        r"^\W*(?:overall|globalement|dans l'ensemble)\b"
        r"|\b(?:feels|reads|sounds) (?:\w+ )?(?:generic|flat|awkward|well)\b",
        r"\b(?:sorry|apologi[sz]e|as an ai|desolee?)\b",
        r"\b(?:i (?:can(?:not|'t)|am unable)|i'm unable|je ne (?:peux|suis) pas|no (?:further )?changes)\b",
    )
]


def _detect_nothing(_texts: Iterable[str]) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Output:
    content: Json
    is_json: bool = False  # recorded as JSON, so its keys are the pipeline's own and not made by our parser
    detect_language: Callable[[Iterable[str]], str | None] = _detect_nothing

    @cached_property
    def texts(self) -> list[str]:
        return [text for _tag, value in iter_leaves(self.content) if (text := format_leaf(value))]

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(chain.from_iterable(map(split_words, self.texts)))

    @cached_property
    def normalized_text(self) -> str:
        return " ".join(self.words)

    @cached_property
    def word_count(self) -> int:
        return sum(map(count_words, self.texts))

    @cached_property
    def bigrams(self) -> frozenset[tuple[str, str]]:
        return frozenset(pairwise(self.words))

    @cached_property
    def terms(self) -> frozenset[str]:
        """The stems of its content words."""
        return frozenset(stem_word(word) for word in set(self.words) if _is_content_word(word))

    @cached_property
    def figures(self) -> frozenset[str]:
        """Its numeric terms. A single digit is excluded, since it may be list numbering."""
        return frozenset(term for term in self.terms if term[0].isdigit() and len(term) > 1)

    @cached_property
    def language(self) -> str | None:
        return self.detect_language(self.texts)

    @cached_property
    def fields(self) -> frozenset[str]:
        """Its JSON paths without list indexes. Empty for text."""
        tags = (tag for tag, _value in iter_leaves(self.content)) if self.is_json else ()
        return frozenset(filter(None, (re.sub(r"\[\d+\]\.?", "", normalize_tag(tag)) for tag in tags)))

    @cached_property
    def is_page(self) -> bool:
        """Whether it is text, or JSON whose keys are mostly page tags."""
        page_tags = [tag for tag in self.fields if is_paragraph(tag) or classify_tag(tag) is not Kind.CONTENT]
        return not self.is_json or 2 * len(page_tags) > len(self.fields)

    @cached_property
    def is_record(self) -> bool:
        """Whether it is JSON data with no dominant text, such as an extraction or a grade."""
        longest = max(map(count_words, self.texts), default=0)
        return not self.is_page and (longest < MIN_PROSE_WORDS or 2 * longest < self.word_count)

    @cached_property
    def is_passage_list(self) -> bool:
        """Whether most of its words are in the items of a JSON list, as in a retriever's result."""
        counts = [count_words(format_leaf(value)) for tag, value in iter_leaves(self.content) if "[" in tag]
        in_passages = sum(count for count in counts if count >= MIN_PASSAGE_WORDS)
        return not self.is_page and 2 * in_passages > self.word_count

    @property
    def is_label(self) -> bool:
        return self.word_count <= MAX_LABEL_WORDS and not self.is_failure

    @cached_property
    def is_failure(self) -> bool:
        """Whether it is empty, a null value or an error message."""
        return (
            not self.words
            or "ERROR" in self.fields
            or bool(ERROR_VALUE.match(fold_text(" ".join(self.texts[:2]))))
        )

    @cached_property
    def is_commentary(self) -> bool:
        """Whether it reads as a critique, a prompt or a refusal."""
        if self.word_count > MAX_COMMENTARY_WORDS:
            return False
        text = fold_text(" ".join(self.texts))
        return sum(bool(cue.search(text)) for cue in COMMENTARY_CUES) >= 2

    @cached_property
    def bodies(self) -> list[Output]:
        """Itself, and the longest texts that it may be an envelope for."""
        if self.is_page or isinstance(self.content, list) or len(self.texts) == 1:
            return [self]
        longest = sorted(self.texts, key=len, reverse=True)[:3]
        return [self, *(Output(text) for text in longest if count_words(text) >= MIN_PASSAGE_WORDS)]

    def contains(self, other: Output) -> bool:
        """Return True if the words of `other` occur in this output, contiguously and in order."""
        return bool(other.words) and f" {other.normalized_text} " in f" {self.normalized_text} "


def _is_content_word(word: str) -> bool:
    return not any(is_function_word(word, language) for language in LANGUAGES)


def compute_dice[Item](first: frozenset[Item], second: frozenset[Item]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def compute_containment[Item](part: frozenset[Item], whole: frozenset[Item]) -> float:
    """Return the share of `part` that is in `whole`."""
    return len(part & whole) / (len(part) or 1)


def compute_similarity(first: Output, second: Output) -> float:
    """Return the Dice coefficient of word bigrams, from 0 to 1, ignoring any JSON envelope."""
    if first.words == second.words:
        return 1.0
    return max(compute_dice(one.bigrams, other.bigrams) for one in first.bodies for other in second.bodies)


def has_comparable_length(first: Output, second: Output, ratio: float = 2) -> bool:
    return first.word_count <= ratio * second.word_count and second.word_count <= ratio * first.word_count


def is_edit(before: Output, after: Output) -> bool:
    """Return True if `after` keeps most of the wording of `before`, or its JSON schema."""
    if not before.words or not after.words:
        return False
    return _has_same_schema(before, after) or compute_similarity(before, after) >= MIN_EDIT_BIGRAM_SIMILARITY


def is_version(before: Output, after: Output) -> bool:
    """Return True if `after` is an edit, an extract, an expansion or a paraphrase of `before`."""
    if is_edit(before, after):
        return True
    if after.is_record != before.is_record or (after.is_commentary and not before.is_commentary):
        return False
    if after.word_count > MAX_LABEL_WORDS and (
        compute_containment(after.bigrams, before.bigrams) >= MIN_EXTRACT_CONTAINMENT
        or after.normalized_text in before.normalized_text  # it may be truncated inside a word
    ):
        return True
    if has_comparable_length(before, after, ratio=3) and (
        compute_containment(before.bigrams, after.bigrams) >= MIN_EXPANSION_CONTAINMENT
    ):
        return True
    is_paraphrase = compute_dice(before.terms, after.terms) >= MIN_VERSION_TERM_SIMILARITY
    return is_paraphrase and has_comparable_length(before, after)


def is_heavy_rewrite(before: Output, after: Output, ignored_terms: frozenset[str] = frozenset()) -> bool:
    """Return True if `after` has about the length of `before` and some of its terms, other than `ignored_terms`."""
    similarity = compute_dice(before.terms - ignored_terms, after.terms - ignored_terms)
    is_same_shape = before.is_record == after.is_record and has_comparable_length(before, after)
    return is_same_shape and similarity >= MIN_HEAVY_REWRITE_TERM_SIMILARITY


def is_projection(before: Output, after: Output) -> bool:
    """Return True if `after` is a record that drops fields of `before`, and has mostly its fields and values."""
    if not after.is_record or before.fields <= after.fields:
        return False
    field_share = compute_containment(after.fields, before.fields)
    return min(field_share, compute_containment(frozenset(after.words), frozenset(before.words))) > 0.5


def is_translation(before: Output, after: Output) -> bool:
    if not (before.is_page and after.is_page and has_comparable_length(before, after, ratio=2.5)):
        return False
    if compute_similarity(before, after) >= MIN_EDIT_BIGRAM_SIMILARITY or after.is_commentary:
        return False
    return bool(before.language and after.language) and before.language != after.language


def is_on_topic(output: Output, earlier: Iterable[Output], min_share: float = MIN_TOPIC_CONTAINMENT) -> bool:
    """Return True if `output` shares more than `min_share` of its terms with one of `earlier`."""
    return any(
        len(output.terms & other.terms) > min_share * min(len(output.terms), len(other.terms))
        for other in earlier
    )


def _has_same_schema(before: Output, after: Output) -> bool:
    """An envelope that every step uses, such as {"role", "content"}, is not a schema of the content."""
    if not (shared := before.fields & after.fields):
        return False
    if (before.is_page and after.is_page) or is_projection(before, after):
        return True
    return before.is_record and after.is_record and 2 * len(shared) >= len(before.fields | after.fields)
