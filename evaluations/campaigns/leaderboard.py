"""The leaderboard of workflows on a set of projects: all those of a campaign, or one slice."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from evaluations.campaigns.expenses import Expense, Expenses
from evaluations.campaigns.margins import Margins
from evaluations.campaigns.measures import Scoreboard
from evaluations.campaigns.measures.source_alerts import AlertCount, count_alerts
from evaluations.campaigns.ranking import OVERALL_LEVEL, Ranking, Scores, Standing
from validations.domain.statistics.comparison import compute_mean


@dataclass(frozen=True)
class LeaderboardRow:
    """A workflow in the leaderboard. It has no standing when no project is common."""

    workflow: str
    standing: Standing | None
    coverage: int
    full_score: float | None  # over its own projects, so not comparable
    expense: Expense
    is_pareto_optimal: bool | None  # on both score and cost; None if its cost is unknown
    alerts: AlertCount | None

    @property
    def score(self) -> float | None:
        return self.standing.score if self.standing else None


class Leaderboard:
    """`level` is the one-sided significance level of its claims."""

    def __init__(
        self,
        scoreboard: Scoreboard,
        projects: Collection[int],
        margin: float | None,
        level: float = OVERALL_LEVEL,
    ) -> None:
        self.scoreboard = scoreboard
        self.projects = projects
        self.margin = margin
        self.ranking = Ranking(
            self._restrict_to_projects(scoreboard.comparable_scores),
            lower_is_better=scoreboard.campaign.lower_is_better,
            is_valid=not scoreboard.no_verdict_reason,
            level=level,
            scale=scoreboard.scale,
            find_omissions=scoreboard.find_omissions,
            alternative_scores=scoreboard.alternative_scores,
        )
        self.margins = Margins(self.ranking)

    @cached_property
    def expenses(self) -> Expenses:
        return Expenses(self.scoreboard.usd, self.scoreboard.seconds, self.ranking.common_projects)

    @cached_property
    def mean_costs(self) -> dict[str, float]:
        """The mean cost of a project, for the workflows whose cost is known."""
        return {
            name: usd for name, costs in self.expenses.usd.items() if (usd := compute_mean(costs)) is not None
        }

    @cached_property
    def cheapest(self) -> str | None:
        if self.margin is None or self.ranking.winner_sensitive_options or self.cheapest_sensitive_options:
            return None
        return self.margins.find_cheapest(self.mean_costs, self.margin)

    @cached_property
    def cheapest_sensitive_options(self) -> list[str]:
        """The match options whose choice would name another workflow as the cheapest, or none."""
        if (margin := self.margin) is None:
            return []
        return self.ranking.find_sensitive_options(
            lambda ranking: Margins(ranking).find_cheapest(self.mean_costs, margin)
        )

    @property
    def leader(self) -> str | None:
        """The workflow with the best mean, unless several share it."""
        first = [standing.workflow for standing in self.ranking.standings if standing.rank == 1]
        return first[0] if len(first) == 1 else None

    @cached_property
    def rows(self) -> list[LeaderboardRow]:
        """The rows in ranking order, or sorted by name if there is no ranking."""
        standings = {standing.workflow: standing for standing in self.ranking.standings}
        full_scores, pareto_optimal = (
            self._restrict_to_projects(self.scoreboard.full_scores),
            self.margins.find_pareto_optimal(self.mean_costs),
        )
        return [
            LeaderboardRow(
                workflow=name,
                standing=standings.get(name),
                coverage=len(self.scoreboard.covered_projects[name].intersection(self.projects)),
                full_score=compute_mean(full_scores[name].values()),
                expense=self.expenses.get_expense(name),
                is_pareto_optimal=name in pareto_optimal if name in self.mean_costs else None,
                alerts=count_alerts(self.scoreboard.alerts.get(name, {}), self.ranking.common_projects),
            )
            for name in standings or sorted(full_scores, key=str.casefold)
        ]

    def _restrict_to_projects(self, scores: Mapping[str, Scores]) -> dict[str, Scores]:
        return {
            name: {project: project_scores[project] for project in self.projects if project in project_scores}
            for name, project_scores in scores.items()
        }
