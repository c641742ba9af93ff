"""Computes a step's verdict in one run from the outcomes of its edits."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from validations.domain.statistics import ALPHA
from validations.domain.statistics.counts import compute_bonett_price_bounds, compute_sign_test
from validations.domain.statistics.distributions import compute_binomial_tail

MIN_REGRESSION, MIN_CRITERION_REGRESSION = 3.0, 5.0  # points
FALSE_ALARM_RATE = 0.03  # the share of harmless edits that get a sure or confirmed alert; see docs/method.md
MIN_NET_SHARE = 0.1  # of the edits: a smaller lead of better over worse, or the reverse, gives no verdict
NEGLIGIBLE_NET_SHARE = 0.2
CLAIMS_PER_STEP = 3  # preferred, dispreferred, introduces errors


class Verdict(StrEnum):
    IMPROVED = "improved"
    DEGRADED = "degraded"
    UNCHANGED = "unchanged"
    UNCLEAR = "unclear"


class Tally(NamedTuple):
    """Counts of edits. They are fractional for a mean over runs."""

    better: float = 0
    same: float = 0
    worse: float = 0
    alerted: float = 0  # those with a sure or confirmed alert, which are among the worse
    repaired: float = 0
    undecided: float = 0  # the judge abstained or gave no answer: they are not ties

    @property
    def judged(self) -> float:
        return self.better + self.same + self.worse

    @property
    def total(self) -> float:
        return self.judged + self.undecided

    @property
    def net_share(self) -> float:
        """From -1 if all are worse, to 1 if all are better."""
        return (self.better - self.worse) / self.total if self.total else 0.0

    @property
    def is_mostly_undecided(self) -> bool:
        """Whether most edits are undecided. The others are then unrepresentative, and support no preference."""
        return self.undecided > self.judged


def sum_tallies(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))


def compute_significance_level(step_count: int) -> float:
    """Return the significance level of one claim, with Bonferroni's correction for `step_count` steps."""
    return ALPHA / (CLAIMS_PER_STEP * max(1, step_count))


def compute_error_p_value(net_errors: float, edit_count: float) -> float:
    """Return the p-value of the exact binomial test that false alarms explain `net_errors`: errors less repairs.

    Repairs are subtracted because two texts of equal quality differ by errors in both directions.
    """
    return compute_binomial_tail(round(net_errors), round(edit_count), FALSE_ALARM_RATE)


def compute_verdict(tally: Tally, *, step_count: int) -> Verdict:
    """Test harm, then preference by an exact sign test. A gain in preference never hides harm."""
    level = compute_significance_level(step_count)
    if compute_error_p_value(tally.alerted - tally.repaired, tally.total) <= level:
        return Verdict.DEGRADED
    if abs(tally.net_share) < MIN_NET_SHARE or tally.is_mostly_undecided:
        return Verdict.UNCLEAR
    losses, wins = sorted(map(round, (tally.better, tally.worse)))
    if compute_sign_test(wins, losses) > level:
        return Verdict.UNCLEAR
    return Verdict.IMPROVED if tally.better > tally.worse else Verdict.DEGRADED


def is_negligible(tally: Tally) -> bool:
    """Return True if two one-sided tests show a small net share. An undecided edit could have gone either way."""
    better, same, worse, undecided = tally.better, tally.same, tally.worse, tally.undecided
    low = compute_bonett_price_bounds(better, same, worse + undecided, ALPHA)[0]
    high = compute_bonett_price_bounds(better + undecided, same, worse, ALPHA)[1]
    return max(-low, high) < NEGLIGIBLE_NET_SHARE


def is_regression(overall_delta: float, criterion_deltas: Iterable[float]) -> bool:
    """Return True if these changes in score make a text far worse."""
    return round(overall_delta, 6) <= -MIN_REGRESSION or any(
        delta <= -MIN_CRITERION_REGRESSION for delta in criterion_deltas
    )
