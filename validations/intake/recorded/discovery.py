"""Discovers the runs in a file or a directory. Anything that looks like a run or a version is read or reported."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.intake.archives import read_zip
from validations.intake.files import build_input_error, read_json, read_text
from validations.intake.kinds import FileKind, detect_binary_kind
from validations.intake.recorded.file_tree import FileNode, InMemoryNode
from validations.intake.recorded.formats import find_reader, list_searched_suffixes
from validations.intake.recorded.recorded_run import MAX_NAME_LENGTH, RecordedRun, check_version_count
from validations.intake.recorded.run_loaders import RunLoader, build_failing_loader
from validations.intake.recorded.version_names import LABELLED_NAME
from validations.intake.recorded.versions import build_recorded_run

TEXT_SUFFIXES = {".md", ".markdown", ".txt", ".html", ".htm"}
SETTINGS_FILES = ("config.json", "personality.json")
TRACE_FIELD = re.compile(rb'"trace(?:Id|_id)"')
MAX_DEPTH = 3


def discover_runs(item: FileNode) -> Iterator[RunLoader]:
    """Yield a loader for each run in `item`. The default workflow name is the name of `item`."""
    return _scan_item(item, item.name if item.is_directory else _get_stem(item), path=(), is_in_archive=False)


def discover_runs_in_items(items: Iterable[FileNode], directory_name: str) -> Iterator[RunLoader]:
    """Yield a loader for each run in `items`, as if they were the children of `directory_name`."""
    for item in items:
        yield from _scan_item(item, directory_name, path=(item.name,), is_in_archive=False)


def _scan_item(
    item: FileNode, workflow: str, *, path: tuple[str, ...], is_in_archive: bool
) -> Iterator[RunLoader]:
    """Yield a loader for each run in `item`, whose `path` is relative to the input root."""
    try:
        if item.is_directory:
            yield from _scan_directory(item, workflow, path=path, is_in_archive=is_in_archive)
        else:
            yield from _scan_file(item, workflow, path=path, is_in_archive=is_in_archive)
    except InputError as error:
        yield build_failing_loader(error)


def _scan_file(
    file: FileNode, workflow: str, *, path: tuple[str, ...], is_in_archive: bool
) -> Iterator[RunLoader]:
    data, location = file.read(), "/".join(path) or file.name
    if detect_binary_kind(data) is FileKind.ZIP or _get_suffix(file) == ".zip":
        if is_in_archive:
            raise build_input_error(
                location, _("this is a zip inside a zip. Unpack it, and zip the folders.")
            )
        directory = InMemoryNode(_get_stem(file), read_zip(data, location))
        return _scan_item(directory, workflow, path=path, is_in_archive=True)
    return find_reader(data, location).read_runs(data, location, workflow)


def _scan_directory(
    directory: FileNode, workflow: str, *, path: tuple[str, ...], is_in_archive: bool
) -> Iterator[RunLoader]:
    children = directory.list_children()
    if any(map(_is_versions_directory, children)):
        yield partial(_read_run, directory, workflow, path)
        return
    candidates = [
        child for child in children if child.is_directory or _get_suffix(child) in list_searched_suffixes()
    ]
    candidates = candidates or [
        child for child in children if _get_suffix(child) == ".json" and _has_traces(child)
    ]
    if not candidates or len(path) >= MAX_DEPTH:
        message = _("no version was found. Put v1.0.json, v1.1.json … in a folder named “versions”.")
        raise build_input_error("/".join(path) or directory.name, message)
    for child in candidates:
        yield from _scan_item(child, workflow, path=(*path, child.name), is_in_archive=is_in_archive)


def _has_traces(file: FileNode) -> bool:
    return bool(TRACE_FIELD.search(file.read()))


def _read_run(directory: FileNode, workflow: str, path: tuple[str, ...]) -> RecordedRun:
    """Read the run in `directory`. If `path` is not empty, the directory's name is the default project.

    Errors are prefixed with the run's path.
    """
    try:
        return _parse_run_directory(
            directory, workflow, project=directory.name[:MAX_NAME_LENGTH] if path else ""
        )
    except InputError as error:
        raise build_input_error("/".join(path) or directory.name, str(error)) from None


def _parse_run_directory(directory: FileNode, workflow: str, project: str) -> RecordedRun:
    settings: dict[str, Json] = {}
    files: list[FileNode] = []
    for child in directory.list_children():
        if _is_versions_directory(child):
            files += child.list_children()
        elif child.name.lower() in SETTINGS_FILES:
            settings[child.name.lower()] = read_json(child.read(), child.name)
        elif (
            _get_suffix(child) == ".txt" and _get_stem(child).lower() in SETTINGS_FILES
        ):  # as Notepad saves it
            raise build_input_error(
                child.name, _("rename this to %(name)s, or move it out.") % {"name": _get_stem(child)}
            )
        elif _is_version_file(child) and LABELLED_NAME.fullmatch(_get_stem(child)):
            raise build_input_error(
                child.name, _("this looks like a version. Move it into “versions”, or rename it.")
            )
    check_version_count(len(files), "versions")
    location_by_stem: dict[str, str] = {}
    for file in files:
        location = f"versions/{file.name}"
        if not _is_version_file(file):
            raise build_input_error(
                location, _("a version is a .json, .md, .txt or .html file. Convert this, or move it out.")
            )
        if (other_location := location_by_stem.setdefault(_get_stem(file), location)) != location:
            raise build_input_error(
                location, _("this is the same version as %(other)s. Remove one.") % {"other": other_location}
            )
    versions = {_get_stem(file): _read_version(file, location_by_stem[_get_stem(file)]) for file in files}
    config, personality = map(settings.get, SETTINGS_FILES)
    return build_recorded_run(
        versions, config, personality, name=workflow, project=project, files=location_by_stem
    )


def _read_version(file: FileNode, location: str) -> Json:
    read_file = read_text if _get_suffix(file) in TEXT_SUFFIXES else read_json
    return read_file(file.read(), location)


def _is_versions_directory(item: FileNode) -> bool:
    return item.is_directory and item.name.lower() == "versions"


def _is_version_file(item: FileNode) -> bool:
    return not item.is_directory and _get_suffix(item) in {".json", *TEXT_SUFFIXES}


def _get_stem(file: FileNode) -> str:
    return PurePosixPath(file.name).stem


def _get_suffix(file: FileNode) -> str:
    return PurePosixPath(file.name).suffix.lower()
