"""Numeric summaries of a finished run and of each of its steps."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from validations.models.catalog import MAX_NAME_LENGTH, Project, Workflow


class StepSummary(models.Model):
    """One step of one run. It holds none of the content, and outlives the run.

    A version that no step made has a row too, with a blank role.
    """

    run = models.UUIDField()
    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="step_summaries", db_index=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="step_summaries")
    dated_at = models.DateTimeField()  # the date that a recorded run gave, else that of its launch
    judge = models.CharField(max_length=100)
    judge_revision = models.CharField(max_length=40, blank=True)
    preset = models.CharField(max_length=10, blank=True)
    rubric = models.CharField(max_length=16, blank=True)  # a digest of the criteria, as in ScoreSummary
    position = models.PositiveIntegerField()  # of the version that the step made
    label = models.CharField(max_length=20)
    name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    role = models.CharField(max_length=10, blank=True)  # as the version's: blank if no step made it
    derives_from = models.PositiveIntegerField(null=True)
    compared = models.BooleanField(default=True)  # the step was checked against a predecessor or a source
    translates = models.BooleanField(default=False)
    model = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    changed = models.BooleanField(default=False)
    edits = models.PositiveIntegerField(default=0)
    unread = models.PositiveIntegerField(default=0)  # edits on which the judge gave no answer
    # The distinct edits: a domain.edits.verdicts.Tally.
    better = models.PositiveIntegerField(default=0)
    same = models.PositiveIntegerField(default=0)
    worse = models.PositiveIntegerField(default=0)
    alerted = models.PositiveIntegerField(default=0)
    repaired = models.PositiveIntegerField(default=0)
    undecided = models.PositiveIntegerField(default=0)
    abstentions = models.PositiveIntegerField(default=0)  # the undecided edits that need an LLM judge
    alerts = models.PositiveIntegerField(default=0)
    surviving_errors = models.PositiveIntegerField(default=0)  # those still in the final version
    sure_alerts = models.PositiveIntegerField(default=0)
    alert_kind = models.CharField(max_length=20, blank=True)  # the most frequent
    undoes = models.PositiveIntegerField(null=True)  # the position of the step that it reverts most
    undone = models.PositiveIntegerField(default=0)  # the number of edits that revert that step
    f1 = models.FloatField(null=True)  # the version's agreement with the project's reference
    f1_delta = models.FloatField(null=True)
    judged_by_own_family = models.BooleanField(default=False)
    usd = models.FloatField(null=True)
    seconds = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="one_step_summary")]
        indexes = [models.Index(fields=["workflow", "dated_at"], name="step_summaries_by_date")]
        verbose_name = _("step figures kept from an earlier run")
        verbose_name_plural = _("step figures kept from earlier runs")

    def __str__(self) -> str:
        return self.name or self.label


class ScoreSummary(models.Model):
    """A completed run's final score. It holds no text and outlives the run.

    0.1.0 also stored a row for each kind and criterion. The final score is the one where both are blank.
    """

    run = models.UUIDField(db_index=True)
    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="summaries")
    project = models.ForeignKey(Project, models.PROTECT, related_name="summaries")
    judge = models.CharField(max_length=100)
    preset = models.CharField(max_length=10)
    sector = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    kind = models.CharField(max_length=10, blank=True)
    criterion = models.CharField(max_length=60, blank=True)
    rubric = models.CharField(max_length=16)  # a digest: scores under an edited rubric are not pooled
    score = models.FloatField()
    run_deleted = models.BooleanField(default=False, db_default=False)  # then the weekly figures skip it
    created_at = models.DateTimeField()  # the date that a recorded run gave, else that of its launch

    class Meta:
        indexes = [
            models.Index(
                fields=["judge", "sector", "kind", "criterion", "rubric", "created_at", "score"],
                name="summaries_for_percentiles",
            ),
            models.Index(fields=["workflow", "kind", "created_at"], name="summaries_for_history"),
        ]
        verbose_name = _("score kept from an earlier run")
        verbose_name_plural = _("scores kept from earlier runs")

    def __str__(self) -> str:
        return f"{self.kind} · {self.criterion}"
