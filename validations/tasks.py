"""The django-q2 tasks. Queue and schedule rows store their dotted paths, so a rename needs a data migration."""

import logging
from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone
from django_q.models import Task

from validations.billing.sent_log import delete_expired_logs
from validations.domain.errors import InputError
from validations.models import Batch, SheetSync
from validations.runs import retention
from validations.runs.worker import run_queued_jobs
from validations.sheets import personalities
from validations.sheets.client import SheetError

logger = logging.getLogger(__name__)

MAX_TASK_RESULTS = 200
BATCH_RESULT_RETENTION = timedelta(days=29)  # how long the provider keeps batch results


def work() -> None:
    """Run the queued jobs."""
    run_queued_jobs()


def purge() -> int:
    """Delete expired task results, batches, sessions, logs and validations. Return the count of validations."""
    now = timezone.now()
    recent_task_ids = Task.objects.order_by("-stopped").values_list("pk", flat=True)[:MAX_TASK_RESULTS]
    Task.objects.exclude(pk__in=list(recent_task_ids)).delete()
    Batch.objects.filter(job=None, created_at__lt=now - BATCH_RESULT_RETENTION).delete()
    call_command("clearsessions")
    delete_expired_logs()
    return retention.purge_expired_runs(now)


def sync_personalities() -> None:
    if not SheetSync.is_configured():
        return
    try:
        personalities.sync_personalities()
    except (SheetError, InputError) as error:
        logger.warning("Personalities were not synced. %s", error)
