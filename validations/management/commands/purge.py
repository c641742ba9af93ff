"""`validator purge`: delete the stale validations now."""

from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from validations import tasks
from validations.management import base
from validations.runs import retention


class Command(base.Command):
    help = (
        "Deletes the validations that have been stale for the retention period. The worker does this daily."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="list them, and delete nothing")

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["dry_run"]:
            return self.stdout.write(f"Validations deleted: {tasks.purge()}")
        stale_uuids = list(retention.find_expired_runs(timezone.now()).values_list("uuid", flat=True))
        return self.stdout.write(
            "\n".join([*map(str, stale_uuids), f"Validations that would be deleted: {len(stale_uuids)}"])
        )
