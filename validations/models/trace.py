"""Traces that a team's pipelines send, and each workflow's trace settings."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import get_language

from validations.domain.trace_outcome import TraceOutcome
from validations.models.catalog import MAX_NAME_LENGTH
from validations.models.fields import OrderedJSONField
from validations.models.run import Validation


class Trace(models.Model):
    """The state of a received trace. It stores no text, and outlives its spans."""

    id = models.CharField(primary_key=True, max_length=32)  # in hex
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    due_at = models.DateTimeField(null=True, db_index=True)  # when to process its new spans
    is_closed = models.BooleanField(default=False)  # its spans were deleted; later ones are ignored
    workflow = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    outcome = models.CharField(max_length=20, default=TraceOutcome.NEW.value)
    details = OrderedJSONField(default=dict)  # by language, since a worker writes it for readers of any
    digest = models.CharField(max_length=64, blank=True)  # of the run that it gave
    run = models.ForeignKey(Validation, models.SET_NULL, null=True, related_name="+")
    judge_at = models.DateTimeField(null=True, db_index=True)  # when to send it to an LLM judge
    judged_run = models.ForeignKey(Validation, models.SET_NULL, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["workflow", "created_at"], name="traces_of_workflow")]

    def __str__(self) -> str:
        return self.id

    @property
    def detail(self) -> str:
        """Why the trace was rejected, or what was skipped, in the active language."""
        return str(self.details.get(get_language()) or self.details.get("en", ""))


class StoredSpan(models.Model):
    """A span, kept for a day so that late spans and a new choice of steps can update the run."""

    trace = models.ForeignKey(Trace, models.CASCADE, related_name="spans", db_index=False)
    span_id = models.CharField(max_length=16)
    received_at = models.DateTimeField(db_index=True)
    fields = OrderedJSONField()  # those of intake.traces.span.Span

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "span_id"], name="one_span")]

    def __str__(self) -> str:
        return self.span_id


class TraceSetting(models.Model):
    """The trace settings of a workflow. Without a row, it has the default steps and no LLM judging."""

    workflow = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    choices = OrderedJSONField(default=dict)  # see intake.traces.steps.StepChoices
    percent = models.FloatField(default=0)  # of its traces that an LLM judges
    judge = models.CharField(max_length=100, blank=True)
    shared_since = models.DateTimeField(null=True)  # earlier traces are never paid for
    payer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return self.workflow
