"""The app's configuration."""

from typing import TYPE_CHECKING, Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from validations.jobs.handler import JobHandler


class EvaluationsConfig(AppConfig):
    name = "evaluations"
    verbose_name = _("Campaigns and reviews")

    def ready(self) -> None:
        post_migrate.connect(_upgrade_after_migration, sender=self)

    def get_job_handlers(self) -> list[JobHandler[Any]]:
        from evaluations.campaigns.handler import CampaignHandler
        from evaluations.reviews.handler import RatingImportHandler
        from evaluations.studies.handler import StudyHandler
        from evaluations.studies.variants.handler import VariantHandler

        return [CampaignHandler(), RatingImportHandler(), StudyHandler(), VariantHandler()]


def _upgrade_after_migration(using: str, plan: object = None, **_signal: object) -> None:
    """Upgrade the stored results once every migration is applied, since analysis uses the current models."""
    # Django inspects this module's members before the models load, which would resolve a `lazy import`.
    from django.db.migrations.executor import MigrationExecutor

    from evaluations.campaigns.execution import refresh_stored_winners
    from evaluations.studies.reanalysis import upgrade_stored_runs

    if plan is None:  # `flush` sends the signal too
        return
    executor = MigrationExecutor(connections[using])
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        upgrade_stored_runs()
        if plan:
            refresh_stored_winners()
