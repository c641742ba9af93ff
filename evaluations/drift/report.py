"""The drift report on a workflow's page: each step's weekly metrics under one judge setting."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from django.utils.formats import date_format
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from evaluations.drift.messages import (
    DatedPoints,
    describe_detection_limit,
    describe_regression,
    find_largest_drop,
)
from evaluations.drift.metrics import METRICS, Metric
from evaluations.drift.weeks import WeekPoint, read_weeks
from evaluations.models import Fall
from validations.models import Workflow
from validations.models.run import PRESET_NAMES
from validations.rendering.charts import Series, draw_line_chart
from validations.rendering.numbers import NO_VALUE
from validations.reports.messages import get_judge_label
from validations.runs.weekly import FINAL_SCORE, WEEK

MAX_REGRESSIONS = 5


@dataclass(frozen=True)
class WeekRow:
    """A row of the table: one revision in one week."""

    monday: date
    revision: str
    projects: int
    cells: list[str]


@dataclass(frozen=True)
class DriftSection:
    """The charts and the table of one step, or of the final score."""

    step: str
    points: dict[tuple[date, int, str], WeekPoint]  # by Monday, revision and metric
    revisions: dict[int, str]

    @property
    def title(self) -> str:
        return _("Whole workflow") if self.step == FINAL_SCORE else self.step

    @cached_property
    def metrics(self) -> list[Metric]:
        keys = {point.measure for point in self.points.values()}
        return [metric for key, metric in METRICS.items() if key in keys]

    @property
    def charts(self) -> list[tuple[str, SafeString]]:
        return [(str(metric.title), self._draw_chart(metric)) for metric in self.metrics]

    @cached_property
    def week_rows(self) -> list[WeekRow]:
        rows = []
        for monday, revision in sorted({key[:2] for key in self.points}, reverse=True):
            points = [self.points.get((monday, revision, metric.key)) for metric in self.metrics]
            projects = max(point.projects for point in points if point)
            rows.append(WeekRow(monday, self.revisions[revision], projects, list(map(_format_cell, points))))
        return rows

    def _draw_chart(self, metric: Metric) -> SafeString:
        """Draw a separate line for each revision."""
        first, last = min(key[0] for key in self.points), max(key[0] for key in self.points)
        mondays = [first + index * WEEK for index in range((last - first) // WEEK + 1)]
        factor, series = metric.chart_factor, []
        for revision, name in self.revisions.items():
            points = [self.points.get((monday, revision, metric.key)) for monday in mondays]
            values = [factor * point.value if point else None for point in points]
            intervals = {
                index: (factor * point.low, factor * point.high)
                for index, point in enumerate(points)
                if point and point.low is not None and point.high is not None
            }
            series.append(Series(name, values, intervals=intervals))
        labels = [date_format(monday, "j N") for monday in mondays]
        floor, top = (factor * bound for bound in metric.bounds)
        return draw_line_chart(labels, series, title=f"{self.title} · {metric.title}", floor=floor, top=top)


class DriftReport:
    def __init__(self, workflow: Workflow, setting: str = "") -> None:
        self.workflow, self._chosen_setting = workflow, setting
        self.weeks = read_weeks(workflow.name)

    @cached_property
    def settings(self) -> dict[str, str]:
        """Judge setting labels by key. The first has the most projects in the latest week."""
        labels: dict[str, str] = {}
        for points in self.weeks.points.values():
            for point in sorted(points, key=lambda point: -point.projects):
                if (key := "-".join(point.setting)) not in labels:
                    label = " · ".join(
                        filter(None, [get_judge_label(point.judge), str(PRESET_NAMES.get(point.preset, ""))])
                    )
                    duplicate_count = sum(other.startswith(label) for other in labels.values())
                    labels[key] = (
                        f"{label} · {_('other criteria')} ({duplicate_count})" if duplicate_count else label
                    )
        return labels

    @cached_property
    def setting(self) -> str:
        return (
            self._chosen_setting if self._chosen_setting in self.settings else next(iter(self.settings), "")
        )

    @property
    def setting_label(self) -> str:
        return self.settings[self.setting]

    @property
    def regression_messages(self) -> list[str]:
        return list(map(describe_regression, self._regressions))

    @property
    def largest_drop(self) -> str:
        return describe_regression(self._largest_drop) if self._largest_drop else ""

    @property
    def detection_limit(self) -> str:
        return describe_detection_limit(self._points)

    @cached_property
    def sections(self) -> list[DriftSection]:
        """One section per step: regressed steps first, then the others in workflow order."""
        steps = [regression.step for regression in (*self._regressions, self._largest_drop) if regression]
        steps += [point.step for points in self.weeks.points.values() for point in points]
        by_step: dict[str, dict[tuple[date, int, str], WeekPoint]] = {step: {} for step in steps}
        for monday, point in self._points:
            by_step[point.step][monday, point.workflow, point.measure] = point
        return [DriftSection(step, points, self._revisions) for step, points in by_step.items() if points]

    @cached_property
    def _largest_drop(self) -> Fall | None:
        """The largest decline, or None if its step already has a recorded regression."""
        drop = find_largest_drop(self._points)
        return (
            drop if drop and all(regression.step != drop.step for regression in self._regressions) else None
        )

    @cached_property
    def _points(self) -> DatedPoints:
        points = [(monday, point) for monday, points in self.weeks.points.items() for point in points]
        selected = (pair for pair in points if "-".join(pair[1].setting) == self.setting)
        return sorted(selected, key=lambda pair: (pair[0], pair[1].workflow))

    @cached_property
    def _revisions(self) -> dict[int, str]:
        revisions = Workflow.objects.filter(pk__in={point.workflow for _monday, point in self._points})
        return {
            pk: label or _("Revision %(number)d") % {"number": number}
            for pk, number, label in revisions.order_by("revision").values_list("pk", "revision", "label")
        }

    @cached_property
    def _regressions(self) -> list[Fall]:
        since = min(self.weeks.points, default=date.max)
        regressions = Fall.objects.filter(workflow__name=self.workflow.name, monday__gte=since)
        return list(regressions.select_related("workflow").order_by("-monday", "pk")[:MAX_REGRESSIONS])


def _format_cell(point: WeekPoint | None) -> str:
    if not point:
        return NO_VALUE
    format_value = METRICS[point.measure].format_value
    if point.low is None or point.high is None:
        return format_value(point.value)
    interval = _("%(low)s to %(high)s") % {"low": format_value(point.low), "high": format_value(point.high)}
    return f"{format_value(point.value)} ({interval})"
