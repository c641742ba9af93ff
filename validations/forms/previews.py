"""Previews pasted or uploaded data before it is stored, so that the user can notice a wrong encoding."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import file_digest
from typing import Any, Self

from django import forms

from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.forms.fields import format_indented_json

LEADING_ROW_COUNT = 15
MAX_NON_ASCII_ROWS = 10
MAX_CELL_LENGTH = 240
NON_ASCII_PATTERN = re.compile(r"[^\x00-\x7f]")


@dataclass(frozen=True)
class Preview:
    columns: Sequence[Any]
    rows: list[list[str]]
    total: int
    warnings: list[str]

    @classmethod
    def from_rows(
        cls, columns: Sequence[Any], rows: Iterable[Sequence[Any]], warnings: Iterable[str] = ()
    ) -> Self:
        """Keep the leading `rows`, plus later non-ASCII ones, since only those reveal a wrong encoding."""
        preview_rows: list[list[str]] = []
        row_count = 0
        for row_count, row in enumerate(rows, start=1):
            if len(preview_rows) < LEADING_ROW_COUNT + MAX_NON_ASCII_ROWS:
                cells = [_format_cell(cell) for cell in row]
                if row_count <= LEADING_ROW_COUNT or not all(cell.isascii() for cell in cells):
                    preview_rows.append([_truncate_cell(cell) for cell in cells])
        return cls(columns, preview_rows, row_count, [warning for warning in warnings if warning])

    @property
    def labelled_rows(self) -> list[list[tuple[Any, str]]]:
        """The rows as (column name, cell) pairs. A narrow screen shows the name above the cell."""
        return [list(zip(self.columns, row, strict=False)) for row in self.rows]


def _format_cell(cell: Any) -> str:
    if isinstance(cell, dict | list):
        return " ".join(format_indented_json(cell).split())
    return "" if cell is None else str(cell)


def _truncate_cell(text: str) -> str:
    """Truncate `text` to about MAX_CELL_LENGTH characters, keeping its first non-ASCII character visible."""
    if len(text) <= MAX_CELL_LENGTH:
        return text
    non_ascii_match = NON_ASCII_PATTERN.search(text)
    if non_ascii_match and non_ascii_match.start() >= MAX_CELL_LENGTH:
        return f"{text[: MAX_CELL_LENGTH // 2]} … {text[non_ascii_match.start() - 40 : non_ascii_match.end() + 40]}…"
    return f"{text[:MAX_CELL_LENGTH]}…"


class PreviewedForm(forms.Form):
    """A form that is valid only after the user has seen the preview of the same inputs.

    `includes/preview.html` renders the preview, and posts its fingerprint back as `shown`.
    """

    preview: Preview | None = None

    def build_preview(self) -> Preview | None:
        """Parse the cleaned data without storing it. Return None if no preview is needed. May raise InputError."""
        raise NotImplementedError

    def fingerprint(self) -> str:
        """Return a digest of the inputs, which changes whenever the preview must be shown again."""
        uploads = [upload for name in self.files for upload in self.files.getlist(name)]
        return compute_digest(
            *(part for upload in uploads for part in (upload.name, _compute_checksum(upload)))
        )

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and not self.errors:
            try:
                self.preview = self.build_preview()
            except InputError as error:
                self.add_input_error(error)

    def is_valid(self) -> bool:
        return super().is_valid() and (not self.preview or self.data.get("shown") == self.fingerprint())

    def add_input_error(self, error: InputError) -> None:
        self.add_error("file" if "file" in self.fields else None, str(error).splitlines())


def _compute_checksum(upload: Any) -> str:
    upload.seek(0)
    checksum = file_digest(upload.file, "sha256").hexdigest()
    upload.seek(0)
    return checksum
