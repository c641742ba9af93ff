"""Turns other tools' runs into one table of scores: a workflow for each configuration, a project for each test."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from statistics import fmean

from django.utils.translation import gettext as _

from evaluations.campaigns.importing.extra_columns import MAX_LABELS, Labels, ReportedExpense
from evaluations.campaigns.importing.formats.base import EvalRun, TestResult
from evaluations.campaigns.importing.names import validate_name, validate_workflow_name
from evaluations.campaigns.importing.score_tables import MAX_SCORE, Score, ScoreTable
from evaluations.campaigns.slices import MAX_SLICES
from validations.catalog.names import format_name_list
from validations.domain.digest import compute_digest
from validations.intake.files import build_input_error, check_json
from validations.models.catalog import MAX_NAME_LENGTH

MAX_SETTINGS_LENGTH = 60


def build_score_table(runs: Iterable[EvalRun], source: str, preferred_metric: str) -> ScoreTable:
    """Return the scores of `runs` on `preferred_metric` where a suite has it, else on the suite's first metric."""
    runs = _merge_retries(runs)
    metrics, warnings = _select_metrics(runs, preferred_metric)
    cells: dict[tuple[str, str], list[Score]] = defaultdict(list)
    for run, name in zip(runs, _name_workflows(runs, warnings), strict=True):
        workflow = validate_workflow_name(name, source)
        for result in run.results:
            cells[workflow, result.project].append(_get_score(result, metrics[run.suite]))
    # A test that ran, and has the metric in no run, is outside the metric's scope and is not a gap.
    results = [(result, metrics[run.suite]) for run in runs for result in run.results]
    excluded = {result.project for result, _metric in results if result.scores}
    excluded -= {result.project for result, metric in results if metric in result.scores}
    cells = {cell: scores for cell, scores in cells.items() if cell[1] not in excluded}
    if all(score.value is None for scores in cells.values() for score in scores):
        raise build_input_error(
            source, _("no test has a score. Check that the tests ran, and were scored and logged.")
        )
    labels = _collect_labels([result for result, _metric in results if result.project not in excluded])
    warnings += [warning for run in runs for warning in run.warnings] + _get_cell_warnings(cells, runs)
    check_json([list({name for cell in cells for name in cell}), labels, warnings], source)
    return ScoreTable(
        {
            (workflow, validate_name(slug, source)): _average_scores(scores)
            for (workflow, slug), scores in cells.items()
        },
        {validate_name(slug, source): values for slug, values in labels.items()},
        list(dict.fromkeys(warnings)),
    )


def _merge_retries(runs: Iterable[EvalRun]) -> list[EvalRun]:
    """Return one run for each id. A later result replaces an earlier one, unless it failed to run."""
    runs_by_id: dict[str, EvalRun] = {}
    results: dict[str, dict[tuple[str, int], TestResult]] = defaultdict(dict)
    for run in runs:
        runs_by_id[run.id] = run
        for result in run.results:
            if result.scores or (result.project, result.repeat_index) not in results[run.id]:
                results[run.id][result.project, result.repeat_index] = result
    return [replace(run, results=list(results[run.id].values())) for run in runs_by_id.values()]


def _select_metrics(runs: Sequence[EvalRun], preferred: str) -> tuple[dict[str, str], list[str]]:
    """Return one metric for each suite, so that two workflows are never scored differently on one project."""
    available: dict[str, dict[str, None]] = defaultdict(dict)
    for run in runs:
        available[run.suite] |= {name: None for result in run.results for name in result.scores}
    metrics, warnings = {}, []
    for suite, names in available.items():
        metrics[suite] = preferred if preferred in names else next(iter(names), "")
        if other_metrics := [name for name in names if name != metrics[suite]]:
            message = _(
                "%(suite)s is scored on “%(metric)s”. To use another, name it as the criterion: %(names)s."
            )
            warnings.append(
                message % {"suite": suite, "metric": metrics[suite], "names": format_name_list(other_metrics)}
            )
    if len(distinct := sorted(set(metrics.values()) - {""})) > 1:
        message = _(
            "These files mix several metrics: %(names)s. Import them apart unless they share a scale."
        )
        warnings.append(message % {"names": format_name_list(distinct)})
    return metrics, warnings


