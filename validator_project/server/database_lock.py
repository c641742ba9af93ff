"""Keeps `restore` from replacing a database that another process has open. Locks last until the process ends."""

from functools import cache
from pathlib import Path

from filelock import ReadWriteLock, Timeout


def acquire_shared_lock(data_directory: Path) -> None:
    _get_lock(data_directory).acquire_read()


def try_acquire_exclusive_lock(data_directory: Path) -> bool:
    """Acquire the exclusive lock without blocking. Return False if another process holds a lock."""
    try:
        _get_lock(data_directory).acquire_write(blocking=False)
    except Timeout:
        return False
    return True


@cache  # keeps a reference, since a garbage-collected lock is released
def _get_lock(data_directory: Path) -> ReadWriteLock:
    return ReadWriteLock(data_directory / "in-use.lock")
