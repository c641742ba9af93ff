"""The app's configuration."""

from typing import TYPE_CHECKING, Any

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from validations.jobs.handler import JobHandler


class ValidationsConfig(AppConfig):
    name = "validations"
    verbose_name = _("Validations")

    def get_job_handlers(self) -> list[JobHandler[Any]]:
        from validations.runs.handler import ValidationHandler

        return [ValidationHandler()]
