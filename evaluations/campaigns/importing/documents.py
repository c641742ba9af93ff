"""Reads references or outputs from an object keyed by project, or from one row per project (JSON Lines)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from django.utils.translation import gettext as _

from evaluations.campaigns.importing.extra_columns import (
    EXPENSE_COLUMNS,
    EXPENSE_FALLBACK_HEADERS,
    PROJECT_FALLBACK_HEADERS,
    Labels,
    ReportedExpense,
    read_extra_columns,
)
from evaluations.campaigns.importing.names import validate_name
from validations.catalog.names import format_name_list
from validations.domain.content.tags import Json
from validations.intake.files import (
    build_input_error,
    format_line_location,
    read_json,
    read_json_lines,
    read_text,
)
from validations.intake.headers import HeaderMatcher
from validations.intake.kinds import FileKind, detect_binary_kind, detect_text_kind
from validations.intake.tables import parse_table_objects

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
# The keys under which a row may hold its document, in order of preference.
OUTPUT_KEYS = ("output", "prediction", "response", "completion", "result")
REFERENCE_KEYS = (
    "reference",
    "expected",
    "expected output",
    "golden",
    "gold",
    "ground truth",
    "target",
    "output",
)

NumberedRows = Sequence[tuple[int, Json]]


@dataclass(frozen=True)
class Documents:
    by_project: dict[str, Json]
    expenses: dict[str, ReportedExpense] = field(default_factory=dict)
    labels: Labels = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def read_references(data: bytes, source: str) -> Documents:
    content = parse_file(data, source)
    if isinstance(content, list):
        return parse_rows(content, source, REFERENCE_KEYS)
    return parse_documents(content, source, REFERENCE_KEYS)


def parse_file(data: bytes, source: str) -> Json:
    """Return the JSON in `data`. JSON Lines and a JSON list are both returned as `NumberedRows`."""
    has_json_lines_suffix = PurePath(source).suffix.lower() in JSON_LINES_SUFFIXES
    if has_json_lines_suffix or (
        not detect_binary_kind(data) and detect_text_kind(read_text(data, source)) is FileKind.JSON_LINES
    ):
        return read_json_lines(data, source)
    value = read_json(data, source)
    return list(enumerate(value, start=1)) if isinstance(value, list) else value


def parse_documents(value: Json, source: str, keys: Sequence[str]) -> Documents:
    if isinstance(value, Documents):
        return value
    if isinstance(value, list):
        return parse_rows(list(enumerate(value, start=1)), source, keys)
    if not isinstance(value, dict):
        raise build_input_error(
            source, _('this must be an object with a key for each project: {"my-project": …}.')
        )
    by_project: dict[str, Json] = {}
    for name, document in value.items():
        _add_document(by_project, name, document, source)
    return Documents(by_project)


def _add_document(by_project: dict[str, Json], name: str, document: Json, location: str) -> None:
    if (slug := validate_name(name, location)) in by_project:
        raise build_input_error(
            location, _("the project “%(project)s” appears twice. Keep one.") % {"project": slug}
        )
    by_project[slug] = document


def parse_rows(rows: NumberedRows, source: str, keys: Sequence[str]) -> Documents:
    """Return each row's document, read from the first of `keys` that occurs in `rows`.

    A row that lacks that key is a failed run. If none of `keys` occurs, the row's fields are the document.
    """
    for line, row in rows:
        if not isinstance(row, dict) or not row:
            raise build_input_error(
                format_line_location(source, line), _('each row must be an object, such as {"project": …}.')
            )
    if not rows:
        return Documents({})
    fields = list({name: None for _line, row in rows for name in row})
    column_indexes = HeaderMatcher(
        {"project": ("projet",)}, (), {"project": PROJECT_FALLBACK_HEADERS, "document": keys}
    ).find_columns(fields)
    if "project" not in column_indexes:
        message = _(
            'no row names its project. Write each as {"project": …, "%(key)s": …}. These rows have: %(names)s.'
        )
        raise build_input_error(source, message % {"key": keys[0], "names": format_name_list(fields)})
    project_key, warnings = fields[column_indexes["project"]], []
    if "document" in column_indexes:
        document_key = fields[column_indexes["document"]]
        documents = [row.get(document_key) for _line, row in rows]
        extra_rows = [(line, _omit_key(row, document_key)) for line, row in rows]
    else:
        documents = [_omit_key(row, project_key) for _line, row in rows]
        extra_rows = [(line, {project_key: row.get(project_key)}) for line, row in rows]
        warning = _("%(source)s: no row has “%(key)s”, so all its fields but “%(project)s” are compared.")
        warnings.append(warning % {"source": source, "key": keys[0], "project": project_key})
    by_project: dict[str, Json] = {}
    for (line, row), document in zip(rows, documents, strict=True):
        name = row.get(project_key)
        _add_document(
            by_project,
            str(name) if isinstance(name, str | int) else "",
            document,
            format_line_location(source, line),
        )
    headers = HeaderMatcher({"project": (project_key,)} | EXPENSE_COLUMNS, (), EXPENSE_FALLBACK_HEADERS)
    extras = read_extra_columns(parse_table_objects(extra_rows, source, headers), list(by_project), source)
    expenses = dict(zip(by_project, extras.expenses, strict=True))
    return Documents(by_project, expenses, extras.labels, warnings + extras.warnings)


def _omit_key(row: dict[str, Json], key: str) -> dict[str, Json]:
    return {name: value for name, value in row.items() if name != key}
