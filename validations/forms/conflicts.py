"""Detects and merges concurrent edits of a form, so that no save silently overwrites another user's change."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import TextChoices
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from validations.domain.content.tags import Json
from validations.domain.text.diff import DiffSegment, compute_word_diff
from validations.rendering.inputs import PairsWidget, normalize_newlines

CONTEXT_LENGTH = 80  # characters kept on each side of a change

Snapshot = dict[str, tuple[str, Json]]  # the label and the value of each field


class Resolution(TextChoices):
    """The effect that saving the form has on another user's change."""

    MERGED = "merged", gettext_lazy("Their change is now in the form.")
    REPLACED = "replaced", gettext_lazy("You changed it too. Saving replaces their version with yours.")
    REMOVED = "removed", gettext_lazy("You are removing it. Saving removes their version too.")
    RESTORED = "restored", gettext_lazy("They removed it, and your form still has it. Saving puts it back.")
    ORPHANED = "orphaned", gettext_lazy("They removed it. Add it again to keep your text:")


@dataclass(frozen=True)
class FieldChange:
    """Another user's change to one field, as a diff."""

    label: str
    pieces: list[DiffSegment]
    resolution: Resolution


class ConflictCheckingForm(forms.Form):
    """A form that fails validation once if saving would overwrite a concurrent change, and shows that change.

    The hidden field `seen` holds the values at the time of rendering. Concurrent changes are copied into the
    fields that this user did not edit, so that the next save stores exactly what the page shows.
    """

    seen = forms.CharField(label="", widget=forms.HiddenInput, required=False)

    class Media:
        css = {"all": ["catalog.css"]}

    def get_stored_values(self) -> Snapshot:
        editable_fields = [field for field in self.visible_fields() if not field.field.disabled]
        return {field.name: (str(field.label), _get_stored_value(field)) for field in editable_fields}

    def would_overwrite(self, name: str) -> bool:
        """Return True if saving the posted data would change the stored value of the field `name`."""
        return self.fields[name].has_changed(self[name].initial, self[name].data)

    def is_marked_for_removal(self, name: str) -> bool:
        """Return True if saving deletes the stored value of the field `name`, whatever the field holds."""
        return False

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name == "seen" and "seen" not in self.initial:
            return json.dumps(self.get_stored_values())
        return super().get_initial_for_field(field, field_name)

    @cached_property
    def initial_snapshot(self) -> Snapshot | None:
        """The snapshot posted in `seen`, or None if it is missing or malformed."""
        try:
            posted_snapshot = json.loads(self.data["seen"])
            return {
                name: (str(label), normalize_value(value)) for name, (label, value) in posted_snapshot.items()
            }
        except KeyError, ValueError, TypeError, AttributeError:
            return None

    def full_clean(self) -> None:
        changes = (
            self._merge_stored_changes(self.initial_snapshot) if self.initial_snapshot is not None else []
        )
        super().full_clean()
        if changes:
            self.add_error(None, render_to_string("catalog/conflict.html", {"changes": changes}))

    def _merge_stored_changes(self, initial_snapshot: Snapshot) -> list[FieldChange]:
        stored, changes = self.get_stored_values(), []
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self._set_posted_value("seen", json.dumps(stored))
        for name, (label, _value) in (initial_snapshot | stored).items():
            base = initial_snapshot[name][1] if name in initial_snapshot else ""
            theirs = stored[name][1] if name in stored else ""
            if base == theirs:
                continue
            pieces = diff_values(self._label_choices(name, base), self._label_choices(name, theirs))
            if name not in stored:
                posted_value = normalize_newlines(self.data.get(name, base))
                if posted_value in ("", base) or self.is_marked_for_removal(name):
                    changes.append(FieldChange(label, pieces, Resolution.MERGED))
                else:
                    changes.append(
                        FieldChange(label, [DiffSegment("same", posted_value)], Resolution.ORPHANED)
                    )
            elif (is_removed := self.is_marked_for_removal(name)) or self.would_overwrite(name):
                is_unchanged = name in self.fields and not self.fields[name].has_changed(
                    base, self[name].data
                )
                if is_unchanged:
                    self._set_posted_value(name, theirs)
                resolution = Resolution.MERGED if is_unchanged else Resolution.REPLACED
                changes.append(FieldChange(label, pieces, Resolution.REMOVED if is_removed else resolution))
        return changes

    def _label_choices(self, name: str, value: Json) -> Json:
        """Return the labels of the ids in `value` if the field `name` is a multiple choice, or else `value`."""
        if isinstance(field := self.fields.get(name), forms.ModelMultipleChoiceField) and isinstance(
            value, list
        ):
            rows = field.queryset if field.queryset is not None else ()
            return ", ".join(field.label_from_instance(row) for row in rows if str(row.pk) in value)
        return value

    def _set_posted_value(self, name: str, value: Json) -> None:
        """Set the field `name` to `value` in `self.data`, encoded as a browser would post it."""
        data: Any = self.data
        if isinstance(self.fields[name].widget, PairsWidget):
            data.setlist(f"{name}-left", [left for left, _right in value])
            data.setlist(f"{name}-right", [right for _left, right in value])
        elif isinstance(value, list):
            data.setlist(name, value)
        else:
            data[name] = str(value)  # a checkbox reads "True" and "False"


def _get_stored_value(field: forms.BoundField) -> Json:
    if isinstance(field.field, forms.ModelMultipleChoiceField):
        return sorted(str(row.pk) for row in field.initial or ())
    return normalize_value(field.initial)


def normalize_value(value: Any) -> Json:
    """Return `value` as it would be after a JSON round trip, with line breaks normalized to LF."""
    if isinstance(value, list | tuple):
        return [normalize_value(item) for item in value]
    if isinstance(value, bool | int | float):
        return value
    return "" if value is None else normalize_newlines(str(value))


def diff_values(before: Json, after: Json) -> list[DiffSegment]:
    return _truncate_context(compute_word_diff(_format_value(before), _format_value(after)))


def _format_value(value: Json) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, list):
        return "\n".join(" → ".join(pair) for pair in value)
    return str(value)


def _truncate_context(pieces: list[DiffSegment]) -> list[DiffSegment]:
    return [
        DiffSegment("same", f"{piece.text[:CONTEXT_LENGTH]} … {piece.text[-CONTEXT_LENGTH:]}")
        if piece.change == "same" and len(piece.text) > 3 * CONTEXT_LENGTH
        else piece
        for piece in pieces
    ]
