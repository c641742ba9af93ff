"""A campaign's findings, as sentences for the page, the terminal and the exports."""

import math

from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.comparisons import describe_mixed_difference
from evaluations.campaigns.leads import Lead
from evaluations.campaigns.measures.matching import describe_disambiguation
from evaluations.campaigns.ranking import MIN_PROJECTS, is_significant
from evaluations.campaigns.regressions import has_excess_severe_losses
from evaluations.campaigns.reports.defects import describe_severe_losses, list_hidden_defects
from evaluations.campaigns.reports.messages import format_unit_cost, get_slice_label
from validations.domain.statistics.counts import compute_sign_test
from validations.rendering.numbers import format_number, format_quoted_names


def build_headline(analysis: CampaignAnalysis) -> str:
    ranking = analysis.ranking
    if reason := _explain_no_verdict(analysis):
        return reason
    leader, *tied_workflows = ranking.contenders
    details = {
        "name": leader,
        "n": len(ranking.common_projects),
        "rivals": format_quoted_names(tied_workflows),
    }
    if analysis.lead:
        return _get_winner_message(analysis.lead) % details
    if more_complete_workflows := _find_behind_only_by_omission(analysis):
        sentence = _(
            "No winner: “%(name)s” is ahead of %(rivals)s only where it leaves out part of its source."
        )
        return sentence % {"name": leader, "rivals": format_quoted_names(more_complete_workflows)}
    runner_up = next(
        comparison
        for comparison in analysis.get_paired_differences(leader)
        if comparison.workflow == tied_workflows[0]
    )
    if runner_up.is_mixed:
        return f"{_('No clear winner: the results are mixed.')} {describe_mixed_difference(runner_up)}"
    if has_excess_severe_losses(ranking, runner_up.workflow, leader):
        return f"{_('No clear winner.')} {describe_severe_losses(analysis, runner_up.workflow, leader)}"
    if is_significant(
        compute_sign_test(runner_up.difference.wins, runner_up.difference.losses), ranking.level
    ):
        sentence = _(
            "No clear winner: “%(name)s” has the best mean, "
            "but “%(other)s” is ahead on %(wins)d of the %(n)d common projects."
        )
        return sentence % (details | {"other": runner_up.workflow, "wins": runner_up.difference.wins})
    sentence = _(
        "No clear winner: on the %(n)d common projects, “%(name)s” cannot be told apart from %(rivals)s."
    )
    return sentence % details


def _explain_no_verdict(analysis: CampaignAnalysis) -> str:
    if not analysis.is_ready:
        return (
            _("The campaign is under way.")
            if analysis.campaign.is_active
            else _("The campaign has no result yet.")
        )
    if analysis.full_coverage:
        return _("These means cover different projects, so they name no winner.")
    if len(analysis.names) < 2:
        return _("There is only one workflow, so there is nothing to compare it with.")
    if analysis.scoreboard.no_verdict_reason:
        return analysis.scoreboard.no_verdict_reason
    if not (common_count := len(analysis.ranking.common_projects)):
        return _(
            "There is no ranking: no project has a score for every workflow. Untick one, or fill the gaps."
        )
    if common_count < MIN_PROJECTS:
        sentence = ngettext(
            "No winner: only %(n)d project is common to all the workflows, and a verdict needs %(least)d.",
            "No winner: only %(n)d projects are common to all the workflows, and a verdict needs %(least)d.",
            common_count,
        )
        return sentence % {"n": common_count, "least": MIN_PROJECTS}
    if options := analysis.ranking.winner_sensitive_options:
        sentence = _("No winner: the verdict rests on a guess at how dates or numbers are written.")
        return f"{sentence} {describe_disambiguation(options)}"
    return ""


def _get_winner_message(lead: Lead) -> str:
    if lead.on_average and lead.on_most_projects:
        return _("“%(name)s” wins: it is better on average, and ahead on most of the %(n)d common projects.")
    if lead.on_average:
        return _(
            "“%(name)s” wins: it is better on average, though not ahead on most of the %(n)d common projects."
        )
    if lead.on_most_projects:
        return _(
            "“%(name)s” wins on these %(n)d common projects: it is ahead on most, "
            "but they are too few to show that it is better on average."
        )
    return _(
        "“%(name)s” wins on these %(n)d common projects: it is ahead more often than behind, "
        "but they are too few to show that it is better on average."
    )


