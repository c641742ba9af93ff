"""Reads a result's optional columns (cost, duration, project labels) and warns about unused columns."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.translation import gettext as _

from evaluations.campaigns.missing import GATE_FIELDS, is_gate_file
from validations.domain.errors import InputError
from validations.intake.files import build_input_error
from validations.intake.tables import Row
from validations.models.catalog import MAX_NAME_LENGTH

PROJECT_FALLBACK_HEADERS = (
    "project id",
    "id",
    "slug",
    "document",
    "doc id",
    "document id",
    "dataset",
    "task",
    "file",
)
EXPENSE_COLUMNS: dict[str, tuple[str, ...]] = {"usd": (), "seconds": (), "milliseconds": ()}
EXPENSE_FALLBACK_HEADERS = {
    "usd": ("cost", "cost usd", "usd cost", "total cost", "coût", "usage cost"),
    "seconds": (
        "latency",
        "latency s",
        "latency sec",
        "latency seconds",
        "duration",
        "duration s",
        "durée",
        "latence",
    ),
    "milliseconds": ("latency ms", "duration ms", "ms"),
}
UNITS = {"usd": "$", "seconds": "s", "milliseconds": "ms"}
MISSING_VALUE_MARKERS = {"n/a", "na", "nan", "null", "none", "-", "–", "—", "?"}
DECIMAL_PATTERN = re.compile(r"-?\d*[.,]\d+ ?%?")
MAX_EXPENSE = 1e9
MAX_LABELS = 20

Labels = dict[str, dict[str, str]]  # by project, then by column


class ReportedExpense(NamedTuple):
    """The cost and duration that an imported file reports. None means unknown, not zero."""

    usd: float | None = None
    seconds: float | None = None

    def has_new_values(self, previous: ReportedExpense) -> bool:
        return self.usd not in (None, previous.usd) or self.seconds not in (None, previous.seconds)


@dataclass(frozen=True)
class ExtraColumns:
    expenses: list[ReportedExpense]  # one for each row
    labels: Labels = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def read_extra_columns(rows: Sequence[Row], projects: Sequence[str], source: str) -> ExtraColumns:
    """Return the expenses and labels in `rows`. `projects` holds each row's project slug.

    A column with an invalid value is ignored, with a warning.
    """
    warnings, amounts = [], {}
    for column in EXPENSE_COLUMNS:
        if rows and column in rows[0].cells:
            try:
                amounts[column] = [_parse_amount(row, column) for row in rows]
            except InputError as error:
                warning = _("The column “%(name)s” is not used. %(fault)s")
                warnings.append(warning % {"name": rows[0].get_header(column), "fault": error})
    null_column = [None] * len(rows)
    from_milliseconds = [value and value / 1000 for value in amounts.get("milliseconds", null_column)]
    expenses = list(
        map(
            ReportedExpense,
            amounts.get("usd", null_column),
            amounts.get("seconds", from_milliseconds),
            strict=True,
        )
    )
    columns = list(rows[0].extra_cells) if rows else []
    if is_gate_file(columns):
        columns = [column for column in columns if column.partition(".")[0] not in GATE_FIELDS]
    labels, unused_columns = read_labels(rows, projects, columns)
    if "seconds" in amounts and "milliseconds" in amounts:
        unused_columns.append(rows[0].get_header("milliseconds"))
    return ExtraColumns(expenses, labels, warnings + format_unused_column_warnings(unused_columns, source))


def _parse_amount(row: Row, column: str) -> float | None:
    if row[column].casefold() in MISSING_VALUE_MARKERS:
        return None
    value = row.parse_number(column, unit=UNITS[column])
    if value and not 0 < value < MAX_EXPENSE:
        raise build_input_error(row.location, _("a cost or a duration is negative or too large."))
    return value


def read_labels(
    rows: Sequence[Row], projects: Sequence[str], columns: Sequence[str]
) -> tuple[Labels, list[str]]:
    """Return the labels in `columns`, and the names of the columns that are not valid labels."""
    labels: Labels = defaultdict(dict)
    unused_columns: list[str] = []
    for column_number, column in enumerate(columns, start=1):
        values = (
            _read_label_column(rows, projects, column)
            if column_number - len(unused_columns) <= MAX_LABELS
            else {}
        )
        if not values:
            unused_columns.append(column)
        for project, value in values.items():
            labels[project][column] = value
    return dict(labels), unused_columns


def _read_label_column(rows: Sequence[Row], projects: Sequence[str], column: str) -> Mapping[str, str]:
    """Return the values of `column` by project, or {} unless each project has one short, non-decimal value."""
    values: dict[str, str] = {}
    for row, project in zip(rows, projects, strict=True):
        if not (value := row.extra_cells[column]):
            continue
        is_too_long = max(len(value), len(column)) > MAX_NAME_LENGTH
        if is_too_long or values.setdefault(project, value) != value or DECIMAL_PATTERN.fullmatch(value):
            return {}
    return values


def format_unused_column_warnings(columns: Collection[str], source: str) -> list[str]:
    if not columns:
        return []
    warning = _(
        "%(source)s: these columns are not used: %(names)s. A label has one short text for each project."
    )
    return [warning % {"source": source, "names": ", ".join(columns)[:1000]}]
