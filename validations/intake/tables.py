"""The shared table reader (scores, personalities, projects, ratings) for CSV, xlsx, JSON Lines and sheets."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.text.numbers import parse_number_interpretations
from validations.intake.files import (
    build_file_kind_error,
    build_input_error,
    find_text_error,
    format_line_location,
    read_json_lines,
    read_text,
)
from validations.intake.grids import (
    MAX_CELLS,
    Line,
    NumericCell,
    build_table_size_error,
    iter_csv_lines,
    iter_nonblank_lines,
    iter_object_lines,
    read_workbook_sheets,
)
from validations.intake.headers import Columns, HeaderMatcher
from validations.intake.kinds import FileKind, detect_binary_kind, detect_text_kind

HEADER_SEARCH_CHARACTERS = 100_000

UNIT_CHARACTERS = "%$s \u00a0\u202f"  # allowed before or after a number

# The first wins a tie, so a table of one column keeps its commas.
DELIMITERS = "\t;,|"
DECLARED_DELIMITER = re.compile(r'"?sep=([^\w"\r\n])', re.IGNORECASE)
# Excel stores a carriage return as _x000D_, and exports made from its files keep that.
LINE_BREAK = re.compile(r"(?:_x000[Dd]_|\r)+(?:\n|_x000[Aa]_)?|_x000[Aa]_")


@dataclass
class _Table:
    """State shared by the rows of one table."""

    name: str
    columns: Columns
    default_decimal_mark: str | None
    header_by_column: dict[str, str]  # the header of each column that is requested and present
    rows: list[Row] = field(default_factory=list)
    decimal_mark_cache: dict[str, str | None] = field(default_factory=dict)
    percentage_cache: dict[str, bool] = field(default_factory=dict)

    def has_percentages(self, column: str) -> bool:
        if column not in self.percentage_cache:
            self.percentage_cache[column] = any(row[column].endswith("%") for row in self.rows)
        return self.percentage_cache[column]

    def detect_decimal_mark(self, column: str) -> str | None:
        """Return the decimal mark of the unambiguous numbers in `column`, or None if they do not agree on one."""
        if column not in self.decimal_mark_cache:
            texts = {row[column] for row in self.rows if not isinstance(row[column], NumericCell)}
            all_interpretations = (
                parse_number_interpretations(text.strip(UNIT_CHARACTERS)) for text in texts
            )
            marks = {
                mark
                for interpretations in all_interpretations
                if len(interpretations) == 1
                for mark in interpretations
            }
            self.decimal_mark_cache[column] = marks.pop() if len(marks) == 1 else None
        return self.decimal_mark_cache[column]


@dataclass(frozen=True, slots=True)
class Row:
    """A table row. `cells` has the requested columns by canonical name, and `extra_cells` the others by header."""

    line: int
    cells: dict[str, str]
    extra_cells: dict[str, str]
    _table: _Table = field(repr=False, compare=False)

    def __getitem__(self, column: str) -> str:
        """Return the text in `column`, or an empty string for an optional column that the table lacks."""
        return self.cells.get(column, "") if column in self._table.columns else self.extra_cells[column]

    @property
    def location(self) -> str:
        """The file name and line number, for error messages."""
        return format_line_location(self._table.name, self.line)

    def get_header(self, column: str) -> str:
        """Return the header of `column` as spelled in the file."""
        return self._table.header_by_column.get(column, column)

    def get_required(self, column: str) -> str:
        """Return the text in `column`. Raise InputError if it is blank."""
        if not self[column]:
            message = _(
                "the column %(column)s is blank. Fill it in, or remove the row if it is a total or a note."
            )
            raise build_input_error(self.location, message % {"column": column})
        return self[column]

    def parse_number(self, column: str, *, row_label: str = "", unit: str = "") -> float | None:
        """Return the number in `column` (`85 %` is 0.85), or None if blank. Errors include `row_label`."""
        text = self[column]
        if not text:
            return None
        interpretations = parse_number_interpretations(
            text.removesuffix(unit or "%").removeprefix(unit).strip()
        )
        values = set(interpretations.values())
        if len(values) > 1 and (mark := self._resolve_decimal_mark(column)):
            values = {interpretations[mark]}
        if len(values) > 1:
            message = _(
                '"%(text)s" in the column %(column)s could be %(small)s or %(large)s. '
                "Remove the thousands separator, or add a zero after the decimals."
            )
            details = {"text": text, "column": column, "small": min(values), "large": max(values)}
            raise self._build_error(message % details, row_label)
        value = float(values.pop() / (100 if text.endswith("%") else 1)) if values else math.nan
        if not math.isfinite(value):
            message = _('"%(text)s" in the column %(column)s is not a number. Write one, or leave it blank.')
            raise self._build_error(message % {"text": text[:80], "column": column}, row_label)
        if abs(value) > 1 and not text.endswith("%") and self._table.has_percentages(column):
            message = _(
                '"%(text)s" in the column %(column)s has no percent sign, unlike others. Use one form.'
            )
            raise self._build_error(message % {"text": text, "column": column}, row_label)
        return value

    def _resolve_decimal_mark(self, column: str) -> str | None:
        if isinstance(self[column], NumericCell):
            return "."
        default_mark = self._table.default_decimal_mark
        return self._table.detect_decimal_mark(column) or (
            default_mark if default_mark and default_mark in self[column] else None
        )

    def _build_error(self, message: str, row_label: str) -> InputError:
        return build_input_error(f"{self.location} ({row_label})" if row_label else self.location, message)


def read_table(
    data: bytes,
    name: str,
    *,
    columns: Columns,
    required: Collection[str],
    fallback_aliases: Columns | None = None,
) -> list[Row]:
    """Return the data rows of the table in `data`. `columns` maps each canonical name to its aliases."""
    header_matcher = HeaderMatcher(columns, required, fallback_aliases)
    kind = detect_binary_kind(data)
    if kind in (FileKind.EXCEL, FileKind.ZIP):
        return _build_rows(
            _select_sheet(header_matcher, read_workbook_sheets(data, name), name), name, header_matcher
        )
    if kind is FileKind.OLD_OFFICE:
        raise build_input_error(
            name, _("this is an old or password-protected Excel file. Save it as xlsx or CSV.")
        )
    text = "" if kind else read_text(data, name)
    kind = kind or detect_text_kind(text)
    if kind in (FileKind.JSON, FileKind.JSON_LINES) or (not kind and name.lower().endswith(".jsonl")):
        return parse_table_objects(read_json_lines(data, name), name, header_matcher)
    if kind not in (None, FileKind.TABLE):
        raise build_file_kind_error(name, kind, _("a table in CSV, xlsx or JSON Lines"))
    delimiter = _detect_delimiter(text[:HEADER_SEARCH_CHARACTERS], name, header_matcher)
    lines = iter_nonblank_lines(iter_csv_lines(text, name, delimiter, strict=True), name)
    return _build_rows(lines, name, header_matcher, delimiter=delimiter)


def parse_table_rows(
    rows: Iterable[Sequence[str]], name: str, *, columns: Columns, required: Collection[str]
) -> list[Row]:
    """Like `read_table`, for `rows` that are already split into cells, such as a Google Sheet's."""
    return _build_rows(
        iter_nonblank_lines(enumerate(rows, start=1), name), name, HeaderMatcher(columns, required)
    )


