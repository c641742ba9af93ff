"""Views that show a variant and its differences on one project, and that save or delete it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from evaluations.models import Variant
from evaluations.studies.variants import messages as variant_messages
from evaluations.studies.variants.analysis import VariantAnalysis, list_differences
from evaluations.studies.variants.report import get_headline
from evaluations.studies.variants.revision import can_be_saved, get_current_revision, save_variant
from validations.access import get_manageable_job, member_required
from validations.domain.errors import InputError
from validations.views.jobs import confirm_and_delete
from validations.views.pagination import paginate

PROJECTS_PER_PAGE = 50


def _get_variant(uuid: UUID) -> Variant:
    return get_object_or_404(Variant.objects.select_related("baseline__workflow", "saved_as"), uuid=uuid)


def show_variant(request: HttpRequest, uuid: UUID) -> HttpResponse:
    report = VariantAnalysis(variant := _get_variant(uuid))
    context: dict[str, Any] = {"variant": variant, "report": report, "headline": get_headline(report)}
    if variant.is_concluded:
        context |= {
            "effect": variant_messages.format_variant_effect(report),
            "warnings": variant_messages.list_warnings(report),
            "notes": [
                variant_messages.describe_held_out_projects(variant),
                variant_messages.describe_try_number(variant.try_number),
            ],
            "table": variant_messages.build_metrics_table(report),
            "page": paginate(request, report.results, PROJECTS_PER_PAGE),
            "current": can_be_saved(variant) and get_current_revision(variant),
        }
    if variant.steps is not None or variant.rival_id:
        gaps = [] if variant.is_unfinished else report.gaps[:PROJECTS_PER_PAGE]
        context["gaps"] = [
            (gap.project.slug, gap.challenger, variant_messages.describe_gap(gap)) for gap in gaps
        ]
    return render(request, "variants/variant.html", context)


def show_trial(request: HttpRequest, uuid: UUID, pk: int) -> HttpResponse:
    variant = _get_variant(uuid)
    trial = get_object_or_404(variant.trials.exclude(figures=None), pk=pk)
    context = {"variant": variant, "trial": trial, "differences": list_differences(trial)}
    return render(request, "variants/trial.html", context)


@require_POST
@member_required
def save_as_revision(request: HttpRequest, uuid: UUID) -> HttpResponse:
    variant = _get_variant(uuid)
    try:
        workflow = save_variant(variant, expected_revision=request.POST.get("seen", ""))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(variant)
    message = _("Saved as revision %(revision)d. New runs of “%(name)s” use it.")
    messages.success(request, message % {"revision": workflow.revision, "name": workflow.name})
    return redirect(workflow)


@member_required
def delete_variant(request: HttpRequest, uuid: UUID) -> HttpResponse:
    variant = get_manageable_job(request, Variant, uuid)
    message = _("The variant was deleted.")
    return confirm_and_delete(
        request, variant, "variants/delete.html", message, variant.baseline.get_absolute_url()
    )
