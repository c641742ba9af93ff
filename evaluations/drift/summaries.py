"""Reads a week of one workflow from its runs' summaries, and from the archives of purged runs."""

from collections import defaultdict
from datetime import date
from itertools import chain
from typing import NamedTuple

from django.db.models import Count, Max, QuerySet, Sum

from validations.models import ScoreSummary, StepSummary, WeekArchive, Workflow
from validations.runs.archive import SCORES, STEPS, decode_records
from validations.runs.weekly import (
    Observation,
    filter_week,
    get_midnight,
    get_monday,
    read_score_records,
    read_step_records,
    select_latest,
)


class JudgeSetting(NamedTuple):
    """How runs were judged. Metrics from different settings are never pooled or compared."""

    judge: str
    preset: str
    rubric: str


class SeriesKey(NamedTuple):
    setting: JudgeSetting
    step: str  # its name, or FINAL_SCORE
    workflow: int  # the revision's primary key


WeekResults = dict[SeriesKey, dict[str, list[Observation]]]  # by project, in the order of its runs


class Stamp(NamedTuple):
    """A cache validator that changes whenever a week's summaries change."""

    rows: int
    last: int
    archived_runs: int

    @property
    def size(self) -> int:
        return self.rows + self.archived_runs


class SummaryReader:
    """Reads the summaries and archives of all revisions of the workflow `name`."""

    def __init__(self, name: str) -> None:
        self.name = name
        revisions = list(Workflow.objects.filter(name=name).values_list("pk", flat=True))
        self._steps = StepSummary.objects.filter(workflow__in=revisions)
        self._scores = ScoreSummary.objects.filter(workflow__in=revisions, kind="", run_deleted=False)
        self._archives = WeekArchive.objects.filter(workflow__in=revisions)

    def find_last_monday(self, before: date) -> date | None:
        """Return the Monday of the latest week that has a run dated before `before`."""
        end = get_midnight(before)
        latest = [
            self._steps.filter(dated_at__lt=end).aggregate(last=Max("dated_at"))["last"],
            self._scores.filter(created_at__lt=end).aggregate(last=Max("created_at"))["last"],
        ]
        archived = (
            self._archives.filter(monday__lt=before).order_by("-monday").values_list("monday", flat=True)
        )
        return max([*map(get_monday, filter(None, latest)), *archived[:1]], default=None)

    def count_runs_from(self, monday: date) -> int:
        """Return the number of runs dated `monday` or later. A run has a score, steps, or both."""
        start, archives = get_midnight(monday), self._archives.filter(monday__gte=monday)
        return max(
            self._scores.filter(created_at__gte=start).count() + _count_runs(archives.filter(kind=SCORES)),
            self._steps.filter(dated_at__gte=start, position=0).count()
            + _count_runs(archives.filter(kind=STEPS)),
        )

    def compute_stamp(self, monday: date) -> Stamp:
        totals = [
            rows.aggregate(rows=Count("pk"), last=Max("pk", default=0)) for rows in self._filter_week(monday)
        ]
        return Stamp(
            rows=sum(total["rows"] for total in totals),
            last=sum(total["last"] for total in totals),
            archived_runs=_count_runs(self._archives.filter(monday=monday)),
        )

    def read_results(self, monday: date) -> WeekResults:
        steps, scores = self._filter_week(monday)
        records = {SCORES: read_score_records(scores), STEPS: read_step_records(steps)}
        for archive in self._archives.filter(monday=monday):
            records[archive.kind] += decode_records(archive)
        results: WeekResults = defaultdict(lambda: defaultdict(list))
        for record in chain(*map(select_latest, records.values())):
            setting = JudgeSetting(record.judge, record.preset, record.rubric)
            for step, observation in record.observations.items():
                results[SeriesKey(setting, step, record.workflow_id)][record.project].append(observation)
        return dict(results)

    def _filter_week(self, monday: date) -> tuple[QuerySet[StepSummary], QuerySet[ScoreSummary]]:
        return filter_week(self._steps, "dated_at", monday), filter_week(self._scores, "created_at", monday)


def _count_runs(archives: QuerySet[WeekArchive]) -> int:
    return int(archives.aggregate(total=Sum("run_count", default=0))["total"])
