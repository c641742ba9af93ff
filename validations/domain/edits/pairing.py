"""Pairs the elements of two versions by text similarity rather than by tag, which gives a step's edits."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from validations.domain.content.tags import (
    PARAGRAPH,
    TITLE,
    Element,
    Json,
    Kind,
    extract_elements,
    iter_leaves,
    normalize_tag,
)
from validations.domain.stored_json import stored_keys
from validations.domain.text.cache import trim_caches
from validations.domain.text.similarity import IdfWeights, InvertedIndex, Stems

TEXT_SEPARATOR = "\n\n"  # between the texts of a merge or a split
# Strong matches are paired first, then paraphrases. Each round has the minimum similarity for two
# texts to be one element, and the minimum containment of one text in another for a merge or a split.
ROUND_THRESHOLDS = ((0.35, 0.4), (0.17, 0.15))
SAME_TAG_BONUS = 0.08
KIND_MISMATCH_PENALTY = 0.3  # between a heading and a text
MIN_HEADING_CONTAINMENT = 0.8  # a heading shares its words with the text under it anyway
MIN_CONTAINED_WORDS = 2


@stored_keys("before_keys after_keys tag kind before after")
@dataclass(frozen=True)
class Edit:
    before_keys: tuple[str, ...]  # none for an addition, several for a merge
    after_keys: tuple[str, ...]  # none for a removal, several for a split
    tag: str
    kind: Kind
    before: str
    after: str


@stored_keys("edits source added emptied removed")
@dataclass(frozen=True)
class Pairing:
    edits: list[Edit]  # in document order
    source: dict[str, str]  # key after -> key before, for identical, moved and reworded elements
    added: list[str]
    emptied: list[str]
    removed: list[str]


@dataclass(eq=False)
class _Group:
    """The keys in each version that hold the same information."""

    old: list[str]
    new: list[str]


@dataclass
class _Side:
    """One version's non-blank leaves, and the group assigned to each so far."""

    leaves: dict[str, Element]
    texts: dict[str, str]  # excludes numeric leaves, which are paired only by tag
    blank: set[str]
    groups: dict[str, _Group] = field(default_factory=dict)
    stems: dict[str, Stems] = field(default_factory=dict)

    def get_unpaired_keys(self) -> list[str]:
        return [key for key in self.texts if key not in self.groups]

    def join_texts(self, keys: Iterable[str]) -> str:
        return TEXT_SEPARATOR.join([self.leaves[key].text for key in keys])


def pair_versions(before: Json, after: Json) -> Pairing:
    """Pair the elements of `before` and `after`. A merge, split, addition or removal is one edit; a move is none."""
    old, new = _build_side(before), _build_side(after)
    trim_caches(sum(map(len, old.texts.values())))
    _pair_identical(old, new)
    if old.get_unpaired_keys() and new.get_unpaired_keys():
        _pair_by_words(old, new)
        _pair_by_position(old, new)
    _pair_by_tag(old, new)
    return _build_pairing(old, new)


def _build_side(content: Json) -> _Side:
    elements = extract_elements(content)
    leaves_by_key = {
        (key := normalize_tag(tag)): elements.get(key) or Element(key, tag, json.dumps(value))
        for tag, value in iter_leaves(content)
    }
    return _Side(
        leaves={key: leaf for key, leaf in leaves_by_key.items() if leaf.text},
        texts={key: element.text for key, element in elements.items() if element.text},
        blank={key for key, leaf in leaves_by_key.items() if not leaf.text},
    )


def _link_keys(old: _Side, new: _Side, old_key: str, new_key: str) -> None:
    old.groups[old_key] = new.groups[new_key] = _Group([old_key], [new_key])


def _pair_identical(old: _Side, new: _Side) -> None:
    for key, text in new.texts.items():
        if old.texts.get(key) == text:
            _link_keys(old, new, key, key)
    keys_by_text = defaultdict(list)
    for key in reversed(old.get_unpaired_keys()):
        keys_by_text[old.texts[key]].append(key)
    for key in new.get_unpaired_keys():
        if keys := keys_by_text[new.texts[key]]:
            _link_keys(old, new, keys.pop(), key)


def _pair_by_words(old: _Side, new: _Side) -> None:
    """Pair texts in descending order of similarity, then attach the remainder as merges or splits."""
    idf = IdfWeights([*old.texts.values(), *new.texts.values()])
    for side in (old, new):
        side.stems = {key: idf.stems[side.texts[key]] for key in side.get_unpaired_keys()}
    old_index, new_index = InvertedIndex(old.stems), InvertedIndex(new.stems)
    scores = _compute_similarities(old, new, old_index, idf)
    for min_similarity, min_containment in ROUND_THRESHOLDS:
        for old_key, new_key in sorted(
            (keys for keys in scores if scores[keys] >= min_similarity), key=lambda keys: -scores[keys]
        ):
            if old_key not in old.groups and new_key not in new.groups:
                _link_keys(old, new, old_key, new_key)
        _attach_parts(old, new, new_index, idf, min_containment, merging=True)
        _attach_parts(new, old, old_index, idf, min_containment, merging=False)


