"""The form of a custom criterion."""

from typing import Any

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from validations.catalog.criteria import (
    MAX_BAND_LENGTH,
    MAX_QUESTIONS_LENGTH,
    CriterionSpec,
    check_criterion_names,
)
from validations.forms.conflicts import ConflictCheckingForm
from validations.forms.fields import validate_spec
from validations.forms.launch import convert_input_errors
from validations.judging.rubrics import BANDS
from validations.models import Criterion
from validations.rendering.inputs import TextField

BAND_FIELDS = [f"band{index}" for index in range(len(BANDS))]


def _build_band_field(index: int) -> forms.Field:
    label = format_lazy("{} {}", _("A text that scores"), BANDS[index].replace("-", "–"))
    return TextField(label=label, rows=1, max_length=MAX_BAND_LENGTH)


class CriterionForm(ConflictCheckingForm, forms.ModelForm[Criterion]):
    key = forms.CharField(
        label=_("Key"),
        required=False,
        help_text=_(
            "Names it in exports and the API, and cannot change later. If blank, it is made from the name."
        ),
    )
    questions = TextField(
        label=_("Questions"),
        max_length=MAX_QUESTIONS_LENGTH,
        help_text=_("What the judge asks itself about the text."),
    )
    band0, band1, band2, band3, band4 = map(_build_band_field, range(len(BANDS)))

    field_order = ["name", "questions", "reads", "against", *reversed(BAND_FIELDS), "weight", "key", "seen"]

    class Meta:
        model = Criterion
        fields = ["name", "questions", "reads", "against", "weight", "key"]
        labels = {"reads": _("The judge reads"), "against": _("Beside it")}
        help_texts = {
            "against": _("The judge sees nothing else. A run that lacks it is refused."),
            "weight": _("Its share in a mean. Each built-in criterion weighs 1."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial |= dict(zip(BAND_FIELDS, self.instance.bands or (), strict=False))  # type: ignore[operator]
        self.fields["reads"].required = False
        self.fields["key"].disabled = bool(self.instance.pk)

    def clean_name(self) -> str:
        with convert_input_errors():
            check_criterion_names({self.instance.key: self.cleaned_data["name"]})
        return str(self.cleaned_data["name"])

    def clean_reads(self) -> str:
        return str(self.cleaned_data["reads"] or self.instance.reads)

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        values = {name: self.cleaned_data[name] for name in CriterionForm.Meta.fields}
        bands = [self.cleaned_data[name] for name in BAND_FIELDS]
        if spec := validate_spec(self, CriterionSpec, {**values, "bands": bands}):
            self.cleaned_data["key"], self.instance.bands = spec.key, spec.bands
