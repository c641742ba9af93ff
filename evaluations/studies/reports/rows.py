"""A study as a table: one row for each step of each run, and one for each gap."""

from collections.abc import Iterator, Sequence
from itertools import chain

from django.utils.translation import gettext as _

from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.reports import messages
from validations.rendering.flags import get_flag_notice
from validations.rendering.spreadsheet import CsvValue
from validations.reports.serializers import round_optional


def iter_study_rows(analysis: StudyAnalysis) -> Iterator[Sequence[CsvValue]]:
    header = [
        _("Project"),
        _("Validation"),
        _("Step"),
        _("Recommendation"),
        _("Edits"),
        _("Better"),
        _("Same"),
    ]
    header += [_("Worse"), _("Alerts"), _("Sure alerts"), _("Agreement with the reference")]
    header += [_("Cost in dollars"), _("Seconds")]
    header += [_("Judge"), _("Note"), _("Role"), _("Errors"), _("Repairs")]
    return chain([header], list(_iter_data_rows(analysis, len(header))))


def _iter_data_rows(analysis: StudyAnalysis, column_count: int) -> Iterator[list[CsvValue]]:
    judge, flag = analysis.judge.label, get_flag_notice(analysis.study)
    advice = {step: messages.get_recommendation_label(step) for step in analysis.steps}
    for slug in analysis.projects:
        for step in analysis.steps:
            for row in step.rows_by_project.get(slug, ()):
                counts = [row.edits, row.better, row.same, row.worse, row.alerts, row.sure_alerts]
                cost_columns = [round_optional(row.usd, 6), round_optional(row.seconds, 3)]
                yield [
                    slug,
                    str(row.run),
                    step.name,
                    advice[step],
                    *counts,
                    round_optional(row.f1, 4),
                    *cost_columns,
                    judge,
                    flag,
                    *(row.role, row.alerted, row.repaired),
                ]
    for gap in analysis.gaps:
        run = str(gap.validation.uuid) if gap.validation else None
        yield [
            gap.project.slug,
            run,
            *[None] * (column_count - 7),
            judge,
            messages.describe_gap(gap),
            *[None] * 3,
        ]
