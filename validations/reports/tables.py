"""The tables of a run's report, shared by the page, the PDF and the terminal."""

from django.utils.translation import gettext as _

from validations.analysis.results import RunAnalysis
from validations.analysis.steps import StepAnalysis
from validations.domain.edits.effects import MAX_SCORE
from validations.rendering.document import Table
from validations.rendering.numbers import (
    NO_VALUE,
    format_dollars,
    format_interval,
    format_number,
    format_signed,
)
from validations.reports.messages import FIELD_OUTCOME_LABELS, get_verdict_label


def build_steps_table(analysis: RunAnalysis, *, with_cost: bool = True) -> Table:
    """Return a table with a row for each of `analysis.rows`. Empty columns are omitted."""
    steps = analysis.rows
    columns = {
        _("Step"): [f"{step.version.label} {step.version.title}" for step in steps],
        _("Verdict"): list(map(get_verdict_label, steps)),
        _("Better"): [_format_count(step, step.tally.better) for step in steps],
        _("Same"): [_format_count(step, step.tally.same) for step in steps],
        _("Worse"): [_format_count(step, step.tally.worse) for step in steps],
        _("Alerts"): [str(len(step.alerts)) if step.is_paired else NO_VALUE for step in steps],
        _("Repairs"): [str(len(step.repairs) or NO_VALUE) for step in steps],
        _("Sample’s score"): list(map(_format_score_change, steps)),
        _("Whole page’s score"): [format_signed(step.effect.whole_page_delta) for step in steps],
        _("Agreement with the reference"): list(map(_format_agreement, steps)),
        _("Words"): [format_signed(step.word_change, 0) for step in steps],
        _("Cost"): [
            NO_VALUE if step.version.usd is None else format_dollars(step.version.usd) for step in steps
        ],
        _("Duration"): list(map(_format_duration, steps)),
    }
    if not with_cost:
        del columns[_("Cost")]
    visible_columns = {name: cells for name, cells in columns.items() if set(cells) != {NO_VALUE}}
    return Table(
        list(visible_columns),
        list(zip(*visible_columns.values(), strict=True)),
        "ll" + "r" * (len(visible_columns) - 2),
    )


def _format_count(step: StepAnalysis, count: float) -> str:
    return str(count) if step.tally.judged and not step.is_draft else NO_VALUE


def _format_score_change(step: StepAnalysis) -> str:
    difference = step.effect.difference
    if difference.low is None or (difference.low, difference.high) == (
        -MAX_SCORE,
        MAX_SCORE,
    ):  # uninformative
        return format_signed(difference.delta)
    return f"{format_signed(difference.delta)} ({format_interval(difference)})"


def _format_agreement(step: StepAnalysis) -> str:
    if not (score := step.reference):
        return NO_VALUE
    return f"{format_number(score.f1, 2)} ({format_signed(score.delta, 2)})"


def _format_duration(step: StepAnalysis) -> str:
    seconds = step.version.duration
    return NO_VALUE if seconds is None else _("%(seconds)s s") % {"seconds": format_number(seconds)}


def build_reference_table(analysis: RunAnalysis) -> Table:
    header = [_("Version"), _("Agreement"), *map(str, FIELD_OUTCOME_LABELS.values())]
    rows = [
        [
            f"{version.label} {version.title}",
            format_number(score.f1, 2),
            *(str(score.counts.get(outcome, 0)) for outcome in FIELD_OUTCOME_LABELS),
        ]
        for version in analysis.shown_versions
        if (score := analysis.reference.get(version.position))
    ]
    return Table(header, rows)
