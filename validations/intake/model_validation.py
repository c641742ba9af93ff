"""Validates parsed JSON against a pydantic model, and converts its errors to user-facing messages."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.intake.files import build_input_error, check_json

MAX_ERRORS_SHOWN = 5


def validate_model[Model: BaseModel](model: type[Model], value: Json, name: str) -> Model:
    check_json(value, name)
    try:
        return model.model_validate(value)
    except ValidationError as error:
        error_details = error.errors()
        missing_fields = [str(detail["loc"][-1]) for detail in error_details if detail["type"] == "missing"]
        lines = [
            str(
                build_input_error(
                    ", ".join(filter(None, [name, _format_error_path(detail, value)])),
                    format_validation_error(detail, missing_fields),
                )
            )
            for detail in error_details[:MAX_ERRORS_SHOWN]
        ]
        raise InputError("\n".join(lines)) from None


def _format_error_path(detail: ErrorDetails, value: Json) -> str:
    """Return the error's path, such as `steps[1].prompt`, without the union tag that pydantic inserts."""
    path = ""
    for part in detail["loc"]:
        if isinstance(value, dict) and part == value.get("type") and part not in value:
            continue
        path += f"[{part}]" if isinstance(part, int) else f".{part}"
        value = (
            value.get(part)
            if isinstance(value, dict)
            else value[int(part)]
            if isinstance(value, list)
            else None
        )
    return path.lstrip(".")


def format_validation_error(detail: ErrorDetails, missing_fields: Sequence[str] = ()) -> str:
    error_type, context = detail["type"], dict[str, Any](detail.get("ctx", {}))
    if error_type == "value_error":
        return str(context["error"])
    if error_type == "extra_forbidden" and (
        close_matches := get_close_matches(str(detail["loc"][-1]), missing_fields, 1)
    ):
        return _("this field is unknown. Did you mean “%(name)s”?") % {"name": close_matches[0]}
    object_message = _("this must be an object, between { and }.")
    number_message, integer_message = _("this must be a number."), _("this must be a whole number.")
    empty_message = _("this is empty. Fill it in.")
    message_by_type = {
        "missing": _("this field is missing. Add it."),
        "extra_forbidden": _("this field is unknown. Correct its name, or remove it."),
        "string_type": _("this must be a text, between double quotes."),
        "string_too_short": empty_message,
        "too_short": empty_message,
        "string_too_long": _("this is too long. Keep it to %(max_length)s characters."),
        "too_long": _("there are too many items. Keep to %(max_length)s."),
        "list_type": _("this must be a list, between [ and ]."),
        "dict_type": object_message,
        "model_type": object_message,
        "model_attributes_type": object_message,
        "float_parsing": number_message,
        "float_type": number_message,
        "finite_number": number_message,
        "int_parsing": integer_message,
        "int_type": integer_message,
        "int_from_float": integer_message,
        "bool_type": _("this must be true or false."),
        "less_than": _("this must be less than %(lt)s."),
        "bool_parsing": _("this must be true or false."),
        "greater_than": _("this must be more than %(gt)s."),
        "greater_than_equal": _("this must be at least %(ge)s."),
        "less_than_equal": _("this must be at most %(le)s."),
        "literal_error": _("use one of %(expected)s."),
        "enum": _("use one of %(expected)s."),
        "union_tag_invalid": _("the type “%(tag)s” is unknown. Use one of %(expected_tags)s."),
        "union_tag_not_found": _("the field “type” is missing. Add it."),
    }
    if "expected" in context:  # pydantic joins the last two choices with an English word
        context["expected"] = context["expected"].replace("' or '", "', '")
    return (
        message_by_type[error_type] % context
        if error_type in message_by_type
        else _("this value is not valid here.")
    )
