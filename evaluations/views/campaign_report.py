"""A campaign's report and export views, which take their options from the query string."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.comparisons import explain_paired_difference
from evaluations.campaigns.reports import charts, findings, grids, messages, tables
from evaluations.campaigns.reports.report import CampaignReport
from evaluations.campaigns.slices import find_sliceable_labels
from evaluations.models import Campaign
from validations.billing.cost import compute_job_cost
from validations.catalog.labels import get_label_title
from validations.domain.errors import InputError
from validations.rendering.charts import MAX_LABEL_LENGTH
from validations.rendering.exporters import build_export_response
from validations.rendering.labels import build_distinct_labels
from validations.views.pagination import paginate

Context = dict[str, Any]


def inject_report(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Pass `view` the campaign's analysis instead of `uuid`. An invalid query parameter returns 400, as in the API."""

    @wraps(view)
    def wrapper(request: HttpRequest, uuid: UUID, **url_kwargs: Any) -> HttpResponseBase:
        campaign = get_object_or_404(Campaign.objects.select_related("owner"), uuid=uuid)
        try:
            return view(request, _build_analysis(request, campaign), **url_kwargs)
        except InputError as error:
            return render(
                request, "campaigns/refused.html", {"campaign": campaign, "fault": error}, status=400
            )

    return wrapper


def _build_analysis(request: HttpRequest, campaign: Campaign) -> CampaignAnalysis:
    query = request.GET
    try:
        margin = forms.FloatField(min_value=0, required=False).clean(query.get("margin"))
    except forms.ValidationError:
        raise InputError(_("The margin must be a number, of 0 or more.")) from None
    return CampaignAnalysis(
        campaign,
        visible_workflows=query.getlist("workflow"),
        full_coverage=query.get("mode") == "full",
        against=query.get("against", ""),
        margin="" if margin is None and "margin" in query else margin,
        by=query.get("by"),
    )


@inject_report
def show_campaign(request: HttpRequest, report: CampaignAnalysis) -> HttpResponse:
    campaign = report.campaign
    context = {
        "campaign": campaign,
        "report": report,
        "headline": findings.build_headline(report),
        "scope": messages.describe_scope(report),
        "cost": compute_job_cost(campaign),
        "later": campaign.later.order_by("pk").last(),
        "stopped_runs": campaign.get_awaited_runs().select_related("workflow", "project"),
        "may_accept": not settings.BLOCK_GAPS,
    }
    if report.is_ready:
        context |= _build_results_context(request, report)
    if report.is_ranked:
        context |= _build_comparisons_context(report) | _build_slices_context(report)
    return render(request, "campaigns/campaign.html", context)


def _build_results_context(request: HttpRequest, report: CampaignAnalysis) -> Context:
    page = paginate(request, grids.sort_common_projects_first(report))
    return {
        "outlook": findings.build_outlook(report),
        "warnings": findings.list_warnings(report),
        "not_comparable": messages.NOT_COMPARABLE,
        "cards": [
            (row, messages.get_standing_label(report.overall_leaderboard, row))
            for row in report.leaderboard_rows
        ],
        "unticked": [name for pk, name in report.all_names.items() if pk not in report.names],
        "leaderboard": tables.build_leaderboard_table(report),
        "page": page,
        "grid": grids.build_heatmap(report, list(page)),
    }


def _build_comparisons_context(report: CampaignAnalysis) -> Context:
    context: Context = {
        "cost_chart": charts.render_cost_chart(report),
        "cost_caption": charts.COST_CAPTION,
        "alerts": tables.build_alerts_table(report),
    }
    if not report.measure.reads_references:  # a breakdown by reference field has a separate page
        context["breakdown"] = report.scoreboard.build_breakdown(
            report.ordered_workflows, report.ranking.common_projects
        )
    if differences := report.get_paired_differences(report.against):
        context["duels"] = tables.build_differences_table(report, differences)
        context["duel_notes"] = [note for note in map(explain_paired_difference, differences) if note]
        context["duels_chart"] = charts.render_differences_chart(report, differences)
        context["duels_caption"] = charts.DIFFERENCES_CAPTION
        context["rivals"] = list(build_distinct_labels(report.ordered_workflows, MAX_LABEL_LENGTH).items())
    return context


def _build_slices_context(report: CampaignAnalysis) -> Context:
    label_names = dict.fromkeys(
        filter(None, [*find_sliceable_labels(report.labels.values()), report.slice_label])
    )
    return {
        "labels": [(name, get_label_title(name)) for name in label_names],
        "slices_table": tables.build_slices_table(report),
        "slices_note": messages.SLICES_NOTE,
        "slices": [
            (messages.get_slice_label(value), tables.build_leaderboard_table(report, slice_leaderboard))
            for value, slice_leaderboard in report.slices.items()
        ],
    }


@inject_report
def export_campaign(request: HttpRequest, report: CampaignAnalysis, extension: str) -> HttpResponseBase:
    return build_export_response(CampaignReport(report), extension, request.GET)
