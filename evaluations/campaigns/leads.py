"""Tests whether a lead holds on average, allowing for unobserved failures. Has no Django dependency."""

from dataclasses import dataclass

from evaluations.campaigns.ranking import Ranking, count_signs
from validations.domain.statistics.bounded_mean import compute_gaffke_lower_bound
from validations.domain.statistics.counts import compute_clopper_pearson_bounds


@dataclass(frozen=True)
class Lead:
    """A workflow's advantage over every other."""

    on_most_projects: bool  # ties count as projects that it does not lead
    on_average: bool
    failure_score: float  # the worst end of the scale
    break_even_failure_rate: float  # the rate of complete failures that would cancel the lead in the means
    max_unobserved_failure_rate: (
        float  # the highest rate of failures that the common projects could all have missed
    )


def compute_max_shortfall(ranking: Ranking, workflow: str, other: str, level: float) -> float:
    """Return the most by which the true mean of `workflow` can be worse than that of `other`, at `level`."""
    return -min(
        compute_gaffke_lower_bound(interpretation.compute_gains(workflow, other), -ranking.scale.width, level)
        for interpretation in ranking.interpretations
    )


def compute_winner_lead(ranking: Ranking, *, zero_sum: bool = False) -> Lead | None:
    return compute_lead(ranking, ranking.winner, ranking.level, zero_sum=zero_sum) if ranking.winner else None


def compute_lead(
    ranking: Ranking, workflow: str, level: float, *, margin: float = 0, zero_sum: bool = False
) -> Lead:
    """Return the lead of `workflow` under the least favourable interpretation, with `margin` in its favour.

    With `zero_sum`, scores are shares of 1, so the other workflow gains all that a failure loses.
    """
    others = [standing.workflow for standing in ranking.standings if standing.workflow != workflow]
    project_count = len(ranking.common_projects)
    failure_score = ranking.scale.minimum if ranking.sign > 0 else ranking.scale.maximum
    return Lead(
        on_most_projects=all(
            count_signs(interpretation.compute_gains(workflow, other))[0] > project_count / 2
            for interpretation in ranking.interpretations
            for other in others
        ),
        on_average=all(compute_max_shortfall(ranking, workflow, other, level) < margin for other in others),
        failure_score=failure_score,
        break_even_failure_rate=min(
            _compute_break_even_rate(interpretation, workflow, margin, failure_score, zero_sum=zero_sum)
            for interpretation in ranking.interpretations
        ),
        max_unobserved_failure_rate=compute_clopper_pearson_bounds(0, project_count, level)[1],
    )


def _compute_break_even_rate(
    ranking: Ranking, workflow: str, margin: float, failure_score: float, *, zero_sum: bool
) -> float:
    means = {standing.workflow: standing.score for standing in ranking.standings}  # best first
    score = means.pop(workflow)
    advantage = ranking.sign * (score - next(iter(means.values())))
    failure_cost = advantage + 1 if zero_sum else abs(score - failure_score)
    return min((advantage + margin) / failure_cost, 1) if failure_cost else 1
