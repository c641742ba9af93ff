"""The roles that are stored for a workflow, and a stored run's versions under other roles."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.db import transaction
from django.db.models import QuerySet

from validations.domain.roles import SIDE_ROLES, Role
from validations.domain.roles.outputs import Output
from validations.intake.recorded import RecordedRun
from validations.intake.recorded.config import Brief, RecordedStep
from validations.intake.recorded.lineage import WorkflowRoles, build_version_fields, infer_roles
from validations.models import Validation, Version, Workflow
from validations.models.catalog import split_reference

# With this many, one new run in which a step edits the content outweighs a stored side role.
RECENT_RUN_COUNT = 4
STEP_FIELDS = set(RecordedStep.model_fields) - {"role", "role_hint"}


def load_corrections(workflow_reference: str) -> dict[str, Role]:
    """Return the roles that members set, by step name. They hold for every revision of the workflow."""
    revisions = Workflow.objects.filter(name=split_reference(workflow_reference)[0]).exclude(step_roles={})
    stored = revisions.values_list("step_roles", flat=True).first() or {}
    return {name: Role(role) for name, role in stored.items()}


def save_corrections(workflow: Workflow, roles: Mapping[str, Role | None]) -> None:
    """Set `roles` by step name on every revision of `workflow`. None removes a correction."""
    with transaction.atomic():
        revisions = Workflow.objects.filter(name=workflow.name)
        list(revisions.select_for_update(no_key=True).values_list("pk"))  # another member may be saving too
        merged = {**load_corrections(workflow.name), **roles}
        revisions.update(step_roles={name: role for name, role in merged.items() if role})


def infer_run_roles(run: RecordedRun) -> WorkflowRoles:
    """Infer roles from `run` together with the latest recorded runs of its workflow, under its corrections."""
    stored = Validation.objects.judged().filter(workflow__name=split_reference(run.name)[0], steps=[])
    recent = stored.select_related("workflow").prefetch_related("versions").order_by("-pk")[:RECENT_RUN_COUNT]
    return infer_roles([run, *map(restore_recorded_run, recent)], load_corrections(run.name))


def relink_stored_runs(runs: QuerySet[Validation], corrected: Mapping[str, Role]) -> dict[int, list[Version]]:
    """Return new versions, by run id, for those of the recorded `runs` whose roles are outdated.

    They are outdated if they contradict `corrected`, or if runs that were read one by one disagree on a step.
    """
    recorded = runs.filter(steps=[])
    rows = Version.objects.filter(validation__in=recorded.values("pk")).exclude(role="").exclude(name="")
    # A step may draft, then rewrite in a loop: use its first role in each run.
    first_roles = {
        (run, name): role for run, name, role in rows.values_list("validation", "name", "role").reverse()
    }
    roles_by_name = defaultdict[str, set[str]](set)
    for (_run, name), role in first_roles.items():
        roles_by_name[name] |= {role, corrected.get(name, role)}
    consistent_steps = {name for name, roles in roles_by_name.items() if len(roles) == 1}
    if len(consistent_steps) == len(roles_by_name):
        return {}
    stored = recorded.select_related("workflow").prefetch_related("versions")
    restored = {run: restore_recorded_run(run, consistent_steps) for run in stored if run.versions.all()}
    roles = infer_roles(restored.values(), corrected)
    relinked = {
        run: [Version(**fields) for fields in build_version_fields(restored[run], roles)] for run in restored
    }
    return {
        run.pk: versions
        for run, versions in relinked.items()
        if _list_roles(versions) != _list_roles(run.versions.all())
    }


def _list_roles(versions: Iterable[Version]) -> list[str]:
    return [version.role for version in versions if version.name]


def restore_recorded_run(run: Validation, consistent_steps: Collection[str] = ()) -> RecordedRun:
    """Return the recording that the versions of `run` were built from.

    Stored side roles become hints, and so do the content roles of `consistent_steps`.
    """
    versions = list(run.versions.all())
    kept = [version for version in versions if version.is_step or version.position == 0]
    steps, inputs = {}, {}
    for position, version in enumerate(kept):
        if not version.is_step or not (version.name or version.type or position == 0):
            continue
        hint = Role(version.role) if version.role in SIDE_ROLES or version.name in consistent_steps else None
        fields = {name: getattr(version, name) for name in STEP_FIELDS}
        steps[position] = RecordedStep.model_construct(role_hint=hint, **fields)
        parent = versions[version.derives_from] if version.derives_from else None
        if parent and not parent.is_step and (parent.derives_from is not None or version.role == Role.DRAFT):
            inputs[position] = Output(parent.content, _is_json(parent))
    return RecordedRun(
        run.workflow.name,
        {version.label: version.content for version in kept},
        steps,
        Brief.model_construct(**run.brief),
        inputs_by_position=inputs,
        json_positions=frozenset(position for position, version in enumerate(kept) if _is_json(version)),
    )


def _is_json(version: Version) -> bool:
    """Content with page tags may have been recorded as text, so its tags are no evidence."""
    return not Output(version.content, is_json=True).is_page
