import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from validations.domain.edits.effects import ScoredVersion, compute_step_effect
from validations.domain.edits.verdicts import Verdict
from validations.domain.scoring.sampling import CRITERIA
from validations.domain.statistics.comparison import (
    compute_mean,
    compute_paired_difference,
    find_common_units,
)

HALF_POINT_STRATEGY = st.integers(0, 20).map(lambda n: n / 2)
SCORES_STRATEGY = st.dictionaries(st.integers(0, 12), HALF_POINT_STRATEGY)


def build_side(name, values):
    """Build a side with one criterion scored by `values`. Each text is unique to its element and to `name`."""
    content = {f"L{index}": f"{name} {index}" for index in range(len(values))}
    return ScoredVersion(
        content, {(f"L{index}", "q"): value for index, value in enumerate(values) if value is not None}
    )


def measure_effect(before, after, steps=1):
    return compute_step_effect(
        build_side("old", before), build_side("new", after), weights={"q": 1}, step_count=steps
    )


def test_the_interval_is_students_paired_one():
    before, after = [7, 6, 8, 5.5, 7, 9], [5, 5.5, 5, 5, 6, 6.5]
    expected = stats.ttest_rel(after, before).confidence_interval(1 - 0.05 / 3)
    result = compute_paired_difference(dict(enumerate(before)), dict(enumerate(after)), comparison_count=3)
    assert (result.low, result.high) == pytest.approx(tuple(expected))


def test_nothing_to_average_is_no_value_and_zero_is_a_score():
    assert compute_mean([]) is None
    assert compute_paired_difference({"a": 1}, {"b": 2}).delta is None
    assert find_common_units([{"a": 0, "b": None, "c": 1}, {"a": 0, "b": 3}]) == ["a"]


@given(SCORES_STRATEGY, SCORES_STRATEGY, HALF_POINT_STRATEGY)
def test_a_unit_that_one_side_lacks_changes_nothing(before, after, extra):
    assert compute_paired_difference(
        before | {"only before": extra}, after | {"only after": extra}
    ) == compute_paired_difference(before, after)


@given(
    st.lists(st.tuples(HALF_POINT_STRATEGY, HALF_POINT_STRATEGY), min_size=1, max_size=15), st.integers(1, 6)
)
def test_the_interval_as_shown_agrees_with_the_verdict(pairs, steps):
    result = measure_effect(*zip(*pairs, strict=True), steps)
    low, high = result.difference.low, result.difference.high
    assert (result.verdict is Verdict.IMPROVED) == (low is not None and round(low, 2) > 0)
    assert (result.verdict is Verdict.DEGRADED) == (high is not None and round(high, 2) < 0)


def test_one_ruined_element_gives_an_alert_and_no_verdict():
    result = measure_effect([9], [0])
    assert (result.verdict, result.difference.delta, result.difference.low) == (Verdict.UNCLEAR, -9, None)
    assert [(alert.tag, alert.reason, alert.delta) for alert in result.alerts] == [("L0", "fell", -9)]


@pytest.mark.parametrize(
    ("count", "verdict"), [(2, Verdict.UNCLEAR), (3, Verdict.UNCLEAR), (8, Verdict.DEGRADED)]
)
def test_identical_differences_prove_no_more_than_their_number_allows(count, verdict):
    result = measure_effect([9] * count, [3] * count)
    assert result.verdict is verdict
    assert result.difference.low < -6 < result.difference.high


def test_copies_of_one_text_are_one_piece_of_evidence():
    keys = [f"L{index}" for index in range(10)]
    before, after = (
        ScoredVersion(dict.fromkeys(keys, text), {(key, "q"): score for key in keys})
        for text, score in (("a", 9), ("b", 7))
    )
    result = compute_step_effect(before, after, weights={"q": 1}, step_count=1)
    assert (result.changed, result.verdict) == (10, Verdict.UNCLEAR)


def test_an_unscored_cell_leaves_both_sides():
    result = measure_effect([8, 8, 2], [8, 7, None])
    assert (result.compared, result.page_delta, result.not_compared) == (2, -0.5, ["L2"])


def test_unchanged_needs_the_whole_content_to_be_identical():
    cell_scores = {("T0", "q"): 7}
    before = ScoredVersion({"|T0|": "Title", "NOTE": "Unsampled"}, cell_scores)
    same, edited = (
        ScoredVersion({"t0": "Title", "note": note}, cell_scores) for note in ("Unsampled", "Rewritten")
    )
    assert compute_step_effect(before, same, weights={"q": 1}, step_count=1).verdict is Verdict.UNCHANGED
    result = compute_step_effect(before, edited, weights={"q": 1}, step_count=1)
    assert (result.verdict, result.page_delta, result.not_compared) == (Verdict.UNCLEAR, 0, ["note"])


