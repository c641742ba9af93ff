"""Database setup: migrations, the first admin, the schedules and the examples."""

import secrets
from importlib.resources import files
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils.module_loading import import_string
from django_q.models import Schedule
from filelock import BaseFileLock, FileLock

from validations.models import Workflow
from validator_project.environment import env
from validator_project.server.schedules import SCHEDULED_TASKS

PROJECT_APPS = ("validator_project", "validations", "evaluations")
EXAMPLE_LOADERS = ("validations.examples.load_examples", "evaluations.campaigns.example.load_examples")


def migrate_database() -> None:
    with _get_setup_lock():
        if connection.vendor == "sqlite":
            Path(connection.settings_dict["NAME"]).touch(mode=0o600)
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        if env.bool("VALIDATOR_EXAMPLES", True) and not (User.objects.exists() or Workflow.objects.exists()):
            with transaction.atomic():
                for loader in EXAMPLE_LOADERS:
                    import_string(loader)()


def _get_setup_lock() -> BaseFileLock:
    return FileLock(settings.DATA_DIR / "set-up.lock")


def get_applied_migrations() -> set[tuple[str, str]]:
    """Return the migrations applied to the embedded database, without creating its file."""
    if not Path(connection.settings_dict["NAME"]).exists():
        return set()
    return set(MigrationRecorder(connection).applied_migrations())


def get_shipped_migrations() -> set[tuple[str, str]]:
    """Return the migrations of PROJECT_APPS from their file names, since importing them would slow every command.

    Third-party migrations are omitted, because they run before these.
    """
    return {
        (app, file.name.removesuffix(".py"))
        for app in PROJECT_APPS
        for file in (files(app) / "migrations").iterdir()
        if file.name[0].isdigit()
    }


def prepare_site() -> str | None:
    """Register the schedules and create the first admin. Return the password only if this call generated it."""
    with _get_setup_lock():
        for name, task in SCHEDULED_TASKS.items():
            call = {"func": "validator_project.server.schedules.run_scheduled_task", "args": repr((name,))}
            Schedule.objects.update_or_create(name=name, defaults={**call, "schedule_type": task.period})
        if User.objects.exists():
            return None
        configured_password = env.str("VALIDATOR_ADMIN_PASSWORD", "")
        password = configured_password or secrets.token_urlsafe(12)
        User.objects.create_superuser("admin", password=password)
        return None if configured_password else password
