"""Records the portal's uptime, so that downtime does not count toward the retention period."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Value
from django.db.models.functions import Least

from validations.models import Job
from validations.models.job import Uptime

UPTIME_INTERVAL = timedelta(minutes=5)


def get_last_uptime() -> datetime | None:
    """Return when the portal was last running, or None if it has never run on this database."""
    return Uptime.objects.values_list("seen_at", flat=True).first()


@transaction.atomic
def record_uptime(now: datetime) -> None:
    """Record that the portal runs at `now`. After a stop or a restore, add the downtime to each job's `active_at`."""
    uptime, is_first_start = Uptime.objects.select_for_update().get_or_create(pk=1, defaults={"seen_at": now})
    downtime = now - uptime.seen_at
    if is_first_start:
        Job.objects.update(active_at=now)
    elif downtime > 2 * UPTIME_INTERVAL:
        Job.objects.update(active_at=Least(F("active_at") + downtime, Value(now)))
    Uptime.objects.update(seen_at=now)