def test_added_emptied_and_removed_elements_are_named_even_when_not_sampled():
    before, after = (
        ScoredVersion({"A": "a", "B": "b", "C": "c"}),
        ScoredVersion({"A": "a", "B": " ", "D": "d"}),
    )
    result = compute_step_effect(before, after, weights={"q": 1}, step_count=1)
    assert (result.added, result.emptied, result.removed) == (["D"], ["B"], ["C"])
    assert [(alert.tag, alert.reason) for alert in result.alerts] == [("B", "emptied"), ("C", "removed")]


def test_a_gain_is_said_to_track_length_only_when_it_does():
    gains = [1, 1.5, 2, 2.5, 3, 3.5, 4]
    before = ScoredVersion(
        {f"L{index}": f"old {index}" for index in range(7)}, {(f"L{index}", "q"): 5 for index in range(7)}
    )

    def is_length_correlated(lengths):
        texts = {f"L{index}": "word " * length for index, length in enumerate(lengths)}
        after = ScoredVersion(texts, {(f"L{index}", "q"): 5 + gain for index, gain in enumerate(gains)})
        return compute_step_effect(before, after, weights={"q": 1}, step_count=1).tracks_length

    assert is_length_correlated([2, 4, 5, 8, 9, 12, 13])
    assert not is_length_correlated([9, 2, 12, 5, 13, 4, 8])


def simulate_verdicts(rng, *, drop, repeats=1):
    """Simulate four steps that each rewrite 8 of 13 elements. Only the second has a true effect, of `drop`."""

    def sample_scores(level):
        noise = [(rng.gauss(0, 0.5), [rng.gauss(0, 0.7) for _ in CRITERIA]) for _ in range(repeats)]
        return [
            compute_mean(
                round((level + shared_noise + criterion_noise[index]) * 2) / 2
                for shared_noise, criterion_noise in noise
            )
            for index in range(5)
        ]

    levels = {f"L{index}": rng.uniform(5.5, 7.5) for index in range(13)}
    texts, cell_scores = (
        dict.fromkeys(levels, "source"),
        {key: sample_scores(level) for key, level in levels.items()},
    )
    sides = []
    for step in range(5):
        for key in rng.sample(list(levels), 8) if step else ():
            levels[key] -= drop if step == 2 else 0
            texts[key], cell_scores[key] = f"{key} {step}", sample_scores(levels[key])
        cells = {
            (key, name): mark
            for key in cell_scores
            for name, mark in zip(CRITERIA, cell_scores[key], strict=True)
        }
        sides.append(ScoredVersion(dict(texts), cells))
    weights = dict.fromkeys(CRITERIA, 1)
    return [
        compute_step_effect(sides[index], sides[index + 1], weights=weights, step_count=4).verdict
        for index in range(4)
    ]


def test_a_noisy_judge_gives_a_false_verdict_in_at_most_about_one_run_in_twenty():
    rng = random.Random(1)
    assert compute_mean(set(simulate_verdicts(rng, drop=0)) != {Verdict.UNCLEAR} for _ in range(600)) <= 0.06


def test_a_real_drop_is_found_about_nine_times_in_ten():
    rng = random.Random(2)
    assert compute_mean(simulate_verdicts(rng, drop=1.5)[1] is Verdict.DEGRADED for _ in range(400)) >= 0.88


def test_repeats_increase_power():
    def measure_power(repeats):
        rng = random.Random(3)
        return compute_mean(
            simulate_verdicts(rng, drop=0.9, repeats=repeats)[1] is Verdict.DEGRADED for _ in range(100)
        )

    assert measure_power(3) > measure_power(1) + 0.2


def test_text_that_only_moved_to_another_tag_has_not_changed():
    before = ScoredVersion({"L1": "Good", "L2": "Poor"}, {("L1", "q"): 9, ("L2", "q"): 2})
    after = ScoredVersion(
        {"L1": "New", "L2": "Good", "L3": "Poor"}, {("L1", "q"): 1, ("L2", "q"): 9, ("L3", "q"): 2}
    )
    result = compute_step_effect(before, after, weights={"q": 1}, step_count=1)
    assert (result.added, result.alerts, result.changed, result.compared, result.page_delta) == (
        ["L1"],
        [],
        0,
        2,
        0,
    )


def test_leaves_that_are_not_text_are_named_too():
    before, after = (
        ScoredVersion({"T0": "a", "price": 0, "ok": True}),
        ScoredVersion({"T0": "a", "ok": False}),
    )
    result = compute_step_effect(before, after, weights={"q": 1}, step_count=1)
    assert (result.removed, result.not_compared) == (["price"], ["ok"])


def test_another_unicode_form_is_the_same_text():
    result = compute_step_effect(
        ScoredVersion({"T0": "\xe9t\xe9"}),
        ScoredVersion({"T0": "e\u0301te\u0301"}),
        weights={"q": 1},
        step_count=1,
    )
    assert result.verdict is Verdict.UNCHANGED
