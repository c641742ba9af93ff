"""The retention policy of validations, and the purge."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, ProtectedError, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from validations.jobs import control
from validations.models import Hold, Job, Status, Validation
from validations.models.job import UNFINISHED_STATUSES
from validations.runs.archive import archive_purged_runs
from validations.runs.uptime import get_last_uptime

logger = logging.getLogger(__name__)

ACTIVITY_UPDATE_INTERVAL = timedelta(hours=1)


class ValidationHeldError(Exception):
    """The validation cannot be deleted; the message says why."""


def _build_latest_golden_filter() -> Q:
    newer = Validation.objects.filter(
        workflow=OuterRef("workflow"),
        project=OuterRef("project"),
        status=Status.COMPLETED,
        pk__gt=OuterRef("pk"),
    )
    return Q(project__golden=True, status=Status.COMPLETED, is_replay=False) & ~Q(Exists(newer))


def find_expired_runs(now: datetime) -> QuerySet[Validation]:
    if settings.RETENTION_DAYS <= 0:
        return Validation.objects.none()
    counted_until = min(now, get_last_uptime() or now)  # downtime does not count as inactivity
    inactive_runs = Validation.with_replays.filter(
        active_at__lte=counted_until - timedelta(days=settings.RETENTION_DAYS), pinned=False
    )
    holds = Hold.objects.filter(validation=OuterRef("pk"))
    return inactive_runs.exclude(status__in=UNFINISHED_STATUSES).filter(
        ~Exists(holds), ~_build_latest_golden_filter()
    )


def get_retention_reason(validation: Validation) -> str:
    """Return why `validation` is exempt from the purge, or an empty string if it is not."""
    if hold := validation.holds.first():
        return hold.get_reason_display()
    if validation.is_unfinished:
        return _("it is unfinished")
    if validation.pinned:
        return _("it is pinned")
    if Validation.objects.filter(_build_latest_golden_filter(), pk=validation.pk).exists():
        return _("it is the latest completed run of this workflow on a golden project")
    return _("the purge is turned off") if settings.RETENTION_DAYS <= 0 else ""


def get_purge_date(validation: Validation) -> datetime:
    return validation.active_at + timedelta(days=settings.RETENTION_DAYS)


def record_activity(validation: Validation) -> None:
    """Update `active_at`, at most once per ACTIVITY_UPDATE_INTERVAL. Viewing a report counts as activity."""
    if validation.active_at < (now := timezone.now()) - ACTIVITY_UPDATE_INTERVAL:
        Job.objects.filter(pk=validation.pk).update(active_at=now)
        validation.active_at = now


def set_pinned(validation: Validation, *, pinned: bool) -> None:
    Validation.with_replays.filter(pk=validation.pk).update(pinned=pinned, active_at=timezone.now())


def purge_expired_runs(now: datetime) -> int:
    """Delete and log each expired validation. Return the number deleted."""
    count = 0
    expired = find_expired_runs(now).values_list("pk", "uuid", "workflow__name", "project__slug")
    for pk, uuid, workflow, project in list(expired):
        if _delete_if_expired(pk, now):
            logger.info("Purged validation %s: %r on %r", uuid, workflow, project)
            count += 1
    archive_purged_runs()
    logger.info("The purge has ended. Validations deleted: %d", count)
    return count


def _delete_if_expired(pk: int, now: datetime) -> bool:
    """Delete validation `pk` if it is still expired once locked. The short transaction avoids blocking other
    writers.
    """
    try:
        with transaction.atomic():
            list(Validation.with_replays.filter(pk=pk).select_for_update().values_list("pk", "status"))
            deleted, _by_model = find_expired_runs(now).filter(pk=pk).delete()
    except IntegrityError:  # a concurrent hold's foreign key prevented the deletion
        return False
    return deleted > 0


def delete_validation(validation: Validation) -> None:
    try:
        control.delete_job(validation)
    except ProtectedError, IntegrityError:
        raise ValidationHeldError(
            _("This validation cannot be deleted: %(why)s.") % {"why": get_retention_reason(validation)}
        ) from None
