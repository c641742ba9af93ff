"""The reference-matching fields that the forms of a run, a study and a campaign share."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from validations.domain.errors import InputError
from validations.domain.matching import MatchOptions
from validations.intake.files import read_json
from validations.intake.model_validation import validate_model

MATCHING_FIELDS = ("similarity", "exact", "by_position", "ignore", "per_field")


class MatchingForm(forms.Form):
    similarity = forms.FloatField(
        label=_("Least similarity between two texts"),
        required=False,
        min_value=0.01,
        max_value=1,
        help_text=_("Blank asks for the same text. 0.92 forgives a typo."),
    )
    exact = forms.BooleanField(
        label=_("Case, spacing and the form of numbers and dates count"), required=False
    )
    by_position = forms.BooleanField(label=_("The order of list items counts"), required=False)
    ignore = forms.CharField(
        label=_("Fields to ignore"),
        required=False,
        help_text=_("Separated by commas, such as: notes, exam.*"),
    )
    per_field = forms.CharField(
        label=_("Options by field, as JSON"),
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=_('Such as {"total": {"weight": 3, "tolerance": 0.01}, "lines": {"key": "code"}}'),
    )

    def clean_per_field(self) -> Any:
        text, label = self.cleaned_data["per_field"], str(self.fields["per_field"].label)
        try:
            options = {"fields": read_json(text.encode(), label) if text else {}}
            return validate_model(MatchOptions, options, label).fields
        except InputError as error:
            raise forms.ValidationError(str(error).splitlines()) from None

    def build_match_options(self) -> MatchOptions:
        data = self.cleaned_data
        return MatchOptions(
            similarity=data["similarity"] or 1,
            normalise=not data["exact"],
            lists="position" if data["by_position"] else "any",
            ignore=[name.strip() for name in data["ignore"].split(",") if name.strip()],
            fields=data["per_field"],
        )
