"""The paired comparison of two workflows: its verdict, and the facts that its interval does not show."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from evaluations.campaigns.ranking import Ranking, count_signs
from evaluations.campaigns.regressions import NOTICEABLE_SHARE, exceeds_tolerance
from validations.domain.statistics.comparison import Difference


@dataclass(frozen=True)
class PairedDifference:
    workflow: str
    against: str
    difference: Difference
    verdict: int
    interval_verdict: (
        int  # what the interval of the mean suggests: 1 is better, whatever the score's direction
    )
    leads_only_by_omission: bool  # one of them is ahead only where it omits part of its source
    large_wins: int
    large_losses: int

    @property
    def is_mixed(self) -> bool:
        """True if there is no verdict because large wins and large losses cancel out."""
        count = min(self.large_wins, self.large_losses)
        return not self.verdict and exceeds_tolerance(count, 0, self.difference.count)


def build_paired_difference(ranking: Ranking, workflow: str, against: str) -> PairedDifference:
    difference = ranking.compute_difference(workflow, against)
    max_magnitude = max(abs(score) for name in (workflow, against) for score in ranking.scores[name].values())
    gains = ranking.compute_gains(workflow, against)
    large_wins, large_losses = count_signs(
        [gain for gain in gains if abs(gain) > NOTICEABLE_SHARE * max_magnitude]
    )
    return PairedDifference(
        workflow=workflow,
        against=against,
        difference=difference,
        verdict=ranking.compute_verdict(workflow, against),
        interval_verdict=ranking.sign * difference.direction,
        leads_only_by_omission=ranking.leads_only_by_omission(workflow, against)
        or ranking.leads_only_by_omission(against, workflow),
        large_wins=large_wins,
        large_losses=large_losses,
    )


def explain_paired_difference(comparison: PairedDifference) -> str:
    """Return the reason for a verdict that its interval seems to contradict or to hide, or an empty string."""
    if comparison.leads_only_by_omission:
        return ""
    if comparison.is_mixed:
        return describe_mixed_difference(comparison)
    if comparison.verdict == comparison.interval_verdict:
        return ""
    if comparison.verdict:
        message = _(
            "“%(name)s” against “%(other)s”: the verdict rests on the projects won (%(wins)d) and lost (%(losses)d). "
            "The interval is that of the mean difference, which is less certain."
        )
    else:
        message = _(
            "“%(name)s” against “%(other)s”: the interval of the mean difference excludes zero, "
            "but a verdict needs more than the projects won (%(wins)d) and lost (%(losses)d)."
        )
    counts = {"wins": comparison.difference.wins, "losses": comparison.difference.losses}
    return message % (counts | {"name": comparison.workflow, "other": comparison.against})


def describe_mixed_difference(comparison: PairedDifference) -> str:
    message = _(
        "“%(name)s” is far ahead of “%(other)s” on %(wins)d projects and far behind on %(losses)d, out of %(n)d."
    )
    counts = {
        "wins": comparison.large_wins,
        "losses": comparison.large_losses,
        "n": comparison.difference.count,
    }
    return message % (counts | {"name": comparison.workflow, "other": comparison.against})
