"""Detects a file's kind from its content, so that an error can name the kind that was provided."""

import json
import re

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class FileKind(TextChoices):
    PDF = "pdf", _("a PDF")
    WORD = "word", _("a Word document")
    EXCEL = "excel", _("an Excel workbook")
    OLD_OFFICE = "old-office", _("an old or password-protected Office file")
    OPEN_DOCUMENT = "open-document", _("an OpenDocument file")
    IWORK = "iwork", _("a Numbers or Pages file")
    ZIP = "zip", _("a zip archive")
    ARCHIVE = "archive", _("a gzip, tar, 7z or RAR archive")
    IMAGE = "image", _("an image")
    PARQUET = "parquet", _("a Parquet file")
    SQLITE = "sqlite", _("an SQLite database")
    RTF = "rtf", _("an RTF document")
    JSON = "json", pgettext_lazy("a kind of file", "JSON")
    JSON_LINES = "json-lines", pgettext_lazy("a kind of file", "JSON Lines")
    HTML = "html", _("an HTML page")
    XML = "xml", pgettext_lazy("a kind of file", "XML")
    TABLE = "table", _("a CSV table")


SIGNATURES = {
    FileKind.PDF: rb"%PDF-\d",
    FileKind.OLD_OFFICE: rb"\xd0\xcf\x11\xe0",
    FileKind.ARCHIVE: rb"\x1f\x8b\x08|7z\xbc\xaf|Rar!\x1a|.{257}ustar(?:\x00|  \x00)",
    FileKind.IMAGE: rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP",
    FileKind.PARQUET: rb"PAR1\x15",
    FileKind.SQLITE: rb"SQLite format 3\x00",
    FileKind.RTF: rb"\{\\rtf\d",
}
ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
# Office files are zips, distinguished by a member's name.
ZIP_MEMBERS = {
    FileKind.WORD: b"word/document.xml",
    FileKind.EXCEL: b"xl/workbook.",
    FileKind.OPEN_DOCUMENT: b"mimetypeapplication/vnd.oasis",
    FileKind.IWORK: b"Index/Document.iwa",
}
JSON_START = re.compile(r'\{\s*["}]|\[\s*(?:\{\s*["}]|\[\s*["\d]|"|\]\s*\Z)')
HTML_START = re.compile(r"<(?:!doctype html|html|head|body|table|meta)\b", re.IGNORECASE)


def detect_binary_kind(data: bytes) -> FileKind | None:
    """Return the kind that the signature of `data` identifies, or None if there is no known signature."""
    if data.startswith(ZIP_SIGNATURES):
        return next((kind for kind, member in ZIP_MEMBERS.items() if member in data), FileKind.ZIP)
    return next(
        (kind for kind, signature in SIGNATURES.items() if re.match(signature, data, re.DOTALL)), None
    )


def detect_text_kind(text: str) -> FileKind | None:
    """Guess the kind of `text` from its first lines, without validating it."""
    prefix = text[:1_000_000].lstrip()
    first_line, _break, rest = prefix.partition("\n")
    if JSON_START.match(prefix):
        return (
            FileKind.JSON_LINES if rest.lstrip().startswith("{") and _is_json(first_line) else FileKind.JSON
        )
    if HTML_START.match(prefix):
        return FileKind.HTML
    if prefix.startswith("<?xml"):
        return FileKind.XML
    is_table = not prefix.startswith(("{", "[")) and any(
        delimiter in first_line and delimiter in rest for delimiter in ",;\t"
    )
    return FileKind.TABLE if is_table else None


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError, RecursionError:
        return False
    return True
