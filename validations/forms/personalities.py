"""The form of a personality."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from validations.forms.conflicts import ConflictCheckingForm
from validations.forms.fields import validate_spec
from validations.intake.specs import PersonalitySpec
from validations.models import Personality
from validations.rendering.inputs import PairsField, PairsWidget


class PersonalityForm(ConflictCheckingForm, forms.ModelForm[Personality]):
    traits = PairsField(
        label=_("Traits"),
        required=False,
        widget=PairsWidget(_("Trait"), _("Description")),
        help_text=_(
            "Anything that describes the voice, such as style, preferred vocabulary or words to avoid."
        ),
    )

    class Meta:
        model = Personality
        fields = ["name", "traits"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["traits"] = self.instance.trait_list

    def save(self, commit: bool = True) -> Personality:
        self.instance.synced_at = None  # after a local edit, a sync must not replace or remove the row
        return super().save(commit)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        other_names = Personality.objects.exclude(pk=self.instance.pk).values_list("name", flat=True)
        if name.casefold() in map(str.casefold, other_names):  # SQLite case-folds only ASCII
            raise forms.ValidationError(_("A personality has this name already. Choose another."))
        return name

    def clean_traits(self) -> dict[str, str]:
        traits, used_keys = {}, {"nom"}
        for name, value in self.cleaned_data["traits"]:
            if (key := name.strip().casefold()) in used_keys:
                message = _("“%(name)s” is used already. Rename or remove this trait.")
                raise forms.ValidationError(message % {"name": name})
            used_keys.add(key)
            traits[name.strip()] = value.strip()
        return traits

    def clean(self) -> None:
        super().clean()
        if not self.errors:
            validate_spec(
                self, PersonalitySpec, {"nom": self.cleaned_data["name"], **self.cleaned_data["traits"]}
            )
