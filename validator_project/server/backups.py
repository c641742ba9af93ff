"""Backs up and restores the embedded database with SQLite's online backup API."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from validations.domain.errors import InputError
from validator_project.server.database_lock import try_acquire_exclusive_lock


def back_up_database(target: Path) -> None:
    """Copy the database to `target`, which is created atomically. Safe while the portal runs."""
    if target.exists():
        raise InputError(f"{target} exists already. Give a new file name.")
    _copy_database(_get_database_path(), target)


def restore_database(source: Path) -> Path | None:
    """Replace the database with `source`. Return the previous database's new path, or None if there was none."""
    database = _get_database_path()
    if not try_acquire_exclusive_lock(settings.DATA_DIR):
        raise InputError("The database is in use. Stop the portal and any other command first.")
    _copy_database(source, staging_path := database.with_suffix(".restoring"))
    previous_path = database.with_name(f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}.sqlite3")
    for suffix in ("", "-wal", "-shm"):
        if (file_path := Path(f"{database}{suffix}")).exists():
            file_path.rename(f"{previous_path}{suffix}")
    staging_path.rename(database)
    return previous_path if previous_path.exists() else None


def _get_database_path() -> Path:
    if connection.vendor != "sqlite":
        raise InputError("This is for the embedded database. For PostgreSQL, use pg_dump and pg_restore.")
    return Path(connection.settings_dict["NAME"])


def _copy_database(source: Path, target: Path) -> None:
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as temporary_directory:
            (temporary_path := Path(temporary_directory, "draft")).touch(mode=0o600)
            with (
                closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as original,
                closing(sqlite3.connect(temporary_path)) as copy,
            ):
                original.backup(copy)
                copy.execute("PRAGMA journal_mode=DELETE")  # a single file, with no -wal or -shm
                copy.execute("SELECT count(*) FROM validations_job").fetchone()
                # Tasks are signed with one installation's key, and the sweep re-enqueues those still needed.
                with copy:
                    copy.execute("DELETE FROM django_q_ormq")
                if copy.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("it is damaged")
            temporary_path.replace(target)
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"{source} could not be copied as a Pipeline Validator database: {error}.") from None
