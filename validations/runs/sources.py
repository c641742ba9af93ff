"""Selects the source of a launch's inputs, for commands and API requests alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any
from uuid import UUID

from validations.catalog.personalities import find_personality
from validations.catalog.projects import find_project
from validations.catalog.workflows import find_workflow
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.intake.model_validation import validate_model
from validations.intake.recorded import RecordedRun, get_single_run
from validations.intake.specs import PersonalitySpec, ProjectSpec
from validations.models import Project
from validations.runs.launch import RunLaunchPlan
from validations.runs.plan import RunOptions, plan_recorded_run, plan_run
from validations.steps.workflow import WorkflowSpec

# For each field: the function that finds a stored object by name, and the schema of an inline one.
INPUT_TYPES: dict[str, tuple[Callable[[str], Any], Any]] = {
    "workflow": (find_workflow, WorkflowSpec),
    "project": (find_project, ProjectSpec),
    "personality": (find_personality, PersonalitySpec),
}


class SourceKind(Enum):
    WORKFLOW = auto()  # a workflow to run on projects
    RECORDED = auto()
    STORED_BY_UUID = auto()
    STORED_BY_WORKFLOW = auto()


def load_input(value: Any, field: str) -> Any:
    """Return the stored `field` that the string `value` names, or validate `value` as an inline object."""
    find_by_name, schema = INPUT_TYPES[field]
    return find_by_name(value) if isinstance(value, str) else validate_model(schema, value, field)


@dataclass(frozen=True, kw_only=True)
class RunSource:
    """The inputs that a caller provided. Each is loaded only once their combination is known to be valid."""

    usage_error: str  # lists the valid combinations, under the caller's names for them
    workflow: Any = None
    projects: Sequence[Any] = ()
    personality: Any = None
    recorded: Sequence[Callable[[], list[RecordedRun]]] = ()  # a reader for each provided input of runs
    uuids: Sequence[UUID] = ()
    is_stored: bool = False
    load_input: Callable[[Any, str], Any] = load_input

    @property
    def provided_fields(self) -> set[str]:
        fields = {name for name in ("projects", "recorded", "uuids", "is_stored") if getattr(self, name)}
        return fields if self.workflow is None else fields | {"workflow"}

    @property
    def kind(self) -> SourceKind:
        """Raises InputError unless the provided fields are exactly those of one kind."""
        fields = self.provided_fields
        if fields == {"workflow", "projects"}:
            return SourceKind.WORKFLOW
        if fields == {"recorded"} and len(self.recorded) == 1:
            return SourceKind.RECORDED
        if fields == {"uuids"}:
            return SourceKind.STORED_BY_UUID
        if fields - {"projects"} == {"workflow", "is_stored"}:
            return SourceKind.STORED_BY_WORKFLOW
        raise InputError(self.usage_error)

    @property
    def is_single_run(self) -> bool:
        if self.kind is SourceKind.RECORDED:
            return len(self.recorded_runs) == 1
        return self.kind is SourceKind.WORKFLOW and len(self.projects) == 1

    @cached_property
    def recorded_runs(self) -> list[RecordedRun]:
        return self.recorded[0]()

    def load_voice(self) -> Json:
        return self.personality and self.load_input(self.personality, "personality").voice

    def load_workflow(self) -> Any:
        return self.load_input(self.workflow, "workflow")

    def load_projects(self) -> list[Project | ProjectSpec]:
        """Raise one InputError that lists every project that cannot be loaded."""
        projects, errors = [], []
        for value in self.projects:
            try:
                projects.append(self.load_input(value, "project"))
            except InputError as error:
                errors.append(str(error))
        if errors:
            raise InputError("\n".join(errors))
        return projects

    def plan_single_run(self, options: RunOptions) -> RunLaunchPlan:
        voice = self.load_voice()
        if self.kind is SourceKind.RECORDED:
            return RunLaunchPlan(plan_recorded_run(get_single_run(self.recorded_runs), voice, options))
        return RunLaunchPlan(plan_run(self.load_workflow(), self.load_projects()[0], voice, options))
