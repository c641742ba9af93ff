"""Writes CSV files that French or English Excel opens without an import dialog."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain

from django.utils.translation import get_language

CsvValue = str | int | float | None

# Excel takes its separator and decimal mark from the computer's region, so no one file suits both.
DIALECTS = {"en": (",", "."), "fr": (";", ",")}
# What Excel would run as a formula, or turn into a number or a date ("007", "1/2", "1e5").
EXCEL_CONVERTED_TEXT = re.compile(
    r"\s*[=+\-@＝＋－＠]|[\t\r]|[\s(.,$€]*\d[\d\s.,:/%$€)-]*(e[+-]?\d+)?\Z", re.IGNORECASE
)
CHUNK_LENGTH = 64 * 1024


def iter_csv_chunks(
    header: Sequence[str], rows: Iterable[Sequence[CsvValue]], *, excel: str | None = None
) -> Iterator[bytes]:
    """Yield CSV chunks, reading `rows` lazily. `excel` is "fr" or "en"; any other value selects the active
    language.
    """
    default_dialect = "fr" if (get_language() or "").startswith("fr") else "en"
    separator, decimal_mark = DIALECTS.get(excel or default_dialect, DIALECTS[default_dialect])
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator)
    encoder = codecs.getincrementalencoder("utf-8-sig")(errors="replace")
    for row in chain([header], rows):
        writer.writerow(_format_cell(cell, decimal_mark) for cell in row)
        if buffer.tell() >= CHUNK_LENGTH:
            yield encoder.encode(buffer.getvalue())
            buffer.seek(0)
            buffer.truncate()
    yield encoder.encode(buffer.getvalue())


def unescape_cell(text: str) -> str:
    """Return `text` without the apostrophe that `_format_cell` prepends to escape it."""
    return text[1:] if text.startswith("'") and EXCEL_CONVERTED_TEXT.match(text[1:]) else text


def _format_cell(cell: CsvValue, decimal_mark: str) -> str:
    if cell is None:
        return ""
    if isinstance(cell, str):
        return f"'{cell}" if EXCEL_CONVERTED_TEXT.match(cell) else cell
    return f"{Decimal(str(cell + 0)).normalize():f}".replace(".", decimal_mark)
