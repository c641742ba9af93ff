"""Converts each trace that has new spans to a run, using the local judge. Makes no paid calls."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db import Error, transaction
from django.utils import timezone

from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.intake.recorded import RecordedRun
from validations.intake.traces.redaction import redact_repeated_credentials
from validations.intake.traces.runs import MAX_SPANS_PER_TRACE, TraceReader, get_workflow_name
from validations.intake.traces.span import Span
from validations.intake.traces.tree import build_tree
from validations.jobs import control
from validations.jobs.lease import shutdown_event
from validations.judging.judges import LocalJudge
from validations.models import Project, StoredSpan, Trace, TraceOutcome, TraceSetting, Validation, Workflow
from validations.models.catalog import MAX_NAME_LENGTH, split_reference
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, RunPlan, plan_recorded_run
from validations.runs.worker import open_worker_pool
from validations.traces.llm_sampling import compute_judging_time
from validations.traces.localized_messages import localize_error, localize_message

logger = logging.getLogger(__name__)

TRACED_WORKFLOW_SUFFIX = " (traces)"


@dataclass(frozen=True)
class ParsedTrace:
    outcome: TraceOutcome
    workflow: str = ""
    details: dict[str, str] = field(default_factory=dict)
    run: RecordedRun | None = None
    plan: RunPlan | None = None
    has_explicit_project: bool = False


def assemble_due_traces() -> None:
    """Convert each due trace to a run, and judge it in this thread.

    The task queue would add overhead, and a burst of traces would delay the runs that users launch.
    """
    while not shutdown_event.is_set() and (trace := _get_next_due_trace()):
        if run := _assemble_trace(trace):
            with open_worker_pool() as pool:
                pool.run_in_this_thread(run)


def _get_next_due_trace() -> Trace | None:
    return Trace.objects.filter(due_at__lte=timezone.now()).order_by("due_at").first()


def load_spans(trace: Trace) -> list[Span]:
    return [
        Span(**fields) for fields in trace.spans.values_list("fields", flat=True)[: MAX_SPANS_PER_TRACE + 1]
    ]


def _assemble_trace(trace: Trace) -> Validation | None:
    if trace.is_closed:
        Trace.objects.filter(pk=trace.pk).update(due_at=None)
        return None
    spans = load_spans(trace)
    try:
        for span in redact_repeated_credentials(spans):
            StoredSpan.objects.filter(trace=trace, span_id=span.id).update(fields=span.serialize())
        return _store_parsed_trace(trace, _parse_trace(spans))
    except Error:
        raise
    except Exception:  # one malformed trace must not block the later ones
        logger.exception("The trace %s could not be read", trace.id)
        Trace.objects.filter(pk=trace.pk).update(due_at=None, outcome=TraceOutcome.CRASHED)
        return None


def _parse_trace(spans: Sequence[Span]) -> ParsedTrace:
    if len(spans) > MAX_SPANS_PER_TRACE:
        return ParsedTrace(TraceOutcome.TOO_LARGE)
    if not (root := build_tree(spans)):
        return ParsedTrace(TraceOutcome.NO_ROOT)
    workflow = get_workflow_name(root)
    choices = TraceSetting.objects.filter(workflow=workflow).values_list("choices", flat=True).first() or {}
    reader = TraceReader(root, choices)
    warnings = localize_message(lambda: " ".join(reader.list_warnings())) if reader.list_warnings() else {}
    if reader.outcome != TraceOutcome.RUN:
        return ParsedTrace(reader.outcome, workflow, warnings)
    try:
        run, plan = _plan_run(reader)
    except InputError:
        return ParsedTrace(TraceOutcome.REFUSED, workflow, localize_error(lambda: _plan_run(reader)))
    return ParsedTrace(TraceOutcome.RUN, workflow, warnings, run, plan, "project" in reader.brief)


def _plan_run(reader: TraceReader) -> tuple[RecordedRun, RunPlan]:
    run = reader.build_run()
    # An external revision would become the latest one of the portal's own workflow.
    name, revision = split_reference(run.name)
    if Workflow.objects.runnable().filter(name=name).exists():
        name = name[: MAX_NAME_LENGTH - len(TRACED_WORKFLOW_SUFFIX)] + TRACED_WORKFLOW_SUFFIX
        run = replace(run, name=f"{name}@{revision}" if revision else name)
    return run, plan_recorded_run(run, None, RunOptions(judge=LocalJudge.name))


@transaction.atomic
def _store_parsed_trace(trace: Trace, parsed_trace: ParsedTrace) -> Validation | None:
    """Save `parsed_trace` on `trace`. Return the new run to judge, or None if no run was created."""
    # No row matches if more spans have arrived, or if another worker claimed the trace first.
    if not Trace.objects.filter(pk=trace.pk, due_at=trace.due_at).update(due_at=None):
        return None
    trace.due_at, trace.workflow = None, parsed_trace.workflow
    trace.outcome, trace.details = parsed_trace.outcome, parsed_trace.details
    new_digest = _compute_run_digest(parsed_trace.run) if parsed_trace.run else ""
    is_new = new_digest != trace.digest
    if is_new:
        uuid = _remove_run(trace)
        plan = _assign_project(parsed_trace.plan, parsed_trace) if parsed_trace.plan else None
        trace.run = launch_run(plan, owner=None, uuid=uuid, foreground=True) if plan else None
        trace.judge_at = compute_judging_time(trace) if parsed_trace.plan else None
        trace.digest = new_digest
    trace.save()
    return trace.run if is_new else None


def _assign_project(plan: RunPlan, parsed_trace: ParsedTrace) -> RunPlan:
    """Return `plan`, with an anonymous project (no brief, unlisted) if no span attribute names one."""
    if parsed_trace.has_explicit_project or isinstance(plan.project, Project):
        return plan
    fields = {"is_anonymous": True, "language": plan.project.language}
    return replace(plan, project=Project.objects.get_or_create(slug=plan.project.slug, defaults=fields)[0])


def _compute_run_digest(run: RecordedRun) -> str:
    steps = [step.model_dump() for step in run.steps_by_position.values()]
    return compute_digest(run.name, run.versions, steps, run.config.model_dump(mode="json"))


def _remove_run(trace: Trace) -> UUID | None:
    """Delete the run of `trace` and return its UUID, which the new run reuses so that links stay valid.

    Return None if there is no run, or if it is pinned or held, in which case it is kept.
    """
    run = (
        Validation.objects.filter(pk=trace.run_id, pinned=False, holds=None).first() if trace.run_id else None
    )
    if not run:
        return None
    control.delete_job(run)
    return run.uuid
