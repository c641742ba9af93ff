"""A field for the weight of each criterion, for the forms of a run, a study and a campaign."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import get_language

from validations.catalog.criteria import MAX_WEIGHT
from validations.judging.rubrics import list_built_in_rubrics
from validations.models import Criterion

WEIGHT_PREFIX = "weight_"


def build_weight_fields() -> dict[str, forms.Field]:
    """Return a weight field for each built-in criterion, then for each custom one, by field name."""
    names = {rubric.key: rubric.name for rubric in list_built_in_rubrics(get_language())}
    names |= dict(Criterion.objects.values_list("key", "name"))
    return {
        WEIGHT_PREFIX + key: forms.FloatField(label=name, required=False, min_value=0, max_value=MAX_WEIGHT)
        for key, name in names.items()
    }


def extract_weights(cleaned_data: Mapping[str, Any]) -> dict[str, float]:
    return {
        name.removeprefix(WEIGHT_PREFIX): weight
        for name, weight in cleaned_data.items()
        if name.startswith(WEIGHT_PREFIX) and weight is not None
    }
