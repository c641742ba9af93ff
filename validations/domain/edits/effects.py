"""Computes the change in scores between two versions, element by element."""

import json
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from validations.domain.content.tags import (
    PAGE,
    Element,
    Json,
    extract_elements,
    get_question_key,
    iter_leaves,
    normalize_tag,
)
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.edits.pairing import Pairing, pair_versions
from validations.domain.edits.verdicts import MIN_REGRESSION, Verdict, is_regression
from validations.domain.scoring.materials import format_page_text
from validations.domain.statistics.comparison import (
    Difference,
    compute_critical_value,
    compute_mean,
    compute_paired_difference,
    compute_weighted_mean,
    find_common_units,
)
from validations.domain.text.words import count_words, truncate_text

Scores = Mapping[tuple[str, str], float]  # by element key and criterion

MAX_SCORE = 10.0
MAX_QUOTE_LENGTH = 80
MIN_STANDARD_DEVIATION = 0.5  # scores have half-point resolution, so a smaller deviation is chance
MIN_ELEMENTS_FOR_LENGTH_NOTE = 5


@dataclass(frozen=True)
class ScoredVersion:
    """A version's content and its scores."""

    content: Json
    scores: Scores = field(default_factory=dict)

    @cached_property
    def elements(self) -> dict[str, Element]:
        return extract_elements(self.content)

    @cached_property
    def leaves(self) -> dict[str, Element]:
        """The elements and the non-text leaves. No judge reads the latter, but a step can lose them."""
        return {
            (key := normalize_tag(tag)): self.elements.get(key) or Element(key, tag, json.dumps(value))
            for tag, value in iter_leaves(self.content)
        }

    @cached_property
    def identity(self) -> list[tuple[str, str]]:
        return [(key, leaf.text) for key, leaf in self.leaves.items()]

    @cached_property
    def comparison_keys(self) -> dict[str, tuple[str, ...]]:
        """By key, the value that is equal for an unchanged leaf. A text may move to another tag; a number may not."""
        return {
            key: (leaf.kind, *self.get_judge_input(key)) if key in self.elements else (key, leaf.text)
            for key, leaf in self.leaves.items()
            if leaf.text
        }

    @cached_property
    def word_count(self) -> int:
        return sum(count_words(element.text) for element in self.elements.values())

    @cached_property
    def page(self) -> str:
        return format_page_text(self.content)

    def get_text(self, key: str | None) -> str:
        if key == PAGE:
            return self.page
        return self.elements[key].text if key in self.elements else ""

    def get_judge_input(self, key: str) -> tuple[str, str]:
        """Return the text at `key` and, for a FAQ answer, its question."""
        return self.get_text(key), self.get_text(get_question_key(key))


@dataclass(frozen=True)
class Effect:
    verdict: Verdict  # from the scores alone
    difference: Difference
    by_criterion: dict[str, Difference]
    page_delta: float | None
    whole_page: dict[str, float]  # the change on each criterion that reads the whole page
    whole_page_delta: float | None
    compared: int
    changed: int
    not_compared: list[str]  # changed elements that were not sampled, or not scored on both sides
    added: list[str]
    emptied: list[str]
    removed: list[str]
    alerts: list[Alert]  # from the scores and the pairing alone
    regressions: dict[str, float]  # the change of each element that became far worse, by its key after
    tracks_length: bool


