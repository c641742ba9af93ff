"""Builds a run's document for a client.

It includes only allowlisted fields. Errors, justifications and the criteria's questions are excluded, since they
can quote a prompt, an internal address or a personality.
"""

import re

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _

from validations.analysis.results import RunAnalysis
from validations.analysis.scores import MeanScore
from validations.analysis.steps import StepAnalysis
from validations.domain.content.tags import extract_texts
from validations.domain.edits.alerts import JUDGE_REASON, Alert
from validations.domain.text.addresses import redact_addresses
from validations.models import Sample, Status, Validation
from validations.models.run import SAMPLE_KIND_NAMES
from validations.rendering.document import (
    Block,
    Bullets,
    Chart,
    Document,
    Figure,
    Heading,
    KeyFigures,
    Paragraph,
    Table,
)
from validations.rendering.flags import get_flag_notice
from validations.rendering.numbers import format_number
from validations.reports.alerts import ALERT_NAMES
from validations.reports.charts import draw_effects_chart, draw_means_chart
from validations.reports.elements import describe_element
from validations.reports.headline import build_headline
from validations.reports.messages import describe_survival, format_alert_line, list_step_notes, list_warnings
from validations.reports.rows import describe_scope
from validations.reports.tables import build_reference_table, build_steps_table

EMOJI = re.compile(
    r"[\U0001f000-\U0001faff\u2600-\u27bf\ufe0f\u200d]"
)  # the PDF fonts have no glyphs for these
MAX_SAMPLES = 60
MAX_ALERTS_PER_STEP = 8
MAX_CRITERIA_IN_COLUMNS = 6


def build_client_document(validation: Validation) -> Document:
    analysis, brief = RunAnalysis(validation), validation.brief
    for version in analysis.versions:  # never saved; the charts and the headline read these names
        version.name = sanitize_excerpt(version.name, 80)
    workflow, day = sanitize_excerpt(str(validation.workflow), 80), timezone.localdate(validation.created_at)
    return Document(
        title=sanitize_excerpt(
            brief.get("topic") or capfirst(brief.get("keyword")) or validation.project.slug, 120
        ),
        subtitle=" · ".join([_("Validation report"), workflow, date_format(day)]),
        blocks=[
            *_build_summary_blocks(analysis),
            *_build_step_blocks(analysis),
            *_build_method_blocks(analysis),
            *_build_reference_blocks(analysis),
            *_build_version_blocks(analysis),
            *_build_sample_blocks(analysis),
        ],
        notice=f"{get_flag_notice(validation)} {_describe_incomplete_run(analysis)}".strip(),
        footer=f"{analysis.judge.label} · {describe_scope(analysis)}" if validation.judge else "",
    )


def sanitize_excerpt(text: str, max_length: int) -> str:
    return Truncator(" ".join(redact_addresses(EMOJI.sub("", text), _("[link]")).split())).chars(max_length)


def _describe_incomplete_run(analysis: RunAnalysis) -> str:
    if analysis.validation.status == Status.COMPLETED:
        return ""
    if not analysis.final:
        return _("Incomplete: this run has no final version.")
    if analysis.scored == analysis.expected and analysis.edits_read < analysis.edits_due:
        notice = _("Incomplete: %(read)d of %(due)d edits were read.")
        return notice % {"read": analysis.edits_read, "due": analysis.edits_due}
    if analysis.scored == analysis.expected:
        return _("Incomplete: this run has not reached its end.")
    notice = _("Incomplete: %(scored)d of %(expected)d cells were scored. The others are in no mean.")
    return notice % {"scored": analysis.scored, "expected": analysis.expected}


def _build_summary_blocks(analysis: RunAnalysis) -> list[Block]:
    lead = Paragraph(redact_addresses(build_headline(analysis), _("[link]")), "lead")
    if not analysis.scored or analysis.awaits_final_score:
        return [lead]
    overall, first, last = (
        analysis.overall,
        *(analysis.by_version[analysis.judged[index].label] for index in (0, -1)),
    )
    cards = (
        [Figure(_("Final score"), _format_mean_score(overall), _describe_cell_count(overall))]
        if overall.scored
        else []
    )
    if (
        analysis.steps
        and first.scored
        and analysis.judged[-1] is analysis.final
        and analysis.judged[0].position == 0
    ):
        note = _("Against %(score)s for the final one, on the same %(cells)d cells")
        note %= {"score": format_number(last.score), "cells": first.scored}
        cards.append(Figure(_("First version"), _format_mean_score(first), note))
    if not (elements := sum(not sample.is_page for sample in analysis.samples)):
        return [lead, KeyFigures(cards)]
    sampled = _("Out of %(elements)d in the content") % {
        "elements": len(extract_texts(analysis.versions[-1].content))
    }
    return [lead, KeyFigures([*cards, Figure(_("Elements sampled"), str(elements), sampled)])]


def _format_mean_score(mean: MeanScore) -> str:
    return f"{format_number(mean.score)} / 10"


def _describe_cell_count(mean: MeanScore) -> str:
    return _("On %(scored)d of %(expected)d cells") % {"scored": mean.scored, "expected": mean.expected}


