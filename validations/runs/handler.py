"""The job handler for validations."""

from validations.domain.estimate import Estimate
from validations.jobs.handler import JobHandler, get_handler
from validations.jobs.lease import Lease
from validations.models import ScoreSummary, Status, StepSummary, Validation
from validations.reports.report import RunReport
from validations.runs.estimate import estimate_run_remainder
from validations.runs.execution import run_validation
from validations.runs.notify import notify_run_ended


class ValidationHandler(JobHandler[Validation]):
    model = Validation

    def run(self, lease: Lease[Validation]) -> Status:
        return run_validation(lease)

    def estimate_resume(self, job: Validation) -> Estimate:
        return estimate_run_remainder(job)

    def delete(self, job: Validation) -> None:
        """Delete `job`. Unlike the purge, also remove it from its workflow's weekly metrics."""
        super().delete(job)
        StepSummary.objects.filter(run=job.uuid).delete()
        ScoreSummary.objects.filter(run=job.uuid).update(run_deleted=True)

    def on_job_ended(self, job: Validation) -> None:
        is_notified_by_parent = job.parent and get_handler(job.parent).notifies_for_children
        if not (job.is_replay or is_notified_by_parent):
            notify_run_ended(job)

    def build_report(self, job: Validation) -> RunReport:
        return RunReport(job)
