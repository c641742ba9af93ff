"""The site's app configuration. This app owns the API tokens and the roles."""

from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class SiteConfig(AppConfig):
    name = "validator_project"
    verbose_name = _("Access")

    def ready(self) -> None:
        from validator_project.roles import create_roles

        post_migrate.connect(create_roles, sender=self)
