"""A week of a workflow's runs as compact records, read from the summaries."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from validations.domain.edits.verdicts import Tally
from validations.domain.roles import Role
from validations.models import ScoreSummary, StepSummary

WEEK = timedelta(weeks=1)
MAX_WEEKLY_RUNS = 5_000  # the latest ones are read; more would not narrow an interval noticeably
FINAL_SCORE = ""  # the step name under which a run's final score is recorded
RUN_COLUMNS = ("pk", "judge", "preset", "rubric", "workflow", "project__slug")


class Observation(NamedTuple):
    value: (
        float | None
    )  # a final score, or a step's net share of better edits; None for a draft, or if undecided
    has_alert: bool = False


class RunRecord(NamedTuple):
    """A run's final score, or the results of its steps. Records sort by date."""

    timestamp: float
    summary_id: int
    judge: str
    preset: str
    rubric: str
    workflow_id: int
    project: str
    observations: dict[str, Observation]  # by step name


class _StepRow(NamedTuple):
    label: str
    name: str
    role: str
    edits: int
    better: int
    same: int
    worse: int
    undecided: int
    alerts: int


def get_monday(timestamp: datetime) -> date:
    day = timezone.localdate(timestamp)
    return day - timedelta(days=day.weekday())


def get_midnight(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


def filter_week[Row: (ScoreSummary, StepSummary)](
    rows: QuerySet[Row], field: str, monday: date
) -> QuerySet[Row]:
    return rows.filter(**{f"{field}__gte": get_midnight(monday), f"{field}__lt": get_midnight(monday + WEEK)})


def select_latest(records: Iterable[RunRecord]) -> list[RunRecord]:
    """Return the latest MAX_WEEKLY_RUNS `records`, oldest first. One that a purge is moving can be read twice."""
    distinct = {(record.timestamp, record.summary_id): record for record in records}
    return [distinct[key] for key in sorted(distinct)[-MAX_WEEKLY_RUNS:]]


def read_score_records(scores: QuerySet[ScoreSummary]) -> list[RunRecord]:
    """Return a record for each of the latest MAX_WEEKLY_RUNS `scores`."""
    rows = scores.order_by("-created_at", "-pk").values_list("created_at", "score", *RUN_COLUMNS)
    return [
        RunRecord._make([timestamp.timestamp(), *columns, {FINAL_SCORE: Observation(score)}])
        for timestamp, score, *columns in rows[:MAX_WEEKLY_RUNS]
    ]


def read_step_records(steps: QuerySet[StepSummary]) -> list[RunRecord]:
    """Return a record for each of the latest MAX_WEEKLY_RUNS runs of `steps`. A loop's iterations are pooled."""
    run_id = Cast("run", TextField())  # parsing a UUID for each row would dominate the time
    runs = steps.filter(position=0).order_by("-dated_at", "-pk")[:MAX_WEEKLY_RUNS]
    rows = StepSummary.objects.filter(
        run__in=runs.values("run"), role__in=(Role.DRAFT, Role.REWRITE), compared=True
    )
    rows_by_run: dict[str, dict[str, list[_StepRow]]] = defaultdict(lambda: defaultdict(list))
    for run, *columns in rows.order_by("position").values_list(run_id, *_StepRow._fields):
        row = _StepRow(*columns)
        rows_by_run[run][row.name or row.label].append(row)
    return [
        RunRecord._make(
            [
                timestamp.timestamp(),
                *columns,
                {name: _pool_rows(rows) for name, rows in rows_by_run[run].items()},
            ]
        )
        for run, timestamp, *columns in runs.values_list(run_id, "dated_at", *RUN_COLUMNS)
    ]


def _pool_rows(rows: list[_StepRow]) -> Observation:
    tally = Tally(
        better=sum(row.better for row in rows),
        same=sum(row.same for row in rows),
        worse=sum(row.worse for row in rows),
        undecided=sum(row.undecided for row in rows),
    )
    is_undecided = not tally.judged and any(row.edits for row in rows)
    has_effect = not is_undecided and any(row.role == Role.REWRITE for row in rows)
    return Observation(tally.net_share if has_effect else None, any(row.alerts for row in rows))
