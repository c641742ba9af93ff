"""The rules by which a workflow is worse than a baseline. Has no Django dependency."""

from collections.abc import Set
from statistics import fmean

from evaluations.campaigns.ranking import Ranking, count_signs
from validations.domain.statistics import ALPHA
from validations.domain.statistics.counts import compute_sign_test
from validations.domain.statistics.sign_flip import SignFlipTest
from validations.domain.statistics.student import compute_standard_deviation, compute_t_bounds

# These are tolerances, not significance levels: a handful of failures is harm that no test can prove.
TOLERATED_SHARE = 0.1  # of the projects
MIN_SEVERE_LOSSES = 3
SEVERE_SHARE = 0.5  # of the other workflow's score on the project
NOTICEABLE_SHARE = 0.1  # of the largest score


def exceeds_tolerance(against: int, in_favour: int, total: int) -> bool:
    """Return True if a defect is more than occasional in one workflow.

    Of `total` projects, `against` have it in that workflow only, and `in_favour` in the other only. An excess
    of one is tolerated. A larger one counts if it is over TOLERATED_SHARE, or if the sign test rejects.
    """
    excess = against - in_favour
    return excess > 1 and (excess > TOLERATED_SHARE * total or compute_sign_test(against, in_favour) <= ALPHA)


def has_excess_failures(covered: Set[int], baseline: Set[int]) -> bool:
    """Return True if too many projects are in `baseline` and not in `covered`, the projects with a result."""
    return exceeds_tolerance(len(baseline - covered), len(covered - baseline), len(baseline))


def has_excess_omissions(ranking: Ranking, workflow: str, other: str) -> bool:
    against, in_favour = ranking.find_omissions(workflow, other), ranking.find_omissions(other, workflow)
    return exceeds_tolerance(len(against), len(in_favour), len(ranking.common_projects))


def compute_gate_level(ranking: Ranking) -> float:
    """Return the one-sided level of a gate, corrected only for the pairs that include the baseline."""
    return ALPHA / (2 * (len(ranking.scores) - 1))


def has_regressed(ranking: Ranking, workflow: str, baseline: str) -> bool:
    return is_worse(ranking, workflow, baseline) or has_excess_severe_losses(ranking, workflow, baseline)


def is_worse(ranking: Ranking, workflow: str, baseline: str) -> bool:
    """Return True if `baseline` beats `workflow`, or if the sign-flip test shows that its mean is better."""
    gains, level = ranking.compute_gains(workflow, baseline), compute_gate_level(ranking)
    if fmean(gains) >= 0:
        return False
    if ranking.compute_verdict(workflow, baseline) < 0:
        return True
    if 0.5 ** sum(count_signs(gains)) > level:  # too few untied projects for any permutation test to reject
        return compute_t_bounds(fmean(gains), compute_standard_deviation(gains), len(gains), level)[1] < 0
    return SignFlipTest(gains).compute_p_value(-1) <= level


def has_excess_severe_losses(ranking: Ranking, workflow: str, baseline: str) -> bool:
    """Return True if the severe losses of `workflow` would fail the gate as missing results, whatever its mean."""
    count, total = count_severe_losses(ranking, workflow, baseline), len(ranking.common_projects)
    if not exceeds_tolerance(count, 0, total):
        return False
    # Fewer than MIN_SEVERE_LOSSES count only on a quarter of the projects, and if the baseline never scores as badly.
    worst = {
        name: min(ranking.sign * score for score in ranking.scores[name].values())
        for name in (workflow, baseline)
    }
    return count >= MIN_SEVERE_LOSSES or (count >= total / 4 and worst[workflow] < worst[baseline])


def count_severe_losses(ranking: Ranking, workflow: str, baseline: str) -> int:
    """Return the number of severe losses of `workflow` that no severe loss of `baseline` comes close to."""
    largest_opposite = max(_find_severe_losses(ranking, baseline, workflow), default=0)
    losses = _find_severe_losses(ranking, workflow, baseline)
    return sum(SEVERE_SHARE * loss > largest_opposite for loss in losses)


def _find_severe_losses(ranking: Ranking, workflow: str, other: str) -> list[float]:
    magnitudes = [abs(score) for score in ranking.scores[other].values()]
    min_loss = NOTICEABLE_SHARE * max(magnitudes)
    return [
        -gain
        for gain, magnitude in zip(ranking.compute_gains(workflow, other), magnitudes, strict=True)
        if -gain > max(SEVERE_SHARE * magnitude, min_loss)
    ]