def _build_step_blocks(analysis: RunAnalysis) -> list[Block]:
    if not (analysis.rows and analysis.validation.judge):
        return []
    if not analysis.has_unjudged_edits:
        caption = _("Each edit was read as a blind pair, in both orders. One with an alert counts as worse.")
    else:
        caption = _("The edits of this run were not read. Only the free checks saw them.")
    blocks: list[Block] = [
        Heading(_("What each step did")),
        Chart(draw_effects_chart(analysis), caption),
        build_steps_table(analysis, with_cost=False),
    ]
    findings = [finding for step in analysis.rows for finding in _list_findings(step)]
    findings += filter(
        None, [*(describe_survival(analysis, step) for step in analysis.rows), *list_warnings(analysis)]
    )
    return [*blocks, Heading(_("Points to check")), Bullets(findings)] if findings else blocks


def format_client_alert(alert: Alert, is_from_text: bool) -> str:
    if alert.reason != JUDGE_REASON:
        return format_alert_line(alert, is_from_text)
    tag = describe_element(alert.tag, is_from_text)
    return _("%(kind)s, %(tag)s: seen by the judge.") % {"kind": ALERT_NAMES[alert.kind], "tag": tag}


def _list_findings(step: StepAnalysis) -> list[str]:
    alerts = [format_client_alert(alert, step.version.validation.is_from_text) for alert in step.alerts]
    if (omitted_count := len(alerts) - MAX_ALERTS_PER_STEP) > 1:
        alerts[MAX_ALERTS_PER_STEP:] = [_("%(n)d more alerts.") % {"n": omitted_count}]
    return [
        f"{step.version.title} — {sanitize_excerpt(finding, 240)}"
        for finding in (*alerts, *list_step_notes(step))
    ]


def _build_reference_blocks(analysis: RunAnalysis) -> list[Block]:
    return (
        [Heading(_("Agreement with the reference")), build_reference_table(analysis)]
        if analysis.reference
        else []
    )


def _build_version_blocks(analysis: RunAnalysis) -> list[Block]:
    if not any(mean.scored for mean in analysis.by_version.values()):
        return []
    rubrics = analysis.rubrics if len(analysis.rubrics) <= MAX_CRITERIA_IN_COLUMNS else []
    rows = [
        [
            f"{version.label} {version.title}",
            *(format_number(mean.breakdown[rubric.key]) for rubric in rubrics),
            *(format_number(mean.score), f"{mean.scored} / {mean.expected}"),
        ]
        for version, mean in zip(analysis.judged, analysis.by_version.values(), strict=True)
    ]
    return [
        Heading(_("Mean score by version")),
        Chart(draw_means_chart(analysis), _("Means cover the cells scored in every version.")),
        Table(
            [
                _("Version"),
                *(sanitize_excerpt(column_rubric.name, 14) for column_rubric in rubrics),
                _("Mean"),
                _("Cells"),
            ],
            rows,
        ),
    ]


def _build_sample_blocks(analysis: RunAnalysis) -> list[Block]:
    if not (analysis.final and analysis.overall.scored):
        return []
    rows = [_build_sample_row(analysis, sample) for sample in analysis.samples[:MAX_SAMPLES]]
    blocks: list[Block] = [
        Heading(_("The final version, element by element")),
        Table([_("Text"), _("Element"), _("Kind"), _("Score")], rows, "lllr"),
    ]
    if len(analysis.samples) > MAX_SAMPLES:
        note = _("The first %(shown)d of %(all)d elements. The means are not limited to these.")
        blocks.append(Paragraph(note % {"shown": MAX_SAMPLES, "all": len(analysis.samples)}, "note"))
    return blocks


def _build_sample_row(analysis: RunAnalysis, sample: Sample) -> list[str]:
    final = analysis.scored_versions[-1]
    score = format_number(analysis.compute_element_score(sample.element, -1))
    scored = sum((sample.element, criterion) in final.scores for criterion in analysis.weights)
    expected_count = len(analysis.get_rubrics(sample.element))
    if 0 < scored < expected_count:
        score += " " + _("(%(scored)d of %(all)d criteria)") % {"scored": scored, "all": expected_count}
    text = sanitize_excerpt(final.get_text(sample.element), 130)
    return [
        text,
        sanitize_excerpt(describe_element(sample.tag, analysis.validation.is_from_text), 24),
        str(SAMPLE_KIND_NAMES[sample.kind]),
        score,
    ]


def _build_method_blocks(analysis: RunAnalysis) -> list[Block]:
    validation = analysis.validation
    if not validation.judge:
        return []
    criteria = [
        sanitize_excerpt(rubric.name, 80)
        + (f" ×{format_number(rubric.weight)}" if rubric.weight != 1 else "")
        for rubric in analysis.rubrics
    ]
    rows = [
        (_("Judge"), f"{analysis.judge.label}. {analysis.judge.caveat}"),
        (
            _("Scope"),
            f"{describe_scope(analysis)}. " + _("A cell is one element, in one version, on one criterion."),
        ),
        (_("Keyword"), sanitize_excerpt(validation.brief.get("keyword", ""), 120)),
        (_("Criteria"), ", ".join(criteria)),
    ]
    limits = _(
        "Scores run from 0 to 10. Intervals are at 95 percent, corrected for the number of steps. "
        "These results hold for this content, and may differ on another."
    )
    return [
        Heading(_("How it was scored")),
        Table([], [row for row in rows if row[1]], "ll"),
        Paragraph(limits, "note"),
    ]
