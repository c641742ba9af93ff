"""Merges score files (tables, or other tools' logs) into one ScoreTable."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from django.utils.translation import gettext as _

from evaluations.campaigns.importing.eval_runs import build_score_table
from evaluations.campaigns.importing.formats import find_reader
from evaluations.campaigns.importing.names import check_entry_count, check_workflow_count
from evaluations.campaigns.importing.score_tables import MAX_SCORES, Score, ScoreTable, read_scores
from validations.catalog.names import format_name_list
from validations.domain.errors import InputError
from validations.intake.files import build_input_error, read_bytes

LOG_SUFFIXES = (".eval", ".json", ".jsonl")


def read_score_files(files: Iterable[tuple[bytes, str]], preferred_metric: str = "") -> ScoreTable:
    """Return the scores in `files`, which are (data, source) pairs. `preferred_metric` selects a log's scorer."""
    tables, runs, log_sources = [], [], []
    for data, source in files:
        if reader := find_reader(data, source):
            runs += reader.read_runs(data, source)
            log_sources.append(source)
            check_workflow_count({run.id for run in runs})
        else:
            tables.append((read_scores(data, source), source))
    if log_sources:
        source = format_name_list(log_sources)
        tables.append((build_score_table(runs, source, preferred_metric), source))
    return _merge_tables(tables)


def iter_score_files(paths: Iterable[Path]) -> Iterator[tuple[bytes, str]]:
    """Yield (data, source) for each file in `paths`, and for other tools' logs in each directory."""
    for path in paths:
        if not path.is_dir():
            yield read_bytes(path), str(path)
            continue
        log_count = 0
        for child in sorted(path.glob("[!.]*")):
            if child.suffix.lower() in LOG_SUFFIXES and find_reader(data := read_bytes(child), str(child)):
                log_count += 1
                yield data, str(child)
        if not log_count:
            raise build_input_error(
                str(path), _("this directory holds no log of Inspect or promptfoo. Name the files.")
            )


def _merge_tables(tables: Sequence[tuple[ScoreTable, str]]) -> ScoreTable:
    """Return the union of `tables`, which are (table, source) pairs. A score replaces a gap."""
    if len(criteria := sorted({table.criterion for table, _source in tables} - {""})) > 1:
        message = _("These files hold several criteria: %(names)s. Import each on its own.")
        raise InputError(message % {"names": format_name_list(criteria)})
    merged = ScoreTable({}, criterion="".join(criteria))
    for table, source in tables:
        for (workflow, project), score in table.scores.items():
            previous = merged.scores.get((workflow, project), Score(None))
            if previous.value is None:
                merged.scores[workflow, project] = score
            elif score.value not in (None, previous.value):
                message = _(
                    "another file has a different score of “%(workflow)s” for “%(project)s”. Keep one."
                )
                raise build_input_error(source, message % {"workflow": workflow, "project": project})
        for project, labels in table.labels.items():
            merged.labels.setdefault(project, {}).update(labels)
        merged.warnings.extend(table.warnings)
        check_entry_count(len(merged.scores), MAX_SCORES, source)
    check_workflow_count(merged.workflows)
    return merged
