"""The coverage and campaign creation views. The portal and the admin each pass a template and extra context."""

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from evaluations.campaigns import missing
from evaluations.campaigns.coverage import Coverage
from evaluations.campaigns.gap_options import GapChoice
from evaluations.campaigns.gate import CampaignPlan, CoverageGapError
from evaluations.campaigns.ranking import MIN_PROJECTS
from evaluations.campaigns.reports import messages
from evaluations.campaigns.reports.grids import build_coverage_grid, build_coverage_legend
from evaluations.campaigns.selection import Selection
from evaluations.forms.campaign import ABTestForm, CampaignForm, CoverageForm
from evaluations.models import Campaign
from validations.access import member_required
from validations.domain.errors import InputError
from validations.forms.errors import list_labelled_errors
from validations.rendering.downloads import build_streaming_download
from validations.views.jobs import Context, create_quoted_job
from validations.views.pagination import paginate


def show_coverage(
    request: HttpRequest, template: str = "campaigns/coverage.html", extra_context: Context | None = None
) -> HttpResponse:
    form = CoverageForm(request.GET)
    if form.is_valid() and form.selection and not form.cleaned_data["workflows"]:
        default_data = _build_default_form_data(form.selection, form.cleaned_data["criterion"])
        form = CoverageForm(default_data | {"personality": request.GET.get("personality")})
    context: Context = {"form": form, **(extra_context or {})}
    if form.is_valid() and (selection := form.selection):
        context |= _build_matrix_context(request, selection.compute_coverage())
        context["chosen"] = urlencode({name: form[name].data or "" for name in form.fields}, doseq=True)
    return render(request, template, context)


def _build_default_form_data(full_selection: Selection, requested_criterion: str) -> Context:
    """Return the form data for a request that selects no workflow.

    Select the workflows of `full_selection`, or those of the latest campaign if the former share no project and
    `requested_criterion` is empty.
    """
    latest_campaign = None if requested_criterion else Campaign.objects.for_lists().first()
    if latest_campaign and not full_selection.compute_coverage().common_projects:
        form_data = {
            "criterion": latest_campaign.criterion,
            "workflows": [pk for pk, _name in latest_campaign.workflows],
        }
        if CoverageForm(form_data).is_valid():  # its scores or references may have been undone since
            return form_data
    return {
        "criterion": full_selection.measure.key,
        "workflows": [workflow.pk for workflow in full_selection.workflows],
    }


@member_required
def create_campaign(request: HttpRequest, *, ab_test: bool = False) -> HttpResponseBase:
    return handle_campaign_form(
        request, ABTestForm if ab_test else CampaignForm, "campaigns/new.html", {"ab_test": ab_test}
    )


def handle_campaign_form(
    request: HttpRequest, form_class: type[CampaignForm], template: str, extra_context: Context
) -> HttpResponseBase:
    if request.method != "POST":
        initial = form_class.build_initial_values(request.GET)
        context = _build_gate_context(request, form_class(initial)) | {"form": form_class(initial=initial)}
        return render(request, template, extra_context | context)
    data, dropped_id = request.POST.copy(), request.POST.get("drop")
    data.setlist("workflows", [pk for pk in data.getlist("workflows") if pk != dropped_id])
    form, error_message = form_class(data), ""
    if "preview" in request.GET:
        return render(request, "campaigns/preview.html", _build_gate_context(request, form))
    if form.is_valid() and form.selection and not dropped_id:
        if (extension := data.get("export", "")) in missing.FORMATS:
            cells = missing.export_missing_cells(form.selection.compute_coverage(), extension)
            return build_streaming_download(cells, name=_("missing cells"), extension=extension)
        try:
            return redirect(_create_quoted_campaign(request, form, form.selection))
        except (CoverageGapError, InputError) as error:
            error_message = str(error)
    return render(
        request,
        template,
        extra_context | _build_gate_context(request, form) | {"form": form, "stopped": error_message},
    )


def _create_quoted_campaign(request: HttpRequest, form: CampaignForm, selection: Selection) -> Campaign:
    """Create the campaign, or raise InputError if its cost exceeds the quote beside the clicked button."""
    idempotency_key = form.get_idempotency_key()
    if idempotency_key and (existing_campaign := Campaign.objects.filter(uuid=idempotency_key).first()):
        return existing_campaign  # a double click
    return create_quoted_job(
        request, CampaignPlan(selection, form.get_gap_choice()), idempotency_key, form.get_quote() or ""
    )


def _build_gate_context(request: HttpRequest, form: CampaignForm) -> Context:
    if not form.is_valid() or not (selection := form.selection):
        return {"faults": list_labelled_errors(form)}
    plan = CampaignPlan(selection, GapChoice(run_missing=True))
    gap_options, coverage = plan.gap_options, plan.gap_options.coverage
    # If False, the primary button only shows the gap options, each with a separate price.
    can_launch = not coverage.gaps or (form.primary_way and not gap_options.missing.unfillable_count)
    has_too_few_projects = len(coverage.common_projects) < MIN_PROJECTS
    return _build_matrix_context(request, coverage) | {
        "criterion": selection.measure.describe_scale(selection.build_campaign()),
        "ways": gap_options,
        "total": plan.estimate if can_launch and coverage.projects else None,
        "outdated": messages.describe_outdated_runs(coverage),
        "warnings": plan.get_warnings(),
        "too_few": _("A winner can be named on 6 projects or more.") if has_too_few_projects else "",
    }


def _build_matrix_context(request: HttpRequest, coverage: Coverage) -> Context:
    page = paginate(request, coverage.sort_projects_by_gaps())
    summary = messages.describe_coverage(coverage)
    return {
        "coverage": coverage,
        "summary": summary,
        "page": page,
        "grid": build_coverage_grid(coverage, page),
        "legend": build_coverage_legend(),
    }
