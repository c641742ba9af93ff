"""Loads a release's dump, unmigrated, into a new database of the vendor that the tests run on."""

import gzip
import hashlib
import json
import os
import sqlite3
from contextlib import closing, contextmanager
from typing import ClassVar
from urllib.parse import urlsplit

import psycopg
from django.db import connection

from tests.processes import run_validator

MIGRATE_SCRIPT = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
executor = MigrationExecutor(connection)
executor.migrate([tuple(name) for name in {names} if tuple(name) in executor.loader.graph.nodes])
"""


class StoredDatabase:
    def __init__(self, connect, variables):
        self.connect = connect
        self.variables = variables

    def run_validator(self, *arguments):
        return run_validator(*arguments, **self.variables)

    def migrate(self):
        process = self.run_validator("migrate")
        assert process.returncode == 0, process.stderr

    def rows(self, query):
        with closing(self.connect()) as database:
            return database.execute(query).fetchall()


class StoredSqliteDatabase(StoredDatabase):
    """Runs `validator migrate` once per distinct file content in this process, then copies the result."""

    migrated_files: ClassVar = {}  # SHA-256 of the unmigrated file -> {file name: migrated content}

    def __init__(self, path):
        super().__init__(
            lambda: sqlite3.connect(path), {"DATABASE_URL": "", "VALIDATOR_DATA_DIR": str(path.parent)}
        )
        self.path = path

    def migrate(self):
        digest = hashlib.sha256(self.path.read_bytes()).digest()
        if digest in self.migrated_files:
            for name, content in self.migrated_files[digest].items():
                self.path.with_name(name).write_bytes(content)
        else:
            super().migrate()
            paths = self.path.parent.glob(f"{self.path.name}*")  # includes the write-ahead log, if any
            self.migrated_files[digest] = {path.name: path.read_bytes() for path in paths}


@contextmanager
def load_dump(dump, directory):
    """Load `dump` and yield the unmigrated database and the row count of each of the product's tables."""
    file = directory / "validator.sqlite3"
    with closing(sqlite3.connect(file)) as source:
        source.executescript(gzip.decompress(dump.read_bytes()).decode())
        counts = {
            table: source.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in _list_tables(source)
            if table.startswith(("validations_", "evaluations_", "validator_project_"))
        }
        if connection.vendor == "sqlite":
            yield StoredSqliteDatabase(file), counts
        else:
            with _create_postgresql_database() as stored:
                _copy_tables(source, stored)
                yield stored, counts


def _list_tables(source):
    names = source.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return [name for [name] in names.fetchall() if name not in ("sqlite_sequence", "django_migrations")]


@contextmanager
def _create_postgresql_database():
    name = f"{connection.settings_dict['NAME']}_stored"
    server = urlsplit(os.environ["DATABASE_URL"])
    url = f"{server.scheme}://{server.netloc}/{name}?{server.query}".removesuffix("?")
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield StoredDatabase(lambda: psycopg.connect(url), {"DATABASE_URL": url})
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _copy_tables(source, stored):
    names = json.dumps(source.execute("SELECT app, name FROM django_migrations").fetchall())
    process = stored.run_validator("shell", "-c", MIGRATE_SCRIPT.format(names=names))
    assert process.returncode == 0, process.stderr
    with stored.connect() as target:
        target.execute("SET TIME ZONE 'UTC'")
        for table in _list_tables(source):
            rows = source.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{column[0]}"' for column in rows.description)
            with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        for table, last_id in source.execute(
            "SELECT name, seq FROM sqlite_sequence WHERE name != 'django_migrations'"
        ):
            target.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last_id + 1])
