"""Credentials that 0.2.0 stored from traces are masked by migration."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from tests.stored.loading import load_dump

DUMP = Path(__file__).parent / "0.2.0" / "database.sql.gz"
PASSWORD, URL_PASSWORD = "swordfish", "Otter42marble"
TRACED_RUN_ID = 101
LEAKING_TEXT = f"minutes (db://app:{URL_PASSWORD}@db.example)"
# The first password is recognised only by the name of its field in the span. The brief holds it without that name.
LEAKS = [
    f"""UPDATE validations_storedspan
        SET fields = replace(fields, '"input": null', '"input": {{"pwd": "{PASSWORD}"}}')""",
    f"""UPDATE validations_validation SET brief = replace(brief, '"sector"', '"context": "{PASSWORD}", "sector"')
        WHERE job_ptr_id = {TRACED_RUN_ID}""",
    f"""UPDATE validations_version SET content = replace(content, 'minutes', '{LEAKING_TEXT}')
        WHERE validation_id = {TRACED_RUN_ID}""",
    f"""UPDATE validations_inspection SET changes = replace(changes, 'minutes', 'minutes {URL_PASSWORD}')
        WHERE version_id IN (SELECT id FROM validations_version WHERE validation_id = {TRACED_RUN_ID})""",
]


def dump_tables(stored):
    tables = ("storedspan", "validation", "version", "inspection")
    return {table: repr(stored.rows(f"SELECT * FROM validations_{table}")) for table in tables}


def list_leaking_tables(stored):
    return [table for table, rows in dump_tables(stored).items() if PASSWORD in rows or URL_PASSWORD in rows]


def test_credentials_are_masked_in_spans_and_in_their_copies(db, tmp_path):
    with load_dump(DUMP, tmp_path) as (stored, _counts):
        with closing(stored.connect()) as database:
            for statement in LEAKS:
                database.execute(statement)
            database.commit()
        assert list_leaking_tables(stored) == ["storedspan", "validation", "version", "inspection"]

        stored.migrate()

        assert list_leaking_tables(stored) == []
        query = (
            f"SELECT content FROM validations_version WHERE validation_id = {TRACED_RUN_ID} AND position = 0"
        )
        assert (
            "40 minutes (db://app:••••••@db.example) in a hot oven"
            in json.loads(stored.rows(query)[0][0])["|MC0|"]
        )


@pytest.mark.sqlite_only
@pytest.mark.parametrize("is_migrated", [False, True], ids=["before_upgrade", "after_upgrade"])
def test_deleted_text_is_not_left_in_the_database_file(db, tmp_path, is_migrated):
    statements = [
        f"CREATE TABLE purged AS SELECT replace(hex(zeroblob(200000)), '00', '{URL_PASSWORD}')",
        "DROP TABLE purged",
    ]
    with load_dump(DUMP, tmp_path) as (stored, _counts):
        if not is_migrated:
            with closing(stored.connect()) as database:
                database.executescript(";".join(["PRAGMA secure_delete=OFF", *statements]))
        stored.migrate()
        if is_migrated:
            script = (
                f"from django.db import connection\nfor sql in {statements}: connection.cursor().execute(sql)"
            )
            assert stored.run_validator("shell", "-c", script).returncode == 0
    assert not any(URL_PASSWORD.encode() in path.read_bytes() for path in tmp_path.glob("*.sqlite3*"))
