"""A report's scores as a table of typed values, for CSV and Google Sheets."""

from collections.abc import Iterator
from itertools import chain

from django.utils.translation import gettext as _

from validations.analysis.cell_scores import CellScore
from validations.analysis.results import RunAnalysis
from validations.domain.content.tags import classify_tag
from validations.models.run import PAGE_TAG, SAMPLE_KIND_NAMES
from validations.rendering.spreadsheet import CsvValue
from validations.reports.alerts import ALERT_NAMES, describe_alert
from validations.reports.messages import FIELD_OUTCOME_LABELS, get_judge_label
from validations.reports.serializers import round_optional


def build_score_rows(analysis: RunAnalysis) -> tuple[list[str], Iterator[list[CsvValue]]]:
    """Return a header, and a row for each expected cell. An unscored cell has None and the reason.

    A row for each alert follows, with no criterion and no score.
    """
    validation = analysis.validation
    header = [
        *(_("Version"), _("Step"), _("Element"), _("Kind"), _("Criterion"), _("Weight"), _("Score")),
        *(_("Justification"), _("Why unscored"), _("Text")),
        *(_("Workflow"), _("Project"), _("Judge"), _("Scope"), _("Status"), _("Validation"), _("Flag")),
        _("Alert"),
    ]
    run_columns: list[CsvValue] = [
        *(str(validation.workflow), validation.project.slug, get_judge_label(validation.judge)),
        *(describe_scope(analysis), validation.get_status_display(), str(validation.uuid), validation.flag),
    ]
    scores = (
        [*cell, *run_columns, ""] for cell in chain(_iter_cell_rows(analysis), _iter_reference_rows(analysis))
    )
    alerts = ([*columns, *run_columns, alert] for columns, alert in _iter_alert_rows(analysis))
    rows = chain(scores, alerts)
    blank: list[CsvValue] = [None] * (len(header) - len(run_columns) - 1)
    first = next(rows, [*blank, *run_columns, ""])  # a run with no cell still gets a row of metadata
    return header, chain([first], rows)


def describe_scope(analysis: RunAnalysis) -> str:
    parts = [_("%(preset)s preset") % {"preset": analysis.validation.get_preset_display()}]
    if analysis.rubrics:
        cells = {"scored": analysis.scored, "expected": analysis.expected}
        parts.append(_("%(scored)d of %(expected)d cells scored") % cells)
    if analysis.edits_total:
        parts.append(
            _("%(read)d of %(total)d edits read")
            % {"read": analysis.edits_read, "total": analysis.edits_total}
        )
    return ", ".join(parts)


def _iter_alert_rows(analysis: RunAnalysis) -> Iterator[tuple[list[CsvValue], str]]:
    for step in analysis.rows:
        for alert in step.alerts:
            kind = "page" if alert.tag == PAGE_TAG else classify_tag(alert.tag)
            location = [step.version.label, step.version.title, alert.tag, str(SAMPLE_KIND_NAMES[kind])]
            yield [*location, "", None, None, describe_alert(alert), "", ""], str(ALERT_NAMES[alert.kind])


def _iter_cell_rows(analysis: RunAnalysis) -> Iterator[list[CsvValue]]:
    for version in analysis.judged:
        for sample in analysis.samples:
            if text := analysis.get_text(sample.element, version.position):
                location = (version.label, version.title, sample.tag, str(SAMPLE_KIND_NAMES[sample.kind]))
                for rubric in analysis.get_rubrics(sample.element):
                    cell_score = analysis.cell_scores[version.position].get((sample.element, rubric.key))
                    yield [*location, rubric.name, rubric.weight, *_build_score_columns(cell_score), text]


def _iter_reference_rows(analysis: RunAnalysis) -> Iterator[list[CsvValue]]:
    """Yield each version's agreement with the reference. It has no weight: it uses another scale and is in no mean."""
    criterion = _("Agreement with the reference (0 to 1)")
    for position, score in analysis.reference.items():
        version = analysis.versions[position]
        location = (version.label, version.title, PAGE_TAG, str(SAMPLE_KIND_NAMES["page"]))
        mismatches = "; ".join(
            f"{mismatch.path} ({FIELD_OUTCOME_LABELS[mismatch.outcome].lower()})" for mismatch in score.faults
        )
        yield [*location, criterion, None, round_optional(score.f1, 4), mismatches, "", ""]


def _build_score_columns(cell_score: CellScore | None) -> list[CsvValue]:
    if cell_score is None:
        return [None, "", _("Not judged")]
    return [
        round_optional(cell_score.score),
        cell_score.justification,
        cell_score.error if cell_score.score is None else "",
    ]
