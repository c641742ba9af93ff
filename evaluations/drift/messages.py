"""Messages about a workflow's drift: its regressions, and the detection limit for its project count."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from evaluations.drift.metrics import ALERTS, EFFECT, METRICS, MIN_PROJECTS, SCORE
from evaluations.drift.regressions import BASELINE_WEEKS, compute_significance_level
from evaluations.drift.weeks import WeekPoint
from evaluations.models import Fall
from validations.domain.statistics.contingency import ContingencyTable, compute_fisher_test
from validations.reports.messages import get_judge_label
from validations.runs.weekly import WEEK

DatedPoints = Sequence[tuple[date, WeekPoint]]  # in the order of the weeks, then of the revisions


def describe_regression(regression: Fall) -> str:
    metric = METRICS[regression.measure]
    templates = {
        SCORE.key: _("The final score fell from %(before)s to %(after)s"),
        EFFECT.key: _("The effect of “%(step)s” fell from %(before)s to %(after)s"),
        ALERTS.key: _("Alerts on “%(step)s” rose from %(before)s to %(after)s of projects"),
    }
    formatted_values = {
        "before": metric.format_value(regression.before),
        "after": metric.format_value(regression.after),
    }
    return _("%(change)s in the week of %(day)s (%(workflow)s, %(projects)d projects). Judge: %(judge)s.") % {
        "change": templates[metric.key] % (formatted_values | {"step": regression.step}),
        "day": date_format(regression.monday),
        "workflow": regression.workflow,
        "projects": regression.projects,
        "judge": get_judge_label(regression.judge),
    }


def find_largest_drop(points: DatedPoints) -> Fall | None:
    """Return the largest decline between consecutive `points` that each lie outside the other's interval.

    The result is an unsaved `Fall`. It describes the charts and is not a significance test.
    """
    series = defaultdict(list)
    for monday, point in points:
        if point.low is not None:
            series[point.step, point.measure].append((monday, point))
    drops = [
        (size, monday, before, after)
        for dated_points in series.values()
        for (_previous, before), (monday, after) in pairwise(dated_points)
        if (size := _measure_drop(before, after))
    ]
    if not drops:
        return None
    _size, monday, before, after = max(drops, key=lambda drop: drop[:2])
    return Fall(
        workflow_id=after.workflow,
        monday=monday,
        step=after.step,
        measure=after.measure,
        before=before.value,
        after=after.value,
        projects=after.projects,
        **after.setting._asdict(),
    )


def _measure_drop(before: WeekPoint, after: WeekPoint) -> float:
    """Return the decline as a fraction of the metric's range; 0 if below `min_change` or within an interval."""
    metric = METRICS[after.measure]
    decline = metric.compute_decline(before.value, after.value)
    if decline < metric.min_change or before.contains(after.value) or after.contains(before.value):
        return 0
    return decline / (metric.bounds[1] - metric.bounds[0])


def describe_detection_limit(points: DatedPoints) -> str:
    """Return what the latest week of `points` is too small to detect, or an empty string."""
    monday = points[-1][0]
    latest = [point for day, point in points if day == monday]
    largest = max(latest, key=lambda point: (point.measure == ALERTS.key, point.projects))
    project_count = largest.projects
    baseline_count = sum(
        point.projects
        for day, point in points
        if monday - BASELINE_WEEKS * WEEK <= day and point is not largest
        if (point.step, point.measure) == (largest.step, largest.measure)
    )
    if min(project_count, baseline_count) < MIN_PROJECTS:
        message = _(
            "A fall can be detected only with %(n)d projects in a week, and as many in earlier weeks."
        )
        return message % {"n": MIN_PROJECTS}
    level = compute_significance_level(len(latest), is_complete=True)

    def is_detected(alert_count: int) -> bool:
        return compute_fisher_test([ContingencyTable(alert_count, project_count, 0, baseline_count)]) <= level

    min_count = bisect_left(range(project_count + 1), True, key=is_detected)
    if min_count <= ALERTS.min_change * project_count or largest.measure != ALERTS.key:
        return ""
    if min_count > project_count:
        return _("With so few projects, one week cannot show that alerts have risen. Read the charts too.")
    message = _(
        "With %(n)d projects, one week can show that alerts have risen only if at least %(least)d have one. "
        "A smaller rise takes several weeks, or is not detected. Read the charts too."
    )
    return message % {"n": project_count, "least": min_count}
