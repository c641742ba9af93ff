"""Views of the list of validations, a report, a version's full text, and a step's edits."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from validations.analysis.results import RunAnalysis
from validations.domain.content.tags import iter_leaves
from validations.forms.search import SearchForm
from validations.models import Validation
from validations.reports.explorer import (
    SampleExplorer,
    build_sidebar,
    select_default_sample,
    select_default_versions,
)
from validations.reports.messages import FIELD_OUTCOME_LABELS, describe_survival, list_warnings
from validations.runs import retention
from validations.traces.localized_messages import list_trace_warnings
from validations.views.pagination import get_selected_item, paginate

TABS = {"scores": _("Scores"), "comparison": _("Comparison"), "justifications": _("Justifications")}


def get_validation(uuid: UUID) -> Validation:
    return get_object_or_404(
        Validation.with_replays.select_related("workflow", "project", "owner"), uuid=uuid
    )


def list_validations(request: HttpRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    page = paginate(request, form.filter_validations(request.user.pk))
    return render(request, "validations/list.html", {"form": form, "page": page})


def show_report(request: HttpRequest, uuid: UUID) -> HttpResponse:
    validation = get_validation(uuid)
    retention.record_activity(validation)
    report, tab = RunAnalysis(validation), request.GET.get("tab")
    context = {
        "validation": validation,
        "report": report,
        "warnings": [*list_warnings(report), *list_trace_warnings(validation)],
        "survivals": {step.version.position: describe_survival(report, step) for step in report.rows},
        "sidebar": build_sidebar(report),
        "explorer": _build_explorer(request, report) if report.samples else None,
        "tabs": TABS,
        "tab": tab if tab in TABS else "scores",
        "why_kept": retention.get_retention_reason(validation),
        "purge_date": retention.get_purge_date(validation),
    }
    return render(request, "validations/report.html", context)


def show_version(request: HttpRequest, uuid: UUID, position: int) -> HttpResponse:
    report = RunAnalysis(validation := get_validation(uuid))
    versions = report.versions
    if position >= len(versions):
        raise Http404
    rows = [
        (tag, "" if value is None else str(value)) for tag, value in iter_leaves(versions[position].content)
    ]
    context: dict[str, object] = {
        "validation": validation,
        "versions": versions,
        "version": versions[position],
        "rows": rows,
    }
    context |= {"reference": report.reference.get(position), "outcomes": FIELD_OUTCOME_LABELS}
    return render(request, "validations/version.html", context)


def show_edits(request: HttpRequest, uuid: UUID, position: int) -> HttpResponse:
    report = RunAnalysis(get_validation(uuid))
    if position >= len(report.versions) or not (position or report.versions[0].is_step):
        raise Http404
    step = report.build_step(position)
    context = {"validation": report.validation, "report": report, "step": step, "version": step.version}
    return render(
        request, "validations/edits.html", context | {"page": paginate(request, step.edits_by_harm)}
    )


def _build_explorer(request: HttpRequest, report: RunAnalysis) -> SampleExplorer:
    sample = get_selected_item(request, "sample", report.samples, default_index=select_default_sample(report))
    before, after = select_default_versions(report, sample)
    return SampleExplorer(
        report,
        sample,
        before=get_selected_item(request, "before", report.versions, default_index=before),
        after=get_selected_item(request, "after", report.versions, default_index=after),
    )
