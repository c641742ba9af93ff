"""The records of purged runs that the weekly metrics still need."""

from django.db import models

from validations.models.catalog import Workflow


class WeekArchive(models.Model):
    """The records of one revision's purged runs in one week. Their number is capped, so its size is bounded."""

    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="+", db_index=False)
    monday = models.DateField()
    kind = models.CharField(max_length=10)  # of the summaries that it replaces: "scores" or "steps"
    run_count = models.PositiveIntegerField(default=0)  # including the runs beyond the cap
    records = models.BinaryField(default=b"")  # see runs.archive

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workflow", "monday", "kind"], name="one_week_archive")
        ]

    def __str__(self) -> str:
        return f"{self.kind} · {self.monday}"
