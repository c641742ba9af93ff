"""Finds the other passages of a page that are relevant to an edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from validations.domain.content.tags import Json, extract_texts
from validations.domain.edits.pairing import Edit
from validations.domain.text.similarity import IdfWeights, InvertedIndex
from validations.domain.text.words import extract_stems, split_sentences, truncate_text

MAX_PASSAGES = 4
MAX_PASSAGE_LENGTH = 400
MIN_SHARED_WORDS = 2
MIN_CONTAINMENT = 0.25  # the share of a passage that must be words which the edit removed or added


@dataclass(frozen=True)
class _Versions:
    """A cache key hashed by identity, so that each edit of a step finds the index without rehashing the contents."""

    contents: tuple[Json, ...]

    def __hash__(self) -> int:
        return hash(tuple(map(id, self.contents)))


def find_related_passages(edit: Edit, before: Json, after: Json, earlier: Sequence[Json] = ()) -> list[str]:
    """Return the sentences, elsewhere in any version, that contain words which `edit` removed or added.

    They are sorted alphabetically, so that their order does not reveal which version came first.
    """
    idf, index = _index_sentences(_Versions((*earlier, before, after)))
    edit_sentences = {*split_sentences(edit.before), *split_sentences(edit.after)}
    changed_stems = extract_stems(edit.before) ^ extract_stems(edit.after)
    passages = [
        sentence
        for sentence in index.find_nearest(changed_stems)
        if sentence not in edit_sentences
        and len(changed_stems & idf.stems[sentence]) >= MIN_SHARED_WORDS
        and idf.compute_containment(changed_stems, idf.stems[sentence]) >= MIN_CONTAINMENT
    ]
    return sorted(truncate_text(sentence, MAX_PASSAGE_LENGTH) for sentence in passages[:MAX_PASSAGES])


@lru_cache(maxsize=16)  # runs are processed concurrently
def _index_sentences(versions: _Versions) -> tuple[IdfWeights, InvertedIndex]:
    texts = {text for content in versions.contents for text in extract_texts(content).values()}
    idf = IdfWeights(sentence for text in texts for sentence in split_sentences(text))
    return idf, InvertedIndex(dict(sorted(idf.stems.items())))
