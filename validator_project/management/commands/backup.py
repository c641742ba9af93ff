"""`validator backup`: copy the embedded database."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from validations.management import base
from validator_project.server.backups import back_up_database


class Command(base.Command):
    help = "Copies the embedded database to a new file. The portal can keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        back_up_database(file)
        self.stdout.write(f"Saved to {file}")
