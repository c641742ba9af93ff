"""Imports a reference file and a directory of outputs, for `compare --golden --outputs`."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from django.utils.translation import gettext as _

from evaluations.campaigns.importing.documents import JSON_LINES_SUFFIXES, read_references
from evaluations.campaigns.importing.output_files import read_output_file
from evaluations.campaigns.importing.outputs import import_outputs
from evaluations.campaigns.importing.references import import_references
from evaluations.campaigns.importing.undo import undo_on_error
from evaluations.campaigns.importing.writer import ImportResult
from validations.intake.archives import SYSTEM_FILE_PATTERN
from validations.intake.files import build_input_error, read_bytes

OUTPUT_SUFFIXES = (".json", *JSON_LINES_SUFFIXES)


def import_directory(
    golden_path: Path, output_directory: Path, *, other_inputs: Collection[Path] = ()
) -> ImportResult:
    documents = read_references(read_bytes(golden_path), str(golden_path))
    paths, warnings = _list_output_files(
        output_directory, {path.resolve() for path in (golden_path, *other_inputs)}
    )
    files = [file for path in paths for file in read_output_file(read_bytes(path), str(path))]
    references = import_references(documents, str(golden_path))
    with undo_on_error(references.records):
        outputs = import_outputs(files, allowed_projects=references.projects)
    return replace(
        outputs,
        records=references.records + outputs.records,
        projects=references.projects,
        warnings=references.warnings + warnings + outputs.warnings,
    )


def _list_output_files(
    output_directory: Path, other_inputs: Collection[Path]
) -> tuple[list[Path], list[str]]:
    """Return the output files in `output_directory`, and a warning that lists the skipped entries."""
    paths, skipped_names = [], []
    for path in sorted(output_directory.glob("*")):
        if (
            path.name.startswith(".")
            or SYSTEM_FILE_PATTERN.search(path.name)
            or path.resolve() in other_inputs
        ):
            continue
        if path.suffix.lower() in OUTPUT_SUFFIXES and not path.is_dir():
            paths.append(path)
        else:
            skipped_names.append(f"{path.name}/" if path.is_dir() else path.name)
    warnings = []
    if skipped_names:
        warning = _("Skipped in %(folder)s, as only JSON and JSON Lines files are read: %(names)s.")
        warnings.append(warning % {"folder": output_directory, "names": ", ".join(skipped_names)})
    if not paths:
        message = _("this is not a folder of JSON files. Give one with a WORKFLOW.json for each.")
        raise build_input_error(str(output_directory), " ".join([message, *warnings]))
    return paths, warnings
