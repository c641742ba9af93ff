"""The models of one run and of its inputs."""

from validations.domain.trace_outcome import TraceOutcome
from validations.models.archive import WeekArchive
from validations.models.catalog import Criterion, Personality, Project, SheetSync, Workflow
from validations.models.edits import Inspection, Reading, ReferenceMatch, StoredAlert
from validations.models.job import Job, Reason, Status, Worker
from validations.models.ledger import Batch, Budget, Price, Reservation, Spend
from validations.models.run import Evaluation, Hold, Sample, Validation, Version
from validations.models.summaries import ScoreSummary, StepSummary
from validations.models.trace import StoredSpan, Trace, TraceSetting

__all__ = [
    "Batch",
    "Budget",
    "Criterion",
    "Evaluation",
    "Hold",
    "Inspection",
    "Job",
    "Personality",
    "Price",
    "Project",
    "Reading",
    "Reason",
    "ReferenceMatch",
    "Reservation",
    "Sample",
    "ScoreSummary",
    "SheetSync",
    "Spend",
    "Status",
    "StepSummary",
    "StoredAlert",
    "StoredSpan",
    "Trace",
    "TraceOutcome",
    "TraceSetting",
    "Validation",
    "Version",
    "WeekArchive",
    "Worker",
    "Workflow",
]
