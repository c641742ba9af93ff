"""The `validator` command."""

import atexit
import gc
import io
import os
import resource
import sys
from contextlib import suppress

lazy import django
lazy from django.core.exceptions import ImproperlyConfigured
lazy from django.core.management import execute_from_command_line
lazy from django.db import DatabaseError

lazy from validator_project import command_line

OPEN_FILE_LIMIT = 8192


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "validator_project.settings")
    # Django and an SDK load about 400,000 permanent objects. A high threshold avoids GC pauses during calls.
    gc.set_threshold(600_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    _raise_open_file_limit()
    arguments = sys.argv[1:]
    try:
        django.setup()
        if text := command_line.get_help_or_version(arguments):
            print(text)
            return
        command_line.prepare_database(arguments)
    except (ImproperlyConfigured, DatabaseError, OSError) as error:
        print(f"Pipeline Validator cannot start: {error}", file=sys.stderr)
        sys.exit(2)
    execute_from_command_line(["validator", *arguments])


def _raise_open_file_limit() -> None:
    """Raise the soft RLIMIT_NOFILE. Each call in flight holds a socket, and the default is 1,024 or less."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    target_limit = (
        OPEN_FILE_LIMIT if hard_limit == resource.RLIM_INFINITY else min(OPEN_FILE_LIMIT, hard_limit)
    )
    if soft_limit < target_limit:
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (target_limit, hard_limit))


if __name__ == "__main__":
    main()
