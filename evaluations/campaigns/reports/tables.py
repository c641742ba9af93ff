"""A campaign's tables, written once for the page, the terminal and the PDF."""

from django.utils.translation import gettext as _

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.comparisons import PairedDifference
from evaluations.campaigns.leaderboard import Leaderboard, LeaderboardRow
from evaluations.campaigns.reports import messages
from validations.catalog.labels import get_label_title
from validations.rendering.document import Table
from validations.rendering.numbers import NO_VALUE, format_interval, format_number, format_signed
from validations.reports.alerts import ALERT_NAMES

CellsByHeading = dict[str, str]


def build_leaderboard_table(
    analysis: CampaignAnalysis, slice_leaderboard: Leaderboard | None = None
) -> Table:
    """Return the overall table, or that of `slice_leaderboard`. It has ranks only at equal scope."""
    shown_leaderboard = slice_leaderboard or analysis.overall_leaderboard
    rows = []
    for leaderboard_row in slice_leaderboard.rows if slice_leaderboard else analysis.leaderboard_rows:
        row = {_("Workflow"): leaderboard_row.workflow}
        if leaderboard_row.standing and not analysis.full_coverage:
            row[_("Rank")] = str(leaderboard_row.standing.rank)
            row[_("Score")] = format_number(leaderboard_row.standing.score, analysis.decimals)
            row[_("Standing")] = messages.get_standing_label(shown_leaderboard, leaderboard_row)
            row |= _format_expense_cells(shown_leaderboard, leaderboard_row) | _format_alert_cells(
                leaderboard_row
            )
        row[_("Coverage")] = f"{leaderboard_row.coverage}/{len(shown_leaderboard.projects)}"
        if not slice_leaderboard:
            row |= analysis.scoreboard.get_extra_columns(leaderboard_row.workflow)
        if analysis.full_coverage:
            row[_("Own mean (not comparable)")] = format_number(leaderboard_row.full_score, analysis.decimals)
        rows.append(row)
    return _build_table(rows)


def _format_expense_cells(leaderboard: Leaderboard, leaderboard_row: LeaderboardRow) -> CellsByHeading:
    row = {}
    if leaderboard.expenses.cost_project_count:
        row[_("Cost per project")] = messages.format_unit_cost(leaderboard_row.expense.usd)
    if leaderboard.expenses.duration_project_count:
        row[_("Median time")] = messages.format_duration(leaderboard_row.expense.median_seconds)
        row[_("95th percentile")] = messages.format_duration(leaderboard_row.expense.p95_seconds)
    return row


def _format_alert_cells(leaderboard_row: LeaderboardRow) -> CellsByHeading:
    return {_("Alerts"): str(leaderboard_row.alerts.total)} if leaderboard_row.alerts else {}


def build_alerts_table(analysis: CampaignAnalysis) -> Table | None:
    """Return the alert counts by workflow and kind, or None if there is no alert or no ranking."""
    counts = {
        leaderboard_row.workflow: leaderboard_row.alerts
        for leaderboard_row in analysis.leaderboard_rows
        if leaderboard_row.alerts
    }
    kinds = {
        kind: name
        for kind, name in ALERT_NAMES.items()
        if any(alert_count.kinds[kind] for alert_count in counts.values())
    }
    if not analysis.is_ranked or not kinds:
        return None
    header = [_("Workflow"), _("Projects with an alert"), *map(str, kinds.values())]
    rows = [
        [
            name,
            f"{alert_count.projects}/{len(analysis.ranking.common_projects)}",
            *(str(alert_count.kinds[kind]) for kind in kinds),
        ]
        for name, alert_count in counts.items()
    ]
    return Table(header, rows)


def build_slices_table(analysis: CampaignAnalysis) -> Table | None:
    rows = []
    for value, leaderboard in analysis.slices.items():
        row = {
            get_label_title(analysis.slice_label): messages.get_slice_label(value),
            _("Common projects"): f"{len(leaderboard.ranking.common_projects)}/{len(leaderboard.projects)}",
            _("Best mean"): leaderboard.leader or NO_VALUE,
            _("Winner"): leaderboard.ranking.winner or messages.get_no_winner_label(leaderboard),
        }
        if analysis.margin is not None:
            row[_("Cheapest within the margin")] = leaderboard.cheapest or NO_VALUE
        rows.append(row)
    return _build_table(rows) if rows else None


def build_differences_table(analysis: CampaignAnalysis, comparisons: list[PairedDifference]) -> Table:
    header = [_("Workflow"), _("Difference"), _("Interval"), _("Wins"), _("Ties"), _("Losses"), _("Verdict")]
    rows = [
        [
            comparison.workflow,
            format_signed(comparison.difference.delta, analysis.decimals),
            format_interval(comparison.difference, analysis.decimals + 1),
            *map(str, (comparison.difference.wins, comparison.difference.ties, comparison.difference.losses)),
            messages.get_verdict_label(comparison),
        ]
        for comparison in comparisons
    ]
    return Table(header, rows)


def _build_table(rows: list[CellsByHeading]) -> Table:
    return Table(list(rows[0]), [list(row.values()) for row in rows])
