"""Sends the owner's e-mail and the team's webhook when a study ends or pauses."""

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from evaluations.models import Study
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.reports.messages import build_headline
from validations.jobs.control import explain_status
from validations.runs.delivery import build_public_url, post_event, send_email
from validations.runs.notify import send_notifications


def notify_study_ended(study: Study) -> None:
    send_notifications(study, _send_study_email, _send_study_webhook)


def _send_study_email(study: Study) -> None:
    if not (study.notify and study.owner and study.owner.email):
        return
    with translation.override(study.reader_language):
        title = _("Study of %(workflow)s") % {"workflow": study}
        subject = f"{title} · {study.get_status_display()}"
        lines = [
            build_headline(StudyAnalysis(study)),
            explain_status(study),
            build_public_url(study.get_absolute_url()),
        ]
        send_email(subject, lines, [study.owner.email])


def _send_study_webhook(study: Study) -> None:
    if not settings.WEBHOOK_URL:
        return
    analysis = StudyAnalysis(study)
    steps = analysis.steps if study.is_concluded else []
    event = {
        "event": "study",
        "uuid": str(study.uuid),
        "status": study.status,
        "workflow": study.workflow.reference,
        "judge": study.judge,
        "headline": build_headline(analysis),
        "steps": [
            {
                "name": step.name,
                "role": step.role,
                "verdict": step.verdict,
                "recommendation": step.recommendation,
            }
            for step in steps
        ],
        "url": build_public_url(study.get_absolute_url()),
    }
    post_event(settings.WEBHOOK_URL, event)
