"""Scores that were computed elsewhere, on their own scale."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import CellKey, CellResult, get_latest_scores
from evaluations.campaigns.measures.base import Measure
from evaluations.campaigns.options import CampaignOptions
from evaluations.models import Campaign, ImportedCriterion, ImportedScore
from validations.domain.content.tags import Json
from validations.jobs.lease import Lease
from validations.models import Status, Workflow


class ImportedMeasure(Measure):
    supported_options = frozenset()
    reads_runs = False

    def __init__(self, name: str) -> None:
        self.key = self.name = name

    def get_attempts(self) -> QuerySet[ImportedScore]:
        return ImportedScore.objects.filter(criterion__name=self.key)

    def get_results(
        self, workflows: Collection[Workflow], voice: Json, *, fresh: bool
    ) -> dict[CellKey, CellResult]:
        return get_latest_scores(self.key, workflows)

    def configure_campaign(self, campaign: Campaign, options: CampaignOptions) -> None:
        campaign.lower_is_better = ImportedCriterion.objects.get(name=self.key).lower_is_better

    def score_entries(self, lease: Lease[Campaign]) -> Status:
        return Status.COMPLETED  # the entries were created with their scores

    def describe_scale(self, campaign: Campaign) -> str:
        if campaign.lower_is_better:
            return _("Imported scores “%(name)s”. Lower is better.") % {"name": self.key}
        return _("Imported scores “%(name)s”. Higher is better.") % {"name": self.key}
