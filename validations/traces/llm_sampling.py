"""Sends a sample of a workflow's traces to an LLM judge, if an admin has set a sampling rate."""

from datetime import datetime, timedelta
from functools import partial

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from validations.access import is_admin
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.models import Job, Trace, TraceSetting, Validation
from validations.models.job import UNFINISHED_STATUSES
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, RunPlan, plan_rejudging
from validations.traces.localized_messages import localize_error

JUDGING_DELAY = timedelta(minutes=1)  # so that late spans are not paid for twice
# At this limit traces are skipped, so that raising the budget cannot release a month's backlog of runs.
MAX_UNFINISHED_RUNS = 50
PRESET = "edits"


def set_sampling_rate(workflow: str, *, percent: float, judge: str, payer: User) -> None:
    fields = {"percent": percent, "judge": judge, "payer": payer, "shared_since": timezone.now()}
    TraceSetting.objects.update_or_create(workflow=workflow, defaults=fields)


def compute_judging_time(trace: Trace) -> datetime | None:
    """Return when to send `trace` to the LLM judge, or None if it is not sampled or was already sent."""
    setting = _get_setting_if_sampled(trace)
    return timezone.now() + JUDGING_DELAY if setting and not trace.judged_run_id else None


def _get_setting_if_sampled(trace: Trace) -> TraceSetting | None:
    """Return the workflow's setting if it is active, predates `trace` and samples it, else None."""
    # Hash the id, so that reprocessing a trace gives the same sampling decision.
    hash_percentile = 100 * int(compute_digest(trace.id)[:8], 16) / 16**8
    matching_settings = TraceSetting.objects.filter(workflow=trace.workflow, percent__gt=hash_percentile)
    setting = matching_settings.filter(shared_since__lte=trace.created_at).select_related("payer").first()
    return setting if setting and is_sampling_active(setting) else None


def is_sampling_active(setting: TraceSetting) -> bool:
    """Return True if `setting` has a nonzero rate and its payer, who is billed, is still an active admin."""
    return bool(setting.percent and setting.payer and is_admin(setting.payer))


def plan_llm_judging(run: Validation, judge: str) -> RunPlan:
    return plan_rejudging(run, RunOptions(judge=judge, preset=PRESET))


def judge_due_traces() -> None:
    for trace in Trace.objects.filter(judge_at__lte=timezone.now(), due_at=None).order_by("judge_at")[:200]:
        with transaction.atomic():
            row = Trace.objects.filter(pk=trace.pk)
            if row.filter(judge_at=trace.judge_at).update(judge_at=None):
                try:
                    row.update(judged_run=_launch_judging(trace))
                except InputError:
                    row.update(details=localize_error(partial(_plan_judging, trace)))


def _launch_judging(trace: Trace) -> Validation | None:
    plan_and_payer = _plan_judging(trace)
    return launch_run(plan_and_payer[0], owner=plan_and_payer[1]) if plan_and_payer else None


def _plan_judging(trace: Trace) -> tuple[RunPlan, User | None] | None:
    """Return the plan and its payer, or None if `trace` is skipped."""
    unfinished_traces = Trace.objects.filter(
        judged_run__in=Job.objects.filter(status__in=UNFINISHED_STATUSES).values("pk")
    )
    setting = _get_setting_if_sampled(trace)
    if not setting or not trace.run or unfinished_traces.count() >= MAX_UNFINISHED_RUNS:
        return None
    return plan_llm_judging(trace.run, setting.judge), setting.payer
