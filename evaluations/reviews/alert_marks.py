"""Members mark alerts as right or wrong, which measures the precision of each alert kind."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q
from django.utils.translation import gettext as _

from evaluations.models import AlertMark
from validations.analysis.results import RunAnalysis
from validations.domain.edits.alerts import JUDGE_REASON, AlertKind
from validations.domain.errors import InputError
from validations.domain.statistics import ALPHA
from validations.domain.statistics.wilson import compute_wilson_bounds
from validations.judging.judges import get_judge
from validations.models import Validation
from validations.reports.alerts import ALERT_NAMES
from validations.runs.reanalysis import refresh_results


@dataclass(frozen=True)
class AlertReliability:
    """The precision of one alert kind from one source. An alert is right if most of its marks say so."""

    kind: str
    source: str
    marked: int
    right: int

    @property
    def percent(self) -> float:
        return 100 * self.right / self.marked

    @property
    def interval(self) -> tuple[float, float]:
        """The Wilson confidence interval, in percent."""
        low, high = compute_wilson_bounds(self.right, self.marked, ALPHA / 2)
        return 100 * low, 100 * high


@transaction.atomic
def mark_alert(validation: Validation, key: str, author: User, *, right: bool | None) -> None:
    """Store the mark of `author`, which None removes. An alert counts unless half of its marks say wrong."""
    row = Validation.with_replays.filter(pk=validation.pk)
    validation.dismissed_alerts = (
        row.select_for_update(no_key=True).values_list("dismissed_alerts", flat=True).get()
    )
    steps = RunAnalysis(validation).rows
    alerts = {
        alert.get_key(step.version.position): alert
        for step in steps
        for alert in (*step.alerts, *step.dismissed)
    }
    if not (alert := alerts.get(key)):
        raise InputError(_("This alert is no longer in the report."))
    marks = AlertMark.objects.filter(run=validation.uuid, alert=key)
    if right is None:
        marks.filter(author=author).delete()
    else:
        by_judge = alert.reason == JUDGE_REASON or alert.kind is AlertKind.FELL
        fields = {"kind": alert.kind, "judge": validation.judge if by_judge else "", "right": right}
        AlertMark.objects.update_or_create(run=validation.uuid, alert=key, author=author, defaults=fields)
    votes = list(marks.values_list("right", flat=True))
    is_dismissed = bool(votes) and 2 * sum(votes) <= len(votes)
    if is_dismissed != (key in validation.dismissed_alerts):
        validation.dismissed_alerts = sorted({*validation.dismissed_alerts} ^ {key})
        row.update(dismissed_alerts=validation.dismissed_alerts)
        refresh_results(validation)


def get_mark(run: UUID, key: str, author: User) -> bool | None:
    return AlertMark.objects.filter(run=run, alert=key, author=author).values_list("right", flat=True).first()


def compute_alert_reliabilities() -> list[AlertReliability]:
    alerts = AlertMark.objects.values_list("judge", "kind", "run", "alert").annotate(
        marks=Count("pk"), in_favour=Count("pk", filter=Q(right=True))
    )
    outcomes_by_group: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for judge, kind, _run, _alert, mark_count, right_count in alerts:
        outcomes_by_group[judge, kind].append(2 * right_count > mark_count)
    return [
        AlertReliability(
            kind=str(ALERT_NAMES[AlertKind(kind)]),
            source=get_judge(judge).label if judge else _("Free checks"),
            marked=len(outcomes),
            right=sum(outcomes),
        )
        for (judge, kind), outcomes in sorted(outcomes_by_group.items())
    ]
