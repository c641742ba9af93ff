"""Replaces the summaries of purged runs by one compressed row a week, so that storage does not follow traffic."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import batched

from django.db import IntegrityError, transaction
from django.db.models import Exists, ForeignObjectRel, Max, OuterRef, QuerySet

from validations.analysis.sector import MAX_RUNS as MAX_SECTOR_RUNS
from validations.models import Project, ScoreSummary, StepSummary, Validation, WeekArchive
from validations.runs.weekly import (
    Observation,
    RunRecord,
    get_monday,
    read_score_records,
    read_step_records,
    select_latest,
)

SCORES, STEPS = "scores", "steps"
USER_FIELDS = ("typed_fields", "labels", "keyword", "topic", "sector", "context", "content")
BATCH_SIZE = 1_000  # runs in one transaction; at most weekly.MAX_WEEKLY_RUNS, which the readers return


def archive_purged_runs() -> None:
    for ids in batched(_find_archivable_steps(), BATCH_SIZE, strict=False):
        with transaction.atomic():
            first_rows = _lock_rows(StepSummary.objects.filter(pk__in=ids))
            _merge_records(STEPS, read_step_records(first_rows))
            StepSummary.objects.filter(run__in=first_rows.values("run")).delete()
    for ids in batched(_find_archivable_scores(), BATCH_SIZE, strict=False):
        with transaction.atomic():
            scores = _lock_rows(ScoreSummary.objects.filter(pk__in=ids))
            _merge_records(SCORES, read_score_records(scores.filter(run_deleted=False)))
            scores.delete()
    _delete_unused_projects()


def decode_records(archive: WeekArchive) -> list[RunRecord]:
    rows = json.loads(zlib.decompress(archive.records)) if archive.records else []
    return [
        RunRecord._make([*columns, {step: Observation(*values) for step, values in observations.items()}])
        for *columns, observations in rows
    ]


def _merge_records(kind: str, records: Iterable[RunRecord]) -> None:
    weeks: dict[tuple[int, date], list[RunRecord]] = defaultdict(list)
    for record in records:
        weeks[record.workflow_id, get_monday(datetime.fromtimestamp(record.timestamp, UTC))].append(record)
    for (workflow_id, monday), new_records in sorted(weeks.items()):
        archives = WeekArchive.objects.select_for_update()
        archive, _created = archives.get_or_create(workflow_id=workflow_id, monday=monday, kind=kind)
        merged = select_latest([*decode_records(archive), *new_records])
        archive.records = zlib.compress(json.dumps(merged).encode())
        archive.run_count += len(new_records)
        archive.save()


def _lock_rows[Row: (ScoreSummary, StepSummary)](rows: QuerySet[Row]) -> QuerySet[Row]:
    """Lock `rows`, so that two concurrent purges cannot archive a run twice."""
    list(rows.select_for_update().order_by("pk").values_list("pk"))
    return rows


def _filter_purged[Row: (ScoreSummary, StepSummary)](rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(~Exists(Validation.with_replays.filter(uuid=OuterRef("run"))))


def _find_archivable_steps() -> list[int]:
    """Return the id of each purged run's first row. A revision's latest run stays: its page lists those steps."""
    first_rows = StepSummary.objects.filter(position=0)
    latest = first_rows.values("workflow").annotate(last=Max("pk")).values("last")
    return list(_filter_purged(first_rows).exclude(pk__in=latest).order_by("pk").values_list("pk", flat=True))


def _find_archivable_scores() -> Iterator[int]:
    """Yield the ids of purged scores that no sector percentile reads.

    A revision's latest score stays, and so does its latest on each named project, by judge and criteria.
    """
    scores = ScoreSummary.objects.filter(kind="", criterion="")
    latest = set(scores.values("workflow").annotate(last=Max("pk")).values_list("last", flat=True))
    named = scores.filter(project__in=Project.objects.listed()).values(
        "workflow", "project", "judge", "rubric"
    )
    latest.update(named.annotate(last=Max("pk")).values_list("last", flat=True))
    for group in list(scores.values("judge", "sector", "rubric").distinct()):
        older = scores.filter(**group).order_by("-created_at", "-pk").values("pk")[MAX_SECTOR_RUNS:]
        ids = _filter_purged(scores.filter(pk__in=older)).order_by("pk").values_list("pk", flat=True)
        yield from (pk for pk in list(ids) if pk not in latest)


def _delete_unused_projects() -> None:
    """Delete the projects that traces created without a name, once nothing refers to them.

    One that a user edited or imported data into stays.
    """
    unused = Project.objects.filter(is_anonymous=True, golden=False, reference=None)
    for relation in Project._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel):
            rows = relation.field.model._base_manager.filter(**{relation.field.name: OuterRef("pk")})
            unused = unused.filter(~Exists(rows))
    ids = [pk for pk, *values in unused.values_list("pk", *USER_FIELDS) if not any(values)]
    for batch in batched(ids, BATCH_SIZE, strict=False):
        with suppress(IntegrityError), transaction.atomic():  # a new trace has just reused one of them
            unused.filter(pk__in=batch).delete()
