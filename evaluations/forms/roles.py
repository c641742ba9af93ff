"""The form that corrects the roles of a recorded or traced workflow's steps."""

from typing import Any

from django import forms
from django.db.models import Count, Min, QuerySet
from django.utils.translation import gettext as _

from validations.domain.roles import SIDE_ROLES, Role
from validations.models import Validation, Version, Workflow
from validations.models.run import ROLE_NAMES
from validations.runs.roles import load_corrections, save_corrections


class RoleForm(forms.Form):
    """One choice for each named step of `runs`. A blank one leaves the role to be declared or inferred."""

    def __init__(self, workflow: Workflow, runs: QuerySet[Validation], data: Any = None) -> None:
        super().__init__(data)
        self.workflow, self.stored_roles = workflow, _load_stored_roles(runs)
        corrections = load_corrections(workflow.name)
        for index, (name, role) in enumerate(self.stored_roles.items()):
            self.fields[f"role_{index}"] = forms.TypedChoiceField(
                label=name,
                required=False,
                coerce=Role,
                empty_value=None,
                choices=[("", _("Automatic")), *ROLE_NAMES.items()],
                initial=corrections.get(name, ""),
                show_hidden_initial=True,  # so that a stale page does not undo another member's correction
                help_text=_("Read here as: %(role)s") % {"role": ROLE_NAMES[role]},
            )

    def clean(self) -> None:
        selected_roles = [self.cleaned_data.get(field) for field in self.fields]
        if selected_roles and SIDE_ROLES.issuperset(selected_roles):
            raise forms.ValidationError(_("At least one step must be a draft or a rewrite."))

    def save(self) -> None:
        names = dict(zip(self.fields, self.stored_roles, strict=True))
        save_corrections(
            self.workflow, {names[field]: self.cleaned_data[field] for field in self.changed_data}
        )


def _load_stored_roles(runs: QuerySet[Validation]) -> dict[str, str]:
    """Return each step's most frequent role in `runs`, by name, in order of first position."""
    steps = Version.objects.filter(validation__in=runs.values("pk")).exclude(role="").exclude(name="")
    rows = steps.values_list("name", "role").annotate(count=Count("pk"), first=Min("position"))
    roles_by_position = {name: role for name, role, *_others in rows.order_by("first", "name")}
    return roles_by_position | {name: role for name, role, *_others in rows.order_by("count", "role")}
