"""Views that list criteria, and edit, upload and export custom ones."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from validations.access import member_required
from validations.catalog.criteria import CriterionSpec, build_rubric, import_criteria
from validations.forms.criteria import CriterionForm
from validations.forms.uploads import CriteriaUploadForm
from validations.judging.rubrics import BANDS, list_built_in_rubrics
from validations.models import Criterion
from validations.runs.criteria import CRITERIA_SETS
from validations.views.editing import (
    atomic_on_post,
    build_json_download,
    get_for_update_or_404,
    get_post_data,
    handle_edit_form,
    handle_upload_form,
)
from validations.views.pagination import paginate


def list_criteria(request: HttpRequest) -> HttpResponse:
    page = paginate(request, Criterion.objects.all())
    context = {
        "page": page,
        "custom": [(criterion.pk, build_rubric(criterion)) for criterion in page],
        "built_in": list_built_in_rubrics(get_language()),
        "sets": [
            (key, criteria_set.name, _format_weights(criteria_set.weights))
            for key, criteria_set in CRITERIA_SETS.items()
            if criteria_set.weights
        ],
    }
    return render(request, "catalog/criteria.html", context)


def _format_weights(weights: dict[str, float]) -> str:
    names = {rubric.key: rubric.name for rubric in list_built_in_rubrics(get_language())}
    return ", ".join(f"{names[key]} × {weight}" for key, weight in weights.items())


@member_required
@atomic_on_post
def edit_criterion(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    criterion = get_for_update_or_404(request, Criterion, pk) if pk else None
    if criterion:
        title = _("Edit “%(name)s”") % {"name": criterion}
        note = _("Earlier reports keep the wording and weight that they were scored with.")
    else:
        title, note = _("New criterion"), _("An LLM judge scores it from 0 to 10. The local judge cannot.")
    form = CriterionForm(get_post_data(request), instance=criterion)
    return handle_edit_form(request, form, title=title, back_url=reverse("criteria"), note=note)


def export_criterion(request: HttpRequest, pk: int) -> HttpResponse:
    criterion = get_object_or_404(Criterion, pk=pk)
    fields = {name: getattr(criterion, name) for name in CriterionSpec.model_fields}
    return build_json_download(
        fields | {"bands": dict(zip(BANDS, criterion.bands, strict=True))}, criterion.key
    )


@member_required
def upload_criteria(request: HttpRequest) -> HttpResponse:
    form = CriteriaUploadForm(get_post_data(request), request.FILES or None)

    def store_upload() -> HttpResponseRedirect:
        stored = import_criteria(form.specs, update=form.cleaned_data["update"])
        messages.success(request, _("Criteria imported: %(count)d.") % {"count": len(stored)})
        return redirect("criteria")

    return handle_upload_form(
        request, form, store_upload, "catalog/upload_criteria.html", back=reverse("criteria")
    )
