"""Converts step forms to the values that a merge compares, and describes what another person changed."""

from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from validations.domain.content.tags import Json
from validations.domain.step_merge import StepValues, align_steps
from validations.forms.conflicts import FieldChange, Resolution, diff_values, normalize_value
from validations.forms.steps import StepForm
from validations.steps.prompts import READY_MADE_NAMES
from validations.steps.workflow import STEP_TYPES, parse_steps


def read_form_values(form: StepForm) -> StepValues:
    """Return the same values for a stored step as for its form posted untouched. They need not be valid."""
    values = {"type": form.type}
    for field in form:
        if (value := _normalize_field_value(field, field.value())) != _normalize_field_value(
            field, field.field.initial
        ):
            values[field.name] = value
    if "ready" in values:  # `ready` and `prompt` are one setting, and must not merge separately
        values["prompt"] = values.pop("ready")
    return values


def read_stored_values(steps: Json) -> list[StepValues]:
    return [
        read_form_values(StepForm(step.type, None, initial=step.to_editor())) for step in parse_steps(steps)
    ]


def build_initial(values: StepValues) -> dict[str, Any]:
    """Convert `values` to a StepForm's initial data. This is the inverse of `read_form_values`."""
    if (
        values.get("prompt") in READY_MADE_NAMES
        and "ready" in STEP_TYPES[values["type"]].build_editor_fields()
    ):
        return values | {"ready": values["prompt"], "prompt": ""}
    return values


def describe_changes(
    base: Sequence[StepValues], theirs: Sequence[StepValues], ours: Sequence[StepValues]
) -> Iterator[FieldChange]:
    """Yield each change from `base` to `theirs`, with the effect that saving the form's steps, `ours`, has on it."""
    their_indexes, our_indexes = align_steps(base, theirs), align_steps(theirs, ours)
    originals = {their_index: base[index] for index, their_index in their_indexes.items()}
    for index, step in enumerate(theirs):
        our_step = ours[our_indexes[index]] if index in our_indexes else None
        if index in originals:
            yield from _describe_fields(originals[index], step, our_step, _format_title(step, index))
        else:
            resolution = Resolution.MERGED if our_step else Resolution.REMOVED
            yield FieldChange(_format_title(step, index), diff_values("", _format_step(step)), resolution)
    removed = [index for index in range(len(base)) if index not in their_indexes]
    unmatched = [step for index, step in enumerate(ours) if index not in our_indexes.values()]
    restored = align_steps([base[index] for index in removed], unmatched)
    for rank, index in enumerate(removed):
        resolution = Resolution.RESTORED if rank in restored else Resolution.MERGED
        yield FieldChange(
            _format_title(base[index], index), diff_values(_format_step(base[index]), ""), resolution
        )
    if not _is_order_preserved(their_indexes):
        titles = {
            index: _format_title(step, index) for index, step in enumerate(base) if index in their_indexes
        }
        new_order = [titles[index] for index in sorted(titles, key=their_indexes.__getitem__)]
        resolution = Resolution.MERGED if _is_order_preserved(our_indexes) else Resolution.REPLACED
        yield FieldChange(
            _("Order of the steps"),
            diff_values(" → ".join(titles.values()), " → ".join(new_order)),
            resolution,
        )


def _describe_fields(
    base: StepValues, theirs: StepValues, ours: StepValues | None, title: str
) -> Iterator[FieldChange]:
    before, after = (StepForm(step["type"], None, initial=step) for step in (base, theirs))
    for name in after.fields:
        if base.get(name) == theirs.get(name):
            continue
        if ours is None:
            resolution = Resolution.REMOVED
        else:
            resolution = Resolution.MERGED if ours.get(name) == theirs.get(name) else Resolution.REPLACED
        label = _("Prompt") if name == "prompt" else after[name].label
        pieces = diff_values(_format_value(before[name]), _format_value(after[name]))
        yield FieldChange(f"{title} · {label}", pieces, resolution)


def _is_order_preserved(matches: dict[int, int]) -> bool:
    return sorted(matches) == sorted(matches, key=matches.__getitem__)


def _normalize_field_value(field: forms.BoundField, value: Any) -> Json:
    value = normalize_value(value)
    if isinstance(field.field, forms.MultipleChoiceField):
        return sorted(value) or ""
    return (value or "") if isinstance(value, list) else str(value)


def _format_title(step: StepValues, index: int) -> str:
    return str(step.get("name") or f"{STEP_TYPES[step['type']].title} ({index + 1})")


def _format_step(step: StepValues) -> str:
    form = StepForm(step["type"], None, initial=step)
    texts = [_format_value(field) for field in form if field.name in step and field.name != "name"]
    return "\n".join([str(form.title), *texts])


def _format_value(field: forms.BoundField) -> str:
    value = _normalize_field_value(field, field.value())
    if isinstance(field.field, forms.ChoiceField):
        labels = dict(field.field.widget.choices)
        return ", ".join(str(labels.get(key, key)) for key in (value if isinstance(value, list) else [value]))
    if isinstance(value, list):
        return "\n".join(" → ".join(pair) for pair in value)
    return str(READY_MADE_NAMES.get(value, value) if field.name == "prompt" else value)
