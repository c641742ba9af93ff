"""A common interface for files and directories, on disk or in memory."""

import os
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from django.utils.translation import gettext as _

from validations.intake.archives import SYSTEM_FILE_PATTERN
from validations.intake.files import MEGABYTE, build_input_error, read_bytes

MAX_DIRECTORY_BYTES = 200 * MEGABYTE


class FileNode(Protocol):
    name: str
    is_directory: bool

    def read(self) -> bytes: ...

    def list_children(self) -> list[FileNode]:
        """Return the children sorted by name, without hidden, temporary and OS metadata files."""


def _is_ignored_name(name: str) -> bool:
    return name.startswith((".", "~$", "__")) or name.endswith("~") or bool(SYSTEM_FILE_PATTERN.search(name))


class DiskNode:
    def __init__(self, path: Path, root: DiskNode | None = None) -> None:
        self.path = path
        # A name that is not UTF-8 could not be stored.
        name = os.fsencode(path.name if root else path.resolve().name).decode(errors="replace")
        self.name = unicodedata.normalize("NFC", name)
        self.is_directory = os.path.isdir(path)  # noqa: PTH112 (is_dir raises on a name that is too long)
        self.root = root or self
        self.bytes_read = 0

    def read(self) -> bytes:
        if self.root.bytes_read > MAX_DIRECTORY_BYTES:
            message = _("the runs weigh more than %(limit)d MB. Give fewer at a time.")
            raise build_input_error(self.root.name, message % {"limit": MAX_DIRECTORY_BYTES // MEGABYTE})
        data = read_bytes(self.path)
        self.root.bytes_read += len(data)
        return data

    def list_children(self) -> list[FileNode]:
        try:
            paths = sorted(self.path.iterdir())
        except OSError as error:
            raise build_input_error(
                str(self.path), _("cannot be read (%(cause)s).") % {"cause": error.strerror}
            ) from None
        return [DiskNode(path, self.root) for path in paths if not _is_ignored_name(path.name)]


class InMemoryNode:
    """An in-memory file (`content` is its bytes) or directory (`content` maps paths to bytes)."""

    def __init__(self, name: str, content: bytes | Mapping[str, bytes]) -> None:
        self.name = name
        self.content = content
        self.is_directory = not isinstance(content, bytes)

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else b""

    def list_children(self) -> list[FileNode]:
        items: list[FileNode] = []
        directories: dict[str, dict[str, bytes]] = {}
        for path, data in ({} if isinstance(self.content, bytes) else self.content).items():
            name, slash, rest = path.partition("/")
            if slash:
                directories.setdefault(name, {})[rest] = data
            else:
                items.append(InMemoryNode(name, data))
        items += [InMemoryNode(name, files) for name, files in directories.items()]
        return sorted((item for item in items if not _is_ignored_name(item.name)), key=lambda item: item.name)
