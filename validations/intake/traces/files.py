"""Reads trace files as recorded runs, with the same redaction as traces received over HTTP."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from django.utils.translation import gettext as _

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.trace_outcome import TraceOutcome
from validations.intake.files import build_file_kind_error, build_input_error, format_line_location, read_text
from validations.intake.grids import iter_csv_lines
from validations.intake.kinds import FileKind
from validations.intake.recorded.recorded_run import RecordedRun
from validations.intake.recorded.run_loaders import RunLoader, build_failing_loader
from validations.intake.traces import langfuse, otlp
from validations.intake.traces.outcomes import OUTCOME_MESSAGES
from validations.intake.traces.redaction import redact_repeated_credentials
from validations.intake.traces.runs import MAX_SPANS_PER_TRACE, TraceReader
from validations.intake.traces.span import Span
from validations.intake.traces.tree import build_tree

# (row predicate, span reader) for each format.
FORMATS = ((otlp.is_request, otlp.read_exported_spans), (langfuse.is_export, langfuse.read_exported_spans))


def is_trace_export(row: Json) -> bool:
    return any(matches(row) for matches, _read in FORMATS)


def iterate_csv_loaders(data: bytes, file_name: str) -> Iterator[RunLoader]:
    """Read Langfuse's bulk export in CSV, the only table that holds runs."""
    lines = iter_csv_lines(read_text(data, file_name), file_name, ",", strict=True)
    header = next(lines, (1, []))[1]
    if not langfuse.is_export(dict.fromkeys(header)):
        raise build_file_kind_error(file_name, FileKind.TABLE, _("a zip, JSON Lines or a file of traces"))
    rows = (
        (format_line_location(file_name, line), dict(zip_longest(header, cells[: len(header)])))
        for line, cells in lines
        if any(cells)
    )
    return iterate_trace_loaders(rows, file_name)


def iterate_trace_loaders(rows: Iterable[tuple[str, Json]], file_name: str) -> Iterator[RunLoader]:
    """Yield a loader for each trace in `rows`, which are (location, JSON value) pairs. A trace may span rows."""
    traces: dict[str, dict[str, Span]] = {}
    for location, row in rows:
        for span in _read_row(row, location):
            traces.setdefault(span.trace_id, {}).setdefault(span.id, span)
    if not traces:
        raise build_input_error(file_name, _("it holds no span."))
    loaders, errors = [], []
    for trace_id, spans in traces.items():
        location = _("%(file)s, trace %(id)s") % {"file": file_name, "id": trace_id[:32]}
        try:
            loaders.append(partial(_build_run, _read_trace(list(spans.values())), location))
        except InputError as error:
            errors.append(build_input_error(location, str(error)))
    # An export also holds health checks and failed requests, which must not block the import of the other traces.
    if loaders and errors:
        warning = _("Traces that gave no run: %(count)d. The first is %(error)s")
        loaders[0] = partial(loaders[0], warning % {"count": len(errors), "error": errors[0]})
    yield from loaders or map(build_failing_loader, errors)


def _read_row(row: Json, location: str) -> list[Span]:
    try:
        for matches, read_spans in FORMATS:
            if matches(row):
                return read_spans(row)
    except InputError as error:
        raise build_input_error(location, str(error)) from None
    raise build_input_error(
        location, _("this row is not a trace, unlike the first. Give each kind in its own file.")
    )


def _read_trace(spans: Sequence[Span]) -> TraceReader:
    if len(spans) > MAX_SPANS_PER_TRACE:
        raise InputError(OUTCOME_MESSAGES[TraceOutcome.TOO_LARGE])
    redact_repeated_credentials(spans)
    for span in spans:
        span.is_local_root = True  # no missing parent will arrive later
    if not (root := build_tree(spans)):
        raise InputError(OUTCOME_MESSAGES[TraceOutcome.NO_ROOT])
    reader = TraceReader(root, {})
    if reader.outcome != TraceOutcome.RUN:
        raise InputError(" ".join([str(OUTCOME_MESSAGES[reader.outcome]), *reader.list_warnings()]))
    return reader


def _build_run(reader: TraceReader, location: str, *file_warnings: str) -> RecordedRun:
    try:
        run = reader.build_run()
    except InputError as error:
        raise build_input_error(location, str(error)) from None
    return replace(run, warnings=(*reader.list_warnings(), *file_warnings))
