"""The file formats of recorded runs. To add one, write its RunReader and list it in READERS."""

from django.utils.translation import gettext as _

from validations.intake.files import build_file_kind_error
from validations.intake.kinds import FileKind, detect_binary_kind
from validations.intake.recorded.formats.base import RunReader
from validations.intake.recorded.formats.json_lines import JsonLinesReader
from validations.intake.recorded.formats.trace_csv import TraceCsvReader

HEAD_BYTES = 65_536
# The first match wins. JsonLinesReader is last, because it accepts any text.
READERS: list[RunReader] = [
    TraceCsvReader(),
    JsonLinesReader(),
]


def find_reader(data: bytes, name: str) -> RunReader:
    """Return the first reader that matches the file `name`, or raise InputError."""
    for reader in READERS:
        if reader.matches_file(name, data[:HEAD_BYTES]):
            return reader
    raise build_file_kind_error(name, detect_binary_kind(data) or FileKind.ZIP, _("a zip or JSON Lines"))


def list_upload_suffixes() -> list[str]:
    return [".zip", *(suffix for reader in reversed(READERS) for suffix in reader.suffixes)]


def list_searched_suffixes() -> list[str]:
    """Return the suffixes of the files that are read when they are found in a directory or a zip."""
    return [".zip", *(suffix for reader in READERS for suffix in reader.searched_suffixes)]
