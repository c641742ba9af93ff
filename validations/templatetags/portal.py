"""Filters and tags that are available in every template without `{% load %}`."""

from collections.abc import Iterable, Sequence
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from validations import access
from validations.analysis.steps import StepAnalysis
from validations.billing.pauses import get_budget_pause
from validations.billing.quotes import format_price_range, serialize_quote
from validations.domain.edits.alerts import Alert
from validations.domain.edits.pairing import Edit
from validations.domain.edits.verdicts import Verdict
from validations.domain.scoring.pairwise import Outcome
from validations.domain.text.diff import DiffSegment, collapse_unchanged, compute_word_diff
from validations.jobs.completion import count_unsettled
from validations.jobs.progress import render_progress
from validations.judging.judges import get_judge
from validations.models import Job
from validations.rendering import numbers
from validations.rendering.exporters import EXPORTERS
from validations.reports import charts, messages
from validations.reports.charts import get_score_band
from validations.reports.elements import describe_element
from validations.reports.headline import build_headline
from validations.reports.tables import build_reference_table, build_steps_table
from validations.steps.workflow import STEP_TYPES

register = template.Library()

for function in (
    *(numbers.format_number, numbers.format_signed, numbers.format_dollars, numbers.format_interval),
    *(
        build_headline,
        build_steps_table,
        messages.get_judge_label,
        messages.list_step_notes,
        messages.describe_edit,
    ),
    *(messages.describe_fact, messages.get_reference_notice, messages.describe_rubric_scope),
    *(build_reference_table, messages.format_criteria),
    *(charts.draw_effects_chart, charts.draw_means_chart, charts.draw_sample_chart),
    *(access.is_member, access.is_admin, access.can_manage_job),
    *(get_budget_pause, serialize_quote, count_unsettled, format_price_range),
):
    register.filter(function)


def _is_from_text(context: template.Context) -> bool:
    job = context.get("validation") or context.get("study") or context.get("variant") or context.get("pair")
    return bool(job and job.is_from_text)


@register.simple_tag(takes_context=True)
def format_element(context: template.Context, tag: str) -> str:
    """Name an element of the page's `validation`, `study`, `variant` or `pair`."""
    return Truncator(describe_element(tag, _is_from_text(context))).chars(60)


@register.simple_tag(takes_context=True)
def format_alert(context: template.Context, alert: Alert) -> str:
    """Describe an alert of the page's `validation`, `study`, `variant` or `pair`."""
    return messages.format_alert_line(alert, _is_from_text(context))


VERDICT_SIGNS = {Verdict.IMPROVED: "▲", Verdict.DEGRADED: "▼", Verdict.UNCHANGED: "=", Verdict.UNCLEAR: "?"}
OUTCOME_VERDICTS = {
    Outcome.BETTER: Verdict.IMPROVED,
    Outcome.SAME: Verdict.UNCHANGED,
    Outcome.WORSE: Verdict.DEGRADED,
}
PIECE_MARKUP = {"same": "{}", "added": "<ins>{}</ins>", "removed": "<del>{}</del>"}
PILL_HTML = '<span class="pill {}"><span aria-hidden="true">{}</span> {}</span>'


@register.filter
def render_score_badge(score: float | None) -> SafeString:
    """Render a 0 to 10 `score`, with the colour and shape of its band."""
    if score is None:
        return format_html('<span class="badge" title="{}">{}</span>', _("No score"), numbers.NO_VALUE)
    return format_html(
        '<span class="badge {}">{}</span>', get_score_band(score), numbers.format_number(score)
    )


@register.filter
def render_verdict(step: StepAnalysis) -> SafeString:
    if step.verdict is Verdict.UNCLEAR and step.alerts:
        return format_html(PILL_HTML, "fair", "!", messages.get_verdict_label(step))
    if step.verdict is None or (step.is_draft and step.verdict is Verdict.UNCLEAR):
        return format_html(PILL_HTML, "", "·", messages.get_verdict_label(step))
    sign = "≈" if step.negligible else VERDICT_SIGNS[step.verdict]
    return format_html(PILL_HTML, step.verdict, sign, messages.get_verdict_label(step))


@register.filter
def render_outcome(value: Outcome | None) -> SafeString:
    if value is None:
        return format_html('<span class="pill">{}</span>', _("Undecided"))
    equivalent_verdict = OUTCOME_VERDICTS[value]
    return format_html(
        PILL_HTML, equivalent_verdict, VERDICT_SIGNS[equivalent_verdict], messages.OUTCOME_LABELS[value]
    )


@register.filter
def diff_edit(edit: Edit) -> list[DiffSegment]:
    return collapse_unchanged(compute_word_diff(edit.before, edit.after))


@register.filter
def render_diff(pieces: Iterable[DiffSegment]) -> SafeString:
    """Render `pieces` with <ins> and <del>, adding no whitespace between them."""
    return mark_safe("".join(format_html(PIECE_MARKUP[piece.change], piece.text) for piece in pieces))


@register.filter
def zip_with(items: Sequence[Any], others: Sequence[Any]) -> list[tuple[Any, Any]]:
    return list(zip(items, others, strict=True))


@register.filter
def is_llm_judge(judge: str) -> bool:
    return get_judge(judge).is_llm


@register.filter
def render_status(job: Job) -> SafeString:
    """Render the status of `job` with its flag, so that no list shows a flagged result as reliable."""
    pill = format_html('<span class="pill {}">{}</span>', job.status, job.get_status_display())
    if not job.flag:
        return pill
    return format_html('{} <span class="pill poor" title="{}">{}</span>', pill, job.flag, _("Flagged"))


@register.filter
def get_step_type_title(kind: str) -> str:
    """Return the title of the step type `kind`, or `kind` itself if it is unknown, as in a recorded run."""
    return str(STEP_TYPES[kind].title) if kind in STEP_TYPES else kind


@register.filter
def render_job_progress(job: Job) -> SafeString:
    return mark_safe(render_progress(job))


@register.filter
def get_item(mapping: Any, key: Any) -> Any:
    return mapping.get(key)


@register.filter
def starts_with(text: str, prefix: str) -> bool:
    return str(text).startswith(prefix)


@register.simple_tag
def render_export_links(job: Job, query: str = "", **labels: str) -> SafeString:
    """Return a link for each export format. `query` is added to each URL; `labels` overrides labels by extension."""
    links = []
    for extension, exporter in EXPORTERS.items():
        for item in exporter.menu_items:
            parameters = "&".join(filter(None, [query.removeprefix("?"), item.query]))
            url = f"{job.get_absolute_url()}export.{extension}?{parameters}".removesuffix("?")
            links.append((url, labels.get(extension, item.label)))
    return format_html_join("\n", '<a href="{}">{}</a>', links)
