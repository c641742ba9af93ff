"""Saves a variant as the workflow's next revision. Only a user's action in the portal does this."""

from django.db import transaction
from django.utils.translation import gettext as _

from evaluations.models import Variant
from validations.catalog.workflows import find_editable_revision, lock_editable_revision, save_workflow
from validations.domain.errors import InputError
from validations.models import Workflow
from validations.steps.workflow import WorkflowSpec


def can_be_saved(variant: Variant) -> bool:
    """Return True if `variant` has concluded and has steps. A comparison of two studies has none."""
    return variant.is_concluded and bool(variant.steps)


def get_current_revision(variant: Variant) -> Workflow:
    """Return the revision that saving `variant` would replace."""
    return find_editable_revision(variant.baseline.workflow.name) or variant.baseline.workflow


@transaction.atomic
def save_variant(variant: Variant, *, expected_revision: str) -> Workflow:
    """Save `variant`. Raise InputError unless `expected_revision` is current, so that no concurrent edit is lost."""
    variant = Variant.objects.select_for_update(of=["self"], no_key=True).get(pk=variant.pk)
    if variant.saved_as:
        return variant.saved_as
    if not can_be_saved(variant):
        raise InputError(_("This variant cannot be saved: it has no result yet, or no steps."))
    current = lock_editable_revision(variant.baseline.workflow.name) or variant.baseline.workflow
    if expected_revision != str(current.revision):
        raise InputError(
            _("The workflow has just been changed, so nothing was saved. Look again, then save.")
        )
    variant.saved_as = save_workflow(WorkflowSpec(name=current.name, steps=variant.steps))
    variant.save(update_fields=["saved_as"])
    return variant.saved_as