def parse_table_objects(
    objects: Sequence[tuple[int, Json]], name: str, header_matcher: HeaderMatcher
) -> list[Row]:
    """Like `read_table`, for (line number, JSON object) pairs. The objects' keys are the headers."""
    return (
        _build_rows(iter_nonblank_lines(iter_object_lines(objects, name), name), name, header_matcher)
        if objects
        else []
    )


def _select_sheet(header_matcher: HeaderMatcher, sheets: dict[str, list[Line]], name: str) -> list[Line]:
    score_by_title = {
        title: header_matcher.score_header(header_matcher.find_header_line(lines)[1])
        for title, lines in sheets.items()
    }
    matching_titles = [title for title, score in score_by_title.items() if score[0]]
    if len(matching_titles) > 1:
        message = _("the sheets %(titles)s each hold such a table. Keep one, and hide or remove the others.")
        raise build_input_error(name, message % {"titles": ", ".join(matching_titles)})
    return sheets[max(score_by_title, key=score_by_title.__getitem__)] if sheets else []


def _detect_delimiter(prefix: str, name: str, header_matcher: HeaderMatcher) -> str:
    """Return the delimiter declared by a `sep=` line, or else the one that best matches the expected header."""
    if declared := DECLARED_DELIMITER.match(prefix):
        return declared[1]

    def score_delimiter(delimiter: str) -> tuple[bool, int, int]:
        cells: Sequence[str] = []
        with suppress(InputError):
            cells = header_matcher.find_header_line(
                iter_nonblank_lines(iter_csv_lines(prefix, name, delimiter, strict=False), name)
            )[1]
        return *header_matcher.score_header(cells), len(cells)

    return max(DELIMITERS, key=score_delimiter)


def _normalize_lines(lines: Iterable[Line], name: str) -> Iterator[Line]:
    for line_number, cells in lines:
        if message := find_text_error("".join(cells)):
            raise build_input_error(format_line_location(name, line_number), message)
        yield (
            line_number,
            [cell if isinstance(cell, NumericCell) else _normalize_cell(cell) for cell in cells],
        )


def _normalize_cell(cell: str) -> str:
    return unicodedata.normalize("NFC", LINE_BREAK.sub("\n", cell)).strip().strip("\ufeff\u200b")


def _build_rows(
    raw_lines: Iterable[Line], name: str, header_matcher: HeaderMatcher, *, delimiter: str = ""
) -> list[Row]:
    lines = list(_normalize_lines(raw_lines, name))
    header_line_number, header_cells = header_matcher.find_header_line(lines)
    header_matcher.check_header((header_line_number, header_cells), name)
    column_indexes = header_matcher.find_columns(header_cells)
    extra_indexes = {
        header: index
        for index, header in enumerate(header_cells)
        if header and index not in column_indexes.values()
    }
    if len(lines) * (len(column_indexes) + len(extra_indexes)) > MAX_CELLS:
        raise build_table_size_error(name)
    # Where commas separate the columns, 1.234 has a decimal point.
    default_decimal_mark = "." if delimiter == "," else None
    table = _Table(
        name,
        header_matcher.columns,
        default_decimal_mark,
        {column: header_cells[index] for column, index in column_indexes.items()},
    )
    for line_number, cells in lines:
        # Concatenated files repeat their header, and a table copied from a chat ends with a fence.
        if line_number <= header_line_number or cells in (header_cells, ["```"]):
            continue
        if delimiter and any(cells[len(header_cells) :]):
            message = _(
                'there are more cells than headers. Put quotes around any value that holds "%(mark)s".'
            )
            raise build_input_error(format_line_location(name, line_number), message % {"mark": delimiter})
        row = Row(
            line_number, _select_cells(cells, column_indexes), _select_cells(cells, extra_indexes), table
        )
        if any(row.cells.values()) or any(row.extra_cells.values()):
            table.rows.append(row)
    return list(table.rows)


def _select_cells(cells: Sequence[str], indexes: dict[str, int]) -> dict[str, str]:
    return {column: cells[index] if index < len(cells) else "" for column, index in indexes.items()}