def _find_behind_only_by_omission(analysis: CampaignAnalysis) -> list[str]:
    return [
        comparison.workflow
        for comparison in analysis.get_paired_differences(analysis.ordered_workflows[0])
        if comparison.leads_only_by_omission
    ]


def build_outlook(analysis: CampaignAnalysis) -> list[str]:
    """Return the sentences after the headline: its uncertainty, the cheapest choice, slices and the plain mean."""
    if not analysis.is_ranked:
        return []
    uncertainty = (
        _describe_unobserved_failures(analysis, analysis.lead) if analysis.lead else _describe_tie(analysis)
    )
    return [
        *uncertainty,
        *_describe_cost_choice(analysis),
        *describe_leader_changes(analysis),
        *_describe_ambiguous_slices(analysis),
        *_describe_plain_mean(analysis),
    ]


def _describe_unobserved_failures(analysis: CampaignAnalysis, lead: Lead) -> list[str]:
    sentence = _(
        "Complete failures (a score of %(score)s) on %(erasing)s of projects would erase its lead. "
        "With %(n)d projects, failures that no one has seen yet can be ruled out only above %(unseen)s."
    )
    rates = {
        "erasing": _format_percent(lead.break_even_failure_rate),
        "unseen": _format_percent(lead.max_unobserved_failure_rate),
    }
    return [
        sentence
        % (rates | {"score": _format_number(lead.failure_score), "n": len(analysis.ranking.common_projects)})
    ]


def _describe_tie(analysis: CampaignAnalysis) -> list[str]:
    margins = analysis.overall_leaderboard.margins
    if (
        (width := margins.tie_width) is None
        or analysis.ranking.winner_sensitive_options
        or _find_behind_only_by_omission(analysis)
    ):
        return []
    scale = 10**analysis.decimals
    details = {
        "n": len(margins.tied_workflows),
        "gap": format_number(math.ceil(width * scale) / scale, analysis.decimals),
    }
    if len(margins.tied_workflows) == len(analysis.ranking.contenders):
        sentence = _("These %(n)d are within %(gap)s of each other on average, rare failures included.")
    else:
        sentence = _("The first %(n)d are within %(gap)s of each other on average, rare failures included.")
    sentences = [sentence % details]
    scores = analysis.ranking.scores
    if all(scores[name] == scores[margins.tied_workflows[0]] for name in analysis.ranking.contenders):
        sentences.insert(0, _("They have the same score on every common project."))
    if additional_count := analysis.ranking.additional_projects_needed:
        sentence = ngettext(
            "About %(n)d more project would probably settle it.",
            "About %(n)d more projects would probably settle it.",
            additional_count,
        )
        sentences.append(sentence % {"n": additional_count})
    elif analysis.margin is None and len(analysis.overall_leaderboard.mean_costs) > 1:
        sentences.append(_("To choose among them on cost, give a margin."))
    return sentences


def _describe_cost_choice(analysis: CampaignAnalysis) -> list[str]:
    if analysis.margin is None or not analysis.ranking.is_decidable:
        return []
    usd, details = analysis.overall_leaderboard.mean_costs, {"margin": _format_number(analysis.margin)}
    if not usd:
        return [_("No cost is known at equal scope, so the cheapest workflow cannot be named.")]
    if (
        options := analysis.overall_leaderboard.cheapest_sensitive_options
        or analysis.ranking.winner_sensitive_options
    ):
        sentence = _(
            "The cheapest workflow is not named: it rests on a guess at how dates or numbers are written."
        )
        return [f"{sentence} {describe_disambiguation(options)}"]
    if (name := analysis.overall_leaderboard.cheapest) and (
        lead := analysis.compute_cheapest_lead(analysis.overall_leaderboard)
    ):
        sentences = _describe_cheapest(
            analysis, lead, details | {"name": name, "usd": format_unit_cost(usd[name])}
        )
    else:
        sentence = _(
            "No workflow with a known cost is shown to be within %(margin)s of the best. "
            "Widen the margin, or add projects."
        )
        sentences = [sentence % details]
    if unknown := [name for name in analysis.ordered_workflows if name not in usd]:
        sentences.append(
            _("Left out because their cost is unknown: %(names)s.") % {"names": format_quoted_names(unknown)}
        )
    return sentences


