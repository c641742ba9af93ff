"""Rebuilds the SQLite file, whose free pages still hold redacted credentials and the texts of purged runs."""

from typing import Any

from django.db import migrations


def vacuum_database(_apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("VACUUM")
        schema_editor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Migration(migrations.Migration):
    atomic = False  # VACUUM cannot run in a transaction

    dependencies = [("evaluations", "0027_dismiss_marked_alerts")]

    operations = [migrations.RunPython(vacuum_database, migrations.RunPython.noop)]
