"""Finds the facts that a step removed, changed or added."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import Indel

from validations.domain.content.tags import normalize_tag
from validations.domain.stored_json import stored_keys
from validations.domain.text.mentions import FactKind, Mention, extract_mentions

Facts = dict[Hashable, Mention]

MIN_WORDING_SIMILARITY = 0.6


@stored_keys("change kind tag before after")
@dataclass(frozen=True)
class FactChange:
    """One changed fact. `before` and `after` are verbatim, and empty where the fact is absent."""

    change: Literal["vanished", "changed", "appeared"]
    kind: FactKind
    tag: str
    before: str
    after: str


class _Passage:
    """An element's text, split into its facts and the surrounding words."""

    def __init__(self, text: str, mentions: Sequence[Mention]) -> None:
        self.text, self.mentions = text, mentions
        self.facts: Facts = {}
        self.rates: dict[Hashable, list[Mention]] = {}
        for mention in sorted(mentions, key=lambda mention: mention.in_words):
            self.facts.setdefault(mention.identity, mention)
            if mention.per:
                self.rates.setdefault(mention.identity, []).append(mention)

    @cached_property
    def text_without_facts(self) -> str:
        text = self.text
        for mention in self.mentions:
            text = text.replace(mention.written, "", 1)
        return text


def find_fact_changes(before: Mapping[str, str], after: Mapping[str, str], language: str) -> list[FactChange]:
    """Return the fact changes from `before` to `after`, by element, in document order.

    A fact that is reformatted, repeated less or moved is unchanged, unless it replaced another in the same
    wording. A number in words equals the same number in digits, but its addition or removal is not reported:
    most are articles or idioms.
    """
    if before == after:
        return []

    parse_passage = cache(lambda text: _Passage(text, extract_mentions(text, language)))
    tags = {normalize_tag(tag): tag for tag in (*before, *after)}
    blank = dict.fromkeys(tags, parse_passage(""))
    old, new = (
        blank | {normalize_tag(tag): parse_passage(text) for tag, text in side.items()}
        for side in (before, after)
    )
    lost = {key: _subtract_facts(old[key].facts, new[key].facts) for key in tags}
    added = {key: _subtract_facts(new[key].facts, old[key].facts) for key in tags}
    all_old, all_new = (_merge_facts(passage.facts for passage in side.values()) for side in (old, new))
    all_lost, all_added = _merge_facts(lost.values()), _merge_facts(added.values())
    passages_by_fact: dict[Hashable, list[_Passage]] = defaultdict(list)
    for passage in old.values():
        for identity in passage.facts:
            passages_by_fact[identity].append(passage)
    get_source_texts = cache(
        lambda identity: list({passage.text_without_facts for passage in passages_by_fact[identity]})
    )
    changes: list[FactChange] = []
    for key, tag in tags.items():
        if old[key] is new[key]:
            continue
        swaps = [
            (lost[key].pop(identity), added[key].pop(successor.identity))
            for identity, successor in _find_successors(lost[key], added[key], _get_unit_key).items()
            if (identity in all_new or successor.identity in all_old)
            and _is_replaced_in_place(old[key], new[key], get_source_texts(successor.identity))
        ]
        for old_mention, new_mention in (*swaps, *_find_rate_changes(old[key], new[key])):
            changes.append(
                FactChange("changed", old_mention.kind, tag, old_mention.written, new_mention.written)
            )
        changes += _classify_changes(
            tag,
            _subtract_facts(lost[key], all_added),
            _subtract_facts(added[key], all_lost),
            all_old,
            all_new,
        )
    return changes


def _is_replaced_in_place(old: _Passage, new: _Passage, sources: Sequence[str]) -> bool:
    """Return True if `new` is closer to `old` than to any of `sources`, the texts that had the fact before."""
    compute_similarity = Indel.normalized_similarity
    if (
        similarity := compute_similarity(new.text_without_facts, old.text_without_facts)
    ) < MIN_WORDING_SIMILARITY:
        return False
    # The cutoff skips most sources by their length alone. The margin allows for rounding.
    nearest = process.extractOne(
        new.text_without_facts, sources, scorer=compute_similarity, score_cutoff=similarity - 0.001
    )
    return not nearest or nearest[1] < similarity


def _find_rate_changes(old: _Passage, new: _Passage) -> Iterator[tuple[Mention, Mention]]:
    """Yield the (old, new) mentions that have the same amount and a different `per` unit."""
    for identity, old_rates in old.rates.items():
        if (new_rates := new.rates.get(identity)) and not {rate.per for rate in old_rates} & {
            rate.per for rate in new_rates
        }:
            yield old_rates[0], new_rates[0]


def _subtract_facts(facts: Facts, others: Facts) -> Facts:
    return {identity: mention for identity, mention in facts.items() if identity not in others}


def _merge_facts(by_element: Iterable[Facts]) -> Facts:
    return {identity: mention for facts in by_element for identity, mention in facts.items()}


def _classify_changes(
    tag: str, lost: Facts, added: Facts, all_old: Facts, all_new: Facts
) -> Iterator[FactChange]:
    successors = _find_successors(lost, added, _get_unit_key)
    matched = {mention.identity: mention for mention in successors.values()}
    successors |= _find_successors(
        _subtract_facts(lost, successors), _subtract_facts(added, matched), _get_digit_key
    )
    for identity, mention in lost.items():
        successor = successors.get(identity)
        if successor and (identity not in all_new or successor.identity not in all_old):
            del added[successor.identity]
            yield FactChange("changed", mention.kind, tag, mention.written, successor.written)
        elif identity not in all_new and not mention.in_words:
            yield FactChange("vanished", mention.kind, tag, mention.written, "")
    for identity, mention in added.items():
        if identity not in all_old and not mention.in_words:
            yield FactChange("appeared", mention.kind, tag, "", mention.written)


def _get_unit_key(mention: Mention) -> Hashable:
    return mention.kind, mention.unit


def _get_digit_key(mention: Mention) -> Hashable:
    """Return a key that is equal for two figures that differ only in their unit."""
    digits = "".join(filter(str.isdecimal, mention.written))
    return digits if digits and mention.kind != "link" else mention.identity


def _find_successors(lost: Facts, added: Facts, get_group_key: Callable[[Mention], Hashable]) -> Facts:
    """Map each `lost` fact to the `added` one that replaced it. Groups of equal size are paired in order."""
    groups: dict[Hashable, tuple[list[Mention], list[Mention]]] = defaultdict(lambda: ([], []))
    for side, facts in enumerate((lost, added)):
        for mention in facts.values():
            if mention.unit or not mention.in_words:
                groups[get_group_key(mention)][side].append(mention)
    return {
        old.identity: new
        for lost_mentions, added_mentions in groups.values()
        if len(lost_mentions) == len(added_mentions)
        for old, new in zip(lost_mentions, added_mentions, strict=True)
    }
