"""Splits a file of outputs by workflow. Its rows may name their workflows, as the gate's missing cells do."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import PurePath

from django.utils.translation import gettext as _

from evaluations.campaigns.importing.documents import (
    OUTPUT_KEYS,
    Documents,
    NumberedRows,
    parse_documents,
    parse_file,
    parse_rows,
)
from evaluations.campaigns.importing.names import check_workflow_count, validate_workflow_name
from evaluations.campaigns.missing import GATE_FIELDS, is_gate_file
from validations.domain.content.tags import Json
from validations.intake.files import build_input_error, format_line_location
from validations.intake.headers import HeaderMatcher
from validations.models.catalog import split_reference


@dataclass(frozen=True)
class WorkflowOutputs:
    """One workflow's outputs. `workflow` is `name` or `name@label`; `documents` is input for `parse_documents`."""

    workflow: str
    documents: Json
    source: str
    is_named_by_rows: bool = False


def read_output_file(data: bytes, source: str, label: str = "") -> list[WorkflowOutputs]:
    """Return each workflow's outputs. The default workflow is the stem of `source`; `label` sets the revision."""
    outputs = _split_by_workflow(parse_file(data, source), source, PurePath(source).stem)
    if not label:
        return outputs
    return [replace(file, workflow=f"{split_reference(file.workflow)[0]}@{label}") for file in outputs]


def parse_outputs(value: Json, source: str, default_workflow: str) -> list[WorkflowOutputs]:
    """Return each workflow's outputs from `value`, which is an object by project or a list of rows."""
    content = list(enumerate(value, start=1)) if isinstance(value, list) else value
    return _split_by_workflow(content, source, default_workflow)


def _split_by_workflow(content: Json, source: str, default_workflow: str) -> list[WorkflowOutputs]:
    if not isinstance(content, list):
        return [WorkflowOutputs(default_workflow, parse_documents(content, source, OUTPUT_KEYS), source)]
    if not (groups := _group_rows(content, source, default_workflow)):
        return [WorkflowOutputs(default_workflow, parse_rows(content, source, OUTPUT_KEYS), source)]
    check_workflow_count(groups)
    return [
        WorkflowOutputs(name, parse_rows(rows, source, OUTPUT_KEYS), source, is_named_by_rows=True)
        for name, rows in groups.items()
    ]


def _group_rows(rows: NumberedRows, source: str, default_workflow: str) -> dict[str, list[tuple[int, Json]]]:
    """Return `rows` by workflow, without the gate's input fields. Empty if the rows name no workflow."""
    if not all(isinstance(row, dict) for _line, row in rows):
        return {}
    fields = list({name: None for _line, row in rows for name in row})
    if "workflow" not in fields:
        return {}
    indexes = HeaderMatcher({}, (), {"output": OUTPUT_KEYS}).find_columns(fields)
    is_from_gate = is_gate_file(fields)
    if "output" not in indexes:
        if is_from_gate:
            raise build_input_error(
                source, _('no row has an output yet. Add "output": … to each row that you ran.')
            )
        return {}  # "workflow" is then a field of the document
    output_key = fields[indexes["output"]]
    dropped_keys = {"workflow", *GATE_FIELDS} if is_from_gate else {"workflow"}
    groups = defaultdict(list)
    for line, row in rows:
        if is_from_gate and output_key not in row:
            continue  # the cell was not run, which is not a failure
        name = validate_workflow_name(
            str(row.get("workflow") or default_workflow), format_line_location(source, line)
        )
        if name == split_reference(default_workflow)[0]:
            name = default_workflow  # keeps the label of "rules@june.jsonl"
        groups[name].append(
            (line, {output_key: None} | {key: row[key] for key in row if key not in dropped_keys})
        )
    return groups


def merge_documents(first: Documents, second: Documents, workflow: str, source: str) -> Documents:
    """Return the outputs of both files for `workflow`. An output replaces a null, and two outputs are an error."""
    outputs, expenses = dict(first.by_project), dict(first.expenses)
    for slug, output in second.by_project.items():
        if outputs.get(slug) is None:
            outputs[slug] = output
            expenses.pop(slug, None)
            expenses |= {slug: second.expenses[slug]} if slug in second.expenses else {}
        elif output is not None:
            message = _("another file has an output of “%(workflow)s” for “%(project)s”. Keep one.")
            raise build_input_error(source, message % {"workflow": workflow, "project": slug})
    labels = {slug: first.labels.get(slug, {}) | second.labels.get(slug, {}) for slug in outputs}
    return Documents(outputs, expenses, labels, first.warnings + second.warnings)
