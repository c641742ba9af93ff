"""Reads the raw cells of a CSV text, an xlsx workbook or JSON objects, without interpreting columns."""

import csv
import io
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from typing import Any

from django.utils.translation import gettext as _
lazy from openpyxl import load_workbook

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.intake.archives import read_zip
from validations.intake.files import build_input_error, format_line_location

MAX_ROWS = 500_000
MAX_CELLS = 5_000_000
OBJECT_HEADER_LINE_NUMBER = 0  # the header is synthesized, so it has no line in the file

# A formula with no cached value, as scripts write them. It would be read as a blank cell.
UNCOMPUTED_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)

Line = tuple[int, Sequence[str]]


class NumericCell(str):
    """The text of a cell with a numeric type, in which "." is always the decimal mark."""


def build_table_size_error(name: str) -> InputError:
    message = _("the table has more than %(rows)d rows or %(cells)d cells. Split it.")
    return build_input_error(name, message % {"rows": MAX_ROWS, "cells": MAX_CELLS})


def iter_nonblank_lines(lines: Iterator[Line], name: str) -> Iterator[Line]:
    """Yield the nonblank `lines`. Raise InputError above `MAX_ROWS` or `MAX_CELLS`."""
    row_count = cell_count = 0
    for line in lines:
        cell_count += len(line[1]) or 1
        if row_count > MAX_ROWS or cell_count > MAX_CELLS:
            raise build_table_size_error(name)
        if "".join(line[1]).strip():
            row_count += 1
            yield line


def iter_csv_lines(text: str, name: str, delimiter: str, *, strict: bool) -> Iterator[Line]:
    """Yield (starting line number, cells) for each CSV record in `text`."""
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line_number = 1
    try:
        for cells in reader:
            yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error:
        message = _(
            "a quotation mark is misplaced or never closed, or a cell is longer than %(limit)d characters. "
            "Correct the cell, or save the table as xlsx."
        )
        raise build_input_error(
            format_line_location(name, line_number), message % {"limit": csv.field_size_limit()}
        ) from None


def iter_object_lines(objects: Sequence[tuple[int, Json]], name: str) -> Iterator[Line]:
    """Yield a header of all keys, then a line for each of `objects`. Nested keys are dotted: `usage.cost`."""
    rows = []
    for line, value in objects:
        if not isinstance(value, dict):
            raise build_input_error(
                format_line_location(name, line), _('each row must be an object, such as {"project": …}.')
            )
        rows.append((line, dict(_flatten_object(value))))
    header = list({key: None for _line, row in rows for key in row})
    yield OBJECT_HEADER_LINE_NUMBER, header
    for line, row in rows:
        yield line, [row.get(key, "") for key in header]


def _flatten_object(row: dict[str, Json], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _flatten_object(value, f"{prefix}{key}.")
        elif isinstance(value, str | None):
            yield prefix + key, value or ""
        elif isinstance(value, bool | list):
            yield prefix + key, json.dumps(value, ensure_ascii=False)
        else:
            yield prefix + key, NumericCell(value)


def read_workbook_sheets(data: bytes, name: str) -> dict[str, list[Line]]:
    """Return the lines of each visible sheet, by title."""
    for member in read_zip(data, name).values():
        if formula := UNCOMPUTED_FORMULA.search(member):
            message = _("the formula in %(cell)s has no result. Open the file in a spreadsheet and save it.")
            raise build_input_error(name, message % {"cell": formula[1].decode()})
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return _load_sheets(data, name)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a malformed workbook.
        raise build_input_error(
            name, _("this is not a workbook that can be read. Save it as xlsx or CSV.")
        ) from error


def _load_sheets(data: bytes, name: str) -> dict[str, list[Line]]:
    workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    visible_sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    return {
        sheet.title: list(iter_nonblank_lines(_iter_sheet_lines(sheet), name)) for sheet in visible_sheets
    }


def _iter_sheet_lines(sheet: Any) -> Iterator[Line]:
    # Some exporters declare a wrong size, which would truncate the rows.
    sheet.reset_dimensions()
    for line_number, cells in enumerate(sheet.iter_rows(), start=1):
        yield line_number, [_format_cell(cell) for cell in cells]


def _format_cell(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    # The format "000" shows 7 as 007.
    width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
    return NumericCell(str(value).removesuffix(".0").zfill(width))
