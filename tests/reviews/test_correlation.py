import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from evaluations.reviews.correlation import AgreementMetrics, compute_agreement_metrics

SCORES = st.integers(0, 20).map(lambda half: half / 2)
VARIED_SCORES = [n / 2 for n in range(20)]


@given(st.lists(st.tuples(SCORES, SCORES), max_size=60))
def test_the_rank_correlation_matches_scipy_and_lies_in_its_interval(pairs):
    human_scores, judge_scores = zip(
        *pairs, *zip(VARIED_SCORES, VARIED_SCORES[7:] + VARIED_SCORES[:7], strict=True), strict=True
    )
    metrics = compute_agreement_metrics(human_scores, judge_scores, element_count=len(human_scores))
    assert metrics.spearman == pytest.approx(spearmanr(human_scores, judge_scores).statistic)
    assert -1 <= metrics.spearman_low <= metrics.spearman <= metrics.spearman_high <= 1
    assert metrics.error == pytest.approx(np.abs(np.subtract(human_scores, judge_scores)).mean())


def test_too_few_texts_or_elements_give_no_metric():
    assert compute_agreement_metrics([], [], element_count=0) == AgreementMetrics()
    assert (
        compute_agreement_metrics(VARIED_SCORES[:19], VARIED_SCORES[:19], element_count=19)
        == AgreementMetrics()
    )
    assert compute_agreement_metrics(VARIED_SCORES, VARIED_SCORES, element_count=4) == AgreementMetrics()


@pytest.mark.parametrize("alike", [[7] * 20, [7] * 18 + [9, 10]])
def test_scores_that_hardly_vary_give_no_correlation(alike):
    for sides in ((alike, VARIED_SCORES), (VARIED_SCORES, alike)):
        assert compute_agreement_metrics(*sides, element_count=20).spearman is None


def test_a_perfect_sample_still_has_a_nonzero_interval():
    metrics = compute_agreement_metrics(VARIED_SCORES, VARIED_SCORES, element_count=20)
    assert (metrics.spearman, metrics.error, metrics.bias) == (pytest.approx(1), 0, 0)
    assert metrics.spearman_low < 0.9
    assert metrics.error_high > 0


def simulate_scores(rng, elements, versions, correlation, mean_score):
    """Return human and judge scores in half points, clipped at 10 when `mean_score` is high.

    The versions of one element have nearly equal scores.
    """
    shared = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], elements).repeat(
        versions, axis=0
    )
    return np.clip(np.round(2 * (mean_score + 2 * shared + rng.normal(0, 0.4, shared.shape))) / 2, 0, 10).T


@pytest.mark.parametrize(
    ("elements", "versions", "link", "top"),
    [(20, 1, 0, 6), (30, 1, 0.7, 6), (13, 3, 0.5, 6), (60, 1, 0.6, 12)],
)
def test_the_intervals_cover_the_true_values_about_19_times_in_20(elements, versions, link, top):
    rng = np.random.default_rng(1)
    human_scores, judge_scores = simulate_scores(rng, 50_000, 1, link, top)
    rho, error = spearmanr(human_scores, judge_scores).statistic, np.abs(human_scores - judge_scores).mean()
    samples = (simulate_scores(rng, elements, versions, link, top).tolist() for _ in range(400))
    estimates = [compute_agreement_metrics(*sample, element_count=elements) for sample in samples]
    assert (
        np.mean(
            [
                estimate.spearman_low <= rho <= estimate.spearman_high
                for estimate in estimates
                if estimate.spearman is not None
            ]
        )
        > 0.92
    )
    assert np.mean([estimate.error_low <= error <= estimate.error_high for estimate in estimates]) > 0.89
