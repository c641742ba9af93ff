"""Validates, reads and imports the team's custom criteria."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _
from pydantic import Field, StringConstraints, ValidationInfo, field_validator

from validations.catalog.names import check_name_conflicts
from validations.domain.errors import InputError
from validations.domain.scoring.materials import CriterionScope, MaterialKind
from validations.intake.entries import check_unique_names, list_entries
from validations.intake.files import read_json
from validations.intake.model_validation import validate_model
from validations.intake.specs import Name, Spec
from validations.judging.rubrics import BANDS, BUILT_IN_RUBRICS, Rubric
from validations.models import Criterion

MAX_CRITERIA = 100
MAX_KEY_LENGTH = 60
MAX_QUESTIONS_LENGTH = 4_000
MAX_BAND_LENGTH = 1_000
MAX_WEIGHT = 100

Questions = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUESTIONS_LENGTH)
]
Band = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_BAND_LENGTH)]


class CriterionSpec(Spec):
    name: Name
    key: str = Field("", validate_default=True)
    questions: Questions
    bands: list[Band]
    weight: float = Field(1, gt=0, le=MAX_WEIGHT)
    reads: CriterionScope = "element"
    against: MaterialKind = ""

    @field_validator("key")
    @classmethod
    def _validate_key(cls, key: str, info: ValidationInfo) -> str:
        """Return the normalized `key`, or the slugified name if `key` is blank."""
        if not key.strip() and "name" not in info.data:
            return ""  # the validation error on `name` is reported instead
        key = key.strip().lower() or slugify(info.data["name"])[:MAX_KEY_LENGTH]
        if not re.fullmatch(rf"[a-z0-9_-]{{1,{MAX_KEY_LENGTH}}}", key):
            message = _("use up to %(limit)d unaccented letters, digits, hyphens or underscores.")
            raise ValueError(message % {"limit": MAX_KEY_LENGTH})
        # A custom criterion that predates the built-in one with the same key remains editable.
        if key in BUILT_IN_RUBRICS["en"] and not Criterion.objects.filter(key=key).exists():
            raise ValueError(_("“%(key)s” is a built-in criterion. Choose another key.") % {"key": key})
        return key

    @field_validator("questions", mode="before")
    @classmethod
    def _join_questions(cls, questions: Any) -> Any:
        is_list = isinstance(questions, list) and all(isinstance(question, str) for question in questions)
        return "\n".join(questions) if is_list else questions

    @field_validator("bands", mode="before")
    @classmethod
    def _parse_bands(cls, bands: Any) -> Any:
        """Return one description per band, from an object keyed by band or a list in ascending order."""
        if isinstance(bands, dict):
            text_by_band = {re.sub(r"\s*[-–]\s*", "-", band.strip()): text for band, text in bands.items()}
            bands = [text_by_band[band] for band in BANDS] if sorted(text_by_band) == sorted(BANDS) else None
        if not isinstance(bands, list) or len(bands) != len(BANDS):
            raise ValueError(_("describe each of the bands %(bands)s.") % {"bands": ", ".join(BANDS)})
        return bands


def build_rubric(criterion: Criterion) -> Rubric:
    return Rubric.from_json(vars(criterion) | {"built_in": False})


def read_criteria(data: bytes, name: str) -> list[CriterionSpec]:
    entries = list_entries(read_json(data, name), name, MAX_CRITERIA)
    criteria = {location: validate_model(CriterionSpec, entry, location) for location, entry in entries}
    check_unique_names((location, criterion.key) for location, criterion in criteria.items())
    return list(criteria.values())


@transaction.atomic
def import_criteria(specs: Sequence[CriterionSpec], *, update: bool) -> list[Criterion]:
    check_name_conflicts(Criterion.objects.in_bulk([spec.key for spec in specs], field_name="key"), update)
    check_criterion_names({spec.key: spec.name for spec in specs})
    return Criterion.objects.bulk_create(
        [Criterion(**spec.model_dump()) for spec in specs],
        update_conflicts=True,
        unique_fields=["key"],
        update_fields=[name for name in CriterionSpec.model_fields if name != "key"],
    )


def check_criterion_names(names: Mapping[str, str]) -> None:
    """Raise InputError if a name in `names` (by criterion key) belongs to another criterion.

    Stored criteria that already share a name can keep it.
    """
    stored = dict(Criterion.objects.values_list("key", "name"))
    renamed = {key: name for key, name in names.items() if stored.get(key) != name}
    used_names = {_normalize_name(name) for key, name in stored.items() if key not in renamed}
    used_names |= {
        _normalize_name(rubric.name) for rubrics in BUILT_IN_RUBRICS.values() for rubric in rubrics.values()
    }
    for name in renamed.values():
        if _normalize_name(name) in used_names:
            raise InputError(
                _("A criterion is named “%(name)s” already. Choose another name.") % {"name": name}
            )
        used_names.add(_normalize_name(name))


def _normalize_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
