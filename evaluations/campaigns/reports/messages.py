"""Messages on coverage and scope, and table labels, for the page, the terminal and the exports."""

import math

from django.utils.formats import date_format
from django.utils.timezone import localtime
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.comparisons import PairedDifference
from evaluations.campaigns.coverage import Coverage
from evaluations.campaigns.importing.names import WORKFLOW_CASE_WARNING, find_case_variants
from evaluations.campaigns.inputs import InputChange
from evaluations.campaigns.leaderboard import Leaderboard, LeaderboardRow
from evaluations.campaigns.ranking import is_significant
from validations.catalog.names import format_name_list
from validations.rendering.numbers import NO_VALUE, format_dollars, format_number, format_quoted_names

NOT_COMPARABLE = gettext_lazy(
    "Full coverage: not comparable. Each mean is over that workflow’s own projects."
)
VERDICTS = {1: gettext_lazy("Better"), 0: gettext_lazy("Unclear"), -1: gettext_lazy("Worse")}
SLICES_NOTE = gettext_lazy(
    "Each slice is compared on its own common projects. A winner needs more evidence there, for the number of slices."
)


def describe_coverage(coverage: Coverage) -> list[str]:
    counts = {"common": len(coverage.common_projects), "total": len(coverage.projects)}
    sentences = [_("Projects common to all the workflows: %(common)d of %(total)d.") % counts]
    if coverage.gaps and (similar_names := find_case_variants(coverage.names.values())):
        sentences.append(WORKFLOW_CASE_WARNING % {"names": format_name_list(similar_names)})
    elif (column := coverage.most_limiting_column) and len(coverage.workflows) > 1:
        details = {
            "name": column.name,
            "own": column.coverage,
            "without": column.common_count_without,
            **counts,
        }
        if column.common_count_without > len(coverage.common_projects):
            sentence = _(
                "“%(name)s” shrinks the common set most: it covers %(own)d, "
                "and dropping it would give %(without)d common projects."
            )
        else:
            sentence = _(
                "“%(name)s” covers the fewest, %(own)d, but dropping it alone would add no common project."
            )
        sentences.append(sentence % details)
    return sentences + describe_outdated_runs(coverage)


def describe_outdated_runs(coverage: Coverage) -> list[str]:
    sentences = {
        InputChange.CONTENT: _("Runs made on other content than the project has today are outdated: %(n)d."),
        InputChange.BRIEF: _("Runs made on another brief than the project has today are outdated: %(n)d."),
        InputChange.PERSONALITY: _(
            "Runs made with another personality are outdated: %(n)d. Choose theirs to read them."
        ),
        InputChange.FRESH: _("Earlier runs that are set aside for fresh ones: %(n)d."),
    }
    return [sentences[change] % {"n": count} for change, count in coverage.outdated_counts.items()]


def describe_scope(analysis: CampaignAnalysis) -> list[str]:
    campaign = analysis.campaign
    counts = {"common": len(analysis.ranking.common_projects), "total": campaign.project_count}
    sentences = [analysis.measure.describe_scale(campaign), *analysis.scoreboard.get_scope_notes()]
    if analysis.is_ready and not analysis.full_coverage:
        sentences.append(
            _("Compared on the projects that every workflow has a score for: %(common)d of %(total)d.")
            % counts
        )
    if analysis.is_ranked:
        sentences += _describe_expense_scope(analysis.overall_leaderboard)
    if hidden_workflows := [name for pk, name in analysis.all_names.items() if pk not in analysis.names]:
        sentences.append(_("Unticked: %(names)s.") % {"names": format_quoted_names(hidden_workflows)})
    if campaign.set_aside:
        sentences.append(
            _("Projects with gaps that were set aside at creation: %(n)d.") % {"n": campaign.set_aside}
        )
    if campaign.earlier_id:
        sentences.append(_("It scores the versions of an earlier campaign again."))
    if campaign.gaps_accepted_at:
        details = {"who": campaign.gaps_accepted_by, "day": date_format(localtime(campaign.gaps_accepted_at))}
        sentence = (
            _("Gaps accepted by %(who)s on %(day)s.")
            if details["who"]
            else _("Gaps accepted by the operator on %(day)s.")
        )
        sentences.append(sentence % details)
    return sentences


def _describe_expense_scope(leaderboard: Leaderboard) -> list[str]:
    expenses, common_count = leaderboard.expenses, len(leaderboard.ranking.common_projects)
    sentences = []
    if expenses.cost_project_count or expenses.duration_project_count:
        sentences.append(_("Cost and time are those of the workflow’s steps, without the judging."))
    if expenses.usd and expenses.cost_project_count < common_count:
        sentence = _("Costs cover the common projects on which they are all known: %(n)d of %(common)d.")
        sentences.append(sentence % {"n": expenses.cost_project_count, "common": common_count})
    if expenses.seconds and expenses.duration_project_count < common_count:
        sentence = _("Times cover the common projects on which they are all known: %(n)d of %(common)d.")
        sentences.append(sentence % {"n": expenses.duration_project_count, "common": common_count})
    return sentences


def get_standing_label(leaderboard: Leaderboard, row: LeaderboardRow) -> str:
    if not row.standing or not leaderboard.ranking.is_decidable:
        return NO_VALUE
    if row.workflow == leaderboard.ranking.winner:
        return _("Winner")
    return _("Not ruled out") if row.standing.tied_with_best else _("Behind")


def get_verdict_label(comparison: PairedDifference) -> str:
    if comparison.leads_only_by_omission:
        return _("Says less") if comparison.difference.wins > comparison.difference.losses else _("Says more")
    return _("Mixed") if comparison.is_mixed else str(VERDICTS[comparison.verdict])


def get_no_winner_label(leaderboard: Leaderboard) -> str:
    if leaderboard.ranking.winner_sensitive_options:
        return _("Rests on a guess")
    is_testable = is_significant(0.5 ** len(leaderboard.ranking.common_projects), leaderboard.ranking.level)
    return _("No clear winner") if is_testable else _("Too few projects")


def get_slice_label(value: str | None) -> str:
    return _("Without this label") if value is None else value


def format_unit_cost(usd: float | None) -> str:
    """Return `usd` with at least two significant digits, since one project can cost far less than a cent."""
    if not usd:
        return format_dollars(usd)
    decimals = max(2, 1 - math.floor(math.log10(usd)))
    return _("$%(amount)s") % {"amount": format_number(usd, min(decimals, 10))}


def format_duration(seconds: float | None) -> str:
    if seconds is None:
        return _("unknown")
    return _("%(n)s s") % {"n": format_number(seconds, 2 if seconds < 1 else 1)}
