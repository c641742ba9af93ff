"""Users' feedback on alerts."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class AlertMark(models.Model):
    """One member's right-or-wrong mark on one alert. It stores no text, and outlives the run."""

    run = models.UUIDField()
    alert = models.CharField(max_length=64)  # a digest of the alert and its version
    kind = models.CharField(max_length=20)
    judge = models.CharField(max_length=100, blank=True)  # blank for a free check
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    right = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "alert", "author"], name="one_alert_mark")]

    def __str__(self) -> str:
        return self.kind
