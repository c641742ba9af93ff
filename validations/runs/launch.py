"""Stores a run's plan atomically, and queues the run."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import get_language

from validations.catalog.projects import save_project, would_overwrite_manual_edits
from validations.catalog.workflows import (
    get_or_create_external_workflow,
    get_replacement_notice,
    save_workflow,
)
from validations.intake.specs import ProjectSpec
from validations.jobs.plan import LaunchPlan
from validations.jobs.queue import create_idempotently, submit_job
from validations.models import Job, Project, Validation, Version, Workflow
from validations.models.catalog import split_reference
from validations.runs.estimate import Estimate, estimate_run, list_launch_warnings
from validations.runs.plan import RunPlan, list_language_warnings, list_project_warnings
from validations.steps.workflow import WorkflowSpec


@dataclass(frozen=True)
class RunLaunchPlan(LaunchPlan[Validation]):
    """A run that a user launches by itself, not as the child of another job."""

    run: RunPlan

    def estimate_cost(self) -> Estimate:
        return estimate_run(self.run)

    def get_warnings(self) -> list[str]:
        return list_launch_warnings(self.run.validation, self.estimate) + get_input_warnings(
            [self.run], self.run.workflow
        )

    def create_job(
        self, owner: User | None, idempotency_key: UUID | None = None, *, foreground: bool = False
    ) -> Validation:
        return launch_run(self.run, owner, uuid=idempotency_key, foreground=foreground)


def get_input_warnings(plans: Sequence[RunPlan], workflow: Workflow | WorkflowSpec | str) -> list[str]:
    """Return the warnings about the languages and projects of `plans`, and about replacing `workflow`."""
    warnings = [
        *list_language_warnings(plans),
        *list_project_warnings(plans),
        get_replacement_notice(workflow),
    ]
    return list(filter(None, warnings))


def launch_run(
    plan: RunPlan,
    owner: User | None,
    *,
    uuid: UUID | None = None,
    parent: Job | None = None,
    foreground: bool = False,
) -> Validation:
    """Store and queue `plan`. Calls with the same `uuid`, as after a double click, create one validation."""

    def create_validation(uuid: UUID) -> Validation:
        validation = plan.validation
        validation.owner, validation.uuid, validation.parent = owner, uuid, parent
        validation.reader_language = get_language() or "en"
        validation.workflow, validation.project = store_workflow(plan.workflow), store_project(plan.project)
        submit_job(validation, foreground=foreground)
        for version in plan.versions:
            version.validation = validation
        Version.objects.bulk_create(plan.versions)
        return validation

    return create_idempotently(Validation, uuid, create_validation)


def launch_children(plans: Sequence[RunPlan], parent: Job, workflow: Workflow) -> list[Validation]:
    """Store `plans` in bulk. Call this in the transaction that submits `parent`, whose budget covers them."""
    runs, language = [plan.validation for plan in plans], get_language() or "en"
    for run, project in zip(runs, store_projects([plan.project for plan in plans]), strict=True):
        run.owner, run.parent, run.workflow, run.project = parent.owner, parent, workflow, project
        run.budget, run.held_until, run.reader_language = None, parent.held_until, language
    Validation.objects.create_many(runs)
    for plan in plans:
        for version in plan.versions:
            version.validation_id = plan.validation.pk
    Version.objects.bulk_create(version for plan in plans for version in plan.versions)
    return runs


def store_projects(sources: Sequence[Project | ProjectSpec]) -> list[Project]:
    """Apply `store_project` to each of `sources`, creating the new projects in bulk."""
    specs = {source.slug: source for source in sources if isinstance(source, ProjectSpec)}
    existing = Project.objects.only("slug").in_bulk(specs, field_name="slug")
    new_projects = [
        Project(**spec.model_dump(exclude_unset=True)) for slug, spec in specs.items() if slug not in existing
    ]
    Project.objects.bulk_create(
        new_projects, ignore_conflicts=True
    )  # another launch may be creating the same
    stored = Project.objects.only("slug").in_bulk(specs, field_name="slug")
    stored |= {slug: store_project(specs[slug]) for slug in existing}
    return [source if isinstance(source, Project) else stored[source.slug] for source in sources]


def store_workflow(source: Workflow | WorkflowSpec | str) -> Workflow:
    if isinstance(source, WorkflowSpec):
        return save_workflow(source)
    return get_or_create_external_workflow(*split_reference(source)) if isinstance(source, str) else source


@transaction.atomic(savepoint=False)
def store_project(source: Project | ProjectSpec) -> Project:
    """Return the stored project for `source`, saving it unless it is golden or was edited by hand.

    The run keeps a copy of its inputs in either case.
    """
    if isinstance(source, Project):
        return source
    stored = Project.objects.select_for_update(no_key=True).filter(slug=source.slug).first()
    if stored and (stored.golden or would_overwrite_manual_edits(stored, source)):
        return stored
    return save_project(source)
