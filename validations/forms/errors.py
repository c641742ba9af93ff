"""Formats a form's errors for a panel that shows them apart from their fields."""

from django import forms
from django.utils.translation import gettext as _


def list_labelled_errors(form: forms.BaseForm) -> list[str]:
    """Return the errors of `form`, each field error prefixed with its label. Errors of empty fields are omitted."""
    return [
        *map(str, form.non_field_errors()),
        *(
            _("%(field)s: %(error)s") % {"field": field.label, "error": error}
            for field in form
            if field.data
            for error in field.errors
        ),
    ]
