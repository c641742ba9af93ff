"""IDF-weighted text similarity, with an inverted index that avoids comparing every pair."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from math import log

from validations.domain.text.words import extract_stems

Stems = frozenset[str]

# A text is looked up by its rarest words alone, which keeps the search linear in the size of the page.
MAX_POSTINGS = 400
MAX_CANDIDATES = 5


class _LazyWeights(dict[str, float]):
    """IDF weights by stem, computed on first access, since a step edits few of a page's words."""

    def __init__(self, document_frequencies: Counter[str], document_count: int) -> None:
        self.document_frequencies, self.document_count = document_frequencies, document_count

    def __missing__(self, stem: str) -> float:
        # A stem that occurs in one text matches nothing, so it must not outweigh shared stems.
        idf = log(self.document_count / max(self.document_frequencies[stem], 2) + 0.1)
        self[stem] = idf * (0.3 if len(stem) < 4 and stem.isascii() else 1)
        return self[stem]


class IdfWeights:
    """Weights stems by inverse document frequency in `texts`, so that function words count little in any language."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.stems = {text: extract_stems(text) for text in set(texts)}
        self._weights = _LazyWeights(Counter(chain.from_iterable(self.stems.values())), len(self.stems) + 2)

    def sum_weights(self, stems: Iterable[str]) -> float:
        return sum(map(self._weights.__getitem__, stems))

    def compute_containment(self, part: Stems, whole: Stems) -> float:
        """Return the weighted fraction of `whole` that is in `part`, from 0 to 1."""
        return self.sum_weights(part & whole) / self.sum_weights(whole) if whole else 0.0


class InvertedIndex:
    """Finds the keys of the texts that share the most rare stems with a query."""

    def __init__(self, stems_by_key: Mapping[str, Stems]) -> None:
        self._postings: dict[str, list[str]] = defaultdict(list)
        for key, stems in stems_by_key.items():
            for stem in stems:
                self._postings[stem].append(key)

    def find_nearest(self, stems: Stems) -> list[str]:
        indexed_stems = sorted(self._postings.keys() & stems)
        hits: list[str] = []
        for keys in sorted(map(self._postings.__getitem__, indexed_stems), key=len):
            if len(hits) + len(keys) > MAX_POSTINGS:
                break
            hits += keys
        counts = Counter(hits)
        return sorted(counts, key=counts.__getitem__, reverse=True)[:MAX_CANDIDATES]
