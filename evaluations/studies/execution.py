"""Executes a study: waits for its runs, then determines which of them count."""

from django.db.models import Exists, F, OuterRef, Q

from evaluations.models import Study
from evaluations.runs.waits import await_runs, build_failure, pause_if_child_paused
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.highlights import select_highlights
from validations.domain.content.tags import Json
from validations.jobs.lease import JobStopped, Lease
from validations.models import Reason, Status, StepSummary


def run_study(lease: Lease[Study]) -> Status:
    study = lease.job
    await_runs(lease, study.get_runs(counted=False))
    pause_if_child_paused(study)
    with lease.write_transaction():
        mark_counted_runs(study)
    analysis = StudyAnalysis(study)
    columns = compute_study_columns(analysis)
    lease.check_active()
    with lease.write_transaction():
        Study.objects.filter(pk=study.pk).update(**columns)
    if analysis.gaps and not analysis.runs:
        raise build_failure(study.get_runs())
    if analysis.gaps or study.get_runs().filter(status=Status.PARTIAL).exists():
        raise JobStopped(Status.PARTIAL, Reason.GAPS)
    return Status.COMPLETED


def compute_study_columns(analysis: StudyAnalysis) -> dict[str, Json]:
    """Return what is stored with a concluded study, so that its page and the lists open no run."""
    return {"highlights": select_highlights(analysis), "to_fix": [step.name for step in analysis.to_fix]}


def mark_counted_runs(study: Study) -> None:
    """Mark each run whose steps all have a result. A step with at least as many judge failures as results has none."""
    rows = StepSummary.objects.filter(run=OuterRef("uuid"))
    unjudged_steps = rows.filter(
        unread__gt=0, unread__gte=F("better") + F("same") + F("worse") + F("undecided")
    )
    complete_runs = study.get_runs().filter(
        Exists(rows), Q(status=Status.COMPLETED) | Q(~Exists(unjudged_steps), status=Status.PARTIAL)
    )
    study.members.filter(validation__in=complete_runs.values("pk")).update(counted=True)
