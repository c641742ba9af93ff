"""The job handler for rating imports."""

from evaluations.models.review import RatingImport
from evaluations.reviews.agreement import refresh_agreements
from evaluations.reviews.execution import estimate_unscored_ratings, score_ratings
from evaluations.reviews.imports import reassign_shared_ratings
from validations.domain.estimate import Estimate
from validations.jobs.handler import JobHandler
from validations.jobs.lease import Lease
from validations.models import Status


class RatingImportHandler(JobHandler[RatingImport]):
    model = RatingImport

    def run(self, lease: Lease[RatingImport]) -> Status:
        return score_ratings(lease)

    def estimate_resume(self, job: RatingImport) -> Estimate:
        return estimate_unscored_ratings(job)

    def delete(self, job: RatingImport) -> None:
        agreement_ids = job.get_agreement_ids()
        reassign_shared_ratings(job)
        super().delete(job)
        refresh_agreements(agreement_ids)
