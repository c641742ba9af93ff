"""The report of a study, and its document for the team."""

from collections.abc import Iterator, Sequence

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from evaluations.models import Study
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.gate import list_gate_failures
from evaluations.studies.highlights import Highlights, load_highlights
from evaluations.studies.reports import messages
from evaluations.studies.reports.client_document import build_client_document
from evaluations.studies.reports.rows import iter_study_rows
from evaluations.studies.reports.serializers import serialize_study
from evaluations.studies.reports.tables import build_iterations_table, build_steps_table
from evaluations.studies.steps import StudyStep
from validations.jobs.control import explain_status
from validations.rendering.document import Block, Bullets, Document, Heading, Paragraph
from validations.rendering.flags import get_flag_notice
from validations.rendering.numbers import format_names
from validations.rendering.report import Audience, Report
from validations.rendering.spreadsheet import CsvValue
from validations.reports.messages import describe_cost, format_alert_line
from validations.reports.serializers import JsonObject

MAX_LINE_LENGTH = 300


class StudyReport(Report):
    job: Study

    def __init__(self, job: Study) -> None:
        self.job, self.analysis = job, StudyAnalysis(job)

    @property
    def is_exportable(self) -> bool:
        return self.job.is_concluded

    def get_file_name(self) -> str:
        return f"{self.job.workflow.name[:60]}-{self.format_timestamp()}"

    def build_document(self, audience: Audience) -> Document:
        if audience is Audience.CLIENT:
            return build_client_document(StudyAnalysis(self.job))  # it redacts the step names of its argument
        return _build_team_document(self.analysis)

    def build_json(self) -> JsonObject:
        return serialize_study(self.analysis)

    def iter_rows(self) -> Iterator[Sequence[CsvValue]]:
        return iter_study_rows(self.analysis)

    def get_gate_failures(self) -> list[str] | None:
        return list_gate_failures(self.analysis)


def _build_team_document(analysis: StudyAnalysis) -> Document:
    study = analysis.study
    subtitle = f"{study} · {analysis.judge.label}"
    blocks: list[Block] = [Paragraph(messages.build_headline(analysis), "lead")]
    if study.is_concluded and analysis.steps:
        highlights = load_highlights(study)
        subtitle += f" · {messages.describe_scope(analysis)}"
        blocks += [Paragraph(warning, "warning") for warning in messages.list_warnings(analysis)]
        blocks.append(build_steps_table(analysis))
        for step in analysis.steps:
            details = [
                messages.describe_step(analysis, step),
                *_list_alert_lines(analysis, step, highlights[step.position]),
            ]
            blocks += [Heading(f"{step.name} · {messages.get_recommendation_label(step)}"), Bullets(details)]
            if step.is_judged and step.iterations:
                blocks.append(build_iterations_table(step))
    return Document(
        title=_("Study of %(workflow)s") % {"workflow": study},
        subtitle=subtitle,
        blocks=blocks,
        notice=get_flag_notice(study),
        footer=describe_cost(analysis.cost),
        status=explain_status(study),
    )


def _list_alert_lines(analysis: StudyAnalysis, step: StudyStep, highlights: Highlights) -> list[str]:
    unsure_projects = [slug for slug in step.alerted_projects if slug not in step.sure_alert_projects]
    slugs_by_message = {
        _("Sure alerts: %(projects)s."): step.sure_alert_projects,
        _("Alerts to check: %(projects)s."): unsure_projects,
    }
    lines = [line % {"projects": format_names(slugs)} for line, slugs in slugs_by_message.items() if slugs]
    lines += [
        f"{highlight.project} · {format_alert_line(alert, analysis.study.is_from_text)}"
        for highlight in highlights.worst
        for alert in highlight.judged.alerts[:1]
    ]
    return [Truncator(line).chars(MAX_LINE_LENGTH) for line in lines]