def _compute_similarities(
    old: _Side, new: _Side, index: InvertedIndex, idf: IdfWeights
) -> dict[tuple[str, str], float]:
    weights = {key: idf.sum_weights(stems) for key, stems in old.stems.items()}
    headings = {key for key in old.stems if old.leaves[key].is_heading}
    scores: dict[tuple[str, str], float] = {}
    for key, stems in new.stems.items():
        weight, is_heading = idf.sum_weights(stems), new.leaves[key].is_heading
        for old_key in (key, *index.find_nearest(stems)):
            if old_key in weights and (shared := idf.sum_weights(stems & old.stems[old_key])):
                score = 2 * shared / (weight + weights[old_key])
                if old_key == key:
                    score += SAME_TAG_BONUS
                elif is_heading != (old_key in headings):
                    score -= KIND_MISMATCH_PENALTY
                # Rounded, because the order in which a set is summed differs between processes.
                scores[old_key, key] = round(score, 6)
    return scores


def _attach_parts(
    parts: _Side,
    wholes: _Side,
    index: InvertedIndex,
    idf: IdfWeights,
    min_containment: float,
    *,
    merging: bool,
) -> None:
    """Attach each unpaired text of `parts` to the text of `wholes` that contains its stems.

    Stems that the group's existing parts already cover are ignored.
    """
    covered_stems: dict[str, Stems] = {}
    for key in parts.get_unpaired_keys():
        stems, shares = parts.stems[key], {}
        for whole_key in index.find_nearest(stems):
            if wholes.leaves[whole_key].is_heading and not parts.leaves[key].is_heading:
                continue
            if whole_key not in covered_stems:
                group = wholes.groups.get(whole_key, _Group([], []))
                members = group.old if merging else group.new
                covered_stems[whole_key] = frozenset().union(*(parts.stems[member] for member in members))
            uncovered_stems = stems - covered_stems[whole_key]
            shared_stems = uncovered_stems & wholes.stems[whole_key]
            if (
                len(shared_stems) >= MIN_CONTAINED_WORDS
                and idf.compute_containment(shared_stems, stems) >= min_containment / 2
            ):
                shares[whole_key] = round(idf.compute_containment(shared_stems, uncovered_stems), 6)
        threshold = MIN_HEADING_CONTAINMENT if parts.leaves[key].is_heading else min_containment
        if shares and shares[best_key := max(shares, key=shares.__getitem__)] >= threshold:
            group = wholes.groups.setdefault(
                best_key, _Group([], [best_key]) if merging else _Group([best_key], [])
            )
            (group.old if merging else group.new).append(key)
            parts.groups[key] = group
            covered_stems[best_key] |= stems


def _pair_by_position(old: _Side, new: _Side) -> None:
    """Pair dissimilar texts that follow the same paired text, if both versions have the same number of them."""
    old_gaps, new_gaps = _group_unpaired_keys(old), _group_unpaired_keys(new)
    for gap, old_keys in old_gaps.items():
        if len(old_keys) == len(new_gaps[gap]):
            for old_key, new_key in zip(old_keys, new_gaps[gap], strict=True):
                _link_keys(old, new, old_key, new_key)


def _group_unpaired_keys(side: _Side) -> dict[tuple[_Group | None, str], list[str]]:
    gaps = defaultdict(list)
    previous = None
    for key in side.texts:
        if key in side.groups:
            previous = side.groups[key]
        else:
            gaps[previous, _get_tag_series(key)].append(key)
    return gaps


def _get_tag_series(key: str) -> str:
    """Return `key` without its index, so that only tags of one series are paired: not `author` and `price`."""
    if PARAGRAPH.fullmatch(key):
        return "MC"
    return "T" if TITLE.fullmatch(key) else re.sub(r"[+-]?\d+", "", key)


def _pair_by_tag(old: _Side, new: _Side) -> None:
    for key in new.leaves:
        if key in old.leaves and key not in old.groups and key not in new.groups:
            _link_keys(old, new, key, key)


def _build_pairing(old: _Side, new: _Side) -> Pairing:
    added = [key for key in new.leaves if key not in new.groups]
    unpaired_leaves = [old.leaves[key] for key in old.leaves if key not in old.groups]
    groups = _order_groups(old, new)
    return Pairing(
        edits=[_build_edit(group, old, new) for group in groups if _is_edited(group, old, new)],
        source={group.new[0]: group.old[0] for group in groups if len(group.old) == len(group.new) == 1},
        added=[new.leaves[key].tag for key in added],
        emptied=[leaf.tag for leaf in unpaired_leaves if leaf.key in new.blank],
        removed=[leaf.tag for leaf in unpaired_leaves if leaf.key not in new.blank],
    )


def _order_groups(old: _Side, new: _Side) -> list[_Group]:
    """Return all groups in document order, with sorted keys. A removal comes after the text that preceded it."""
    old_indexes, new_indexes = ({key: index for index, key in enumerate(side.leaves)} for side in (old, new))
    removals: dict[_Group | None, list[_Group]] = defaultdict(list)
    previous = None
    for key in old.leaves:
        if key in old.groups:
            previous = old.groups[key]
        else:
            removals[previous].append(_Group([key], []))
    ordered = removals[None]
    for group in dict.fromkeys(new.groups.get(key) or _Group([], [key]) for key in new.leaves):
        group.old.sort(key=old_indexes.__getitem__)
        group.new.sort(key=new_indexes.__getitem__)
        ordered += [group, *removals.get(group, [])]
    return ordered


def _is_edited(group: _Group, old: _Side, new: _Side) -> bool:
    return len(group.old) != len(group.new) or old.join_texts(group.old) != new.join_texts(group.new)


def _build_edit(group: _Group, old: _Side, new: _Side) -> Edit:
    first_leaf = new.leaves[group.new[0]] if group.new else old.leaves[group.old[0]]
    keys = tuple(group.old), tuple(group.new)
    return Edit(*keys, first_leaf.tag, first_leaf.kind, old.join_texts(group.old), new.join_texts(group.new))
