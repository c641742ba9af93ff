"""Views that launch a run. Each previews the plan and its cost, and launches at no more than the quoted cost."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import get_language

from validations.access import member_required
from validations.domain.errors import InputError
from validations.examples import get_example_form_defaults
from validations.forms.launch import RecordedLaunchForm, WorkflowLaunchForm, get_last_judge
from validations.models import Budget
from validations.runs.launch import RunLaunchPlan
from validations.runs.plan import plan_rerun
from validations.views.jobs import (
    Context,
    LaunchPage,
    build_preview,
    create_quoted_job,
    derive_idempotency_key,
)
from validations.views.report import get_validation


def _build_run_preview(plan: RunLaunchPlan) -> Context:
    budget = Budget.get_current().get_run_limit(plan.run.validation)
    return build_preview(plan) | {"budget": budget}


LAUNCH_PAGE = LaunchPage[RunLaunchPlan](
    "validations/launch.html",
    "validations/launch_preview.html",
    lambda plan: _build_run_preview(plan) | {"last_judge": get_last_judge(plan.run.workflow)},
)


@member_required
def launch_run(request: HttpRequest, *, recorded: bool = False) -> HttpResponse:
    form_class = RecordedLaunchForm if recorded else WorkflowLaunchForm
    query = (
        {} if request.method == "POST" else request.GET.dict() or get_example_form_defaults(get_language())
    )
    return LAUNCH_PAGE.handle_request(request, form_class, query, {"recorded": recorded})


@member_required
def repeat_run(request: HttpRequest, uuid: UUID) -> HttpResponse:
    """Launch a copy of the run `uuid`: immediately if it is free, or else after showing its price."""
    original_run = get_validation(uuid)
    try:
        plan = RunLaunchPlan(plan_rerun(original_run))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(original_run)
    context: Context = {"earlier": original_run}
    if request.method == "POST":
        try:
            return redirect(create_quoted_job(request, plan, derive_idempotency_key(request, uuid)))
        except InputError as error:
            context["stopped"] = str(error) if "quote" in request.POST else ""
    return render(request, "validations/launch_again.html", context | _build_run_preview(plan))
