"""Detects metrics that are significantly worse in one week than in the preceding weeks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import product
from statistics import fmean

from evaluations.drift.metrics import MIN_PROJECTS, ProjectHistory, get_metrics
from evaluations.drift.summaries import JudgeSetting, SeriesKey, WeekResults
from evaluations.models import Fall
from validations.domain.statistics import ALPHA
from validations.runs.weekly import WEEK, Observation

BASELINE_WEEKS = 8
WINDOW_SIZES = (1, 2, 4)  # a complete week is tested alone, then pooled with the preceding ones
HISTORY_WEEKS = BASELINE_WEEKS + max(WINDOW_SIZES)
WEEKS_PER_YEAR, DAYS_PER_YEAR = 52, 365

LastRegressionDates = Mapping[tuple[JudgeSetting, str], date]  # by setting and step
ValuesByProject = Mapping[str, float]  # by project


def compute_significance_level(metric_count: int, *, is_complete: bool) -> float:
    """Return the significance level of one test.

    Half of ALPHA is divided among a year's tests of complete weeks, and half among its daily tests.
    """
    test_count = WEEKS_PER_YEAR * len(WINDOW_SIZES) if is_complete else DAYS_PER_YEAR
    return ALPHA / (2 * test_count * metric_count)


def find_regressions(
    weeks: Mapping[date, WeekResults],
    monday: date,
    last_regression_dates: LastRegressionDates,
    *,
    is_complete: bool,
) -> Iterator[Fall]:
    """Yield at most one unsaved regression (`Fall`) per step for the week of `monday`.

    Weeks up to the step's date in `last_regression_dates` are excluded, so that each is reported once.
    """
    series_keys = [
        series_key for series_key, projects in weeks.get(monday, {}).items() if len(projects) >= MIN_PROJECTS
    ]
    metric_count = sum(len(get_metrics(series_key.step)) for series_key in series_keys)
    for series_key in series_keys:
        since = last_regression_dates.get((series_key.setting, series_key.step), date.min)
        eligible = {day: results for day, results in weeks.items() if since < day <= monday}
        level = compute_significance_level(metric_count, is_complete=is_complete)
        for window_size in WINDOW_SIZES if is_complete else (1,):
            if regression := _test_window(series_key, eligible, monday, window_size, level):
                yield regression
                break


def _test_window(
    series_key: SeriesKey, weeks: Mapping[date, WeekResults], monday: date, window_size: int, level: float
) -> Fall | None:
    """Compare the `window_size` weeks up to `monday` with each baseline. The latest week must itself be worse."""
    start = monday - (window_size - 1) * WEEK
    if series_key not in weeks.get(start, {}):
        return None
    recent = _collect_history(series_key, weeks, start, monday)
    latest = _collect_history(series_key, weeks, monday, monday)
    baselines = _collect_baselines(series_key, weeks, start, monday)
    for baseline, metric in product(baselines, get_metrics(series_key.step)):
        baseline_values = metric.compute_values(baseline)
        before, after = _select_comparable(baseline_values, metric.compute_values(latest))
        if not after:
            continue
        mean_before, mean_after = fmean(before.values()), fmean(after.values())
        if metric.compute_decline(mean_before, mean_after) < metric.min_change:
            continue
        control, sample = _select_comparable(baseline_values, metric.compute_values(recent))
        if metric.is_worse(
            {project: baseline[project] for project in control},
            {project: recent[project] for project in sample},
            level / len(baselines),
        ):
            return Fall(
                workflow_id=series_key.workflow,
                monday=monday,
                step=series_key.step,
                measure=metric.key,
                before=mean_before,
                after=mean_after,
                projects=len(after),
                **series_key.setting._asdict(),
            )
    return None


def _select_comparable(
    before: ValuesByProject, after: ValuesByProject
) -> tuple[ValuesByProject, ValuesByProject]:
    """Return only the common projects if most recur, and none if either side has too few."""
    common = [project for project in after if project in before]
    if len(common) >= max(MIN_PROJECTS, len(after) / 2):
        return {project: before[project] for project in common}, {
            project: after[project] for project in common
        }
    return (before, after) if min(len(before), len(after)) >= MIN_PROJECTS else ({}, {})


def _collect_baselines(
    series_key: SeriesKey, weeks: Mapping[date, WeekResults], start: date, end: date
) -> list[ProjectHistory]:
    """Return the earlier runs of the revision in `series_key` and of the previous revision, never pooled."""
    revisions = {other.workflow for results in weeks.values() for other in results}
    histories = (
        _collect_history(
            series_key._replace(workflow=revision),
            weeks,
            start - BASELINE_WEEKS * WEEK,
            start - WEEK if revision == series_key.workflow else end,
        )
        for revision in sorted(revisions, reverse=True)
        if revision <= series_key.workflow
    )
    return [history for history in histories if len(history) >= MIN_PROJECTS][:2]


def _collect_history(
    series_key: SeriesKey, weeks: Mapping[date, WeekResults], start: date, end: date
) -> ProjectHistory:
    """Return the runs of `series_key` in the weeks from `start` to `end` inclusive, the latest week first."""
    history: dict[str, list[list[Observation]]] = defaultdict(list)
    for week_offset in range((end - start) // WEEK + 1):
        for project, runs in weeks.get(end - week_offset * WEEK, {}).get(series_key, {}).items():
            history[project].append(runs)
    return history
