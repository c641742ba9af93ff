"""Views for the actions on a report. Cancel and resume accept any kind of job."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from validations.access import can_manage_job, get_manageable_job, is_admin, member_required
from validations.billing.pauses import set_monthly_budget
from validations.billing.quotes import get_quote_error
from validations.domain.errors import InputError
from validations.jobs import control
from validations.models import Job, Validation
from validations.runs import retention, unjudged_edits
from validations.views.jobs import confirm_and_delete
from validations.views.report import get_validation


class ResumeForm(forms.Form):
    budget = forms.FloatField(required=False, min_value=0)
    per_month = forms.FloatField(required=False, min_value=0)


@require_POST
def cancel_job(request: HttpRequest, uuid: UUID) -> HttpResponse:
    control.cancel_job(job := get_manageable_job(request, Job, uuid))
    return redirect(job)


@require_POST
def resume_job(request: HttpRequest, uuid: UUID) -> HttpResponse:
    job, form = get_manageable_job(request, Job, uuid), ResumeForm(request.POST)
    if not form.is_valid():
        messages.error(request, _("Give the budget as a number of dollars."))
        return redirect(job)
    if (per_month := form.cleaned_data["per_month"]) is not None:
        if not is_admin(request.user):
            raise PermissionDenied
        set_monthly_budget(per_month)
    elif quote_error := _get_resume_quote_error(request, job, form.cleaned_data["budget"]):
        messages.warning(request, quote_error)
        return redirect(job)
    control.resume_job(job, budget=form.cleaned_data["budget"])
    return redirect(job)


def show_resume_price(request: HttpRequest, uuid: UUID) -> HttpResponse:
    estimate = control.estimate_resume(get_object_or_404(Job, uuid=uuid))
    return render(request, "jobs/price_to_finish.html", {"estimate": estimate})


def _get_resume_quote_error(request: HttpRequest, job: Job, budget: float | None) -> str:
    """Return an error message if the posted quote does not cover resuming `job`, or else "".

    An explicit `budget` bounds the spending, so it needs no quote.
    """
    if budget is not None or not job.is_resumable:
        return ""
    return get_quote_error(request.POST.get("quote"), control.estimate_resume(job).usd)


@member_required
def judge_remaining_edits(request: HttpRequest, uuid: UUID) -> HttpResponse:
    validation, quote_error = get_manageable_job(request, Validation, uuid), ""
    try:
        unjudged_edits.check_can_judge_edits(validation)
        estimate = control.estimate_resume(validation)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(validation)
    if request.method == "POST" and not (
        quote_error := get_quote_error(request.POST.get("quote"), estimate.usd)
    ):
        unjudged_edits.resume_to_judge_edits(validation)
        return redirect(validation)
    context = {"validation": validation, "estimate": estimate, "stopped": quote_error}
    return render(request, "validations/read_edits.html", context)


@require_POST
def pin_validation(request: HttpRequest, uuid: UUID) -> HttpResponse:
    validation, pinned = get_validation(uuid), request.POST.get("pinned") == "1"
    if not pinned and not can_manage_job(request.user, validation):  # unpinning allows the purge to delete it
        raise PermissionDenied
    retention.set_pinned(validation, pinned=pinned)
    return redirect(validation)


@member_required
def delete_validation(request: HttpRequest, uuid: UUID) -> HttpResponse:
    validation = get_manageable_job(request, Validation, uuid)
    message = _("The validation was deleted.")
    return confirm_and_delete(
        request, validation, "validations/delete.html", message, "validations", retention.delete_validation
    )
