"""Statistics on received traces, and the candidate spans for a workflow's steps."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from validations.intake.traces.steps import StepCandidate, StepChoices, list_candidates
from validations.intake.traces.tree import build_tree
from validations.models import StoredSpan, Trace, TraceOutcome, TraceSetting
from validations.traces.assembly import load_spans
from validations.traces.llm_sampling import is_sampling_active

MAX_COUNTED_TRACES = 5_000
MAX_CANDIDATE_TRACES = 10
MAX_CANDIDATES = 100
MAX_REPROCESSED_TRACES = 200


@dataclass
class WorkflowTraceStatistics:
    """One workflow's outcome counts among the latest `MAX_COUNTED_TRACES` traces."""

    workflow: str
    last_received_at: datetime | None
    outcomes: Counter[str] = field(default_factory=Counter)
    percent: float = 0

    @property
    def trace_count(self) -> int:
        return self.outcomes.total()

    @property
    def run_count(self) -> int:
        return self.outcomes[TraceOutcome.RUN]


def list_latest_traces(workflow: str | None = None) -> QuerySet[Trace]:
    traces = Trace.objects.order_by("-created_at")
    return traces if workflow is None else traces.filter(workflow=workflow)


def compute_trace_statistics() -> list[WorkflowTraceStatistics]:
    statistics_by_workflow: dict[str, WorkflowTraceStatistics] = {}
    for workflow, outcome, created_at in list_latest_traces().values_list(
        "workflow", "outcome", "created_at"
    )[:MAX_COUNTED_TRACES]:
        if workflow:
            statistics_by_workflow.setdefault(
                workflow, WorkflowTraceStatistics(workflow, created_at)
            ).outcomes[outcome] += 1
    # A workflow with paid sampling is listed even if it has none of the latest MAX_COUNTED_TRACES traces.
    for setting in TraceSetting.objects.filter(percent__gt=0).select_related("payer"):
        percent = setting.percent if is_sampling_active(setting) else 0
        statistics_by_workflow.setdefault(
            setting.workflow, WorkflowTraceStatistics(setting.workflow, None)
        ).percent = percent
    return list(statistics_by_workflow.values())


def list_step_candidates(setting: TraceSetting) -> list[StepCandidate]:
    """Return the candidate spans of several recent traces, since one trace may not take every branch."""
    candidates_by_path: dict[str, StepCandidate] = {}
    for trace in _list_traces_with_spans(setting.workflow)[:MAX_CANDIDATE_TRACES]:
        if root := build_tree(load_spans(trace)):
            for candidate in list_candidates(root, setting.choices):
                candidates_by_path.setdefault(candidate.path, candidate)
    return list(candidates_by_path.values())[:MAX_CANDIDATES]


@transaction.atomic
def save_step_choices(workflow: str, choices: StepChoices) -> None:
    """Save `choices` for `workflow`, and schedule its latest traces for reprocessing, which is free."""
    setting = TraceSetting.objects.select_for_update().get_or_create(workflow=workflow)[0]
    setting.choices |= choices
    setting.save(update_fields=["choices"])
    trace_ids = list(_list_traces_with_spans(workflow).values_list("pk", flat=True)[:MAX_REPROCESSED_TRACES])
    Trace.objects.filter(pk__in=trace_ids).update(due_at=timezone.now())


def _list_traces_with_spans(workflow: str) -> QuerySet[Trace]:
    return list_latest_traces(workflow).filter(Exists(StoredSpan.objects.filter(trace=OuterRef("pk"))))