def _name_workflows(runs: Sequence[EvalRun], warnings: list[str]) -> list[str]:
    """Return a name for each run. Two runs that share a test are never pooled."""
    names = []
    projects_by_name: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        peers = [other.settings for other in runs if (other.model, other.suite) == (run.model, run.suite)]
        differing_settings = {
            key: value for key, value in run.settings.items() if any(peer.get(key) != value for peer in peers)
        }
        name = base_name = run.model + _format_settings(differing_settings)
        projects, numbers = {result.project for result in run.results}, count(2)
        while not projects.isdisjoint(projects_by_name[name]):
            name = f"{base_name} #{next(numbers)}"
        if name != base_name:
            message = _(
                "“%(name)s” ran the same tests more than once. Its runs are numbered in the files’ order."
            )
            warnings.append(message % {"name": base_name})
        projects_by_name[name] |= projects
        names.append(name)
    return names


def _format_settings(settings: Mapping[str, object]) -> str:
    text = ", ".join(f"{key}={value}" for key, value in settings.items())
    text = " ".join(text.replace("@", " ").split())  # "@" would start a revision label
    if len(text) > MAX_SETTINGS_LENGTH:
        text = f"{text[:MAX_SETTINGS_LENGTH]}… {compute_digest(text)[:6]}"
    return text and f" ({text})"


def _get_score(result: TestResult, metric: str) -> Score:
    value = result.scores.get(metric)
    if value is None or not math.isfinite(value) or abs(value) > MAX_SCORE:
        return Score(None)
    return Score(value, result.expense)


def _average_scores(scores: Sequence[Score]) -> Score:
    """Return the mean value, cost and duration of a cell's repeats, each over those that have one."""
    columns = zip(*((score.value, *score.expense) for score in scores), strict=True)
    non_null_columns = ([value for value in column if value is not None] for column in columns)
    # Rounded to 12 significant digits, so that floating-point error cannot break a tie.
    value, usd, seconds = (float(f"{fmean(values):.12g}") if values else None for values in non_null_columns)
    return Score(value, ReportedExpense(usd, seconds))


def _collect_labels(results: Sequence[TestResult]) -> Labels:
    """Return the metadata fields that have one short value per project and at most MAX_SLICES distinct values."""
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for result in results:
        for name, value in result.metadata.items():
            if isinstance(value, str | int) and value != "" and not name.startswith("_"):
                values[name][result.project].add(str(value))
    names = [
        name
        for name, by_project in values.items()
        if all(len(texts) == 1 for texts in by_project.values())
        and len(distinct := set().union(*by_project.values())) <= MAX_SLICES
        and max(map(len, (name, *distinct))) <= MAX_NAME_LENGTH
    ]
    labels: Labels = defaultdict(dict)
    for name in names[:MAX_LABELS]:
        for project, [text] in values[name].items():
            labels[project][name] = text
    return dict(labels)


def _get_cell_warnings(cells: Mapping[tuple[str, str], list[Score]], runs: Sequence[EvalRun]) -> list[str]:
    warnings = []
    if failure_count := sum(score.value is None for scores in cells.values() for score in scores):
        message = _("Results that failed to run or to be scored are left out, not counted as 0: %(count)d.")
        warnings.append(message % {"count": failure_count})
    if any(len(scores) > 1 for scores in cells.values()):
        warnings.append(_("The repeats of a test are averaged into one score."))
    targets = defaultdict(set)
    for result in (result for run in runs for result in run.results if result.target_digest):
        targets[result.project].add(result.target_digest)
    if mismatched := [project for project, digests in targets.items() if len(digests) > 1]:
        message = _("These tests have different targets in different logs, so check their ids: %(names)s.")
        warnings.append(message % {"names": format_name_list(mismatched)})
    return warnings
