"""The workflow editor: a name, and a list of step forms that its buttons rearrange."""

import json
from functools import cached_property
from typing import Any, Self

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from validations.domain.content.tags import Json
from validations.domain.step_merge import StepValues, merge_steps
from validations.forms.conflicts import FieldChange
from validations.forms.fields import validate_spec
from validations.forms.step_conflicts import (
    build_initial,
    describe_changes,
    read_form_values,
    read_stored_values,
)
from validations.forms.steps import StepForm
from validations.models import Workflow
from validations.steps.workflow import MAX_STEPS, STEP_TYPES, WorkflowSpec, parse_steps

StepDrafts = list[tuple[str, dict[str, Any]]]  # each step's type, and its unvalidated values


def check_name_is_unused(name: str) -> str:
    if Workflow.objects.filter(name=name).exists():
        raise forms.ValidationError(_("A workflow has this name already. Choose another, or edit that one."))
    return name


class WorkflowForm(forms.Form):
    """Carries the stored steps that it was based on, so that a concurrent edit can be merged and shown."""

    name = forms.CharField(label=gettext_lazy("Name"), max_length=200)
    seen = forms.CharField(widget=forms.HiddenInput, required=False)  # the stored steps at the last render
    opened = forms.CharField(widget=forms.HiddenInput, required=False)  # the stored steps before any merge

    spec: WorkflowSpec | None = None
    focus = ""  # the id of the control that takes the focus after a rearrangement

    def __init__(self, data: Any, draft: StepDrafts, edited: Workflow | None, **initial: str) -> None:
        super().__init__(data, initial=initial)
        self.edited = edited
        if edited:  # revisions are grouped by name, so it cannot change
            del self.fields["name"]
        self.steps: list[StepForm] = [
            StepForm(kind, data, initial=values, prefix=f"s{index}", use_required_attribute=False)
            for index, (kind, values) in enumerate(draft)
        ]

    @classmethod
    def from_steps(cls, steps: Json, edited: Workflow | None) -> Self:
        draft = [(step.type, step.to_editor()) for step in parse_steps(steps)]
        return cls(None, list(draft), edited, seen=json.dumps(steps) if edited else "")

    @classmethod
    def from_post_data(cls, data: QueryDict, edited: Workflow | None) -> Self:
        # A merge can exceed MAX_STEPS, which validation then reports.
        kinds = [kind for kind in data.getlist("type")[: 2 * MAX_STEPS] if kind in STEP_TYPES]
        return cls(data, [(kind, {}) for kind in kinds], edited)

    @property
    def addable_step_types(self) -> dict[str, Any]:
        """The titles of the step types that can still be added, by type."""
        used_types = {step.type for step in self.steps if STEP_TYPES[step.type].writes_first_version}
        available_types = {kind: step.title for kind, step in STEP_TYPES.items() if kind not in used_types}
        return available_types if len(self.steps) < MAX_STEPS else {}

    def apply_action(self, action: str) -> WorkflowForm:
        """Return an unbound form with `action` applied: `add-TYPE`, `remove-N`, `up-N` or `down-N`.

        Any other action changes nothing. The posted values are kept without validation.
        """
        draft = [(step.type, step.get_posted_values()) for step in self.steps]
        verb, _dash, target = action.partition("-")
        positions, focus = {str(index): index for index in range(len(draft))}, ""
        if verb == "add" and target in self.addable_step_types:
            insert_index = 0 if STEP_TYPES[target].writes_first_version else len(draft)
            draft.insert(insert_index, (target, {}))
            focus = f"id_s{insert_index}-name"
        elif verb == "remove" and target in positions:
            del draft[positions[target]]
            focus = f"step-{min(positions[target], len(draft) - 1)}" if draft else "add-rewrite"
        elif verb in ("up", "down") and target in positions:
            new_index = min(max(positions[target] + (1 if verb == "down" else -1), 0), len(draft) - 1)
            draft.insert(new_index, draft.pop(positions[target]))
            focus = f"{verb}-{new_index}" if 0 < new_index < len(draft) - 1 else f"step-{new_index}"
        form = WorkflowForm(None, draft, self.edited, **{field.name: field.data or "" for field in self})
        form.focus = focus
        return form

    def merge_stored_changes(self) -> WorkflowForm:
        """Return an unbound form with the changes stored since `seen`, or this form if there are none."""
        if not self.edited or (base := self._read_snapshot("seen")) in (None, self._stored_values):
            return self
        if [step.step if step.is_valid() else None for step in self.steps] == parse_steps(self.edited.steps):
            return self  # the second request of a double click
        merged = merge_steps(base or [], [read_form_values(step) for step in self.steps], self._stored_values)
        draft = [(values["type"], build_initial(values)) for values in merged]
        opened = self["opened"].value() or self["seen"].value()
        form = WorkflowForm(None, draft, self.edited, seen=json.dumps(self.edited.steps), opened=opened)
        form.focus = "conflict"
        return form

    @cached_property
    def their_changes(self) -> list[FieldChange]:
        """Everything merged since the editor was opened, described against the form's current values."""
        if not self.edited or (base := self._read_snapshot("opened")) is None:
            return []
        return list(
            describe_changes(base, self._stored_values, [read_form_values(step) for step in self.steps])
        )

    @cached_property
    def _stored_values(self) -> list[StepValues]:
        return read_stored_values(self.edited and self.edited.steps)

    def _read_snapshot(self, name: str) -> list[StepValues] | None:
        """Return the steps in the hidden field `name`, or None if it is blank or invalid."""
        try:
            return read_stored_values(json.loads(self[name].value() or ""))
        except ValueError:
            return None

    def clean_name(self) -> str:
        return check_name_is_unused(self.cleaned_data["name"])

    def clean(self) -> None:
        super().clean()
        if not self.steps:
            raise forms.ValidationError(_("Add at least one step."))
        if invalid_numbers := [
            str(number) for number, step in enumerate(self.steps, start=1) if not step.is_valid()
        ]:
            raise forms.ValidationError(
                _("Correct the marked fields in step %(numbers)s.") % {"numbers": ", ".join(invalid_numbers)}
            )
        if not self.errors:
            name = self.edited.name if self.edited else self.cleaned_data["name"]
            self.spec = validate_spec(
                self, WorkflowSpec, {"name": name, "steps": [step.step for step in self.steps]}
            )
