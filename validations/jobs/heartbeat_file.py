"""A local heartbeat that needs no database: a file that the process locks and touches."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Self
from uuid import uuid4

from filelock import FileLock, Timeout

STALE_AFTER_SECONDS = 20


class HeartbeatFile:
    def __init__(self, data_directory: Path, name: str) -> None:
        self.name = name
        self.path = data_directory / f"{name}.heartbeat"
        self.lock = FileLock(self.path, mode=0o600, thread_local=False)

    @classmethod
    def create(cls, data_directory: Path) -> Self:
        """Create and lock this process's file. The operating system releases the lock on any exit."""
        file = cls(data_directory, f"{os.getpid()}-{uuid4().hex}")
        file.lock.acquire()
        file.touch()
        return file

    @classmethod
    def find(cls, data_directory: Path, pid: int | str = "*") -> list[Self]:
        return [cls(data_directory, path.stem) for path in data_directory.glob(f"{pid}-*.heartbeat")]

    def touch(self) -> None:
        with suppress(OSError):
            os.utime(self.path)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self.lock.release()

    @property
    def is_fresh(self) -> bool:
        """True if the file was touched recently. False if the process is frozen or on another machine."""
        try:
            return time.time() - self.path.stat().st_mtime < STALE_AFTER_SECONDS
        except OSError:
            return False

    def has_process_ended(self) -> bool:
        """Return True if the file exists and is unlocked. Always False for a process on another machine."""
        try:
            if not self.path.exists():
                return False
            with self.lock.acquire(blocking=False):
                return True
        except Timeout, OSError:
            return False
