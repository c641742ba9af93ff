"""Validation for files that list several projects, personalities or criteria."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from validations.domain.content.tags import Json
from validations.intake.files import build_input_error


def list_entries(value: Json, name: str, limit: int) -> list[tuple[str, Json]]:
    """Return (location, entry) for each item if `value` is a list, or else for `value` itself."""
    if not isinstance(value, list):
        return [(name, value)]
    check_entry_count(len(value), name, limit)
    return [(f"{name}[{index}]", entry) for index, entry in enumerate(value)]


def check_entry_count(count: int, name: str, limit: int) -> None:
    if not count:
        raise build_input_error(name, _("it lists nothing. Add at least one entry."))
    if count > limit:
        raise build_input_error(
            name, _("it has more than %(limit)d entries. Split it up.") % {"limit": limit}
        )


def check_unique_names(located_names: Iterable[tuple[str, str]]) -> None:
    location_by_name: dict[str, str] = {}
    for location, name in located_names:
        if name in location_by_name:
            message = _("“%(name)s” is listed already (%(place)s). Rename or remove one.")
            raise build_input_error(location, message % {"name": name, "place": location_by_name[name]})
        location_by_name[name] = location
