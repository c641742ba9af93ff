"""The job handler for campaigns."""

from django.db.models import Q, QuerySet

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.coverage import STATUSES_WITH_OUTPUT
from evaluations.campaigns.execution import run_campaign
from evaluations.campaigns.prices import estimate_remaining_scoring
from evaluations.campaigns.reports.report import CampaignReport
from evaluations.models import Campaign
from evaluations.runs.prices import estimate_remaining_work
from validations.domain.estimate import Estimate
from validations.jobs.handler import JobHandler
from validations.jobs.lease import Lease
from validations.models import Job, Status


class CampaignHandler(JobHandler[Campaign]):
    model = Campaign

    def run(self, lease: Lease[Campaign]) -> Status:
        return run_campaign(lease)

    def estimate_resume(self, job: Campaign) -> Estimate:
        return estimate_remaining_work(self.get_children_to_resume(job)) + estimate_remaining_scoring(job)

    def build_report(self, job: Campaign) -> CampaignReport:
        return CampaignReport(CampaignAnalysis(job))

    def build_awaited_filter(self, job: Campaign) -> Q:
        return Q(pk__in=job.get_awaited_runs())

    def get_children_to_resume(self, job: Campaign) -> QuerySet[Job]:
        """Return every run that `job` still awaits, including those it did not launch: its estimate covered them."""
        return Job.objects.filter(pk__in=job.get_awaited_runs().exclude(status__in=STATUSES_WITH_OUTPUT))

    def prepare_resume(self, job: Campaign) -> None:
        """Resume `job`, and raise to its budget that of each awaited run that has a lower one."""
        super().prepare_resume(job)
        if job.budget is not None:
            self.get_children_to_resume(job).filter(budget__lt=job.budget).update(budget=job.budget)
