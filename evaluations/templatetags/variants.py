"""Template filters for variants."""

from django import template
from django.db.models import QuerySet
from django.utils.html import format_html
from django.utils.safestring import SafeString

from evaluations.models import Study, Variant
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.reports.tables import format_signed_percent
from evaluations.studies.steps import StudyStep
from evaluations.studies.variants import messages
from evaluations.studies.variants.analysis import NEGLIGIBLE
from validations.domain.edits.verdicts import Verdict
from validations.steps.workflow import get_first_position, parse_steps
from validations.steps.writing import WritingStep
from validations.templatetags.portal import PILL_HTML, VERDICT_SIGNS

register = template.Library()
register.filter("variant_title", messages.format_variant_title)
register.filter("signed_percent", format_signed_percent)

MAX_LISTED_VARIANTS = 50


@register.filter
def render_variant_outcome(outcome: str) -> SafeString:
    sign = "≈" if outcome == NEGLIGIBLE else VERDICT_SIGNS[Verdict(outcome)]
    return format_html(PILL_HTML, outcome, sign, messages.OUTCOME_NAMES[outcome])


@register.filter
def list_variants(study: Study) -> QuerySet[Variant]:
    variants = study.variants.select_related("saved_as", "rival__workflow").defer(
        "steps", "rival__highlights"
    )
    return variants.order_by("-pk")[:MAX_LISTED_VARIANTS]


@register.filter
def can_suggest_prompt(step: StudyStep, report: StudyAnalysis) -> bool:
    steps = parse_steps(report.study.workflow.steps)
    by_position = dict(enumerate(steps, get_first_position(steps)))
    spec = by_position.get(step.position)
    return report.judge.is_llm and isinstance(spec, WritingStep) and bool(spec.prompt)
