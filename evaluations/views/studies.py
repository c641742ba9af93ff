"""The list of studies, and a study's pages."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from evaluations.forms.alerts import AlertFilterForm
from evaluations.models import Study
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.highlights import load_highlights
from evaluations.studies.reports import messages, tables
from evaluations.studies.reports.diagram import draw_pipeline
from evaluations.studies.steps import Recommendation
from validations.access import get_manageable_job, member_required
from validations.models import StoredAlert, Workflow
from validations.models.search import split_search_query
from validations.views.jobs import confirm_and_delete
from validations.views.pagination import paginate

HEATMAP_CELLS_PER_PAGE = 300
MAX_LISTED_GAPS = 50
ALERTS_ON_STUDY_PAGE = 5


def get_study(uuid: UUID) -> Study:
    return get_object_or_404(Study.objects.select_related("workflow", "owner"), uuid=uuid)


def list_studies(request: HttpRequest) -> HttpResponse:
    studies = Study.objects.for_lists()
    for word in split_search_query(request.GET.get("q", "")):
        studies = studies.filter(workflow__in=Workflow.objects.matching(word))
    return render(request, "studies/list.html", {"page": paginate(request, studies)})


def show_study(request: HttpRequest, uuid: UUID) -> HttpResponse:
    report = StudyAnalysis(study := get_study(uuid))
    context = {"study": study, "report": report, "headline": messages.build_headline(report)}
    if study.is_concluded:
        context |= _build_results_context(request, report)
    if not study.is_active:
        context["gaps"] = [
            (gap.project.slug, gap.validation, messages.describe_gap(gap))
            for gap in report.failed_runs[:MAX_LISTED_GAPS]
        ]
    return render(request, "studies/study.html", context)


def _build_results_context(request: HttpRequest, report: StudyAnalysis) -> dict[str, Any]:
    highlights = load_highlights(report.study)
    steps = [(step, messages.describe_step(report, step), highlights[step.position]) for step in report.steps]
    page = paginate(
        request,
        tables.sort_projects_by_harm(report),
        max(6, HEATMAP_CELLS_PER_PAGE // max(5, len(report.steps))),
    )
    return {
        "scope": messages.describe_scope(report),
        "warnings": messages.list_warnings(report),
        "steps": steps,
        "pressing_first": sorted(
            steps, key=lambda step_row: [*Recommendation, None].index(step_row[0].recommendation)
        ),
        "chart": tables.draw_effects_chart(report) if report.has_enough_projects else "",
        "how_to_read": messages.EFFECT_EXPLANATION,
        "table": tables.build_steps_table(report),
        "page": page,
        "map": [
            (slug, [tables.build_heatmap_cell(step, slug) for step in report.judged_steps]) for slug in page
        ],
        "diagram": draw_pipeline(report) if len(report.steps) > 1 else "",
        "has_alerts": StoredAlert.objects.filter(validation__in=report.study.get_runs(counted=True)).exists(),
        "alert_form": (form := AlertFilterForm(report, {})),
        "alert_page": Paginator(form.filter_alerts(), ALERTS_ON_STUDY_PAGE).page(1),
    }


def show_alerts(request: HttpRequest, uuid: UUID) -> HttpResponse:
    form = AlertFilterForm(StudyAnalysis(study := get_study(uuid)), request.GET)
    context = {"study": study, "alert_form": form, "alert_page": paginate(request, form.filter_alerts())}
    return render(request, "studies/alerts.html", context)


@member_required
def delete_study(request: HttpRequest, uuid: UUID) -> HttpResponse:
    study = get_manageable_job(request, Study, uuid)
    message = _("The study was deleted.")
    return confirm_and_delete(request, study, "studies/delete.html", message, "studies")
