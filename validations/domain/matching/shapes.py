"""Unwraps an output from a JSON string, a code fence, a wrapper key or a single-item list."""

import re

from pydantic_core import from_json

from validations.domain.content.tags import Json
from validations.domain.matching.conventions import iter_fields

FENCE = re.compile(r"(```|~~~)(?:[A-Za-z][\w+-]*)?(.*?)\1", re.DOTALL)


def align_shapes(reference: Json, output: Json) -> tuple[Json, Json]:
    """Return `reference` and `output` in the same shape if the conversion is unambiguous, else unchanged."""
    if isinstance(reference, str):
        reference = _decode_json(reference)
    if isinstance(reference, dict | list) and isinstance(output, str):
        output = _decode_json(output)
    if _has_same_shape(reference, output):
        return reference, _strip_ambiguous_wrapper(reference, output)
    if len(inner := _find_matching_parts(output, reference)) == 1:
        return reference, inner[0]
    return reference, _wrap_like_reference(reference, output)


def is_empty(value: Json) -> bool:
    return not _collect_filled_fields(value)


def has_common_field(reference: Json, output: Json) -> bool:
    """Return True if `reference` and `output`, once aligned, both fill at least one field of the same name."""
    reference, output = align_shapes(reference, output)
    return _get_container_type(reference) is _get_container_type(output) and not _collect_filled_fields(
        reference
    ).isdisjoint(_collect_filled_fields(output))


def _collect_filled_fields(value: Json) -> set[str]:
    return {field for field, leaf in iter_fields(value) if leaf is not None and str(leaf).strip()}


def _get_container_type(value: Json) -> type | None:
    return type(value) if isinstance(value, dict | list) else None


def _decode_json(text: str) -> Json:
    """Return the JSON object or list in `text` or in its only code fence, else `text`."""
    fences = [body for _delimiter, body in FENCE.findall(text)]
    for candidate in [text, *fences] if len(fences) == 1 else [text]:
        try:
            value = from_json(candidate.strip().removeprefix("\ufeff"), allow_inf_nan=False)
        except ValueError:
            continue
        if isinstance(value, str):  # encoded twice
            value = _decode_json(value)
        if value is None or isinstance(value, dict | list):
            return value
    return text


def _has_same_shape(reference: Json, output: Json) -> bool:
    """Return True if `output` has the top-level shape of `reference`."""
    if isinstance(reference, dict) and isinstance(output, dict):
        return not output or not reference.keys().isdisjoint(output)
    return _get_container_type(reference) is _get_container_type(output)


def _strip_ambiguous_wrapper(reference: Json, output: Json) -> Json:
    """Unwrap `output` from a single-item list around a list, or from a key that is also a field of `reference`."""
    if not _get_container_type(output) or len(output) != 1:
        return output
    [inner] = output.values() if isinstance(output, dict) else output
    inner = _decode_json(inner) if isinstance(inner, str) else inner
    if _get_container_type(inner) is not _get_container_type(reference):
        return output
    if isinstance(reference, list):
        has_nested_lists = any(
            isinstance(_decode_json(item) if isinstance(item, str) else item, list) for item in reference
        )
        return output if has_nested_lists else inner
    expected_fields = _collect_filled_fields(reference)
    return (
        inner
        if expected_fields.isdisjoint(_collect_filled_fields(output))
        and not expected_fields.isdisjoint(_collect_filled_fields(inner))
        else output
    )


def _find_matching_parts(wrapper: Json, reference: Json) -> list[Json]:
    """Return the parts of `wrapper` that have the shape of `reference`."""
    if isinstance(wrapper, dict):
        # For a scalar reference, a wrapper with several keys is ambiguous.
        parts = list(wrapper.values()) if _get_container_type(reference) or len(wrapper) == 1 else []
    else:
        parts = wrapper if isinstance(wrapper, list) and len(wrapper) == 1 else []
    matching_parts = []
    for part in parts:
        if _get_container_type(reference) and isinstance(part, str):
            part = _decode_json(part)
        if not _has_same_shape(reference, part):
            matching_parts += _find_matching_parts(part, reference)
        elif len(parts) == 1 or not _collect_filled_fields(reference).isdisjoint(
            _collect_filled_fields(part)
        ):
            matching_parts.append(part)
    return matching_parts


def _wrap_like_reference(reference: Json, output: Json) -> Json:
    """Wrap `output` in the key or list that wraps `reference`, if there is one."""
    if isinstance(reference, dict) and len(reference) == 1 and _get_container_type(output):
        [(name, inner)] = reference.items()
        if _has_same_shape(inner, output):
            return {name: output}
    if isinstance(reference, list) and not isinstance(output, list):
        return [output] if any(_has_same_shape(item, output) for item in reference) else output
    return output