def compute_step_effect(
    before: ScoredVersion,
    after: ScoredVersion,
    *,
    weights: Mapping[str, float],
    step_count: int,
    pairing: Pairing | None = None,
) -> Effect:
    """Compare the scores of `before` and `after`. Intervals are corrected for `step_count` possible verdicts."""
    pairing = pairing or pair_versions(before.content, after.content)
    source = pairing.source
    previous_scores = {
        (key, name): before.scores[old_key, name]
        for key, old_key in source.items()
        for name in weights
        if (old_key, name) in before.scores
    }
    old, new = compute_element_scores([previous_scores, after.scores], weights)
    edited = [
        key
        for key in after.comparison_keys
        if key in source and before.comparison_keys[source[key]] != after.comparison_keys[key]
    ]
    deltas = {key: new[key] - old[key] for key in edited if key in old}
    # Two elements with the same texts share their scores, so they are one observation.
    units = list(
        {(before.comparison_keys[source[key]], after.comparison_keys[key]): key for key in deltas}.values()
    )
    difference = _compare_scores({key: old[key] for key in units}, new, step_count)
    verdict = _compute_score_verdict(difference, before, after)
    regressions = {
        key: delta
        for key, delta in deltas.items()
        if is_regression(delta, _compute_criterion_deltas(previous_scores, after.scores, key, weights))
    }
    regrouped = [key for edit in pairing.edits if edit.before for key in edit.after_keys if key not in source]
    length_ratios = [len(after.get_text(key)) / len(before.get_text(source[key])) for key in units]
    whole_page = {
        name: after.scores[PAGE, name] - before.scores[PAGE, name]
        for name in weights
        if (PAGE, name) in before.scores and (PAGE, name) in after.scores
    }
    return Effect(
        verdict=verdict,
        difference=difference,
        by_criterion={
            name: _compare_scores(
                _get_criterion_scores(previous_scores, name, units),
                _get_criterion_scores(after.scores, name, units),
                step_count * len(weights),
            )
            for name in weights
        }
        | {name: Difference(1, change) for name, change in whole_page.items()},
        whole_page=whole_page,
        whole_page_delta=compute_weighted_mean(
            (change, weights[name]) for name, change in whole_page.items()
        ),
        page_delta=compute_mean(new[key] - old[key] for key in old),
        compared=len(old),
        changed=len(deltas),
        not_compared=[after.leaves[key].tag for key in (*edited, *regrouped) if key not in old],
        added=pairing.added,
        emptied=pairing.emptied,
        removed=pairing.removed,
        alerts=[
            *(
                Alert(AlertKind.FELL, "fell", after.leaves[key].tag, delta=delta)
                for key, delta in deltas.items()
                if round(delta, 6) <= -MIN_REGRESSION
            ),
            *(Alert(AlertKind.BROKEN, "emptied", tag, _quote_leaf(before, tag)) for tag in pairing.emptied),
            *(Alert(AlertKind.LOST, "removed", tag, _quote_leaf(before, tag)) for tag in pairing.removed),
        ],
        regressions=regressions,
        tracks_length=verdict is Verdict.IMPROVED
        and _is_correlated([deltas[key] for key in units], length_ratios),
    )


def compute_cell_mean(scores: Scores, weights: Mapping[str, float]) -> float | None:
    """Return the weighted mean of `scores`. A page score counts once per element, so its criterion keeps its
    weight.
    """
    element_count = max(1, len({key for key, _criterion in scores} - {PAGE}))
    return compute_weighted_mean(
        (score, weights[criterion] * (element_count if key == PAGE else 1))
        for (key, criterion), score in scores.items()
    )


def compute_element_scores(sides: Sequence[Scores], weights: Mapping[str, float]) -> list[dict[str, float]]:
    """Return each side's weighted score by element key, over the cells that all `sides` scored."""
    criteria: dict[str, list[str]] = {}
    for key, criterion in find_common_units(sides):
        if weights.get(criterion):
            criteria.setdefault(key, []).append(criterion)
    return [
        {
            key: score
            for key, names in criteria.items()
            if (score := compute_weighted_mean((side[key, name], weights[name]) for name in names))
            is not None
        }
        for side in sides
    ]


def _quote_leaf(side: ScoredVersion, tag: str) -> str:
    return truncate_text(side.leaves[normalize_tag(tag)].text, MAX_QUOTE_LENGTH)


def _compute_criterion_deltas(
    before: Scores, after: Scores, key: str, weights: Mapping[str, float]
) -> list[float]:
    cells = [(key, name) for name, weight in weights.items() if weight]
    return [after[cell] - before[cell] for cell in cells if cell in before and cell in after]


def _get_criterion_scores(scores: Scores, criterion: str, keys: Sequence[str]) -> dict[str, float]:
    return {key: scores[key, criterion] for key in keys if (key, criterion) in scores}


def _compare_scores(
    before: Mapping[str, float], after: Mapping[str, float], comparison_count: int
) -> Difference:
    difference = compute_paired_difference(
        before, after, comparison_count=comparison_count, min_spread=MIN_STANDARD_DEVIATION, decimals=2
    )
    if difference.low is None or difference.high is None:
        return difference
    return replace(difference, low=max(difference.low, -MAX_SCORE), high=min(difference.high, MAX_SCORE))


def _compute_score_verdict(difference: Difference, before: ScoredVersion, after: ScoredVersion) -> Verdict:
    if before.identity == after.identity:
        return Verdict.UNCHANGED
    return {1: Verdict.IMPROVED, -1: Verdict.DEGRADED, 0: Verdict.UNCLEAR}[difference.direction]


def _is_correlated(deltas: Sequence[float], length_ratios: Sequence[float]) -> bool:
    """Return True if Pearson's correlation of `deltas` and `length_ratios` is significant (two-sided)."""
    count = len(deltas)
    if count < MIN_ELEMENTS_FOR_LENGTH_NOTE or len(set(deltas)) < 2 or len(set(length_ratios)) < 2:
        return False
    t = compute_critical_value(count - 1, 1)
    return statistics.correlation(deltas, length_ratios) ** 2 > t**2 / (t**2 + count - 2)
