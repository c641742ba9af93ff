"""`validator restore`: replace the embedded database with a backup."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from validations.management import base
from validations.management.database import describe_database
from validator_project.server.backups import restore_database


class Command(base.Command):
    help = "Replaces the embedded database with a backup, and keeps the one that it replaces."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        self.print_note(f"Database: {describe_database()}")
        previous_path = restore_database(file)
        self.stdout.write(
            f"Restored. The earlier database is kept as {previous_path}" if previous_path else "Restored."
        )
