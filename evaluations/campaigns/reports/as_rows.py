"""A campaign as CSV: each workflow's mean, its mean in each slice, then its score on each project."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from django.utils.translation import gettext as _

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.leaderboard import Leaderboard, LeaderboardRow
from evaluations.campaigns.reports import messages
from evaluations.campaigns.reports.as_json import EXTRA_DECIMALS, USD_DECIMALS
from validations.rendering.spreadsheet import CsvValue
from validations.reports.serializers import round_optional


class ExportRow(NamedTuple):
    """One CSV row. `scope` states which projects its score covers."""

    workflow: str
    project: str | None = None
    score: float | None = None
    rank: int | None = None
    coverage: int | None = None
    scope: str = ""
    criterion: str = ""
    usd: float | None = None
    seconds: float | None = None
    median_seconds: float | None = None
    p95_seconds: float | None = None
    alerts: int | None = None
    slice: str | None = None
    standing: str | None = None
    flag: str = ""


def iter_campaign_rows(analysis: CampaignAnalysis) -> Iterator[Sequence[CsvValue]]:
    header = [
        *(_("Workflow"), _("Project"), _("Score"), _("Rank"), _("Coverage"), _("Scope"), _("Criterion")),
        *(
            _("Cost in dollars"),
            _("Seconds"),
            _("Median seconds"),
            _("95th percentile of seconds"),
            _("Alerts"),
        ),
        *(_("Slice"), _("Standing"), _("Flag")),
    ]
    means = [
        _build_mean_row(analysis, analysis.overall_leaderboard, leaderboard_row)
        for leaderboard_row in analysis.leaderboard_rows
    ]
    for value, leaderboard in analysis.slices.items():
        means += [
            _build_mean_row(analysis, leaderboard, leaderboard_row)._replace(
                slice=messages.get_slice_label(value)
            )
            for leaderboard_row in leaderboard.rows
        ]
    # Translated now, since the rows are read after the view has returned.
    excluded_scope = (
        str(messages.NOT_COMPARABLE)
        if analysis.full_coverage
        else _("Not comparable: left out of the ranking")
    )
    criterion, flag = analysis.measure.describe_scale(analysis.campaign), analysis.campaign.flag
    means = [row._replace(criterion=criterion, flag=flag) for row in means]
    return chain(
        [header], means, _iter_project_rows(analysis, criterion, _("Common project"), excluded_scope)
    )


def _build_mean_row(
    analysis: CampaignAnalysis, leaderboard: Leaderboard, leaderboard_row: LeaderboardRow
) -> ExportRow:
    decimals = analysis.decimals + EXTRA_DECIMALS
    if analysis.full_coverage or not leaderboard_row.standing:
        score = round_optional(leaderboard_row.full_score, decimals)
        return ExportRow(
            leaderboard_row.workflow,
            score=score,
            coverage=leaderboard_row.coverage,
            scope=str(messages.NOT_COMPARABLE),
        )
    counts = {"common": len(leaderboard.ranking.common_projects), "total": len(leaderboard.projects)}
    standings = (
        [messages.get_standing_label(leaderboard, leaderboard_row)]
        if leaderboard.ranking.is_decidable
        else []
    )
    if leaderboard_row.workflow == leaderboard.cheapest:
        standings.append(_("Cheapest within the margin"))
    return ExportRow(
        leaderboard_row.workflow,
        score=round_optional(leaderboard_row.score, decimals),
        rank=leaderboard_row.standing.rank,
        coverage=leaderboard_row.coverage,
        scope=_("Mean over the common projects: %(common)d of %(total)d") % counts,
        usd=round_optional(leaderboard_row.expense.usd, USD_DECIMALS),
        seconds=round_optional(leaderboard_row.expense.seconds, 3),
        median_seconds=round_optional(leaderboard_row.expense.median_seconds, 3),
        p95_seconds=round_optional(leaderboard_row.expense.p95_seconds, 3),
        alerts=leaderboard_row.alerts.total if leaderboard_row.alerts else None,
        standing=", ".join(standings),
    )


def _iter_project_rows(
    analysis: CampaignAnalysis, criterion: str, common_scope_label: str, excluded_scope: str
) -> Iterator[ExportRow]:
    scoreboard, decimals = analysis.scoreboard, analysis.decimals + EXTRA_DECIMALS
    for name in analysis.ordered_workflows:
        compared = {} if analysis.full_coverage else analysis.ranking.scores[name]
        scores, alerts = {**scoreboard.full_scores[name], **compared}, scoreboard.alerts.get(name, {})
        usd, seconds = scoreboard.usd[name], scoreboard.seconds[name]
        for project, slug in analysis.projects.items():
            yield ExportRow(
                name,
                slug,
                round_optional(scores.get(project), decimals),
                scope=common_scope_label if project in compared else excluded_scope,
                criterion=criterion,
                usd=round_optional(usd.get(project), USD_DECIMALS),
                seconds=round_optional(seconds.get(project), 3),
                alerts=alerts[project].count if project in alerts else None,
                slice=analysis.labels[project].get(analysis.slice_label) if analysis.slice_label else None,
                flag=analysis.campaign.flag,
            )
