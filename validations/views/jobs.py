"""The steps that the pages of every kind of job share: preview, launch on a quote, and delete."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid5

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from validations.access import get_request_user
from validations.billing.quotes import get_quote_error
from validations.domain.errors import InputError
from validations.forms.errors import list_labelled_errors
from validations.forms.launch import LaunchForm, PlanForm, build_initial_values
from validations.jobs import control
from validations.jobs.plan import LaunchPlan
from validations.llm.providers import list_available_models
from validations.models import Job
from validations.runs.retention import ValidationHeldError

type Context = dict[str, Any]


def build_preview(plan: LaunchPlan[Any]) -> Context:
    """Return the context of a template that extends forms/plan.html."""
    return {"plan": plan, "estimate": plan.estimate, "warnings": plan.get_warnings()}


def create_quoted_job[JobType: Job](
    request: HttpRequest, plan: LaunchPlan[JobType], idempotency_key: UUID | None, quote: str | None = None
) -> JobType:
    """Create the job, or raise InputError if its cost exceeds `quote`, by default the posted `quote` field."""
    if error := get_quote_error(request.POST.get("quote") if quote is None else quote, plan.estimate.usd):
        raise InputError(error)
    return plan.create_job(get_request_user(request), idempotency_key)


def derive_idempotency_key(request: HttpRequest, namespace: UUID) -> UUID | None:
    """Derive a key from the CSRF token, which differs for each rendering but not within a double click."""
    token = request.POST.get("csrfmiddlewaretoken")
    return uuid5(namespace, token) if token else None


@dataclass(frozen=True)
class LaunchPage[Plan: LaunchPlan[Any]]:
    """A page whose form builds a plan. It previews the plan, and launches it at no more than the quoted cost."""

    template: str
    preview_template: str
    build_preview: Callable[[Plan], Context] = build_preview

    def handle_form(
        self, request: HttpRequest, form: PlanForm[Plan], preview_form: PlanForm[Plan], context: Context
    ) -> HttpResponse:
        """Launch the plan of a valid `form`. Otherwise render `form` with the preview of `preview_form`."""
        if "preview" in request.GET:
            previewed_form = form if form.is_bound else preview_form
            return render(request, self.preview_template, self._build_form_preview(previewed_form))
        if form.is_valid():
            try:
                return redirect(create_quoted_job(request, form.plan, form.get_idempotency_key()))
            except InputError as error:
                context = context | {"stopped": str(error)}
        return render(
            request, self.template, context | {"form": form} | self._build_form_preview(preview_form)
        )

    def handle_request(
        self, request: HttpRequest, form_class: type[LaunchForm[Plan]], query: Context, context: Context
    ) -> HttpResponse:
        """Call `handle_form` with the posted form, or with one whose initial values come from `query`."""
        may_email = settings.EMAIL_ENABLED and bool(get_request_user(request).email)
        context = context | {"has_key": bool(list_available_models()), "lost_file": bool(request.FILES)}
        if request.method == "POST":
            # A file input cannot be refilled, so a page that is rendered again is priced without the upload.
            form = form_class(request.POST, request.FILES, may_email=may_email)
            return self.handle_form(request, form, form_class(request.POST), context)
        initial = build_initial_values(query)
        return self.handle_form(
            request, form_class(initial=initial, may_email=may_email), form_class(initial), context
        )

    def _build_form_preview(self, form: PlanForm[Plan]) -> Context:
        return self.build_preview(form.plan) if form.is_valid() else {"faults": list_labelled_errors(form)}


def confirm_and_delete[JobType: Job](
    request: HttpRequest,
    job: JobType,
    template: str,
    success_message: str,
    success_url: str,
    delete: Callable[[JobType], None] = control.delete_job,
) -> HttpResponse:
    """Render the confirmation `template` on GET. On POST, delete `job` and redirect to `success_url`."""
    if request.method != "POST":
        return render(request, template, {"job": job})
    try:
        delete(job)
    except ValidationHeldError as error:
        messages.error(request, str(error))
        return redirect(job)
    messages.success(request, success_message)
    return redirect(success_url)
