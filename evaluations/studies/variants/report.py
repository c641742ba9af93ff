"""The report of a variant: its documents, its JSON and its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from evaluations.models import Variant
from evaluations.studies.variants import messages
from evaluations.studies.variants.analysis import MetricPair, TrialResult, VariantAnalysis
from validations.jobs.control import explain_status
from validations.rendering.document import Block, Code, Document, Heading, Paragraph, Table
from validations.rendering.flags import get_flag_notice
from validations.rendering.report import Audience, Report
from validations.rendering.spreadsheet import CsvValue
from validations.reports.client_document import sanitize_excerpt
from validations.reports.messages import describe_cost, format_alert_line
from validations.reports.serializers import (
    JsonObject,
    round_optional,
    serialize_alert,
    serialize_cost,
    serialize_status,
)

DIFF_MARKS = {"added": "{{+{}+}}", "removed": "[-{}-]"}  # as `git diff --word-diff` writes them


class VariantReport(Report):
    job: Variant

    def __init__(self, job: Variant) -> None:
        self.job, self.analysis = job, VariantAnalysis(job)

    @property
    def is_exportable(self) -> bool:
        return self.job.is_concluded

    def get_file_name(self) -> str:
        return f"{self.job.baseline.workflow.name[:60]}-variant-{self.format_timestamp()}"

    def build_document(self, audience: Audience) -> Document:
        build = _build_client_document if audience is Audience.CLIENT else _build_team_document
        return build(self.analysis)

    def build_json(self) -> JsonObject:
        return serialize_variant(self.analysis)

    def iter_rows(self) -> Iterator[Sequence[CsvValue]]:
        """Return a row for each project. One that has no result has the reason as its note."""
        header = [_("Project"), _("Better"), _("Same"), _("Worse")]
        header += [_("Alerts in the study"), _("Alerts in the variant"), _("Judge"), _("Note")]
        rows: list[Sequence[CsvValue]] = [header]
        judge, notice = self.analysis.judge.label, get_flag_notice(self.job)
        for _trial, slug, metrics in self.analysis.results:
            alert_counts = metrics.study.alerts, metrics.variant.alerts
            rows.append([slug, metrics.better, metrics.same, metrics.worse, *alert_counts, judge, notice])
        rows += [
            [gap.project.slug, *[None] * 5, judge, messages.describe_gap(gap)] for gap in self.analysis.gaps
        ]
        return iter(rows)


def get_headline(analysis: VariantAnalysis) -> str:
    if analysis.variant.is_suggestion_only and analysis.variant.suggested_prompt:
        return _("A prompt was suggested. Read it, and edit it if you like, before you pay for its trial.")
    return messages.build_headline(analysis)


def serialize_variant_summary(variant: Variant) -> JsonObject:
    return {
        "uuid": str(variant.uuid),
        "timestamp": variant.created_at.isoformat(),
        "status": variant.status,
        "title": messages.format_variant_title(variant),
        "study": str(variant.baseline.uuid),
        "rival": variant.rival and str(variant.rival.uuid),
        "change": variant.change,
        "savedAs": variant.saved_as and variant.saved_as.reference,
    }


def serialize_variant(analysis: VariantAnalysis) -> JsonObject:
    """Return the variant's JSON. `verdict` is null until it has concluded."""
    variant = analysis.variant
    data = serialize_variant_summary(variant) | serialize_status(variant)
    data |= {
        "headline": get_headline(analysis),
        "steps": variant.steps,
        "rationale": variant.rationale or None,
        "writtenFrom": variant.written_from,
        "cost": serialize_cost(analysis.cost),
    }
    if not variant.is_concluded:
        return data | {"verdict": None, "projects": 0}
    statistics = analysis.statistics
    return data | {
        "verdict": statistics.verdict,
        "negligible": statistics.negligible,
        "projects": len(analysis.results),
        "tries": statistics.try_number,
        "effect": round_optional(statistics.effect.delta, 4) if statistics.has_enough_projects else None,
        "low": round_optional(statistics.effect.low, 4),
        "high": round_optional(statistics.effect.high, 4),
        "helped": statistics.pooled.helped,
        "hurt": statistics.pooled.hurt,
        "alerted": _serialize_metric_pair(analysis.alerted, 0),
        "usd": _serialize_metric_pair(analysis.usd, 6),
        "seconds": _serialize_metric_pair(analysis.seconds, 3),
        "alerts": [
            {"project": result.project, **serialize_alert(alert)} for result, alert in analysis.alerts
        ],
        "warnings": messages.list_warnings(analysis),
        "gaps": [
            {"project": gap.project.slug, "reason": messages.describe_gap(gap)} for gap in analysis.gaps
        ],
        "byProject": {result.project: _serialize_project_result(result) for result in analysis.results},
    }


