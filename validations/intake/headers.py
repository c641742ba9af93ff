"""Finds a table's header row and the requested columns in it."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

from django.utils.translation import gettext as _

from validations.domain.errors import InputError
from validations.intake.files import build_input_error, format_line_location
from validations.intake.grids import Line

MAX_TITLE_ROWS = 30

Columns = Mapping[str, Sequence[str]]


class MissingColumnError(InputError):
    """The table lacks a required column. A caller may catch this to try another layout."""


def normalize_name(name: str) -> str:
    """Return the case-folded letters and digits of `name`, without accents, to compare headers and step names."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


class HeaderMatcher:
    """Matches header cells to columns. `columns` maps each canonical name to its aliases.

    `fallback_aliases` apply only if neither the name nor one of its aliases is present.
    """

    def __init__(
        self, columns: Columns, required: Collection[str], fallback_aliases: Columns | None = None
    ) -> None:
        self.columns = columns
        self.required = required
        self.column_by_alias = {
            normalize_name(alias): name for name in columns for alias in (name, *columns[name])
        }
        self.column_by_fallback_alias = {
            normalize_name(alias): name
            for name, aliases in (fallback_aliases or {}).items()
            for alias in aliases
        }

    def find_columns(self, cells: Sequence[str]) -> dict[str, int]:
        """Return the index in `cells` of each column that is present, by canonical name."""
        index_by_header = {normalize_name(cell): index for index, cell in enumerate(cells)}
        index_by_column: dict[str, int] = {}
        for alias, name in (*self.column_by_alias.items(), *self.column_by_fallback_alias.items()):
            if alias in index_by_header:
                index_by_column.setdefault(name, index_by_header[alias])
        return index_by_column

    def find_missing_columns(self, cells: Sequence[str]) -> list[str]:
        index_by_column = self.find_columns(cells)
        return [name for name in self.required if name not in index_by_column]

    def score_header(self, cells: Sequence[str]) -> tuple[bool, int]:
        return not self.find_missing_columns(cells), len(self.find_columns(cells))

    def find_header_line(self, lines: Iterable[Line]) -> Line:
        """Return the line that best matches the expected header. The lines above it are title rows."""
        return max(
            islice(lines, MAX_TITLE_ROWS + 1), key=lambda line: self.score_header(line[1]), default=(0, [])
        )

    def check_header(self, line: Line, name: str) -> None:
        line_number, cells = line
        location = format_line_location(name, line_number) if line_number else name
        if not cells:
            raise build_input_error(
                name, _("the table is empty. Give it a header row, then one row for each entry.")
            )
        if missing_columns := self.find_missing_columns(cells):
            message = _(
                "no column is named %(names)s. The header row reads: %(found)s. Add or rename a column."
            )
            aliases = dict.fromkeys((missing_columns[0], *self.columns[missing_columns[0]]))
            header_text = ", ".join(filter(None, cells))[:200]
            details = {"names": " / ".join(aliases), "found": header_text}
            raise MissingColumnError(str(build_input_error(location, message % details)))
        header_by_column: dict[str, str] = {}
        for header in filter(None, cells):
            key = self.column_by_alias.get(normalize_name(header)) or header.casefold()
            if key in header_by_column:
                message = _('the headers "%(first)s" and "%(second)s" name the same column. Keep only one.')
                raise build_input_error(
                    location, message % {"first": header_by_column[key], "second": header}
                )
            header_by_column[key] = header
