"""Sorts a run's versions by name: `v1.2`, `v1.2-seo`, `02_seo` or `seo`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from validations.intake.files import build_input_error
from validations.intake.headers import normalize_name
from validations.intake.recorded.config import RecordedStep

LABELLED_NAME = re.compile(r"v([0-9]{1,6})[._]([0-9]{1,6})(?:[\s_-]+([^\W\d].*))?", re.IGNORECASE)
NUMBERED_NAME = re.compile(
    r"(?:v|version|step|[ée]tape)?[\s_-]*([0-9]{1,6})(?:[\s._-]+([^\W\d].*))?", re.IGNORECASE
)
LABEL_NUMBER_COUNT = 2
SOURCE_NAMES = {"source", "input", "original", "initial", "entree", "draft", "brouillon"}
FINAL_NAMES = {"final", "finale", "output", "sortie"}


@dataclass(frozen=True)
class VersionName:
    key: str  # the name as provided
    location: str
    numbers: tuple[int, ...]  # two for a label, one for a numbered file, none for a step's name alone
    step: str
    label: str = ""

    def matches_step(self, step: RecordedStep) -> bool:
        return bool(self.step) and normalize_name(step.name) in (
            normalize_name(self.step),
            normalize_name(self.key),
        )


def sort_version_names(
    location_by_name: Mapping[str, str], steps: Sequence[RecordedStep]
) -> list[VersionName]:
    """Return the parsed version names, sorted and labelled. `location_by_name` is used in error messages."""
    names = [_parse_version_name(key, location) for key, location in location_by_name.items()]
    max_number_count = max(len(name.numbers) for name in names)
    name_by_sort_key: dict[tuple[float, ...], VersionName] = {}
    for name in names:
        sort_key = (
            name.numbers
            if max_number_count and len(name.numbers) == max_number_count
            else _compute_sort_key(name, steps, max_number_count, len(names))
        )
        if (other := name_by_sort_key.setdefault(sort_key, name)) is not name:
            message = _("this is the same version as %(other)s. Remove one.")
            raise build_input_error(name.location, message % {"other": other.key})
    ordered = [name_by_sort_key[sort_key] for sort_key in sorted(name_by_sort_key)]
    if all(len(name.numbers) == LABEL_NUMBER_COUNT for name in ordered):
        return ordered
    labels = [f"v1.{position}" for position in range(len(ordered))]
    if len(ordered) > 1 and normalize_name(ordered[-1].step) in FINAL_NAMES:
        labels[-1] = "v2.0"
    return [replace(name, label=label) for name, label in zip(ordered, labels, strict=True)]


def _parse_version_name(key: str, location: str) -> VersionName:
    if match := LABELLED_NAME.fullmatch(key):
        label = f"v{match[1]}.{match[2]}"
        return VersionName(key, location, (int(match[1]), int(match[2])), match[3] or "", label)
    if match := NUMBERED_NAME.fullmatch(key):
        return VersionName(key, location, (int(match[1]),), match[2] or "")
    return VersionName(key, location, (), key)


def _compute_sort_key(
    name: VersionName, steps: Sequence[RecordedStep], max_number_count: int, version_count: int
) -> tuple[float, ...]:
    """Return the sort key of an unnumbered version: its step's index, or first for a source and last for a final."""
    indexes = [index for index, step in enumerate(steps) if name.matches_step(step)]
    if len(indexes) == 1 and not max_number_count:
        return (indexes[0],)
    if max_number_count < LABEL_NUMBER_COUNT and (
        normalize_name(name.step) in SOURCE_NAMES or version_count == 1
    ):
        return (-1,)
    if max_number_count < LABEL_NUMBER_COUNT and normalize_name(name.step) in FINAL_NAMES:
        return (float("inf"),)
    if max_number_count:
        raise build_input_error(
            name.location, _("this is not a version’s label. Name it like the others, or move it out.")
        )
    message = _(
        "nothing says where this version comes. Number the files, as in 1-draft.md and 2-seo.md, "
        "or list their steps in config.json."
    )
    raise build_input_error(name.location, message)
