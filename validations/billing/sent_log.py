"""A write-ahead log of the reserved calls that were sent, so that a crash is not charged for the others.

It is a file because the event loop appends to it, and must never wait for the database.
"""

import time
from pathlib import Path
from uuid import UUID

from django.conf import settings

MAX_AGE_SECONDS = 7 * 24 * 3600


class SentLog:
    """The ids of the reservations whose request was written to a connection, under one lease."""

    def __init__(self, lease_token: UUID) -> None:
        self.path = _get_directory() / str(lease_token)
        self.path.parent.mkdir(exist_ok=True)
        self.file = self.path.open("ab", buffering=0)

    def append(self, reservation_id: int) -> None:
        self.file.write(b"%d\n" % reservation_id)

    def delete(self) -> None:
        self.file.close()
        self.path.unlink(missing_ok=True)


def read_sent_ids(lease_token: UUID | None) -> set[int] | None:
    """Return the ids logged under `lease_token`, or None if this host has no log for it."""
    try:
        return set(map(int, (_get_directory() / str(lease_token)).read_bytes().split()))
    except OSError, ValueError:
        return None


def delete_expired_logs() -> None:
    """Delete the logs left by killed processes, once they are older than MAX_AGE_SECONDS."""
    for path in _get_directory().glob("*"):
        if path.stat().st_mtime < time.time() - MAX_AGE_SECONDS:
            path.unlink(missing_ok=True)


def _get_directory() -> Path:
    return Path(settings.DATA_DIR) / "sent-calls"
