"""The workflow schema and the registry of step types."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Union, get_args

from django.utils.translation import gettext as _
from pydantic import Field, field_validator

from validations.domain.content.tags import Json
from validations.intake.specs import Spec, WorkflowName
from validations.steps import generate, http, replace, rewrite
from validations.steps.step import Step

_STEP_CLASSES: list[type[Step]] = [
    generate.GenerateStep,
    rewrite.RewriteStep,
    replace.ReplaceStep,
    http.HttpStep,
]
STEP_TYPES: dict[str, type[Step]] = {
    get_args(step.model_fields["type"].annotation)[0]: step for step in _STEP_CLASSES
}
MAX_STEPS = 50
FINAL_LABEL = "v2.0"

if TYPE_CHECKING:
    AnyStep = Step
else:
    AnyStep = Annotated[Union[*_STEP_CLASSES], Field(discriminator="type")]


class WorkflowSpec(Spec):
    name: WorkflowName
    steps: list[AnyStep] = Field(min_length=1, max_length=MAX_STEPS)

    @field_validator("steps")
    @classmethod
    def _validate_generate_is_first(cls, steps: list[Step]) -> list[Step]:
        if any(step.writes_first_version for step in steps[1:]):
            raise ValueError(_("a “generate” step writes the first version. Move it to the top."))
        return steps

    @property
    def steps_json(self) -> list[Json]:
        """The steps as JSON. Defaults are omitted, so that stating one explicitly creates no new revision."""
        return [step.model_dump(mode="json", by_alias=True, exclude_defaults=True) for step in self.steps]


def parse_steps(steps_json: Json) -> list[Step]:
    return WorkflowSpec.model_validate({"name": "stored", "steps": steps_json}).steps if steps_json else []


def list_step_models(steps: Sequence[Step]) -> list[str]:
    return [model for step in steps for model in step.models]


def get_first_position(steps: Sequence[Step]) -> int:
    """Return the position of the first step's output: 0 for a `generate` step, which produces v1.0, else 1."""
    return 0 if steps[0].writes_first_version else 1


def format_version_label(position: int) -> str:
    return f"v1.{position}"
