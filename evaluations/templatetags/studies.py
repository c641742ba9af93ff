"""Template tags and filters for studies."""

from typing import Any

from django import template
from django.db.models import Subquery
from django.utils.html import format_html
from django.utils.safestring import SafeString

from evaluations.models import Study
from evaluations.studies.reports import messages
from evaluations.studies.reports.tables import build_iterations_table
from evaluations.studies.steps import Recommendation, StudyStep
from validations.models import StepSummary, Validation, Version, Workflow
from validations.templatetags.portal import PILL_HTML

register = template.Library()
register.filter("iterations_table", build_iterations_table)

MAX_RECENT_STUDIES = 5
ADVICE_STYLES: dict[Recommendation | None, tuple[str, str]] = {
    Recommendation.FIX: ("poor", "▼"),
    Recommendation.CHECK: ("fair", "!"),
    Recommendation.KEEP: ("good", "▲"),
    Recommendation.DROP: ("", "≈"),
    Recommendation.IDLE: ("", "="),
    Recommendation.MOVES: ("", "↕"),
    Recommendation.UNSURE: ("", "?"),
    Recommendation.NEEDED: ("", "✓"),
    None: ("", "·"),
}


@register.filter
def render_advice(step: StudyStep) -> SafeString:
    return format_html(
        PILL_HTML, *ADVICE_STYLES[step.recommendation], messages.get_recommendation_label(step)
    )


@register.simple_tag
def list_recent_studies(workflow: Workflow | None = None) -> Any:
    """Return the latest studies, limited to the revisions of `workflow` if it is given."""
    studies = Study.objects.for_lists()
    return (studies.filter(workflow__name=workflow.name) if workflow else studies)[:MAX_RECENT_STUDIES]


@register.filter
def has_stored_runs(workflow: Workflow) -> bool:
    return Validation.objects.judged().filter(workflow=workflow).exists()


@register.filter
def list_recorded_steps(workflow: Workflow) -> list[Version | StepSummary]:
    """Return the steps of the latest run of `workflow`, or their summaries if its runs were purged."""
    if run := Validation.objects.judged().filter(workflow=workflow).order_by("-pk").values("pk").first():
        steps: Any = Version.objects.filter(validation=run["pk"]).defer("content")
    else:
        latest_run = workflow.step_summaries.order_by("-pk").values("run")[:1]
        steps = StepSummary.objects.filter(run=Subquery(latest_run)).order_by("position")
    return [step for step in steps if step.role]
