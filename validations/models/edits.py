"""The edits that a step made to the content, and the pairwise judgment of each."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from validations.models.fields import OrderedJSONField
from validations.models.job import Job
from validations.models.run import Validation, Version


class Inspection(models.Model):
    """The cached edits that produced a version, with the results of the free checks."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True, related_name="inspection")
    changes = OrderedJSONField()  # a domain.edits.changes.StepChanges

    def __str__(self) -> str:
        return str(self.version)


class ReferenceMatch(models.Model):
    """The cached comparison of a version with its run's reference."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True, related_name="reference_match")
    score = OrderedJSONField()  # a domain.edits.reference.ReferenceScore

    def __str__(self) -> str:
        return str(self.version)


class Reading(models.Model):
    """A pairwise judgment of one edit in one order, or the error that prevented it."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="readings", db_index=False)
    before = models.ForeignKey(Version, models.CASCADE, related_name="+")
    after = models.ForeignKey(Version, models.CASCADE, related_name="+")
    edit = models.PositiveIntegerField()  # the index among the edits from `before` to `after`
    swapped = models.BooleanField()  # the text after was shown first
    request = models.CharField(max_length=64, db_index=True)  # the cache key
    answer = OrderedJSONField(null=True)  # a domain.scoring.pairwise.PairwiseJudgment
    error = models.TextField(_("error"), blank=True)
    reused = models.BooleanField(_("reused"), default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["job", "after", "before", "edit", "swapped"], name="one_reading")
        ]

    def __str__(self) -> str:
        return f"{self.after} · {self.edit}"


class StoredAlert(models.Model):
    """An alert of a finished run, so that a study can list and filter them without analysing its runs."""

    class Status(models.TextChoices):
        SURE = "sure", pgettext_lazy("alert", "Sure")
        CONFIRMED = "confirmed", pgettext_lazy("alert", "Confirmed by the judge")
        SUSPECTED = "suspected", pgettext_lazy("alert", "To check")
        DISMISSED = "dismissed", pgettext_lazy("alert", "Marked wrong")

    validation = models.ForeignKey(Validation, models.CASCADE, related_name="stored_alerts")
    position = models.PositiveIntegerField()  # of the version that the step made
    kind = models.CharField(max_length=20)
    status = models.CharField(max_length=10, choices=Status)
    survives = models.BooleanField()  # its harm is still in the final version
    fields = OrderedJSONField()  # a domain.edits.alerts.Alert

    def __str__(self) -> str:
        return self.kind
