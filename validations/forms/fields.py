"""Fields and checks that the editing forms and the admin share."""

import json
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from typing import Any

from django import forms
from django.utils.text import capfirst
from pydantic import BaseModel, ValidationError

from validations.domain.content.tags import Json
from validations.forms.launch import convert_input_errors
from validations.intake.files import read_json
from validations.intake.languages import parse_language_code
from validations.intake.markup import parse_pasted_content
from validations.intake.model_validation import format_validation_error
from validations.rendering.inputs import TextField


def validate_spec[Model: BaseModel](
    form: forms.BaseForm, model: type[Model], data: Mapping[str, Json]
) -> Model | None:
    """Validate `data` against `model`, like a file. On failure, add the errors to `form` and return None."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        for field_error in error.errors():
            name = str(field_error["loc"][0]) if field_error["loc"] else ""
            form.add_error(
                name if name in form.fields else None, capfirst(format_validation_error(field_error))
            )
        return None


def format_indented_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


class LanguageField(forms.CharField):
    """A select that lists the named languages, but accepts any valid language code."""

    widget = forms.Select

    def clean(self, value: Any) -> str:
        try:
            return parse_language_code(super().clean(value))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class JsonField(TextField):
    """A textarea that cleans to a JSON value. Its initial value must be text: see `format_indented_json`."""

    def clean(self, value: Any) -> Json:
        with convert_input_errors():
            return self.parse_text(text) if (text := super().clean(value)) else None

    def parse_text(self, text: str) -> Json:
        return read_json(text.encode(), "JSON")


class PageField(JsonField):
    """A textarea that accepts a page as HTML or Markdown, or JSON."""

    def parse_text(self, text: str) -> Json:
        return deepcopy(_parse_page(text))


@lru_cache(maxsize=4)
def _parse_page(text: str) -> Json:
    """Parse `text` into content. Cached, so that parsing can happen before the transaction that saves the page."""
    return parse_pasted_content(text, "JSON")


class MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class MultipleFileField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_file = super().clean
        return [clean_file(file, initial) for file in data or [None]]
