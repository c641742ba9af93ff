"""The global and per-field options for matching an output with its reference."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from validations.domain.content.tags import Json, iter_leaves

INDEX = re.compile(r"\[[\d*]*\]")
MAX_WEIGHT = 1_000_000

DateOrder = Literal["day-first", "month-first", "year-first"]
DecimalMark = Literal[".", ","]


class FieldOptions(BaseModel):
    """`tolerance` is an absolute difference. `key` names the field by which a list's items pair up."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    weight: Annotated[float, Field(ge=0, le=MAX_WEIGHT)] | None = None
    tolerance: Annotated[float, Field(ge=0)] | None = None
    key: Annotated[str, Field(min_length=1)] | None = None
    type: Literal["text"] | None = None  # never read as a number or a date
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None


class MatchOptions(BaseModel):
    """A name in `ignore` or `fields` covers that field and those under it; `*` stands for any text."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    similarity: Annotated[float, Field(gt=0, le=1)] = 1.0
    normalise: bool = True
    lists: Literal["any", "position"] = "any"
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    ignore: list[str] = []
    fields: dict[str, FieldOptions] = {}

    @cached_property
    def is_ignored(self) -> Callable[[str], bool]:
        return cache(lambda field: any(covers_field(name, field) for name in self.ignore))

    @cached_property
    def get_field_options(self) -> Callable[[str], FieldOptions]:
        """A function that returns a field's merged options. It is cached, since it is called for every leaf."""
        return cache(self._merge_field_options)

    def _merge_field_options(self, field: str) -> FieldOptions:
        """Take each option of `field` from the most specific name that sets it. A list's `key` is not inherited."""
        merged: dict[str, object] = {}
        for name in sorted(self.fields, key=lambda name: len(INDEX.sub("", name).replace("*", ""))):
            if covers_field(name, field):
                excluded = set() if _matches_field(name, field) else {"key"}
                merged |= self.fields[name].model_dump(exclude_none=True, exclude=excluded)
        return FieldOptions.model_validate(merged)

    def find_unknown_names(self, references: Iterable[Json]) -> list[str]:
        """Return the configured names, including list keys, that cover no field of `references`."""
        keys = [
            f"{name}.{field_options.key}" for name, field_options in self.fields.items() if field_options.key
        ]
        if not (names := dict.fromkeys([*self.ignore, *self.fields, *keys])):
            return []
        paths = {path for reference in references for path, _leaf in iter_leaves(reference)}
        fields = {INDEX.sub("", path).removeprefix(".") for path in paths}
        return [name for name in names if not any(covers_field(name, field) for field in fields)]


def _matches_field(name: str, field: str) -> bool:
    return fnmatchcase(field, INDEX.sub("", name).removeprefix(".").replace("[", "[[]").replace("?", "[?]"))


def covers_field(name: str, field: str) -> bool:
    return _matches_field(name, field) or _matches_field(f"{name}.*", field)
