"""Form fields for long texts and for pairs of texts."""

from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from validations.intake.files import find_text_error


def normalize_newlines(text: str) -> str:
    """Return `text` with LF line breaks. Browsers submit CRLF, which must not count as an edit."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


class TextField(forms.CharField):
    def __init__(self, *, rows: int = 3, **kwargs: Any) -> None:
        super().__init__(**{"widget": forms.Textarea({"rows": rows}), **kwargs})

    def to_python(self, value: Any) -> Any:
        return normalize_newlines(super().to_python(value) or "")


class PairsWidget(forms.Widget):
    """Rows of two texts, with a blank row to fill in. catalog.js adds and removes rows."""

    template_name = "catalog/pairs.html"
    use_fieldset = True

    class Media:
        js = ["catalog.js"]
        css = {"all": ["catalog.css"]}

    def __init__(self, left: Any, right: Any) -> None:
        super().__init__()
        self.labels = (left, right)

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[tuple[str, str]]:
        pairs = zip(data.getlist(f"{name}-left"), data.getlist(f"{name}-right"), strict=False)
        return [
            (normalize_newlines(left), normalize_newlines(right)) for left, right in pairs if left or right
        ]

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return False

    def id_for_label(self, id_: str) -> str:
        return ""

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        sides = ("left", "right")
        rows = [zip(sides, self.labels, pair, strict=True) for pair in [*(value or ()), ("", "")]]
        return super().get_context(name, None, attrs) | {"rows": [list(row) for row in rows]}


class PairsField(forms.Field):
    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool([tuple(pair) for pair in initial or ()] != data)

    def validate(self, value: list[tuple[str, str]]) -> None:
        super().validate(value)
        for number, (left, right) in enumerate(value, start=1):
            if not left.strip():
                message = _("Row %(number)d: fill in its first box, or remove the row.")
                raise forms.ValidationError(message % {"number": number})
            if storage_error := find_text_error(left + right):
                raise forms.ValidationError(capfirst(storage_error))
