"""Agreement between judge and human scores: rank correlation and mean absolute error, with 95% intervals."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from validations.domain.statistics import ALPHA
from validations.domain.statistics.ranks import compute_spearman_bounds
from validations.domain.statistics.student import compute_t_bounds
from validations.domain.stored_json import stored_keys

MIN_TEXTS = 20
MIN_ELEMENTS = 5
MIN_NON_MODAL_SCORES = 5  # with fewer, one or two texts would determine the correlation
MIN_STANDARD_DEVIATION = 0.25  # scores come in half points, so identical errors do not mean a known error


@stored_keys("spearman spearman_low spearman_high error error_low error_high bias")
@dataclass(frozen=True)
class AgreementMetrics:
    """Agreement statistics. A field is None if there are too few scores to compute it."""

    spearman: float | None = None
    spearman_low: float | None = None
    spearman_high: float | None = None
    error: float | None = None  # the mean absolute error
    error_low: float | None = None
    error_high: float | None = None
    bias: float | None = None  # the mean judge score minus the mean human score


def compute_agreement_metrics(
    human_scores: Sequence[float], judge_scores: Sequence[float], *, element_count: int
) -> AgreementMetrics:
    """Return the metrics for `human_scores` and `judge_scores`, which each have one score per text.

    Intervals use `element_count` as the sample size, since versions of one element are correlated.
    """
    if len(human_scores) < MIN_TEXTS or element_count < MIN_ELEMENTS:
        return AgreementMetrics()
    differences = [
        judge_score - human_score for human_score, judge_score in zip(human_scores, judge_scores, strict=True)
    ]
    return AgreementMetrics(
        *_compute_spearman(human_scores, judge_scores, element_count),
        *_compute_mean_error([abs(difference) for difference in differences], element_count),
        bias=statistics.fmean(differences),
    )


def _compute_spearman(
    human_scores: Sequence[float], judge_scores: Sequence[float], element_count: int
) -> tuple[float | None, float | None, float | None]:
    non_modal_count = min(
        len(scores) - max(Counter(scores).values()) for scores in (human_scores, judge_scores)
    )
    if non_modal_count < MIN_NON_MODAL_SCORES:
        return None, None, None
    rho = max(-1.0, min(statistics.correlation(human_scores, judge_scores, method="ranked"), 1.0))
    # If nearly all scores tie, only the non-modal ones carry rank information.
    effective_count = min(element_count, 3 * non_modal_count)
    return rho, *compute_spearman_bounds(rho, effective_count, ALPHA / 2)


def _compute_mean_error(errors: Sequence[float], element_count: int) -> tuple[float, float, float]:
    error = statistics.fmean(errors)
    low, high = compute_t_bounds(
        error, max(statistics.stdev(errors), MIN_STANDARD_DEVIATION), element_count, ALPHA / 2
    )
    return error, max(0.0, low), min(10.0, high)
