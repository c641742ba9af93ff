"""The form that edits a project's labels."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from validations.domain.digest import compute_digest
from validations.models import Project
from validations.models.catalog import MAX_NAME_LENGTH


class LabelsForm(forms.ModelForm[Project]):
    """Saves only the values that the user changed, which preserves a concurrent edit or import of another label."""

    new_name = forms.CharField(
        label=_("New label"),
        required=False,
        max_length=MAX_NAME_LENGTH,
        help_text=_("Such as “doc_type”. A campaign can be broken down by it."),
    )
    new_value = forms.CharField(label=_("Its value"), required=False, max_length=MAX_NAME_LENGTH)

    class Meta:
        model = Project
        fields: list[str] = []

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_names = {f"label-{compute_digest(name)[:16]}": name for name in self.instance.labels}
        for field_name, name in self.label_names.items():
            self.fields[field_name] = forms.CharField(
                label=name,
                required=False,
                max_length=MAX_NAME_LENGTH,
                initial=self.instance.labels[name],
                show_hidden_initial=True,
            )
        self.order_fields(self.label_names)

    def clean(self) -> None:
        name, value = self.cleaned_data.get("new_name"), self.cleaned_data.get("new_value")
        if value and name == "":
            self.add_error("new_name", _("Give the new label a name."))
        elif name and value == "":
            self.add_error("new_value", _("Give the new label a value."))

    def save(self, commit: bool = True) -> Project:
        changes = {
            self.label_names[key]: self.cleaned_data[key]
            for key in self.changed_data
            if key in self.label_names
        }
        changes[self.cleaned_data["new_name"]] = self.cleaned_data["new_value"]
        self.instance.labels = {
            name: value for name, value in (self.instance.labels | changes).items() if value
        }
        if commit:
            self.instance.save(update_fields=["labels"])
        return self.instance
