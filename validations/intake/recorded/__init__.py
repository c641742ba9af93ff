"""Reads runs recorded by a team's own pipeline, from directories, zips, JSON Lines or the API."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from django.utils.translation import gettext as _

from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.intake.recorded.discovery import discover_runs, discover_runs_in_items
from validations.intake.recorded.file_tree import DiskNode, InMemoryNode
from validations.intake.recorded.recorded_run import RecordedRun
from validations.intake.recorded.rows import parse_runs_from_rows
from validations.intake.recorded.run_loaders import collect_runs
from validations.intake.recorded.versions import build_recorded_run

__all__ = [
    "RecordedRun",
    "build_recorded_run",
    "get_single_run",
    "parse_runs_from_rows",
    "read_runs",
    "read_uploaded_runs",
]

# A browser numbers a second download: "run (1)".
GENERIC_FILE_NAME = re.compile(
    r"(runs?|archive|export|data|outputs?|results?|versions)(?: ?\(\d+\)| \d+)?", re.IGNORECASE
)


def read_runs(*paths: Path) -> list[RecordedRun]:
    """Read the runs in `paths`. Each is a run directory, a zip, a directory or zip of runs, or a JSON Lines file.

    Raise a single InputError that lists every unreadable run.
    """
    if len(paths) == 1:
        return collect_runs(discover_runs(DiskNode(paths[0])))
    directory = Path(os.path.commonpath([path.absolute().parent for path in paths]))
    return collect_runs(discover_runs_in_items([DiskNode(path) for path in paths], DiskNode(directory).name))


def read_uploaded_runs(data: bytes, name: str) -> list[RecordedRun]:
    """Like `read_runs`, for the bytes of an uploaded zip or JSON Lines file."""
    return _disambiguate_workflow_names(
        collect_runs(discover_runs(InMemoryNode(name, data))), PurePosixPath(name).stem
    )


def _disambiguate_workflow_names(runs: list[RecordedRun], file_name: str) -> list[RecordedRun]:
    """Append a digest of the step names to a workflow name that comes from a generic `file_name` (run.zip).

    Such uploads then share a workflow only if they have the same steps.
    """
    unnamed_runs = [run for run in runs if run.name == file_name]
    if not unnamed_runs or not (generic_match := GENERIC_FILE_NAME.fullmatch(file_name)):
        return runs
    longest_run = max(unnamed_runs, key=lambda run: len(run.versions))
    steps = [step.name for step in longest_run.steps_by_position.values() if step.name]
    name = f"{generic_match[1].lower()}-{compute_digest(steps or longest_run.project)[:8]}"
    return [replace(run, name=name) if run.name == file_name else run for run in runs]


def get_single_run(runs: Sequence[RecordedRun]) -> RecordedRun:
    if len(runs) > 1:
        raise InputError(
            _("This holds %(count)d runs. Give one, or start a study with them all.") % {"count": len(runs)}
        )
    return runs[0]
