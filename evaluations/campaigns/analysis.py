"""The results of a campaign, computed from its stored entries."""

import math
from collections.abc import Collection
from functools import cached_property
from typing import Literal

from django.utils.translation import gettext as _

from evaluations.campaigns.comparisons import PairedDifference, build_paired_difference
from evaluations.campaigns.leaderboard import Leaderboard, LeaderboardRow
from evaluations.campaigns.leads import Lead, compute_lead, compute_winner_lead
from evaluations.campaigns.measures import Scoreboard, get_measure
from evaluations.campaigns.ranking import MIN_PROJECTS, SLICES_LEVEL, Ranking
from evaluations.campaigns.regressions import compute_gate_level, has_excess_failures
from evaluations.campaigns.slices import find_label, group_projects_by_label
from evaluations.models import Campaign
from validations.catalog.labels import Labels
from validations.domain.errors import InputError
from validations.domain.statistics.counts import compute_sign_test

MAX_DECIMALS = 12


class CampaignAnalysis:
    def __init__(
        self,
        campaign: Campaign,
        *,
        visible_workflows: Collection[str] = (),
        full_coverage: bool = False,
        against: str = "",
        margin: float | Literal[""] | None = None,
        by: str | None = None,
        is_finishing: bool = False,
    ) -> None:
        """Compare `visible_workflows`, by default all. With `full_coverage`, means cover unequal projects.

        `margin` and `by` default to those of `campaign`, and an empty string clears them. Raise
        InputError for an unknown workflow or label.
        """
        self.campaign = campaign
        self.measure = get_measure(campaign.criterion)
        self.full_coverage = full_coverage
        self.is_ready = campaign.is_scored or is_finishing
        self.all_names: dict[int, str] = dict(campaign.workflows)
        self.workflow_ids = {name: pk for pk, name in self.all_names.items()}
        self.validate_workflow_names([*visible_workflows, against] if against else visible_workflows)
        self.names = {
            pk: name for pk, name in self.all_names.items() if name in visible_workflows
        } or self.all_names
        self._against = against
        self._paired_differences: dict[str, list[PairedDifference]] = {}
        self.margin = campaign.margin if margin is None else None if margin == "" else margin
        self.slice_label = campaign.sliced_by if by is None else by and find_label(by, self.labels.values())

    def validate_workflow_names(self, names: Collection[str]) -> None:
        if unknown := [name for name in names if name not in self.workflow_ids]:
            message = _("“%(name)s” is not in this campaign. Its workflows are: %(names)s.")
            raise InputError(message % {"name": unknown[0], "names": ", ".join(self.workflow_ids)})

    @cached_property
    def projects(self) -> dict[int, str]:
        return dict(self.campaign.projects.order_by("pk").values_list("project", "slug"))

    @cached_property
    def labels(self) -> dict[int, Labels]:
        return dict(self.campaign.projects.order_by("pk").values_list("project", "labels"))

    @cached_property
    def scoreboard(self) -> Scoreboard:
        # Metrics over partially scored entries would have unequal scope, so none is computed until ready.
        entries = self.campaign.entries.all() if self.is_ready else self.campaign.entries.none()
        return self.measure.scoreboard_class(self.campaign, self.names, entries)

    @cached_property
    def overall_leaderboard(self) -> Leaderboard:
        return Leaderboard(
            self.scoreboard, sorted(self.projects), None if self.full_coverage else self.margin
        )

    @cached_property
    def slices(self) -> dict[str | None, Leaderboard]:
        """The leaderboard for each value of the slice label. Slices large enough for a verdict share SLICES_LEVEL."""
        if not self.slice_label or self.full_coverage or not self.is_ready:
            return {}
        groups, common = (
            group_projects_by_label(self.labels, self.slice_label),
            set(self.ranking.common_projects),
        )
        testable_count = sum(
            len(common.intersection(projects)) >= MIN_PROJECTS for projects in groups.values()
        )
        return {
            value: Leaderboard(
                self.scoreboard, projects, self.margin, level=SLICES_LEVEL / max(testable_count, 1)
            )
            for value, projects in groups.items()
        }

    def has_different_leader(self, leaderboard: Leaderboard) -> bool:
        """Return True if the best mean of `leaderboard` belongs to a workflow that is not first overall."""
        overall_leaders = {standing.workflow for standing in self.ranking.standings if standing.rank == 1}
        return leaderboard.leader is not None and leaderboard.leader not in overall_leaders

    @property
    def ranking(self) -> Ranking:
        return self.overall_leaderboard.ranking

    @property
    def is_ranked(self) -> bool:
        return bool(self.ranking.common_projects) and not self.full_coverage

    @property
    def winner(self) -> str | None:
        return None if self.full_coverage else self.ranking.winner

    @cached_property
    def lead(self) -> Lead | None:
        return None if self.full_coverage else self.compute_lead(self.overall_leaderboard)

    def compute_lead(self, leaderboard: Leaderboard) -> Lead | None:
        return compute_winner_lead(leaderboard.ranking, zero_sum=self.measure.zero_sum)

    def compute_cheapest_lead(self, leaderboard: Leaderboard) -> Lead | None:
        """Return the lead of the cheapest workflow of `leaderboard`, with the margin counted in its favour."""
        if not leaderboard.cheapest or leaderboard.margin is None:
            return None
        level = (
            leaderboard.ranking.level
            if leaderboard.cheapest == leaderboard.ranking.winner
            else leaderboard.margins.level
        )
        return compute_lead(
            leaderboard.ranking,
            leaderboard.cheapest,
            level,
            margin=leaderboard.margin,
            zero_sum=self.measure.zero_sum,
        )

    @cached_property
    def leaderboard_rows(self) -> list[LeaderboardRow]:
        """The overall rows. At full coverage they are sorted by name, so that they do not suggest a ranking."""
        rows = self.overall_leaderboard.rows
        return sorted(rows, key=lambda row: row.workflow.casefold()) if self.full_coverage else rows

    @property
    def ordered_workflows(self) -> list[str]:
        return [row.workflow for row in self.leaderboard_rows]

    @property
    def misleading_leader(self) -> LeaderboardRow | None:
        """The workflow that a plain mean would put first, if it is not first at equal scope."""
        ranked = [row for row in self.leaderboard_rows if row.standing]
        best = max(ranked, key=lambda row: self.ranking.sign * (row.full_score or 0), default=None)
        return best if best and best.standing and best.standing.rank > 1 else None

    @property
    def against(self) -> str:
        """The workflow that the others are compared with: the requested one if it is visible, else the leader."""
        return self._against if self._against in self.names.values() else self.ordered_workflows[0]

    @property
    def baseline(self) -> str | None:
        """The workflow that the others must not be worse than, if one was named and is shown."""
        name = self._against or self.campaign.gate
        return name if name in self.names.values() else None

    def get_paired_differences(self, against: str) -> list[PairedDifference]:
        if not self.is_ranked:
            return []
        if against not in self._paired_differences:
            self._paired_differences[against] = [
                build_paired_difference(self.ranking, name, against)
                for name in self.ordered_workflows
                if name != against
            ]
        return self._paired_differences[against]

    def count_missing_results(self, workflow: str, baseline: str) -> int:
        """Return the number of projects on which `baseline` has a result and `workflow` has none."""
        covered = self.scoreboard.covered_projects
        return len(covered[baseline] - covered[workflow])

    def has_excess_failures(self, workflow: str, baseline: str) -> bool:
        covered = self.scoreboard.covered_projects
        return has_excess_failures(covered[workflow], covered[baseline])

    def count_harmed_projects(self, workflow: str, other: str) -> int:
        """Return the number of common projects on which `workflow` harmed its source more than `other`."""
        workflow_alerts, other_alerts = (self.scoreboard.alerts.get(name, {}) for name in (workflow, other))
        checked_projects = workflow_alerts.keys() & other_alerts.keys() & set(self.ranking.common_projects)
        return sum(
            workflow_alerts[project].has_more_harm_than(other_alerts[project]) for project in checked_projects
        )

    def has_excess_harm(self, workflow: str, baseline: str) -> bool:
        """Return True if the sign test shows that `workflow` harms its source more often than `baseline`."""
        p_value = compute_sign_test(
            self.count_harmed_projects(workflow, baseline), self.count_harmed_projects(baseline, workflow)
        )
        return p_value <= compute_gate_level(self.ranking)

    @cached_property
    def decimals(self) -> int:
        """The decimal places for three significant digits, or more if the means would otherwise round alike."""
        if self.measure.decimals is not None:
            return self.measure.decimals
        means = [row.full_score for row in self.leaderboard_rows if row.full_score is not None] or [0]
        magnitude, mean_range = max(map(abs, means)) or 1, max(means) - min(means)
        decimal_count = 2 - math.floor(math.log10(magnitude))
        if mean_range > magnitude * 1e-9:
            decimal_count = max(decimal_count, -math.floor(math.log10(mean_range)))
        return min(max(decimal_count, 0), MAX_DECIMALS)
