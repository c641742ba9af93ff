"""Template tags and filters for agreement, alert marks and sign-offs."""

from itertools import chain
from typing import Any
from uuid import UUID

from django import template
from django.utils.translation import gettext as _

from evaluations.models.review import SignOff
from evaluations.reviews import messages, sign_offs
from evaluations.reviews.agreement import get_rubric_agreements
from evaluations.reviews.alert_marks import get_mark
from evaluations.reviews.correlation import MIN_TEXTS
from evaluations.reviews.scatter import draw_scatter_plot
from validations.domain.content.tags import Kind
from validations.domain.edits.alerts import Alert
from validations.domain.scoring.subject import Subject
from validations.judging.judges import get_judge
from validations.judging.rubrics import Rubric
from validations.models import Job

register = template.Library()

for function in (
    *(
        messages.has_enough_reviews,
        messages.describe_agreement_level,
        messages.format_correlation,
        messages.format_mean_error,
        messages.format_judge_name,
    ),
    *(draw_scatter_plot, sign_offs.is_sign_off_current),
):
    register.filter(function)


@register.inclusion_tag("reviews/judge_agreement.html")
def render_judge_agreement(judge: str, criteria: Any, job: Job | None = None) -> dict[str, Any]:
    """Render the agreement of `judge` with reviewers on `criteria`, which are rubrics as a job stores them.

    Use the judge revision of `job`, or the current revision if `job` is None.
    """
    # A campaign stores its rubrics in a dict, by language.
    stored_rubrics = chain(*criteria.values()) if isinstance(criteria, dict) else criteria
    revision = (job and job.judge_revision) or get_judge(judge).revision
    agreements = get_rubric_agreements(judge, revision, list(map(Rubric.from_json, stored_rubrics)))
    return {
        "agreements": agreements,
        "checked": any(map(messages.has_enough_reviews, agreements)),
        "most": max((agreement.texts for agreement in agreements), default=0),
        "needed": MIN_TEXTS,
    }


@register.inclusion_tag("reviews/alert_mark.html", takes_context=True)
def render_alert_mark(context: template.Context, run: UUID, position: int, alert: Alert) -> dict[str, Any]:
    key = alert.get_key(position)
    return {"run": run, "key": key, "right": get_mark(run, key, context["user"])}


@register.filter
def get_latest_sign_off(job: Job) -> SignOff | None:
    return job.sign_offs.select_related("author").first()


@register.filter
def get_subject_label(subject: Subject) -> str:
    if subject.is_page:
        return _("Whole page")
    if subject.kind is Kind.FAQ:
        return _("FAQ question") if subject.is_question else _("FAQ answer")
    return _("Title") if subject.kind is Kind.TITLE else _("Paragraph")
