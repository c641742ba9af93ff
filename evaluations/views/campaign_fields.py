"""Views that compare a campaign's outputs with its references, field by field."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.measures.reference import ReferenceScoreboard
from evaluations.campaigns.reports import grids
from evaluations.views.campaign_report import inject_report
from validations.views.pagination import paginate

MISMATCHES_PER_PAGE = 10
LEAVES_PER_PAGE = 200


def _get_scoreboard(report: CampaignAnalysis) -> ReferenceScoreboard:
    if not isinstance(report.scoreboard, ReferenceScoreboard):
        raise Http404
    return report.scoreboard


@inject_report
def show_fields(request: HttpRequest, report: CampaignAnalysis) -> HttpResponse:
    scoreboard = _get_scoreboard(report)
    if "field" in request.GET and "of" in request.GET:
        return _show_mismatches(request, report, scoreboard)
    page = paginate(
        request,
        list(
            scoreboard.count_field_outcomes(report.ordered_workflows, report.ranking.common_projects).items()
        ),
    )
    grid = grids.build_field_grid(report, list(page), request.GET.getlist("workflow"))
    context = {"campaign": report.campaign, "report": report, "page": page, "grid": grid}
    return render(request, "campaigns/fields.html", context)


def _show_mismatches(
    request: HttpRequest, report: CampaignAnalysis, scoreboard: ReferenceScoreboard
) -> HttpResponse:
    field, workflow_name = request.GET["field"], request.GET["of"]
    report.validate_workflow_names([workflow_name])
    entries = scoreboard.find_entries_with_errors(
        report.workflow_ids[workflow_name], field, report.ranking.common_projects
    )
    page = paginate(request, entries, MISMATCHES_PER_PAGE)
    rows = [
        (report.projects[entry.project_id], entry, row)
        for entry, row in scoreboard.build_leaf_rows(list(page))
        if row.field == field and row.outcome != "correct"
    ]
    context = {"campaign": report.campaign, "page": page, "rows": rows, "field": field, "of": workflow_name}
    return render(request, "campaigns/faults.html", context)


@inject_report
def show_entry(request: HttpRequest, report: CampaignAnalysis, pk: int) -> HttpResponse:
    scoreboard = _get_scoreboard(report)
    entry = get_object_or_404(scoreboard.entries.select_related("validation"), pk=pk)
    rows = [("", entry, row) for _entry, row in scoreboard.build_leaf_rows([entry])]
    context = {
        "campaign": report.campaign,
        "entry": entry,
        "title": f"{report.names[entry.workflow_id]} · {report.projects[entry.project_id]}",
        "page": paginate(request, rows, LEAVES_PER_PAGE),
    }
    return render(request, "campaigns/entry.html", context)
