"""Reads personalities from a table with a `nom` column and one column per trait."""

from collections.abc import Iterable, Sequence

from validations.intake.entries import check_entry_count, check_unique_names
from validations.intake.model_validation import validate_model
from validations.intake.specs import PersonalitySpec
from validations.intake.tables import Row, parse_table_rows, read_table

MAX_PERSONALITIES = 2_000
COLUMNS = {"nom": ("name",)}


def read_personalities(data: bytes, name: str) -> list[PersonalitySpec]:
    return _validate_personality_rows(read_table(data, name, columns=COLUMNS, required=["nom"]), name)


def parse_personality_cells(cells: Iterable[Sequence[str]], name: str) -> list[PersonalitySpec]:
    return _validate_personality_rows(parse_table_rows(cells, name, columns=COLUMNS, required=["nom"]), name)


def _validate_personality_rows(rows: list[Row], name: str) -> list[PersonalitySpec]:
    check_entry_count(len(rows), name, MAX_PERSONALITIES)
    check_unique_names((row.location, row.get_required("nom").casefold()) for row in rows)
    return [
        validate_model(
            PersonalitySpec,
            {column: str(text) for column, text in (row.cells | row.extra_cells).items() if text},
            row.location,
        )
        for row in rows
    ]