def _serialize_metric_pair(metric_pair: MetricPair | None, decimals: int) -> JsonObject | None:
    if not metric_pair:
        return None
    values = {"study": metric_pair.study, "variant": metric_pair.variant, "change": metric_pair.change}
    return {key: round_optional(value, decimals) for key, value in values.items()}


def _serialize_project_result(result: TrialResult) -> JsonObject:
    metrics = result.figures
    return {
        "effect": round_optional(result.net, 4),
        "better": metrics.better,
        "same": metrics.same,
        "worse": metrics.worse,
        "unread": metrics.unread,
        "alerts": {"study": metrics.study.alerts, "variant": metrics.variant.alerts},
    }


def _build_team_document(analysis: VariantAnalysis) -> Document:
    variant = analysis.variant
    blocks: list[Block] = [Paragraph(get_headline(analysis), "lead")]
    if diff := analysis.prompt_diff:
        blocks.append(Code("".join(DIFF_MARKS.get(piece.change, "{}").format(piece.text) for piece in diff)))
        blocks += [Paragraph(variant.rationale)] if variant.rationale else []
    if variant.is_suggestion_only and variant.suggested_prompt:
        command = f"validator try {analysis.study.uuid} --suggestion {variant.uuid} [--prompt TEXT]"
        blocks += [Heading(_("The new prompt")), Code(variant.suggested_prompt), Code(command)]
    if variant.is_concluded:
        blocks += [*_build_effect_blocks(analysis), messages.build_metrics_table(analysis)]
        blocks += [
            Paragraph(f"{result.project} · {format_alert_line(alert, variant.is_from_text)}")
            for result, alert in analysis.alerts
        ]
    return Document(
        title=messages.format_variant_title(variant),
        subtitle=f"{analysis.study} · {messages.format_variant_title(variant)} · {analysis.judge.label}",
        blocks=blocks,
        notice=get_flag_notice(variant),
        footer=describe_cost(analysis.cost),
        status=explain_status(variant),
    )


def _build_client_document(analysis: VariantAnalysis) -> Document:
    """List only the verdict and the counts: no prompt, rationale, cost, error or justification."""
    variant = analysis.variant
    header = [_("Project"), _("Better"), _("Same"), _("Worse")]
    rows = [
        [sanitize_excerpt(slug, 40), str(metrics.better), str(metrics.same), str(metrics.worse)]
        for _trial, slug, metrics in analysis.results
    ]
    return Document(
        title=sanitize_excerpt(messages.format_variant_title(variant), 120),
        subtitle=f"{sanitize_excerpt(str(analysis.study), 80)} · {date_format(timezone.localdate(variant.created_at))}",
        blocks=[
            Paragraph(messages.build_headline(analysis), "lead"),
            *(
                replace(block, text=sanitize_excerpt(block.text, 600))
                for block in _build_effect_blocks(analysis)
            ),
            Heading(_("Project by project")),
            Table(header, rows),
            Paragraph(f"{analysis.judge.label}. {analysis.judge.caveat}", "note"),
        ],
        notice=get_flag_notice(variant),
        footer=analysis.judge.label,
    )


def _build_effect_blocks(analysis: VariantAnalysis) -> list[Paragraph]:
    notes = [
        messages.describe_held_out_projects(analysis.variant),
        messages.describe_try_number(analysis.variant.try_number),
    ]
    return [
        Paragraph(f"{_('Effect')} {messages.format_variant_effect(analysis)}"),
        *(Paragraph(note, "note") for note in notes if note),
        *(Paragraph(warning, "warning") for warning in messages.list_warnings(analysis)),
    ]
