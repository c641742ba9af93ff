"""Views of the received traces, and of each workflow's trace settings."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from validations.access import get_request_user, is_admin
from validations.forms.traces import JudgedShareForm, TraceStepsForm
from validations.intake.traces.outcomes import OUTCOME_MESSAGES
from validations.models import Budget, Trace, TraceOutcome, TraceSetting
from validations.traces import overview
from validations.traces.llm_sampling import is_sampling_active, set_sampling_rate

MAX_LISTED_TRACES = 30
MAX_LISTED_WORKFLOWS = 100


def list_traces(request: HttpRequest) -> HttpResponse:
    context = {
        "workflows": overview.compute_trace_statistics()[:MAX_LISTED_WORKFLOWS],
        "counted": overview.MAX_COUNTED_TRACES,
        "traces": _build_trace_rows(overview.list_latest_traces()),
        "endpoint": request.build_absolute_uri("/v1/traces"),
    }
    return render(request, "traces/list.html", context)


def configure_traced_workflow(request: HttpRequest) -> HttpResponse:
    name = request.GET.get("name", "")
    traces = _build_trace_rows(overview.list_latest_traces(name))
    setting = TraceSetting.objects.filter(workflow=name).first() or TraceSetting(workflow=name)
    if not name or not (traces or setting.pk):
        raise Http404
    posted_form_name = request.POST.get("form")
    if posted_form_name == "share" and not is_admin(request.user):
        raise PermissionDenied
    steps_form = TraceStepsForm(
        request.POST if posted_form_name == "steps" else None, setting, overview.list_step_candidates(setting)
    )
    latest_run = next((trace.run for trace, _message in traces if trace.run), None)
    example_run = latest_run if is_admin(request.user) else None
    share_form = JudgedShareForm(request.POST if posted_form_name == "share" else None, setting, example_run)
    if steps_form.is_valid():
        overview.save_step_choices(name, steps_form.get_span_choices())
        messages.success(
            request, _("The steps were saved. The latest traces are being read again, at no cost.")
        )
    elif share_form.is_valid():
        set_sampling_rate(name, payer=get_request_user(request), **share_form.cleaned_data)
        messages.success(request, _("The share was saved. It applies to the traces that arrive from now on."))
    else:
        context = {
            "setting": setting,
            "traces": traces,
            "latest_run": latest_run,
            "steps": steps_form,
            "share": share_form,
            "is_share_active": is_sampling_active(setting),
            "budget": Budget.get_current(),
        }
        return render(request, "traces/workflow.html", context)
    return redirect(request.get_full_path())


def _build_trace_rows(traces: QuerySet[Trace]) -> list[tuple[Trace, str]]:
    """Return each trace with the message of its outcome."""
    latest_traces = traces.prefetch_related("run", "judged_run")[:MAX_LISTED_TRACES]
    return [(trace, str(OUTCOME_MESSAGES[TraceOutcome(trace.outcome)])) for trace in latest_traces]
