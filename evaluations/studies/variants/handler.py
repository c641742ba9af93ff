"""The job handler for variants."""

from evaluations.models import DeletedVariant, Variant
from evaluations.runs.prices import estimate_remaining_work
from evaluations.studies.variants.estimate import estimate_variant_remainder
from evaluations.studies.variants.execution import run_variant
from evaluations.studies.variants.report import VariantReport
from evaluations.studies.variants.suggestion import run_suggestion
from validations.domain.estimate import Estimate
from validations.jobs.handler import JobHandler
from validations.jobs.lease import Lease
from validations.models import Status


class VariantHandler(JobHandler[Variant]):
    model = Variant

    def run(self, lease: Lease[Variant]) -> Status:
        return run_suggestion(lease) if lease.job.is_suggestion_only else run_variant(lease)

    def estimate_resume(self, job: Variant) -> Estimate:
        return estimate_remaining_work(self.get_children_to_resume(job)) + estimate_variant_remainder(job)

    def build_report(self, job: Variant) -> VariantReport:
        return VariantReport(job)

    def delete(self, job: Variant) -> None:
        """Keep a DeletedVariant, so that deletion lowers no try number and frees no held-out project."""
        prompt = job.change.get("prompt", "") if job.written_from else ""
        if job.try_number or prompt:
            record = DeletedVariant.objects.create(
                workflow=job.baseline.workflow, prompt=prompt, written_from=job.written_from
            )
            if job.try_number:
                record.tried_runs.set(job.trials.values_list("baseline", flat=True))
        super().delete(job)
