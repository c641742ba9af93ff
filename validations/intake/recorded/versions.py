"""Builds a recorded run from its versions, config and personality."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from validations.domain.content.tags import Json
from validations.domain.scoring.materials import format_page_text
from validations.intake.files import build_input_error
from validations.intake.model_validation import validate_model
from validations.intake.recorded.alignment import align_steps
from validations.intake.recorded.config import RecordedConfig
from validations.intake.recorded.recorded_run import (
    RecordedRun,
    check_version_count,
    is_recorded_as_json,
    parse_version_contents,
    select_workflow_name,
)
from validations.intake.recorded.version_names import sort_version_names
from validations.intake.specs import PersonalitySpec


def build_recorded_run(
    versions: Mapping[str, Json],
    config: Json = None,
    personality: Json = None,
    *,
    name: str = "",
    project: str = "",
    files: Mapping[str, str] | None = None,
) -> RecordedRun:
    """Validate the inputs and return the run. `name` and `project` are defaults for the values in `config`.

    `files` maps each version name to its file path, for error messages.
    """
    if not versions:
        message = _("no version was found. Put v1.0.json, v1.1.json … in a folder named “versions”.")
        raise build_input_error(name or "versions", message)
    check_version_count(len(versions), "versions")
    suffix = ".json" if files else ""
    settings = validate_model(RecordedConfig, {} if config is None else config, f"config{suffix}")
    settings.project = settings.project or project
    traits = validate_model(
        PersonalitySpec, {} if personality is None else personality, f"personality{suffix}"
    ).voice
    names = sort_version_names(files or {key: f"versions/{key}" for key in versions}, settings.steps)
    contents = parse_version_contents(
        [(version_name.location, versions[version_name.key]) for version_name in names]
    )
    if not format_page_text(contents[-1]):
        raise build_input_error(
            names[-1].location, _("the final version has no text to judge. Add its texts.")
        )
    ends_unchanged = contents[-2:-1] == contents[-1:]
    steps = align_steps(settings.steps, names, ends_unchanged=ends_unchanged, location=f"config{suffix}")
    content_by_label = {
        version_name.label: content for version_name, content in zip(names, contents, strict=True)
    }
    json_positions = frozenset(
        position
        for position, name in enumerate(names)
        if is_recorded_as_json(versions[name.key], contents[position])
    )
    return RecordedRun(
        select_workflow_name(settings.name, name),
        content_by_label,
        steps,
        settings,
        traits,
        json_positions=json_positions,
    )
