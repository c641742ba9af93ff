"""The job handler for studies."""

from django.db.models import Q

from evaluations.models import Study, Variant
from evaluations.runs.prices import estimate_remaining_work
from evaluations.studies.execution import run_study
from evaluations.studies.notify import notify_study_ended
from evaluations.studies.reports.report import StudyReport
from validations.domain.estimate import Estimate
from validations.jobs import control
from validations.jobs.handler import JobHandler
from validations.jobs.lease import Lease
from validations.models import Status


class StudyHandler(JobHandler[Study]):
    model = Study
    notifies_for_children = True

    def run(self, lease: Lease[Study]) -> Status:
        return run_study(lease)

    def estimate_resume(self, job: Study) -> Estimate:
        return estimate_remaining_work(self.get_children_to_resume(job))

    def can_make_progress(self, job: Study) -> bool:
        """Return False if the only gaps of `job` are runs that were recorded without their last steps."""
        if job.status != Status.PARTIAL:
            return True
        return (
            job.get_runs(counted=False).exists() or job.get_runs().exclude(status=Status.COMPLETED).exists()
        )

    def on_job_ended(self, job: Study) -> None:
        notify_study_ended(job)

    def build_report(self, job: Study) -> StudyReport:
        return StudyReport(job)

    def build_awaited_filter(self, job: Study) -> Q:
        return Q(pk__in=job.members.filter(counted=False).values("validation"))

    def delete(self, job: Study) -> None:
        for variant in Variant.objects.filter(Q(baseline=job) | Q(rival=job)):
            control.delete_job(variant)
        super().delete(job)
