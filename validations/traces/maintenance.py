"""The worker's periodic tasks for traces."""

from django.utils import timezone

from validations.traces.llm_sampling import judge_due_traces
from validations.traces.receiver import purge_expired_traces


def run_trace_maintenance() -> None:
    judge_due_traces()
    purge_expired_traces(timezone.now())
