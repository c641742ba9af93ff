"""Stores incoming spans for a worker to process, and purges them after the retention period."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from validations.domain.digest import compute_digest
from validations.intake.traces.redaction import redact_repeated_credentials
from validations.intake.traces.span import Span
from validations.models import StoredSpan, Trace, TraceOutcome

DEBOUNCE_DELAY = timedelta(seconds=1)  # a trace's spans often arrive in several concurrent requests
RATE_WINDOW = timedelta(seconds=10)
MAX_SPANS_PER_WINDOW = 30_000
MAX_PENDING_TRACES = 20_000
SPAN_RETENTION = timedelta(days=1)
TRACE_RETENTION = timedelta(days=7)
DELETE_BATCH_SIZE = 500


def is_overloaded() -> bool:
    recent_spans = StoredSpan.objects.filter(received_at__gt=timezone.now() - RATE_WINDOW)
    pending_traces = Trace.objects.filter(due_at__isnull=False)
    return _has_min_rows(recent_spans, MAX_SPANS_PER_WINDOW) or _has_min_rows(
        pending_traces, MAX_PENDING_TRACES
    )


def _has_min_rows(rows: QuerySet[Any], min_count: int) -> bool:
    return rows[min_count - 1 :].exists()


def store_spans(spans: Sequence[Span]) -> None:
    """Redact and store `spans`, ignoring duplicates, and schedule their traces for assembly."""
    now = timezone.now()
    spans_by_trace: dict[str, list[Span]] = {}
    for span in spans:
        spans_by_trace.setdefault(span.trace_id, []).append(span)
    for trace_spans in spans_by_trace.values():
        redact_repeated_credentials(trace_spans)
    # Sorted, so that concurrent requests cannot deadlock.
    traces = [
        Trace(id=trace_id, created_at=now, due_at=now + DEBOUNCE_DELAY) for trace_id in sorted(spans_by_trace)
    ]
    rows = [
        StoredSpan(trace_id=span.trace_id, span_id=span.id, received_at=now, fields=span.serialize())
        for span in spans
    ]
    with transaction.atomic():
        Trace.objects.bulk_create(
            traces, update_conflicts=True, unique_fields=["id"], update_fields=["due_at"]
        )
        StoredSpan.objects.bulk_create(rows, ignore_conflicts=True, batch_size=1_000)


def record_rejection(details: dict[str, str]) -> None:
    """Record a rejected request for the Traces page. Requests with the same `details` share one row."""
    fields = {"created_at": timezone.now(), "outcome": TraceOutcome.REQUEST_REJECTED, "details": details}
    Trace.objects.update_or_create(id=f"request-{compute_digest(details)[:24]}", defaults=fields)


def purge_expired_traces(now: datetime) -> None:
    """Delete the spans and traces that are past their retention at `now`.

    A trace is closed before its spans are deleted, so that it is never reassembled from a subset of them.
    """
    old_spans = StoredSpan.objects.filter(received_at__lt=now - SPAN_RETENTION, trace__due_at=None)
    while ids := set(old_spans.values_list("trace", flat=True)[:DELETE_BATCH_SIZE]):
        Trace.objects.filter(pk__in=ids).update(is_closed=True)
        StoredSpan.objects.filter(trace__in=ids).delete()
    old_traces = Trace.objects.filter(created_at__lt=now - TRACE_RETENTION, due_at=None)
    while ids := set(old_traces.values_list("pk", flat=True)[:DELETE_BATCH_SIZE]):
        Trace.objects.filter(pk__in=ids).delete()
