"""Sends the e-mail and the webhook when a run ends. A failure is logged, and never fails the run."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext as _

from validations.analysis.results import RunAnalysis
from validations.jobs.control import explain_status
from validations.models import Job, Trace, Validation
from validations.reports.headline import build_headline
from validations.reports.messages import get_judge_label
from validations.reports.serializers import round_optional, serialize_alert
from validations.runs.delivery import build_public_url, post_event, send_email

logger = logging.getLogger(__name__)


def notify_run_ended(validation: Validation) -> None:
    send_notifications(validation, _send_run_email, _send_run_webhook)


def send_notifications[JobType: Job](job: JobType, *senders: Callable[[JobType], None]) -> None:
    for send in senders:
        try:
            send(job)
        except Exception as error:
            logger.warning("A notification for %s failed: %s", job.uuid, type(error).__name__)


def _send_run_email(validation: Validation) -> None:
    if not (validation.notify and validation.owner and validation.owner.email):
        return
    with translation.override(validation.reader_language):
        subject = f"{validation} · {validation.get_status_display()}"
        judge = _("Judge: %(judge)s") % {"judge": get_judge_label(validation.judge)}
        lines = [
            build_headline(RunAnalysis(validation)),
            explain_status(validation),
            judge,
            build_public_url(validation.get_absolute_url()),
        ]
        send_email(subject, lines, [validation.owner.email])


def _send_run_webhook(validation: Validation) -> None:
    if not settings.WEBHOOK_URL or _is_from_trace(validation):
        return
    analysis = RunAnalysis(validation)
    event = {
        "event": "run",
        "uuid": str(validation.uuid),
        "status": validation.status,
        "workflow": validation.workflow.reference,
        "project": validation.project.slug,
        "judge": validation.judge,
        "score": round_optional(validation.score),
        "headline": build_headline(analysis),
        "alerts": [
            {"version": step.version.label, "step": step.version.title, **serialize_alert(alert)}
            for step in analysis.rows
            for alert in step.alerts
        ],
        "url": build_public_url(validation.get_absolute_url()),
    }
    post_event(settings.WEBHOOK_URL, event)


def _is_from_trace(validation: Validation) -> bool:
    """Return True if a trace created `validation`. Such runs are numerous, and no caller waits for them."""
    return Trace.objects.filter(Q(run=validation) | Q(judged_run=validation)).exists()
