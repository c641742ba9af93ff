"""The predictive power of the sign test, for choosing a sample size."""

import math
from bisect import bisect_left

from validations.domain.statistics.counts import compute_sign_test
from validations.domain.statistics.distributions import compute_log_choose


def compute_sign_test_assurance(wins: int, losses: int, extra_trials: int, level: float) -> float:
    """Return the probability that the sign test rejects at `level` after `extra_trials` more untied trials.

    This is the predictive power: the win rate follows its posterior under a uniform prior, not its point estimate.
    """
    outcomes = range(extra_trials + 1)
    min_extra_wins = bisect_left(
        outcomes,
        True,
        key=lambda extra_wins: (
            compute_sign_test(wins + extra_wins, losses + extra_trials - extra_wins) <= level
        ),
    )
    observed = wins + losses
    log_total = compute_log_choose(observed + extra_trials + 1, extra_trials)
    return math.fsum(
        math.exp(
            compute_log_choose(wins + extra_wins, extra_wins)
            + compute_log_choose(losses + extra_trials - extra_wins, losses)
            - log_total
        )
        for extra_wins in outcomes[min_extra_wins:]
    )
