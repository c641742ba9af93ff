"""Preprocessing for the `validator` command: top-level help, version and database preparation."""

import sys
import textwrap
from importlib.metadata import version

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import get_commands, load_command_class
from django.db import connection

from validations.management.database import describe_database
from validator_project.server import bootstrap
from validator_project.server.database_lock import acquire_shared_lock

# Commands that need the database unmigrated, or no database.
COMMANDS_WITHOUT_SETUP = {
    *("check", "migrate", "makemigrations", "showmigrations", "sqlmigrate"),
    *("makemessages", "compilemessages", "restore"),
}
# Commands that create the embedded database if it is missing. Every other command requires it to exist.
DATABASE_CREATING_COMMANDS = {
    *("start", "worker", "validate", "compare", "ratings", "sync_personalities", "token"),
    *("createsuperuser", "loaddata", "runserver", "qcluster"),
}
# Commands that print the database name themselves, after the job's UUID, which must be the first line of stderr.
JOB_COMMANDS = {"validate", "compare", "ratings", "resume", "try"}

THIRD_PARTY_COMMAND_SUMMARIES = {
    "axes_reset": "Lifts the locks that follow five wrong passwords.",
    "check": "With --deploy, checks the settings of a shared server.",
    "migrate": "Brings the database up to this version, as `start` does.",
}
HIDDEN_COMMANDS = {"worker"}


def get_help_or_version(arguments: list[str]) -> str:
    """Return the version or the command list if `arguments` requests it, else an empty string."""
    if arguments in (["version"], ["--version"]):
        return version("pipeline-validator")
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        return _format_command_list()
    return ""


def _format_command_list() -> str:
    summaries = {
        name: load_command_class(app, name).help.split(". ")[0].removesuffix(".") + "."
        for name, app in get_commands().items()
        if app in bootstrap.PROJECT_APPS and name not in HIDDEN_COMMANDS
    }
    lines = ["Usage: validator COMMAND [OPTIONS]", ""]
    for name, summary in sorted((summaries | THIRD_PARTY_COMMAND_SUMMARIES).items()):
        lines += textwrap.wrap(summary, 100, initial_indent=f"  {name:20}", subsequent_indent=" " * 22)
    lines += [
        "",
        "A command's options: validator COMMAND --help. Django's commands: validator help --commands.",
    ]
    return "\n".join(lines)


def prepare_database(arguments: list[str]) -> None:
    """Prepare the database for the command in `arguments`. PostgreSQL is migrated only by `start` or `migrate`."""
    command = arguments[0]
    if (
        command not in get_commands()
        or command in COMMANDS_WITHOUT_SETUP
        or {"-h", "--help"} & set(arguments)
    ):
        return
    if connection.vendor == "sqlite":
        _open_embedded_database(command)
    if command not in JOB_COMMANDS and command != "worker":
        print(f"Database: {describe_database()}", file=sys.stderr)


def _open_embedded_database(command: str) -> None:
    acquire_shared_lock(settings.DATA_DIR)
    applied = bootstrap.get_applied_migrations()
    if not applied and command not in DATABASE_CREATING_COMMANDS:
        raise ImproperlyConfigured(
            f"there is no database at {describe_database()}. "
            "Set VALIDATOR_DATA_DIR or DATABASE_URL as they are set for the portal."
        )
    # A backup made before an upgrade must hold the database as it was.
    if command != "backup" and not bootstrap.get_shipped_migrations() <= applied:
        bootstrap.migrate_database()
