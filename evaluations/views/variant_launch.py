"""Views that start a variant. Each previews the plan and its cost, and launches at no more than the quoted cost."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from evaluations.forms.variant import STEP_FORMS, RivalForm, SuggestionTrialForm
from evaluations.models import Variant
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.variants import messages as variant_messages
from evaluations.studies.variants.changes import WorkflowOutline
from evaluations.studies.variants.launch import VariantPlan
from evaluations.views.studies import get_study
from validations.access import member_required
from validations.domain.errors import InputError
from validations.views.jobs import Context, LaunchPage, build_preview


def _build_variant_preview(plan: VariantPlan) -> Context:
    notes = [
        variant_messages.describe_held_out_projects(plan.variant),
        variant_messages.describe_try_number(plan.try_number),
    ]
    return build_preview(plan) | {"notes": notes}


LAUNCH_PAGE = LaunchPage("variants/new.html", "variants/preview.html", _build_variant_preview)


@member_required
def try_step(request: HttpRequest, uuid: UUID, position: int) -> HttpResponse:
    study = get_study(uuid)
    try:
        outline = WorkflowOutline(StudyAnalysis(study))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(study)
    if not (name := outline.get_name(position)):
        raise Http404
    form_classes = {
        key: form for key, form in STEP_FORMS.items() if form.can_apply(outline, outline.get_index(name))
    }
    if (kind := request.GET.get("change", "")) not in form_classes:
        kind = next(iter(form_classes))
    form = form_classes[kind](study, outline, name, request.POST or None)
    # Bind a form that has no required input to empty data, so that its price shows on GET.
    preview_form = (
        form if form.is_bound or form.main_fields() else form_classes[kind](study, outline, name, {})
    )
    tabs = {key: form_class.title for key, form_class in form_classes.items()}
    return LAUNCH_PAGE.handle_form(
        request, form, preview_form, {"study": form.study, "step": name, "kind": kind, "tabs": tabs}
    )


@member_required
def try_suggestion(request: HttpRequest, uuid: UUID) -> HttpResponse:
    source = get_object_or_404(Variant, uuid=uuid)
    if not source.suggested_prompt:
        raise Http404
    outline = WorkflowOutline(StudyAnalysis(source.baseline))
    form = SuggestionTrialForm(source, outline, request.POST or None)
    preview_form = form if form.is_bound else SuggestionTrialForm(source, outline, form.initial)
    return LAUNCH_PAGE.handle_form(request, form, preview_form, {"study": form.study, "step": form.name})


@member_required
def compare_studies(request: HttpRequest, uuid: UUID) -> HttpResponse:
    form = RivalForm(get_study(uuid), request.POST or None)
    return LAUNCH_PAGE.handle_form(request, form, form, {"study": form.study})
