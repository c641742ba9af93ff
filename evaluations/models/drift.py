"""A workflow's weekly metrics, and the regressions detected in them."""

from django.db import models

from validations.models import Workflow
from validations.models.catalog import MAX_NAME_LENGTH


class Week(models.Model):
    """A cache of one week's metrics, computed from run summaries that are too many to load for a page."""

    workflow_name = models.CharField(max_length=MAX_NAME_LENGTH)
    monday = models.DateField()
    stamp = models.CharField(max_length=100)  # of the summaries that it read
    points = models.JSONField()  # each an evaluations.drift.weeks.Point

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workflow_name", "monday"], name="one_week")]

    def __str__(self) -> str:
        return f"{self.workflow_name} · {self.monday}"


class Fall(models.Model):
    """A significant regression of a metric. It is stored so that it is notified only once."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="falls")
    monday = models.DateField()
    judge = models.CharField(max_length=100)
    preset = models.CharField(max_length=10)
    rubric = models.CharField(max_length=16)
    step = models.TextField(blank=True)  # blank for the final score
    measure = models.CharField(max_length=10)
    before = models.FloatField()
    after = models.FloatField()
    projects = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workflow", "monday", "judge", "preset", "rubric", "step"], name="one_fall"
            )
        ]

    def __str__(self) -> str:
        return f"{self.step or self.measure} · {self.monday}"
