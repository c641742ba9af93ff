"""Finding and saving workflows, and the rules of their revisions."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from validations.catalog.names import check_name_conflicts
from validations.domain.content.tags import Json, Kind
from validations.domain.errors import InputError
from validations.models import Workflow
from validations.steps.workflow import WorkflowSpec


def find_workflow(reference: str) -> Workflow:
    """Return the runnable workflow for `reference`: the latest runnable revision unless it specifies one."""
    if workflow := Workflow.objects.runnable().named(reference):
        return workflow
    if Workflow.objects.named(reference):
        message = _(
            "“%(name)s” is an external workflow, which has no steps to run. Import its outputs instead."
        )
    else:
        message = _("There is no workflow named “%(name)s”. Check the name, or give its JSON.")
    raise InputError(message % {"name": reference})


def find_editable_revision(name: str) -> Workflow | None:
    """Return the latest runnable revision of `name`, which launches and edits use."""
    return Workflow.objects.runnable().filter(name=name).order_by("-revision").first()


def lock_editable_revision(name: str) -> Workflow | None:
    """Return `find_editable_revision(name)`, which no other editor can replace until the transaction ends."""
    # Lock the first revision: a lock on the latest would not cover a newer one created during the wait.
    Workflow.objects.filter(name=name).order_by("revision").select_for_update(no_key=True).first()
    return find_editable_revision(name)


def can_edit_in_place(workflow: Workflow, user: User | None) -> bool:
    """Return True if `user` saved this revision, and no run, variant or other row refers to it."""
    return user is not None and workflow.saved_by_id == user.pk and not workflow.is_referenced()


@transaction.atomic
def revise_workflow(spec: WorkflowSpec, user: User | None = None) -> Workflow:
    """Store `user`'s edit as a new revision, unless `can_edit_in_place` allows it to replace the latest."""
    latest = lock_editable_revision(spec.name)
    if latest and _has_same_steps(latest, spec):
        return latest
    workflow = latest if latest and can_edit_in_place(latest, user) else save_workflow(spec)
    workflow.steps, workflow.saved_by = spec.steps_json, user
    workflow.save(update_fields=["steps", "saved_by"])
    return workflow


def save_workflow(spec: WorkflowSpec) -> Workflow:
    """Return the latest revision if it has the steps of `spec`, else create one. Stored steps are never replaced."""
    latest = find_editable_revision(spec.name)
    return (
        latest
        if latest and _has_same_steps(latest, spec)
        else _create_revision(spec.name, steps=spec.steps_json)
    )


@transaction.atomic
def import_workflow(spec: WorkflowSpec, *, update: bool) -> Workflow:
    if get_replacement_notice(spec):
        check_name_conflicts([spec.name], update)
    return save_workflow(spec)


def get_replacement_notice(incoming: Workflow | WorkflowSpec | str) -> str:
    """Return a warning if storing `incoming` would supersede a workflow's current revision, else "".

    A string `incoming` is the workflow name of imported outputs or scores.
    """
    if isinstance(incoming, Workflow):
        return ""
    if isinstance(incoming, str):
        current = Workflow.objects.filter(name=incoming).first()
        if not current or current.is_external:
            return ""
        notice = _(
            "“%(name)s” is also a workflow that runs here (revision %(revision)d). "
            "Results made elsewhere go in a separate revision of it, and the latest is what its name means."
        )
    else:
        current = find_editable_revision(incoming.name) or Workflow.objects.filter(name=incoming.name).first()
        if not current or _has_same_steps(current, incoming):
            return ""
        notice = _(
            "“%(name)s” exists with other steps (revision %(revision)d). "
            "These steps make a new revision, which becomes the one that the team runs."
        )
    return notice % {"name": current.name, "revision": current.revision}


def check_no_replacement(spec: WorkflowSpec) -> None:
    if get_replacement_notice(spec):
        message = _(
            "“%(name)s” exists with other steps. Rename it in the file, "
            "or import it under Workflows to make it the team’s new revision."
        )
        raise InputError(message % {"name": spec.name})


def get_or_create_external_workflow(name: str, label: str = "") -> Workflow:
    """Return the external revision of `name` with `label`, creating it if needed."""
    revisions = Workflow.objects.filter(name=name)
    # A bare name resolves to the latest revision, so an unlabelled import after a labelled one needs a new one.
    if not label and (latest := revisions.first()) and latest.label:
        return _create_revision(name)
    return revisions.filter(label=label, steps=None).first() or _create_revision(name, label=label)


def _has_same_steps(workflow: Workflow, spec: WorkflowSpec) -> bool:
    return _normalize_steps(workflow.steps or []) == _normalize_steps(spec.steps_json)


def _normalize_steps(steps: Json) -> list[Json]:
    """Return `steps` with `targets` as sets, so that reordering them creates no new revision."""
    return [{**step, "targets": set(step.get("targets", Kind))} for step in steps]


def _create_revision(name: str, *, steps: Json = None, label: str = "") -> Workflow:
    labels = dict(Workflow.objects.filter(name=name).values_list("revision", "label"))
    revision = max(labels, default=0)
    while True:  # retry if another process creates this revision number with different steps
        revision += 1
        if str(revision) in labels.values():  # `name@3` must not match both a label and a number
            continue
        defaults = {"steps": steps, "label": label}
        workflow = Workflow.objects.get_or_create(name=name, revision=revision, defaults=defaults)[0]
        if (workflow.steps, workflow.label) == (steps, label):
            return workflow
