"""Matches steps to the versions that they produced. Mismatches are rejected, to avoid misattributing edits."""

from collections.abc import Sequence
from itertools import pairwise

from django.utils.translation import gettext as _

from validations.intake.files import build_input_error
from validations.intake.headers import normalize_name
from validations.intake.recorded.config import RecordedStep
from validations.intake.recorded.recorded_run import MAX_NAME_LENGTH
from validations.intake.recorded.version_names import FINAL_NAMES, SOURCE_NAMES, VersionName


def align_steps(
    steps: Sequence[RecordedStep], names: Sequence[VersionName], *, ends_unchanged: bool, location: str
) -> dict[int, RecordedStep]:
    """Return `steps` by version position. `ends_unchanged` is True if the last two versions are identical."""
    if not steps:
        return {
            position: RecordedStep(name=name.step[:MAX_NAME_LENGTH])
            for position, name in enumerate(names)
            if _is_step_name(name)
        }
    details = {
        "steps": ", ".join(step.name or step.type or "?" for step in steps[:20]),
        "versions": ", ".join(name.key for name in names[:20]),
    }
    start_positions = _find_starts_by_name(steps, names) or _find_starts_by_count(
        steps, names, ends_unchanged
    )
    if len(start_positions) > 1:
        message = _(
            "it is not clear whether the first of the steps (%(steps)s) wrote the first of the versions "
            '(%(versions)s). Give it "type": "generate" if it did, and another type if not.'
        )
        raise build_input_error(location, message % details)
    if not start_positions or _has_name_conflict(steps, names, start_positions[0]):
        message = _(
            "the steps (%(steps)s) do not line up with the versions (%(versions)s). Give the source, then one "
            'version for each step. A first step of "type": "generate" writes the first version itself.'
        )
        raise build_input_error(location, message % details)
    return dict(enumerate(steps, start=start_positions[0]))


def _is_step_name(name: VersionName) -> bool:
    return bool(name.step) and normalize_name(name.step) not in SOURCE_NAMES | FINAL_NAMES


def _exclude_final_version(names: Sequence[VersionName]) -> Sequence[VersionName]:
    """Return `names` without a final version, such as v2.0 after v1.2, which needs no step."""
    *earlier, last = names
    is_final = bool(earlier) and last.label.endswith(".0") and not last.label.startswith("v1.")
    is_one_series = len({name.label.partition(".")[0] for name in earlier}) == 1
    return earlier if is_final and is_one_series else names


def _find_starts_by_name(steps: Sequence[RecordedStep], names: Sequence[VersionName]) -> list[int]:
    """Return [position of the first step] if the version names match the step names, else an empty list."""
    return [
        start
        for start in (0, 1)
        if start + len(steps) in (len(names), len(_exclude_final_version(names)))
        and all(name.matches_step(step) for name, step in zip(names[start:], steps, strict=False))
    ][:1]


def _find_starts_by_count(
    steps: Sequence[RecordedStep], names: Sequence[VersionName], ends_unchanged: bool
) -> list[int]:
    """Return the possible positions of the first step, given the numbers of steps and versions."""
    first_step, non_final_names = steps[0], _exclude_final_version(names)
    # v1.1 labels the first step's output, so starting there means that the source was not recorded.
    lacks_source = names[0].numbers == (1, 1)
    if len(steps) == len(non_final_names) - 1:
        return [] if first_step.is_generation else [1]
    if _has_numbering_gap(non_final_names):
        return []
    if len(steps) == len(names):
        return [0] if first_step.is_possible_generation or lacks_source else []
    if len(steps) != len(non_final_names):
        return []
    # Either the first step wrote the first version, or the last step made the final one.
    if first_step.is_generation or lacks_source or (first_step.is_possible_generation and ends_unchanged):
        return [0]
    return [0, 1] if first_step.is_possible_generation else [1]


def _has_numbering_gap(names: Sequence[VersionName]) -> bool:
    numbers = [name.numbers for name in names if name.numbers]
    return any(
        current[:-1] == following[:-1] and following[-1] > current[-1] + 1
        for current, following in pairwise(numbers)
    )


def _has_name_conflict(steps: Sequence[RecordedStep], names: Sequence[VersionName], start: int) -> bool:
    """Return True if aligning `steps` at `start` gives a version a step other than the one in its name."""
    step_by_position = dict(enumerate(steps, start=start))
    return any(
        any(map(name.matches_step, steps))
        and not (position in step_by_position and name.matches_step(step_by_position[position]))
        for position, name in enumerate(names)
    )
