"""Dataclasses as the JSON that the database stores, under keys that do not follow a rename of their fields."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any

lazy from pydantic import TypeAdapter


def stored_keys[Class: type[Any]](keys: str, /, **renamed_fields: str) -> Callable[[Class], Class]:
    """Declare the JSON keys of a dataclass. `keys` is space-separated, and changes only with a data migration.

    A field is stored under its name, unless `renamed_fields` maps that name to one of `keys`.
    Raise TypeError, at import, if the fields and `keys` do not correspond.
    """

    def get_key(field_name: str) -> str:
        return renamed_fields.get(field_name, field_name)

    def declare_keys(cls: Class) -> Class:
        if mismatches := {get_key(field.name) for field in fields(cls)} ^ set(keys.split()):
            raise TypeError(
                f"The fields and stored keys of {cls.__name__} differ in {sorted(mismatches)}. "
                'Add a new field to `keys`, or pass new_name="stored_key" for a renamed one.'
            )
        cls.__pydantic_config__ = {"alias_generator": get_key}
        return cls

    return declare_keys


def dump_stored(value: object, value_type: Any = None) -> Any:
    """Return `value` as JSON data. `value_type` is required for a container, such as `list[Alert]`."""
    value_type = value_type or type(value)
    return _get_adapter(value_type).dump_python(value, mode="json", by_alias=True)


def load_stored[Value](value_type: type[Value], data: object) -> Value:
    """Return the `value_type` that `dump_stored` wrote as `data`. Raise ValueError if `data` does not match."""
    value: Value = _get_adapter(value_type).validate_python(data)  # type: ignore[arg-type]
    return value


@cache
def _get_adapter(value_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(value_type)
