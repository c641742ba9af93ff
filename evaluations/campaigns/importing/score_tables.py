"""Reads a score table in long format (a row per score) or wide format (a column per workflow or project)."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.translation import gettext as _

from evaluations.campaigns.importing.extra_columns import (
    EXPENSE_COLUMNS,
    EXPENSE_FALLBACK_HEADERS,
    PROJECT_FALLBACK_HEADERS,
    Labels,
    ReportedExpense,
    format_unused_column_warnings,
    read_extra_columns,
    read_labels,
)
from evaluations.campaigns.importing.names import (
    check_entry_count,
    check_workflow_count,
    validate_name,
    validate_workflow_name,
)
from evaluations.campaigns.missing import CRITERION_COLUMN
from validations.catalog.names import format_name_list
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.text.numbers import parse_number_interpretations
from validations.intake.files import build_input_error
from validations.intake.headers import HeaderMatcher, MissingColumnError, normalize_name
from validations.intake.tables import Row, parse_table_objects, read_table
from validations.rendering.spreadsheet import unescape_cell

REQUIRED_COLUMNS = ("project", "workflow", "score")
COLUMNS = {"project": ("projet",), "workflow": (), "score": ("note",), CRITERION_COLUMN: ()} | EXPENSE_COLUMNS
FALLBACK_HEADERS = {
    "project": PROJECT_FALLBACK_HEADERS,
    "workflow": ("pipeline", "model", "model name", "modèle", "system"),
} | EXPENSE_FALLBACK_HEADERS
# Aggregate or index headers, which a wide table would otherwise read as one more project or workflow.
SUMMARY_HEADERS = {
    "average",
    "avg",
    "mean",
    "median",
    "total",
    "overall",
    "rank",
    "moyenne",
    "rang",
    "index",
    "unnamed0",
}
SUMMARY_HEADERS |= {"globalaverage", "averagescore", "meanscore", "overallscore", "totalscore", "grandtotal"}
MAX_SCORE = 1e15
MAX_SCORES = 200_000


class Score(NamedTuple):
    value: float | None  # None is a gap
    expense: ReportedExpense = ReportedExpense()


@dataclass(frozen=True)
class ScoreTable:
    scores: dict[tuple[str, str], Score]  # by workflow and project
    labels: Labels = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    criterion: str = ""  # set if the file is the gate's export of missing cells

    @property
    def workflows(self) -> list[str]:
        return list(dict.fromkeys(workflow for workflow, _project in self.scores))

    @property
    def projects(self) -> list[str]:
        return list(dict.fromkeys(project for _workflow, project in self.scores))


def read_scores(data: bytes, source: str) -> ScoreTable:
    try:
        return _parse_long_table(
            read_table(
                data, source, columns=COLUMNS, required=REQUIRED_COLUMNS, fallback_aliases=FALLBACK_HEADERS
            ),
            source,
        )
    except MissingColumnError as error:
        for key_column in ("project", "workflow"):
            with suppress(MissingColumnError):
                rows = read_table(
                    data, source, columns=COLUMNS, required=[key_column], fallback_aliases=FALLBACK_HEADERS
                )
                if _is_wide_table(rows, key_column):
                    return _parse_wide_table(rows, key_column, source)
        layout_hint = _(
            "A table has either one row for each score (project, workflow, score), or a column “project” "
            "and one for each workflow, or a column “workflow” and one for each project."
        )
        raise InputError(f"{error} {layout_hint}") from None


def parse_score_rows(items: Iterable[Mapping[str, Json] | Sequence[Json]], source: str) -> ScoreTable:
    """Parse `items`, which are mappings or (project, workflow, score) tuples, with the same validation as a file."""
    rows = [
        item if isinstance(item, Mapping) else dict(zip(REQUIRED_COLUMNS, item, strict=True))
        for item in items
    ]
    headers = HeaderMatcher(COLUMNS, REQUIRED_COLUMNS, FALLBACK_HEADERS)
    return _parse_long_table(parse_table_objects(list(enumerate(rows, start=1)), source, headers), source)


def _parse_long_table(rows: Sequence[Row], source: str) -> ScoreTable:
    check_entry_count(len(rows), MAX_SCORES, source)
    workflows, projects = _read_names(rows, "workflow"), _read_names(rows, "project")
    extras = read_extra_columns(rows, projects, source)
    scores: dict[tuple[str, str], Score] = {}
    line_by_cell: dict[tuple[str, str], int] = {}
    cell_template = _("project %(project)s, workflow %(workflow)s")
    for row, workflow, project, expense in zip(rows, workflows, projects, extras.expenses, strict=True):
        cell, cell_description = (
            (workflow, project),
            cell_template % {"workflow": workflow, "project": project},
        )
        value = _parse_score(row, "score", cell_description)
        if scores.setdefault(cell, Score(value, expense)).value != value:
            message = _("line %(line)d gives this cell a different score. Keep one of the two.")
            raise build_input_error(
                f"{row.location} ({cell_description})", message % {"line": line_by_cell[cell]}
            )
        line_by_cell.setdefault(cell, row.line)
    table = ScoreTable(scores, extras.labels, extras.warnings, _read_criterion(rows, source))
    check_workflow_count(table.workflows)
    return table


def _read_criterion(rows: Sequence[Row], source: str) -> str:
    names = sorted({unescape_cell(name) for row in rows if (name := row.cells.get(CRITERION_COLUMN))})
    if len(names) > 1:
        message = _("the column %(column)s names several criteria: %(names)s. Import each on its own.")
        raise build_input_error(
            source, message % {"column": CRITERION_COLUMN, "names": format_name_list(names)}
        )
    return names[0] if names else ""


def _read_names(rows: Sequence[Row], column: str) -> list[str]:
    """Return each row's name in `column`, validating each distinct value once.

    The formula escape is removed, since the table may be a completed export of the missing cells.
    """
    validate = validate_workflow_name if column == "workflow" else validate_name
    names: dict[str, str] = {}
    for row in rows:
        if row[column] not in names:
            names[row[column]] = validate(unescape_cell(row.get_required(column)), row.location)
    return [names[row[column]] for row in rows]


def _parse_score(row: Row, column: str, cell_description: str) -> float | None:
    value = row.parse_number(column, row_label=cell_description)
    if value and abs(value) > MAX_SCORE:
        raise build_input_error(
            f"{row.location} ({cell_description})", _("this score is too large. Use a smaller unit.")
        )
    return value


def _is_wide_table(rows: Sequence[Row], key_column: str) -> bool:
    """Return True if `rows` is a wide table keyed by `key_column`.

    A long table with a misnamed column is not: it has two of the three required columns, or duplicate keys.
    """
    if not rows or rows[0].cells.keys() & set(REQUIRED_COLUMNS) != {key_column}:
        return False
    keys = [row[key_column] for row in rows if row[key_column]]
    return len(set(keys)) == len(keys) and bool(_find_score_columns(rows))


def _find_score_columns(rows: Sequence[Row]) -> list[str]:
    """Return the columns in which at least a third of the non-empty cells are numeric.

    A non-numeric cell in such a column is then an input error, instead of making the column a label.
    """
    columns = []
    for column in rows[0].extra_cells:
        texts = [text for row in rows if (text := row[column])]
        number_count = sum(
            bool(parse_number_interpretations(text.removesuffix("%").rstrip())) for text in texts
        )
        if number_count and 3 * number_count >= len(texts) and normalize_name(column) not in SUMMARY_HEADERS:
            columns.append(column)
    return columns


def _parse_wide_table(all_rows: Sequence[Row], key_column: str, source: str) -> ScoreTable:
    columns = _find_score_columns(all_rows)
    rows = [row for row in all_rows if normalize_name(row[key_column]) not in SUMMARY_HEADERS]
    check_entry_count(len(rows) * len(columns), MAX_SCORES, source)
    row_names, has_project_rows = _read_names(rows, key_column), key_column == "project"
    column_names = [
        validate_workflow_name(column, source) if has_project_rows else validate_name(column, source)
        for column in columns
    ]
    scores = {
        (name, row_value) if has_project_rows else (row_value, name): Score(
            _parse_score(row, column, row_value)
        )
        for row, row_value in zip(rows, row_names, strict=True)
        for column, name in zip(columns, column_names, strict=True)
    }
    labels: Labels = {}
    unused = [column for column in rows[0].extra_cells if column not in set(columns)]
    if has_project_rows:
        labels, _others = read_labels(
            rows, row_names, [name for name in unused if normalize_name(name) not in SUMMARY_HEADERS]
        )
        used = {name for row_value in labels.values() for name in row_value}
        unused = [name for name in unused if name not in used]
        layout_message = _("%(source)s is read with one column for each workflow: %(names)s.")
    else:
        layout_message = _("%(source)s is read with one column for each project: %(names)s.")
    unused += [rows[0].get_header(column) for column in rows[0].cells if column != key_column]
    warnings = [
        layout_message % {"source": source, "names": format_name_list(column_names)},
        *format_unused_column_warnings(unused, source),
    ]
    if summary_rows := [
        row[key_column] for row in all_rows if normalize_name(row[key_column]) in SUMMARY_HEADERS
    ]:
        warning = _("%(source)s: these rows sum up the others, and are not used: %(names)s.")
        warnings.append(warning % {"source": source, "names": format_name_list(summary_rows)})
    table = ScoreTable(scores, labels, warnings)
    check_workflow_count(table.workflows)
    return table
