"""What a variant changes, and the steps that result."""

from collections.abc import Sequence
from typing import Annotated

from django.utils.translation import get_language
from django.utils.translation import gettext as _
from pydantic import StringConstraints

from evaluations.studies.analysis import StudyAnalysis
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.intake.model_validation import validate_model
from validations.intake.specs import Prompt, Spec
from validations.steps.step import Step
from validations.steps.workflow import WorkflowSpec, get_first_position, parse_steps
from validations.steps.writing import WritingStep

CHANGE_KINDS = ("skip", "prompt", "model", "after", "before", "suggest")


class VariantChange(Spec):
    """One change to the step that the study names `step`."""

    step: str = ""
    skip: bool = False
    prompt: Prompt = ""
    model: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)] = ""
    after: str = ""
    before: str = ""
    suggest: bool = False
    trial: bool = True  # with `suggest`, False stops once the prompt is written

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in CHANGE_KINDS if getattr(self, kind)]


class WorkflowOutline:
    """The steps of a study's workflow, under the names that the study shows."""

    def __init__(self, analysis: StudyAnalysis) -> None:
        if analysis.study.workflow.is_external:
            raise InputError(
                _(
                    "This pipeline was recorded elsewhere, so it cannot be replayed here. "
                    "Record the changed pipeline, make a study of it, and compare the two studies."
                )
            )
        self.stored: list[Json] = analysis.study.workflow.steps or []
        self.steps = parse_steps(self.stored)
        titles = {study_step.position: study_step.name for study_step in analysis.steps}
        numbered = enumerate(self.steps, get_first_position(self.steps))
        self.names = [titles.get(position, step.name or step.type) for position, step in numbered]

    def get_index(self, name: str) -> int:
        indices = [index for index, step_name in enumerate(self.names) if step_name == name]
        indices = indices or [
            index
            for index, step_name in enumerate(self.names)
            if _normalize_name(step_name) == _normalize_name(name)
        ]
        if len(indices) != 1:
            message = _("The study has no step named “%(name)s”. Its steps are: %(steps)s.")
            raise InputError(message % {"name": name, "steps": ", ".join(self.names)})
        return indices[0]

    def get_position(self, name: str) -> int:
        """Return the position of the version that the step `name` produces."""
        return get_first_position(self.steps) + self.get_index(name)

    def get_name(self, position: int) -> str | None:
        return dict(enumerate(self.names, get_first_position(self.steps))).get(position)

    def get_writing_step(self, name: str) -> WritingStep:
        step = self.steps[self.get_index(name)]
        if not isinstance(step, WritingStep):
            message = _("“%(name)s” has no prompt and no model. You can skip it or move it.")
            raise InputError(message % {"name": name})
        return step

    def resolve_change(self, change: VariantChange) -> VariantChange:
        """Validate `change`, and return it with the exact name of each step."""
        if len(change.kinds) != 1:
            raise InputError(_("Choose one change: skip the step, move it, or give it a prompt or a model."))
        if not (change.trial or change.suggest):
            raise InputError(_("Only a suggestion can be requested without its trial."))
        step_names = {"step": change.step} | {
            key: getattr(change, key) for key in {"after", "before"} & {*change.kinds}
        }
        return change.model_copy(
            update={key: self.names[self.get_index(name)] for key, name in step_names.items()}
        )

    def apply_change(self, change: VariantChange) -> list[Json]:
        """Return the variant's steps. Raise InputError if `change` is invalid or leaves the steps unchanged."""
        index, steps = self.get_index(change.step), list(self.stored)
        if change.prompt or change.model:
            steps[index] = self._rewrite_step(change)
        elif self.steps[index].writes_first_version:
            message = _("“%(name)s” writes the first version, so it cannot be skipped or moved.")
            raise InputError(message % {"name": change.step})
        elif change.skip:
            del steps[index]
        else:
            steps.insert(self._compute_new_index(index, change), steps.pop(index))
        if steps == self.stored:
            raise InputError(_("This changes nothing: the workflow already runs that way."))
        return (
            validate_model(WorkflowSpec, {"name": "variant", "steps": steps}, _("Variant")).steps_json
            if steps
            else []
        )

    def _rewrite_step(self, change: VariantChange) -> Json:
        step, stored = self.get_writing_step(change.step), self.stored[self.get_index(change.step)]
        if change.model:
            changed = step.model_copy(update={"model": change.model})
            return (
                stored
                if changed.effective_model == step.effective_model
                else stored | {"model": change.model}
            )
        if change.prompt in (step.prompt, step.display_prompt):
            return stored
        # A ready-made prompt declares its goal and what it may do. The new one keeps them, so both are checked alike.
        permissions = [
            permission
            for permission in step.permissions
            if permission in step.may or permission != "translate"
        ]
        return stored | {
            "prompt": change.prompt,
            "may": permissions,
            "goal": step.get_goal(get_language() or "en"),
        }

    def _compute_new_index(self, index: int, change: VariantChange) -> int:
        """Return the insertion index of the moved step, in the list without it."""
        anchor = self.get_index(change.after or change.before)
        if anchor == index:
            return index
        anchor_index = anchor if anchor < index else anchor - 1
        return anchor_index + 1 if change.after else anchor_index


def count_shared_versions(original: Sequence[Step], changed: Sequence[Step]) -> int:
    """Return the number of versions before the first step that differs between `original` and `changed`."""
    shared_step_count = 0
    while (
        shared_step_count < min(len(original), len(changed))
        and original[shared_step_count] == changed[shared_step_count]
    ):
        shared_step_count += 1
    return get_first_position(original) + shared_step_count


def _normalize_name(name: str) -> str:
    return " ".join(name.casefold().split())
