"""Sends e-mails and signed webhooks, for runs, studies and drift."""

import hashlib
import hmac
import json
import logging
import time
from collections.abc import Iterable, Mapping, Sequence

from django.conf import settings
from django.core.mail import send_mail

from validations.steps.outbound import post_json

logger = logging.getLogger(__name__)

WEBHOOK_TIMEOUT_SECONDS = 10


def build_public_url(path: str) -> str:
    """Return the absolute URL of `path`, or an empty string if PUBLIC_URL is not set."""
    return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else ""


def send_email(subject: str, paragraphs: Iterable[str], recipients: Sequence[str]) -> None:
    """Send the non-empty `paragraphs`. `subject` is collapsed to one line, since it may contain user text."""
    body = "\n\n".join(filter(None, paragraphs))
    send_mail(" ".join(subject.split()), body, None, recipients)


def post_event(url: str, event: Mapping[str, object]) -> None:
    if not settings.WEBHOOK_SECRET:
        logger.warning("The webhook was not sent: set VALIDATOR_WEBHOOK_SECRET so that it can be signed.")
        return
    body, timestamp = json.dumps(event).encode(), str(int(time.time()))
    signature = hmac.new(settings.WEBHOOK_SECRET.encode(), f"{timestamp}.".encode() + body, hashlib.sha256)
    headers = {"Validator-Timestamp": timestamp, "Validator-Signature": f"sha256={signature.hexdigest()}"}
    post_json(url, body, headers, timeout_seconds=WEBHOOK_TIMEOUT_SECONDS)
