"""Selects the elements and versions to judge under a preset."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from validations.domain.content.prose import find_prose_keys
from validations.domain.content.tags import (
    Element,
    Json,
    Kind,
    classify_tag,
    extract_elements,
    get_question_key,
    is_paragraph,
)

CRITERIA = ("quality", "concision", "seo", "repetition", "naturalness")


@dataclass(frozen=True)
class Preset:
    """The number of elements of each kind to sample; None means all."""

    titles: int | None = None
    paragraphs: int | None = None
    faq_pairs: int | None = None
    criteria: tuple[str, ...] = CRITERIA
    every_version: bool = True

    def select_positions(self, version_count: int) -> list[int]:
        last = version_count - 1
        return list(range(version_count)) if self.every_version else sorted({0, last // 2, last})


PRESETS = {
    "standard": Preset(paragraphs=4, faq_pairs=2),
    "economy": Preset(3, 2, 1, criteria=("quality", "seo", "naturalness"), every_version=False),
    "full": Preset(),
    "edits": Preset(0, 0, 0, criteria=()),
}


def sample_elements(content: Json, preset: Preset) -> list[Element]:
    """Return the elements of `content` that `preset` samples, in document order."""
    elements = {key: element for key, element in extract_elements(content).items() if element.text}
    return [elements[key] for key in sample_keys(list(elements), find_prose_keys(content), preset)]


def sample_keys(keys: Sequence[str], prose: Collection[str], preset: Preset) -> list[str]:
    """Return `keys` sampled evenly over the page. Keys outside `prose` are used only if it has too few."""
    titles, texts, faqs = ([key for key in keys if classify_tag(key) is kind] for kind in Kind)
    ranked_texts = _group_by_rank(texts, lambda key: (key not in prose, not is_paragraph(key)))
    ranked_faqs = _group_by_rank(_group_faq_keys(faqs), lambda group: len(group) < 2)
    chosen = {*_sample_evenly([titles], preset.titles), *_sample_evenly(ranked_texts, preset.paragraphs)}
    chosen.update(*_sample_evenly(ranked_faqs, preset.faq_pairs))
    return [key for key in keys if key in chosen]


def _group_by_rank[Item](items: Sequence[Item], rank: Callable[[Item], Any]) -> list[list[Item]]:
    """Return `items` in groups of equal `rank`, in ascending order."""
    return [list(group) for _, group in groupby(sorted(items, key=rank), key=rank)]


def _sample_evenly[Item](ranks: Sequence[Sequence[Item]], count: int | None) -> list[Item]:
    """Take `count` items: whole `ranks` in order, then evenly spaced items of the first that does not fit."""
    chosen: list[Item] = []
    for items in ranks:
        sample_size = len(items) if count is None else min(len(items), count - len(chosen))
        chosen += [items[index * len(items) // sample_size] for index in range(sample_size)]
    return chosen


def _group_faq_keys(keys: Sequence[str]) -> list[list[str]]:
    """Group the key of each FAQ question with that of its answer."""
    groups: dict[str, list[str]] = {}
    for key in keys:
        groups.setdefault(get_question_key(key) or key, []).append(key)
    return list(groups.values())
