"""One version of the content, with the lazily built indexes that the checks query."""

from collections import Counter
from collections.abc import Hashable
from functools import cached_property

from validations.domain.checks.search import SearchableText
from validations.domain.content.prose import find_prose_keys
from validations.domain.content.tags import Json, extract_texts, iter_leaves
from validations.domain.text.dates import PartialDate
from validations.domain.text.mentions import Mention, extract_mentions
from validations.domain.text.similarity import InvertedIndex, Stems
from validations.domain.text.words import extract_stems, split_sentences, split_words


class Page:
    def __init__(self, content: Json) -> None:
        self.content = content
        self._facts: dict[str, set[Hashable]] = {}

    @cached_property
    def texts(self) -> dict[str, str]:
        return extract_texts(self.content)

    @cached_property
    def end_keys(self) -> set[str]:
        """The keys of the first and last elements."""
        keys = list(self.texts)
        return {*keys[:1], *keys[-1:]}

    @cached_property
    def _numbers(self) -> list[str]:
        return [str(leaf) for _, leaf in iter_leaves(self.content) if isinstance(leaf, int | float)]

    @cached_property
    def text(self) -> str:
        """All leaves, including numbers, one per line."""
        return "\n".join([*self.texts.values(), *self._numbers])

    @cached_property
    def searchable(self) -> SearchableText:
        return SearchableText(self.text)

    @cached_property
    def stems(self) -> Stems:
        return frozenset().union(*map(extract_stems, self.texts.values()))

    @cached_property
    def singulars(self) -> set[str]:
        """The folded words, without a final s."""
        return {word.removesuffix("s") for word in set().union(*map(split_words, self.texts.values()))}

    @cached_property
    def prose_keys(self) -> list[str]:
        return find_prose_keys(self.content)

    @cached_property
    def sentences(self) -> Counter[str]:
        return Counter(sentence for text in self.texts.values() for sentence in split_sentences(text))

    @cached_property
    def sentence_counts(self) -> Counter[tuple[str, ...]]:
        """The number of occurrences of each sentence, keyed by its folded words."""
        return Counter(map(split_words, self.sentences.elements()))

    @cached_property
    def _index(self) -> InvertedIndex:
        return InvertedIndex({sentence: extract_stems(sentence) for sentence in self.sentences})

    def find_nearest_sentences(self, stems: Stems) -> list[str]:
        """Return the sentences that contain the most of `stems`, best first."""
        return sorted(
            self._index.find_nearest(stems), key=lambda sentence: -len(stems & extract_stems(sentence))
        )

    def compute_sentence_coverage(self, terms: Stems) -> float:
        """Return the largest share of `terms` that occurs in one sentence, from 0 to 1."""
        nearest = self.find_nearest_sentences(terms)
        return len(terms & extract_stems(nearest[0])) / len(terms) if nearest else 0.0

    def get_mentions(self, language: str) -> list[Mention]:
        lines = (*self.texts.values(), *self._numbers)
        return [mention for line in lines for mention in extract_mentions(line, language)]

    def has_mention(self, mention: Mention, language: str) -> bool:
        """Return True if the page contains `mention`. A year also matches a full date."""
        if language not in self._facts:
            mentions = self.get_mentions(language)
            self._facts[language] = {identity for other in mentions for identity in _list_identities(other)}
        return mention.identity in self._facts[language]


def _list_identities(mention: Mention) -> list[Hashable]:
    """Return the identity of `mention`, and those of the less precise facts that it implies."""
    identities = [mention.identity, (mention.value, "")]
    if isinstance(day := mention.value, PartialDate):
        identities += [
            (day.year, ""),
            (day._replace(year=0), mention.unit),
            (day._replace(day=0), mention.unit),
        ]
    return identities
