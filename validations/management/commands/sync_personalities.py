"""`validator sync_personalities`: read the team's Google Sheet now."""

from typing import Any

from validations.management import base
from validations.sheets.client import SheetError
from validations.sheets.personalities import sync_personalities


class Command(base.Command):
    help = "Copies the personalities from the team's Google Sheet. The worker does this hourly."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self.stdout.write(str(sync_personalities()))
        except SheetError as error:
            self.exit_with_error(base.ExitCode.FAILED, str(error))
