"""The page on which an admin approves or flags a validation or a campaign."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from evaluations.reviews.forms import SignOffForm
from evaluations.reviews.sign_offs import create_sign_off, get_signable_jobs
from validations.access import admin_required, get_request_user
from validations.domain.errors import InputError


@admin_required
def handle_sign_off(request: HttpRequest, uuid: UUID) -> HttpResponse:
    job = get_object_or_404(get_signable_jobs(), uuid=uuid).load_subclass_instance()
    form = SignOffForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        context = {"job": job, "form": form, "earlier": job.sign_offs.select_related("author")}
        return render(request, "reviews/sign_off_form.html", context)
    try:
        create_sign_off(job, get_request_user(request), **form.cleaned_data)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("validations")
    return redirect(f"{job.get_absolute_url()}#sign-off")
