"""A workflow's weekly metrics. A worker caches them, so that a request has little or nothing to compute."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from statistics import fmean
from typing import NamedTuple

from django.db.models import Max
from django.utils import timezone

from evaluations.drift.metrics import MIN_PROJECTS, get_metrics
from evaluations.drift.summaries import JudgeSetting, Stamp, SummaryReader
from evaluations.models import Week
from validations.models import ScoreSummary, StepSummary, Workflow
from validations.runs.weekly import WEEK, get_monday

MAX_DISPLAYED_WEEKS = 26
MAX_ROWS_PER_REQUEST = 1_500
# A request sets this stamp to have the worker recompute a week, since a deletion adds no row for it to detect.
STALE_STAMP = ""


class WeekPoint(NamedTuple):
    """One metric's value in one week. `low` and `high` are None below MIN_PROJECTS projects."""

    judge: str
    preset: str
    rubric: str
    step: str
    workflow: int
    measure: str
    projects: int
    value: float
    low: float | None
    high: float | None

    @property
    def setting(self) -> JudgeSetting:
        return JudgeSetting(self.judge, self.preset, self.rubric)

    def contains(self, value: float) -> bool:
        return self.low is not None and self.high is not None and self.low <= value <= self.high


@dataclass
class WeeklySeries:
    points: dict[date, list[WeekPoint]] = field(default_factory=dict)  # by Monday, the newest first
    is_behind: bool = False  # the worker has not yet cached some runs
    future_count: int = 0  # the runs dated after this week, which are not shown


def read_weeks(name: str) -> WeeklySeries:
    summaries, weeks, row_budget = SummaryReader(name), WeeklySeries(), MAX_ROWS_PER_REQUEST
    weeks.future_count = summaries.count_runs_from(get_monday(timezone.now()) + WEEK)
    for monday, stamp, stored in _iter_stamped_weeks(summaries):
        is_stale = not stored or stored.stamp != str(stamp)
        if is_stale and stamp.size <= row_budget:
            row_budget -= stamp.size
            weeks.points[monday] = _compute_points(summaries, monday)
        else:
            weeks.is_behind |= is_stale
            if is_stale and stored and stored.stamp != STALE_STAMP:
                Week.objects.filter(pk=stored.pk).update(stamp=STALE_STAMP)
            weeks.points[monday] = [WeekPoint(*point) for point in stored.points] if stored else []
    return weeks


def store_weeks(name: str) -> None:
    summaries = SummaryReader(name)
    for monday, stamp, stored in _iter_stamped_weeks(summaries):
        if not stored or stored.stamp != str(stamp):
            fields = {"stamp": str(stamp), "points": _compute_points(summaries, monday)}
            Week.objects.update_or_create(workflow_name=name, monday=monday, defaults=fields)
    Week.objects.filter(workflow_name=name, stamp=STALE_STAMP).delete()  # no longer shown


class WeekCacheUpdater:
    """Caches the weeks of workflows with runs since the previous call. The first call covers all workflows."""

    def __init__(self) -> None:
        self.last_seen_ids: dict[type[StepSummary | ScoreSummary], int] = {StepSummary: 0, ScoreSummary: 0}

    def __call__(self) -> None:
        latest_ids = {
            model: model.objects.aggregate(last=Max("pk", default=0))["last"] for model in self.last_seen_ids
        }
        names = set(Week.objects.filter(stamp=STALE_STAMP).values_list("workflow_name", flat=True))
        for model, last_id in self.last_seen_ids.items():
            revisions = model.objects.filter(pk__gt=last_id).values_list("workflow", flat=True)
            names.update(Workflow.objects.filter(pk__in=revisions).values_list("name", flat=True))
        for name in sorted(names):
            store_weeks(name)
        self.last_seen_ids = latest_ids


def _iter_stamped_weeks(summaries: SummaryReader) -> Iterator[tuple[date, Stamp, Week | None]]:
    """Yield (Monday, stamp, cached row) for each week that has a run, the latest first.

    Future weeks are excluded, since they would push the real ones out of the displayed range.
    """
    if not (last_monday := summaries.find_last_monday(before=get_monday(timezone.now()) + WEEK)):
        return
    mondays = [last_monday - week_offset * WEEK for week_offset in range(MAX_DISPLAYED_WEEKS)]
    stored = {
        week.monday: week for week in Week.objects.filter(workflow_name=summaries.name, monday__in=mondays)
    }
    for monday in mondays:
        if (stamp := summaries.compute_stamp(monday)).size:
            yield monday, stamp, stored.get(monday)


def _compute_points(summaries: SummaryReader, monday: date) -> list[WeekPoint]:
    points = []
    for (setting, step, workflow), projects in summaries.read_results(monday).items():
        for metric in get_metrics(step):
            values = [value for value in map(metric.compute_value, projects.values()) if value is not None]
            # Values from a minority of the projects would not represent the week.
            if 2 * len(values) >= len(projects):
                interval = metric.compute_interval(values) if len(values) >= MIN_PROJECTS else (None, None)
                points.append(
                    WeekPoint(*setting, step, workflow, metric.key, len(values), fmean(values), *interval)
                )
    return points
