"""Builds recorded runs from rows (one per step and project), from JSON Lines or the API."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from unicodedata import normalize

from django.utils.translation import gettext as _
from pydantic import Field

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.roles.outputs import Output, is_version
from validations.domain.scoring.materials import format_page_text
from validations.intake.files import build_input_error, format_line_location, read_json_lines
from validations.intake.model_validation import validate_model
from validations.intake.recorded.config import Brief, RecordedStep
from validations.intake.recorded.recorded_run import (
    RecordedRun,
    check_version_count,
    is_recorded_as_json,
    parse_content,
    parse_version_contents,
    select_workflow_name,
)
from validations.intake.recorded.run_loaders import RunLoader, build_failing_loader, collect_runs
from validations.intake.specs import Label, Name
lazy from validations.intake.traces import files as trace_files


class StepRow(RecordedStep, Brief):
    project: Name
    name: Name = Field(validation_alias="step")
    output: Json
    input: Json = None
    workflow: Label = ""
    run: Label = ""  # distinguishes the runs of one project


LocatedRow = tuple[str, StepRow]


def parse_runs_from_rows(rows: list[Json] | str, workflow: str = "") -> list[RecordedRun]:
    """Return the runs in `rows`: parsed API rows, or JSON Lines text. `workflow` is the default workflow name."""
    if isinstance(rows, str):
        return collect_runs(
            build_line_loaders(read_json_lines(rows.encode(errors="surrogatepass"), "rows"), "rows", workflow)
        )
    return collect_runs(
        _build_row_loaders(((f"rows[{index}]", row) for index, row in enumerate(rows)), "rows", workflow)
    )


def build_line_loaders(lines: Iterable[tuple[int, Json]], name: str, workflow: str) -> Iterator[RunLoader]:
    return _build_row_loaders(
        ((format_line_location(name, line), row) for line, row in lines), name, workflow
    )


def _build_row_loaders(rows: Iterable[tuple[str, Json]], name: str, workflow: str) -> Iterator[RunLoader]:
    rows = list(rows)
    if rows and trace_files.is_trace_export(rows[0][1]):
        yield from trace_files.iterate_trace_loaders(rows, name)
        return
    rows_by_project: dict[str, list[LocatedRow]] = {}
    for location, raw_row in rows:
        try:
            row = validate_model(StepRow, raw_row, location)
        except InputError as error:
            yield build_failing_loader(error)
        else:
            row.project = normalize("NFC", row.project)
            rows_by_project.setdefault(row.project.casefold(), []).append((location, row))
    if not rows:
        yield build_failing_loader(build_input_error(name, _("it lists nothing. Add at least one entry.")))
    for project_rows in rows_by_project.values():
        if case_error := _find_case_conflict(project_rows):
            yield build_failing_loader(case_error)
        yield from (partial(build_run_from_rows, run, workflow) for run in _split_into_runs(project_rows))


def _find_case_conflict(rows: list[LocatedRow]) -> InputError | None:
    """Return an error if project names in `rows` differ only in case, which could split one run into two."""
    first_project = rows[0][1].project
    for location, row in rows:
        if row.project != first_project:
            message = _(
                "the projects “%(first)s” and “%(second)s” differ only in case. Write one name, or two distinct ones."
            )
            return build_input_error(location, message % {"first": first_project, "second": row.project})
    return None


def _split_into_runs(rows: list[LocatedRow]) -> list[list[LocatedRow]]:
    """Split one project's `rows` into runs. A row with no workflow inherits its run's, or the previous row's."""
    runs: list[list[LocatedRow]] = []
    latest_run_by_key: dict[tuple[str, str], list[LocatedRow]] = {}
    workflow = next((row.workflow for _location, row in rows if row.workflow), "")
    workflows_by_run = {
        row.run: row.workflow for _location, row in reversed(rows) if row.run and row.workflow
    }
    for index, (location, row) in enumerate(rows):
        workflow = row.workflow = row.workflow or workflows_by_run.get(row.run) or workflow
        key = (workflow, row.run)
        later_names = (later.name for _location, later in islice(rows, index, None))
        if key not in latest_run_by_key or (
            not row.run and _starts_new_run(row, latest_run_by_key[key], later_names)
        ):
            latest_run_by_key[key] = []
            runs.append(latest_run_by_key[key])
        latest_run_by_key[key].append((location, row))
    return runs


