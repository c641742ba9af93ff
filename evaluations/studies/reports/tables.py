"""A study's tables, chart and heatmap, shared by the page, the PDF, the terminal and Markdown."""

from typing import NamedTuple
from uuid import UUID

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.pooled import PooledStatistics, StepResult
from evaluations.studies.reports.messages import format_seconds, get_recommendation_label
from evaluations.studies.steps import Recommendation, StudyStep
from validations.domain.roles import Role
from validations.rendering.charts import IntervalRow, draw_interval_chart
from validations.rendering.document import Table
from validations.rendering.numbers import NO_VALUE, format_dollars, format_number, format_signed

TONES: dict[Recommendation | None, str] = {Recommendation.FIX: "poor", Recommendation.KEEP: "good"}


class HeatmapCell(NamedTuple):
    """The result of one step on one project."""

    tone: str
    text: str
    alerts: int
    run: UUID | None  # the project's worst run for this step
    position: int


def build_steps_table(analysis: StudyAnalysis, *, with_cost: bool = True) -> Table:
    """Return a table with a row for each step. Empty columns are omitted."""
    steps = analysis.steps
    columns = {
        _("Step"): [step.name for step in steps],
        _("Recommendation"): list(map(get_recommendation_label, steps)),
        _("Effect"): list(map(format_step_effect, steps)),
        _("Coverage"): [_format_coverage(analysis, step) for step in steps],
        _("Projects helped"): [_format_count(step, step.pooled.helped) for step in steps],
        _("Projects hurt"): [_format_count(step, step.pooled.hurt) for step in steps],
        _("Projects alerted"): [_format_count(step, step.pooled.alerted) for step in steps],
        _("Projects repaired"): [str(step.pooled.repaired or NO_VALUE) for step in steps],
        _("Edits"): [_format_count(step, step.edits) for step in steps],
        _("Agreement with the reference"): list(map(_format_agreement, steps)),
    }
    if with_cost:
        columns[_("Cost a run")] = [
            NO_VALUE if step.usd is None else format_dollars(step.usd) for step in steps
        ]
        columns[_("Duration")] = [
            NO_VALUE if step.seconds is None else format_seconds(step.seconds) for step in steps
        ]
    visible_columns = {name: cells for name, cells in columns.items() if set(cells) != {NO_VALUE}}
    return Table(
        list(visible_columns),
        list(zip(*visible_columns.values(), strict=True)),
        "ll" + "r" * (len(visible_columns) - 2),
    )


def build_iterations_table(step: StudyStep) -> Table:
    header = [
        _("Iteration"),
        _("Recommendation"),
        _("Effect"),
        _("Projects"),
        _("Projects helped"),
        _("Projects hurt"),
    ]
    rows = [
        [
            str(number),
            get_recommendation_label(iteration),
            format_step_effect(iteration),
            *map(str, (len(iteration.projects), iteration.pooled.helped, iteration.pooled.hurt)),
        ]
        for number, iteration in enumerate(step.iterations, 1)
    ]
    return Table(header, rows, "llrrrr")


def _format_coverage(analysis: StudyAnalysis, step: StudyStep) -> str:
    """Return no value if every step ran on every project, which leaves the column out."""
    is_full = all(len(other.projects) == len(analysis.projects) for other in analysis.steps)
    return NO_VALUE if is_full else f"{len(step.projects)} / {len(analysis.projects)}"


def _format_count(step: StudyStep, count: int) -> str:
    return str(count) if step.by_project else NO_VALUE


def _format_agreement(step: StudyStep) -> str:
    if not (pooled := step.reference):
        return NO_VALUE
    return f"{format_number(pooled.f1, 2)} ({format_signed(pooled.delta)})"


def format_signed_percent(share: float | None) -> str:
    return NO_VALUE if share is None else _("%(value)s%%") % {"value": format_signed(100 * share, 0)}


def format_step_effect(step: StudyStep) -> str:
    """Return the pooled effect of `step`, or NO_VALUE if it has none, as with too few projects."""
    return format_effect(step.pooled) if _has_effect(step) else NO_VALUE


def _has_effect(step: StudyStep) -> bool:
    return (
        step.role is Role.REWRITE
        and step.pooled.has_enough_projects
        and bool(step.edits)
        and step.pooled.effect.delta is not None
    )


def format_effect(pooled: PooledStatistics) -> str:
    effect = pooled.effect
    if effect.low is None or effect.high is None:
        return format_signed_percent(effect.delta) if pooled.has_enough_projects else NO_VALUE
    bounds = {"low": format_signed(100 * effect.low, 0), "high": format_signed(100 * effect.high, 0)}
    return f"{format_signed_percent(effect.delta)} ({_('%(low)s to %(high)s') % bounds})"


def draw_effects_chart(analysis: StudyAnalysis) -> SafeString:
    rows = []
    for step in analysis.judged_steps:
        effect = step.pooled.effect
        delta, low, high = (value and 100 * value for value in (effect.delta, effect.low, effect.high))
        if _has_effect(step):
            rows.append(
                IntervalRow(
                    step.name,
                    delta,
                    low,
                    high,
                    TONES.get(step.recommendation, "neutral"),
                    format_signed_percent(effect.delta),
                )
            )
        else:
            rows.append(IntervalRow(step.name, None, note=NO_VALUE))
    return draw_interval_chart(rows, title=_("Each step’s effect, with its interval"))


def sort_projects_by_harm(analysis: StudyAnalysis) -> list[str]:
    """Return the project slugs, ordered by sure alerts, then alerts, then negative effect."""

    def compute_sort_key(slug: str) -> tuple[float, float, float]:
        results = [step.by_project[slug] for step in analysis.steps if slug in step.by_project]
        return (
            -sum(result.sure for result in results),
            -sum(result.alerted for result in results),
            sum(min(0, result.net) for result in results),
        )

    return sorted(analysis.projects, key=compute_sort_key)


def build_heatmap_cell(step: StudyStep, slug: str) -> HeatmapCell:
    result, rows = step.by_project.get(slug), step.rows_by_project.get(slug, [])
    if not result or not any(row.edits for row in rows):
        return HeatmapCell("", NO_VALUE, 0, None, step.position)
    worst = max(rows, key=lambda row: (row.alerts, row.worse - row.better))
    text = (
        format_signed_percent(result.net)
        if result.tally.judged
        else "0"
        if step.role is Role.DRAFT and not result.alerted
        else "?"
    )
    return HeatmapCell(_get_tone(result), text, worst.alerts, worst.run, worst.position)


def _get_tone(result: StepResult) -> str:
    if result.hurt:
        return "poor"
    if result.alerted:
        return "fair"
    return "good" if result.helped else ""
