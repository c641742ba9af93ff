"""The daily drift check. Notifies the admins and a webhook once per regression."""

import logging
from collections.abc import Sequence
from datetime import date

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from evaluations.drift.messages import describe_regression
from evaluations.drift.regressions import HISTORY_WEEKS, LastRegressionDates, find_regressions
from evaluations.drift.summaries import JudgeSetting, SummaryReader
from evaluations.models import Fall
from validations.access import is_admin
from validations.models import Workflow
from validations.reports.serializers import round_optional
from validations.runs.delivery import build_public_url, post_event, send_email
from validations.runs.weekly import WEEK, get_monday

logger = logging.getLogger(__name__)


def check_drift() -> None:
    this_week = get_monday(timezone.now())
    for name in Workflow.objects.order_by("name").values_list("name", flat=True).distinct():
        if regressions := _record_new_regressions(name, this_week):
            for send in (_email_admins, _post_webhook):
                try:
                    send(regressions)
                except Exception as error:
                    logger.warning("A notification for %r failed: %s", name, type(error).__name__)


def _record_new_regressions(name: str, this_week: date) -> list[Fall]:
    """Save and return new regressions. Only the last two weeks are tested, so old imported runs notify nobody."""
    summaries, last_week = SummaryReader(name), this_week - WEEK
    latest = summaries.find_last_monday(before=this_week + WEEK)
    if not latest or latest < last_week:
        return []
    mondays = [this_week - week_offset * WEEK for week_offset in range(HISTORY_WEEKS + 1)]
    weeks = {monday: summaries.read_results(monday) for monday in mondays}
    regressions: list[Fall] = []
    for monday in (last_week, this_week):
        regressions += filter(
            _try_save_regression,
            find_regressions(
                weeks, monday, _get_last_regression_dates(name), is_complete=monday == last_week
            ),
        )
    return regressions


def _get_last_regression_dates(name: str) -> LastRegressionDates:
    regressions = Fall.objects.filter(workflow__name=name).order_by("monday")
    return {(_get_setting(regression), regression.step): regression.monday for regression in regressions}


def _get_setting(regression: Fall) -> JudgeSetting:
    return JudgeSetting(regression.judge, regression.preset, regression.rubric)


def _try_save_regression(regression: Fall) -> bool:
    """Save `regression` and return True, or return False if another worker has already saved it."""
    try:
        with transaction.atomic():
            regression.save()
    except IntegrityError:
        return False
    return True


def _build_drift_url(regression: Fall) -> str:
    path = f"{regression.workflow.get_absolute_url()}?drift={'-'.join(_get_setting(regression))}#drift"
    return build_public_url(path)


def _email_admins(regressions: Sequence[Fall]) -> None:
    admins = [user.email for user in User.objects.filter(is_active=True).exclude(email="") if is_admin(user)]
    subject = _("“%(workflow)s” has become worse") % {"workflow": regressions[0].workflow.name}
    lines = [*map(describe_regression, regressions), _build_drift_url(regressions[0])]
    send_email(subject, lines, admins)


def _post_webhook(regressions: Sequence[Fall]) -> None:
    """Post to DRIFT_WEBHOOK_URL. It is a separate URL because the run webhook's consumers expect only runs."""
    if settings.DRIFT_WEBHOOK_URL:
        event = {
            "event": "drift",
            "workflow": regressions[0].workflow.name,
            "headline": " ".join(map(describe_regression, regressions)),
            "falls": list(map(_serialize_regression, regressions)),
            "url": _build_drift_url(regressions[0]),
        }
        post_event(settings.DRIFT_WEBHOOK_URL, event)


def _serialize_regression(regression: Fall) -> dict[str, object]:
    return {
        "revision": regression.workflow.reference,
        "week": regression.monday.isoformat(),
        "judge": regression.judge,
        "step": regression.step or None,
        "measure": regression.measure,
        "before": round_optional(regression.before),
        "after": round_optional(regression.after),
        "projects": regression.projects,
    }