def _starts_new_run(row: StepRow, run: list[LocatedRow], later_names: Iterable[str]) -> bool:
    """Return True if `row` repeats the first step of `run`, other than as a loop iteration, a retry or a sample.

    `later_names` are the step names from `row` on.
    """
    first, last = run[0][1], run[-1][1]
    if row.name != first.name:
        return False
    if len({earlier.name for _location, earlier in run}) == 1:
        # The next step runs once for all these rows. Interleaved runs would each have their own.
        counts = [len(list(group)) for _name, group in islice(groupby(later_names), 2)]
        if counts[1:] == [1]:
            return False
    if row.input is not None and row.input != first.input:
        return not any(Output(row.input).contains(Output(earlier.output)) for _location, earlier in run)
    if row.input is not None:
        return bool(row.input != last.output)
    follows_critique = Output(last.output).is_commentary and is_version(
        Output(first.output), Output(row.output)
    )
    return first.input is None and not follows_critique


def build_run_from_rows(rows: list[LocatedRow], workflow: str = "") -> RecordedRun:
    """Build one run from its rows, in execution order. This is also the entry point for traces.

    Pass one row for every step, whatever it does: roles are inferred later, by `plan_recorded_run`.

    - `input` on the first row is the run's input: a text to edit, a question or a brief. On a later row it is
      what that step read, and may be a whole prompt.
    - `role` is a declared role (`validator.role`), and `goal` a declared goal.
    - `role_hint` is what a span's kind suggests: "context" for a retriever or a tool, "auxiliary" for an agent's
      turn that only calls tools, a guardrail or an evaluator. Leave it out for a model call or a plain function.
      A step's retrieved documents are its `output`; do not repeat them in `context`.
    - `unreadable` is a reason code of at most 30 characters, with `output` "". The step is stored with empty
      content, and the rewrite that follows it is compared with nothing.
    """
    run_location, first_row = rows[0]
    raw_versions = [] if first_row.input is None else [(f"{run_location}, input", first_row.input)]
    first_step_position = len(raw_versions)
    raw_versions += [(f"{value_location}, output", row.output) for value_location, row in rows]
    check_version_count(len(raw_versions), run_location)
    contents = parse_version_contents(
        [(value_location, _wrap_scalar(value)) for value_location, value in raw_versions]
    )
    if not any(map(format_page_text, contents)):
        raise build_input_error(run_location, _("this run has no text to judge. Add its texts."))
    steps = {
        position: _build_step(row)
        for position, (_row_location, row) in enumerate(rows, start=first_step_position)
    }
    versions = {f"v1.{position}": content for position, content in enumerate(contents)}
    inputs = {
        position: _parse_step_input(row.input, f"{location}, input")
        for position, (location, row) in enumerate(rows[1:], start=first_step_position + 1)
        if row.input is not None
    }
    json_positions = frozenset(
        position
        for position, (_location, value) in enumerate(raw_versions)
        if is_recorded_as_json(value, contents[position])
    )
    name = select_workflow_name(first_row.workflow, workflow)
    return RecordedRun(name, versions, steps, _build_brief(rows), {}, inputs, json_positions)


def _parse_step_input(value: Json, location: str) -> Output:
    content = parse_content(_wrap_scalar(value), location)
    return Output(content, is_recorded_as_json(value, content))


def _wrap_scalar(value: Json) -> Json:
    """Wrap a number or a boolean in an object, since content needs a tag."""
    return value if isinstance(value, str | dict | list) else {"value": value}


def _build_step(row: StepRow) -> RecordedStep:
    return RecordedStep.model_construct(**row.model_dump(include=set(RecordedStep.model_fields)))


def _build_brief(rows: list[LocatedRow]) -> Brief:
    """Return the brief of `rows`: the first value provided for each field, and all distinct contexts."""
    location, first_row = rows[0]
    fields: dict[str, Json] = {}
    for _location, row in reversed(rows):
        fields |= row.model_dump(include=set(Brief.model_fields), exclude_defaults=True)
    fields["context"] = list(dict.fromkeys(row.context for _location, row in rows if row.context))
    # A row's language is that of its output, so it does not give a translation's source language.
    fields["language"] = (
        "" if first_row.input is not None and "translate" in first_row.may else first_row.language
    )
    return validate_model(Brief, fields, location)