def _describe_cheapest(analysis: CampaignAnalysis, lead: Lead, details: dict[str, str]) -> list[str]:
    if lead.on_average or details["name"] == analysis.winner:
        sentence = _(
            "The cheapest workflow shown to be within %(margin)s of the best is “%(name)s”, at %(usd)s a project."
        )
        return [sentence % details]
    sentence = _(
        "The cheapest workflow within %(margin)s of the best on most projects is “%(name)s”, at %(usd)s a project. "
        "The projects are too few to show that on average: "
        "complete failures on %(erasing)s of projects would put it outside the margin."
    )
    return [sentence % (details | {"erasing": _format_percent(lead.break_even_failure_rate)})]


def describe_leader_changes(analysis: CampaignAnalysis) -> list[str]:
    """Return sentences on the slices with another leader or an unproven lead. Undecidable slices are skipped."""
    sentences, inconclusive_slices, unproven_slices = [], [], []
    for value, leaderboard in analysis.slices.items():
        has_different_leader = leaderboard.ranking.is_decidable and analysis.has_different_leader(leaderboard)
        if lead := analysis.compute_lead(leaderboard):
            if has_different_leader:
                details = {"name": leaderboard.leader, "slice": get_slice_label(value)}
                sentences.append(_("The leader changes: “%(name)s” wins in “%(slice)s”.") % details)
            if not lead.on_average:
                unproven_slices.append(get_slice_label(value))
        elif has_different_leader and not leaderboard.ranking.winner_sensitive_options:
            inconclusive_slices.append(get_slice_label(value))
    if unproven_slices:
        sentence = _(
            "In %(slices)s, the projects are too few to show that the winner is better on average: "
            "failures that they did not meet could erase its lead."
        )
        sentences.append(sentence % {"slices": format_quoted_names(unproven_slices)})
    if inconclusive_slices:
        sentence = _(
            "Another workflow has the best mean in %(slices)s, but does not win there: it may be chance."
        )
        sentences.append(sentence % {"slices": format_quoted_names(inconclusive_slices)})
    return sentences


def _describe_ambiguous_slices(analysis: CampaignAnalysis) -> list[str]:
    options = {
        get_slice_label(value): slice_options
        for value, leaderboard in analysis.slices.items()
        if (
            slice_options := leaderboard.ranking.winner_sensitive_options
            or leaderboard.cheapest_sensitive_options
        )
    }
    if not options:
        return []
    sentence = _(
        "In %(slices)s, a verdict is withheld: it rests on a guess at how dates or numbers are written."
    )
    advice = describe_disambiguation(sorted(set().union(*options.values())))
    return [f"{sentence % {'slices': format_quoted_names(list(options))}} {advice}"]


def _describe_plain_mean(analysis: CampaignAnalysis) -> list[str]:
    if not (row := analysis.misleading_leader) or not row.standing:
        return []
    sentence = _(
        "A plain mean would put “%(name)s” first, with %(score)s on its own %(n)d projects. "
        "At equal scope its rank is %(rank)d."
    )
    score = format_number(row.full_score, analysis.decimals)
    return [sentence % {"name": row.workflow, "score": score, "n": row.coverage, "rank": row.standing.rank}]


def list_warnings(analysis: CampaignAnalysis) -> list[str]:
    warning_texts: list[str] = list(analysis.campaign.import_warnings)
    if unscored := analysis.scoreboard.unscored_count:
        sentence = _("Cells that could not be scored, and were left out for every workflow: %(n)d.")
        warning_texts.append(sentence % {"n": unscored})
    warning_texts += analysis.scoreboard.get_warnings()
    if analysis.is_ranked:
        for name in dict.fromkeys(
            filter(None, [analysis.ordered_workflows[0], analysis.overall_leaderboard.cheapest])
        ):
            warning_texts += list_hidden_defects(analysis, name)
    return warning_texts


def _format_percent(rate: float) -> str:
    return _("%(n)s%%") % {"n": format_number(100 * rate, 1 if rate >= 0.001 else 3)}


def _format_number(number: float) -> str:
    return number_format(f"{number:g}")
