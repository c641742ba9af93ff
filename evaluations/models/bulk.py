"""Writes thousands of rows with one prepared statement.

Django's bulk methods build an object and prepare every column of every row, which takes several times as long
as the writing, all of it with the write lock held.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction

# Every database driver accepts the values of these fields without conversion.
PASSTHROUGH_FIELD_TYPES = (models.ForeignKey, models.IntegerField, models.FloatField, models.BooleanField)

Row = Sequence[Any]


def insert_rows(
    model: type[models.Model], field_names: Sequence[str], rows: Iterable[Row], **shared: Any
) -> None:
    """Insert `rows`, which have a value for each of `field_names`. Other fields take `shared` or their default."""
    row_fields, prototype = _get_fields(model, field_names), model(**shared)
    other_fields = [
        candidate
        for candidate in model._meta.local_concrete_fields
        if candidate not in row_fields and not candidate.primary_key
    ]
    constant_values = [
        field.get_db_prep_save(field.pre_save(prototype, True), connection) for field in other_fields
    ]
    columns = [_quote_column_name(field) for field in row_fields + other_fields]
    placeholders = ", ".join(["%s"] * len(columns))
    statement = f"INSERT INTO {_quote_table_name(model)} ({', '.join(columns)}) VALUES ({placeholders})"
    _execute_many(statement, [row + constant_values for row in _prepare_rows(row_fields, rows)])


def update_rows(model: type[models.Model], field_names: Sequence[str], rows: Iterable[Row]) -> None:
    """Update `rows`, which have a value for each of `field_names`, then the primary key."""
    fields, primary_key = _get_fields(model, field_names), model._meta.pk
    assignments = ", ".join(f"{_quote_column_name(field)} = %s" for field in fields)
    _execute_many(
        f"UPDATE {_quote_table_name(model)} SET {assignments} WHERE {_quote_column_name(primary_key)} = %s",
        _prepare_rows(fields, rows),
    )


def _get_fields(model: type[models.Model], field_names: Sequence[str]) -> list[Any]:
    return [model._meta.get_field(name) for name in field_names]


def _quote_table_name(model: type[models.Model]) -> str:
    return connection.ops.quote_name(model._meta.db_table)


def _quote_column_name(field: Any) -> str:
    return connection.ops.quote_name(field.column)


def _prepare_rows(fields: Sequence[Any], rows: Iterable[Row]) -> list[list[Any]]:
    database, values = connections[DEFAULT_DB_ALIAS], list(map(list, rows))  # `connection` is a slow proxy
    for index, field in enumerate(fields):
        if not isinstance(field, PASSTHROUGH_FIELD_TYPES):
            for row in values:
                row[index] = field.get_db_prep_save(row[index], database)
    return values


def _execute_many(statement: str, rows: Sequence[Row]) -> None:
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(statement, rows)
