"""Decodes input files to text or JSON, with size limits and user-facing errors."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding
from django.utils.translation import gettext as _

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.intake.kinds import FileKind, detect_binary_kind, detect_text_kind

MEGABYTE = 1024 * 1024
MAX_BYTES = 50 * MEGABYTE
MAX_JSON_DEPTH = 64
MAX_JSON_VALUES = 2_000_000
MAX_UNZIPPED_BYTES = 100 * MEGABYTE

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# PostgreSQL cannot store NUL or lone surrogates. They are rejected on SQLite too, for consistency.
UNSTORABLE_CHARACTER = re.compile("[\x00\ud800-\udfff]")
JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
# Concatenated files keep their byte order marks.
ROW_START = re.compile(r"[^\s\ufeff]")


def build_input_error(location: str, message: str) -> InputError:
    """Return an InputError for `message` at `location`: a file name, optionally with a line or a field."""
    return InputError(_("%(place)s: %(fault)s") % {"place": location, "fault": message})


def format_line_location(name: str, line: int) -> str:
    return _("%(name)s, line %(line)d") % {"name": name, "line": line}


def build_file_kind_error(name: str, kind: FileKind, expected: str) -> InputError:
    """Return the error for a file of the wrong `kind`. `expected` is user-facing text, such as "CSV or xlsx"."""
    message = _("this is %(kind)s. Give %(expected)s instead.")
    return build_input_error(name, message % {"kind": kind.label, "expected": expected})


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise build_input_error(str(path), _("there is no such file. Check the path.")) from None
    except OSError as error:
        if path.is_dir():
            raise build_input_error(str(path), _("this is a folder. Give the path of a file.")) from None
        raise build_input_error(
            str(path), _("cannot be read (%(cause)s).") % {"cause": error.strerror}
        ) from None
    check_size(data, str(path))
    return data


def check_size(data: bytes, name: str) -> None:
    if len(data) > MAX_BYTES:
        message = _("the file is larger than %(limit)d MB. Split it into smaller files.")
        raise build_input_error(name, message % {"limit": MAX_BYTES // MEGABYTE})


def read_text(data: bytes, name: str) -> str:
    check_size(data, name)
    if kind := detect_binary_kind(data):
        raise build_file_kind_error(name, kind, _("a text file"))
    # Use the order of `encodings`: the library's ranking misdetects a short UTF-8 "€" as cp1252.
    encodings = _list_candidate_encodings(data)
    matches = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    if not matches:
        raise build_input_error(name, _("this is not a text file that can be read. Save it as UTF-8."))
    return str(min(matches, key=lambda match: encodings.index(match.encoding)))


def _list_candidate_encodings(data: bytes) -> list[str]:
    """Return the encodings to try, in order.

    An HTML page may declare one. A declared Latin-1 or ASCII means cp1252, as in browsers.
    """
    declared = any_specified_encoding(data) if data.lstrip().startswith(b"<") else None
    if declared is None or declared in (*ENCODINGS, "latin_1", "ascii"):
        return ENCODINGS
    return ["utf_8", declared]


class _DuplicateKeyMarker(str):
    """Placeholder for an object with this duplicate key, so that `check_json` can report its location."""


def _build_object(pairs: list[tuple[str, Json]]) -> Json:
    fields = dict(pairs)
    if len(fields) == len(pairs):
        return fields
    return _DuplicateKeyMarker(Counter(key for key, _value in pairs).most_common(1)[0][0])


def read_json(data: bytes, name: str) -> Json:
    text = _decode_json_text(data, name, FileKind.JSON)
    with _convert_parse_errors(text, name, FileKind.JSON):
        value = json.loads(text, object_pairs_hook=_build_object)
    check_json(value, name)
    return value


def read_json_lines(data: bytes, name: str) -> list[tuple[int, Json]]:
    """Return (line number, row) pairs. A row may span several lines, and a top-level list gives a row per item."""
    text = _decode_json_text(data, name, FileKind.JSON_LINES)
    decoder = json.JSONDecoder(object_pairs_hook=_build_object)
    rows: list[tuple[int, Json]] = []
    line, start, end = 1, 0, 0
    while match := ROW_START.search(text, end):
        line += text.count("\n", start, match.start())
        start = match.start()
        with _convert_parse_errors(text, name, FileKind.JSON_LINES, row_start=start):
            value, end = decoder.raw_decode(text, start)
        check_json(value, format_line_location(name, line))
        rows += [(line, row) for row in (value if isinstance(value, list) else [value])]
    return rows


def _decode_json_text(data: bytes, name: str, expected: FileKind) -> str:
    if kind := detect_binary_kind(data):
        raise build_file_kind_error(name, kind, str(expected.label))
    text = read_text(data, name).replace("\r\n", "\n").replace("\r", "\n")
    # Strip a Markdown code fence, as copied from a chat, preserving line numbers.
    text = re.sub(r"\A\s*?```\w*\n(.*)```\s*\Z", r"\n\1", text, flags=re.DOTALL)
    if not text.strip():
        raise build_input_error(name, _("the file is empty. It should hold JSON."))
    # Counted before parsing, which takes about 30 times the file's size in memory.
    if (
        _count_separators(text) > MAX_JSON_VALUES
        and _count_separators(JSON_STRING.sub("", text)) > MAX_JSON_VALUES
    ):
        raise _build_value_limit_error(name)
    return text


@contextmanager
def _convert_parse_errors(
    text: str, name: str, expected: FileKind, row_start: int | None = None
) -> Iterator[None]:
    """Convert JSON parser exceptions to InputError."""
    try:
        yield
    except json.JSONDecodeError as error:
        if (kind := detect_text_kind(text)) and kind not in (FileKind.JSON, expected):
            raise build_file_kind_error(name, kind, str(expected.label)) from None
        line, column = error.lineno, error.colno
        # A truncated row is detected only at the start of the next one.
        if row_start is not None and column == 1 and error.pos > row_start:
            preceding_text = text[: error.pos].rstrip()
            line, column = preceding_text.count("\n") + 1, len(preceding_text) - preceding_text.rfind("\n")
        message = _(
            "invalid JSON at line %(line)d, column %(column)d. Check the commas, brackets and double quotes there."
        )
        raise build_input_error(name, message % {"line": line, "column": column}) from None
    except RecursionError:
        raise _build_depth_limit_error(name) from None
    except ValueError:
        raise build_input_error(name, _("a number has thousands of digits. Put it in quotes.")) from None


def _count_separators(text: str) -> int:
    return sum(text.count(separator) for separator in ",[{")


def _build_value_limit_error(name: str) -> InputError:
    message = _("holds more than %(limit)d values. Split it into smaller parts.")
    return build_input_error(name, message % {"limit": MAX_JSON_VALUES})


def _build_depth_limit_error(name: str) -> InputError:
    return build_input_error(
        name, _("is nested more than %(limit)d levels deep. Flatten it.") % {"limit": MAX_JSON_DEPTH}
    )


def check_json(value: Json, name: str) -> None:
    """Raise InputError if `value` is too large or too deep, or cannot be stored in the database unchanged."""
    value_count = 0

    def visit(node: Json, path_segments: tuple[str | int, ...]) -> None:
        nonlocal value_count
        if message := _find_value_error(node):
            raise build_input_error(_format_field_location(name, path_segments), message)
        if not isinstance(node, dict | list):
            return
        value_count += len(node)
        if value_count > MAX_JSON_VALUES:
            raise _build_value_limit_error(name)
        if len(path_segments) >= MAX_JSON_DEPTH:
            raise _build_depth_limit_error(name)
        for segment, child in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(segment, str):
                visit(segment, (*path_segments, segment))
            visit(child, (*path_segments, segment))

    visit(value, ())


def _find_value_error(node: Json) -> str | None:
    if isinstance(node, _DuplicateKeyMarker):
        return _("the key %(key)s appears twice. Keep only one.") % {"key": f'"{_make_printable(node)}"'}
    if isinstance(node, str):
        return find_text_error(node)
    if isinstance(node, float) and not math.isfinite(node):
        return _("NaN and Infinity are not valid numbers. Write a number, or null.")
    return None


def find_text_error(text: str) -> str | None:
    """Return an error message if `text` has a character that cannot be stored, else None."""
    if not (match := UNSTORABLE_CHARACTER.search(text)):
        return None
    message = _("the text holds %(code)s, a NUL or half of a surrogate pair. Remove it, and save as UTF-8.")
    return message % {"code": f"U+{ord(match[0]):04X}"}


def _make_printable(text: str) -> str:
    return UNSTORABLE_CHARACTER.sub("\ufffd", text[:200])


def _format_field_location(name: str, path_segments: tuple[str | int, ...]) -> str:
    path = "".join(
        f"[{segment}]" if isinstance(segment, int) else f".{segment}" for segment in path_segments
    ).removeprefix(".")
    return _("%(name)s, field %(field)s") % {"name": name, "field": _make_printable(path)} if path else name
