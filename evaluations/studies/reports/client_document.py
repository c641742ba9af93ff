"""Builds a study's document for a client.

It excludes costs, errors and the judge's justifications, which could quote a prompt or a personality.
"""

from dataclasses import replace

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.highlights import Highlight, load_highlights
from evaluations.studies.reports import messages, tables
from evaluations.studies.reports.diagram import draw_pipeline
from validations.rendering.document import Block, Chart, Document, Heading, Paragraph, Table
from validations.rendering.flags import get_flag_notice
from validations.rendering.labels import build_distinct_labels
from validations.reports.client_document import format_client_alert, sanitize_excerpt

MAX_PROJECTS, MAX_HEATMAP_STEPS = 100, 8
MAX_QUOTE_LENGTH = 320
CONTEXT_LENGTH = 60  # characters quoted before the first difference


def build_client_document(analysis: StudyAnalysis) -> Document:
    study = analysis.study
    analysis.steps = [replace(step, name=sanitize_excerpt(step.name, 80)) for step in analysis.steps]
    day = date_format(timezone.localdate(study.created_at))
    incomplete_notice = _("Incomplete: some runs have no full result.") if study.is_resumable else ""
    return Document(
        title=_("Study of %(workflow)s") % {"workflow": sanitize_excerpt(str(study), 80)},
        subtitle=f"{messages.describe_scope(analysis)} · {day}",
        blocks=[
            *_build_summary_blocks(analysis),
            *_build_diagram(analysis),
            *_build_effect_blocks(analysis),
            *_build_highlight_blocks(analysis),
            *_build_heatmap_blocks(analysis),
            *_build_method_blocks(analysis),
        ],
        notice=f"{get_flag_notice(study)} {incomplete_notice}".strip(),
        footer=f"{analysis.judge.label} · {messages.describe_scope(analysis)}",
    )


def _build_summary_blocks(analysis: StudyAnalysis) -> list[Block]:
    rows = [
        [
            step.name,
            messages.get_recommendation_label(step),
            messages.describe_step(analysis, step, with_cost=False),
        ]
        for step in analysis.steps
    ]
    return [
        Paragraph(messages.build_headline(analysis), "lead"),
        *(
            Paragraph(sanitize_excerpt(warning, 600), "warning")
            for warning in messages.list_warnings(analysis)
        ),
        Table([_("Step"), _("Recommendation"), _("Why")], rows, "lll", (2, 2.4, 6)),
    ]


def _build_diagram(analysis: StudyAnalysis) -> list[Block]:
    return [Heading(_("The pipeline")), Chart(draw_pipeline(analysis))] if len(analysis.steps) > 1 else []


def _build_effect_blocks(analysis: StudyAnalysis) -> list[Block]:
    if not analysis.steps:
        return []
    chart = (
        [Chart(tables.draw_effects_chart(analysis), str(messages.EFFECT_EXPLANATION))]
        if analysis.has_enough_projects
        else []
    )
    table = tables.build_steps_table(analysis, with_cost=False)
    widths = [2 if column < 3 else 1.1 for column in range(len(table.header))]
    blocks: list[Block] = [Heading(_("What each step did")), *chart, replace(table, widths=widths)]
    for step in analysis.judged_steps:
        if step.iterations:
            blocks += [
                Heading(_("“%(step)s”, by iteration") % {"step": step.name}),
                tables.build_iterations_table(step),
            ]
    return blocks


def _build_highlight_blocks(analysis: StudyAnalysis) -> list[Block]:
    blocks: list[Block] = []
    highlights = load_highlights(analysis.study)
    for step in analysis.steps:
        step_highlights = highlights[step.position]
        groups = {
            _("“%(step)s”: its worst edits"): step_highlights.worst,
            _("“%(step)s”: its best edits"): step_highlights.best,
        }
        for title, edits in groups.items():
            if edits:
                table = Table(
                    [_("Project"), _("Before"), _("After")],
                    list(map(_build_edit_row, edits)),
                    "lll",
                    (2, 5, 5),
                )
                blocks += [Heading(title % {"step": step.name}), table]
                blocks += [
                    Paragraph(
                        sanitize_excerpt(
                            f"{highlight.project} · {format_client_alert(alert, analysis.study.is_from_text)}",
                            280,
                        ),
                        "note",
                    )
                    for highlight in edits
                    for alert in highlight.judged.alerts[:1]
                ]
    return blocks


def _build_edit_row(highlight: Highlight) -> list[str]:
    """Return a table row. Both texts start shortly before their first difference, so that truncation keeps it."""
    edit = highlight.judged.edit
    before, after = sanitize_excerpt(edit.before, 10**6), sanitize_excerpt(edit.after, 10**6)
    common_length = next(
        (index for index, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None
    )
    common_length = min(len(before), len(after)) if common_length is None else common_length
    start = before.rfind(" ", 0, max(0, common_length - CONTEXT_LENGTH)) + 1
    texts = [
        ("… " if start else "") + sanitize_excerpt(text[start:], MAX_QUOTE_LENGTH) for text in (before, after)
    ]
    return [sanitize_excerpt(highlight.project, 30), *texts]


def _build_heatmap_blocks(analysis: StudyAnalysis) -> list[Block]:
    if not 0 < len(analysis.judged_steps) <= MAX_HEATMAP_STEPS:
        return []
    rows = []
    for slug in tables.sort_projects_by_harm(analysis)[:MAX_PROJECTS]:
        cells = [tables.build_heatmap_cell(step, slug) for step in analysis.judged_steps]
        rows.append(
            [sanitize_excerpt(slug, 40), *(f"{cell.text} !" if cell.alerts else cell.text for cell in cells)]
        )
    note = _("“!” marks an alert, and “–” a project that the step did not edit.")
    if len(analysis.projects) > MAX_PROJECTS:
        note += " " + _("These are the %(n)d most harmed projects.") % {"n": MAX_PROJECTS}
    labels = build_distinct_labels((step.name for step in analysis.steps), 16)
    header = [_("Project"), *(labels[step.name] for step in analysis.judged_steps)]
    return [Heading(_("Project by project")), Table(header, rows), Paragraph(note, "note")]


def _build_method_blocks(analysis: StudyAnalysis) -> list[Block]:
    method = _(
        "Each edit was read as a blind pair, in both orders, and one with an alert counts as worse. "
        "Each project counts once. These results hold for content like this, and may differ on another."
    )
    judge = f"{analysis.judge.label}. {analysis.judge.caveat}"
    return [Heading(_("How it was judged")), Paragraph(judge), Paragraph(method, "note")]
