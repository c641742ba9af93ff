"""The report of a run, and its document for the team."""

from collections.abc import Iterator, Sequence
from itertools import chain

from django.utils.translation import gettext as _

from validations.analysis.results import RunAnalysis
from validations.analysis.steps import StepAnalysis
from validations.jobs.control import explain_status
from validations.models import Validation
from validations.rendering import numbers
from validations.rendering.document import Block, Bullets, Document, Heading, Paragraph
from validations.rendering.flags import get_flag_notice
from validations.rendering.report import Audience, Report
from validations.rendering.spreadsheet import CsvValue
from validations.reports import messages
from validations.reports.client_document import build_client_document
from validations.reports.elements import describe_element
from validations.reports.headline import build_headline
from validations.reports.rows import build_score_rows
from validations.reports.serializers import JsonObject, serialize_report
from validations.reports.tables import build_steps_table

MAX_FINDINGS = 10  # per step and kind of finding


class RunReport(Report):
    job: Validation

    def __init__(self, job: Validation) -> None:
        self.job, self.analysis = job, RunAnalysis(job)

    def get_file_name(self) -> str:
        return f"{self.job.project.slug[:40]}-{self.job.workflow.name[:40]}-{self.format_timestamp()}"

    def build_document(self, audience: Audience) -> Document:
        return (
            build_client_document(self.job)
            if audience is Audience.CLIENT
            else _build_team_document(self.analysis)
        )

    def build_json(self) -> JsonObject:
        return serialize_report(self.analysis)

    def iter_rows(self) -> Iterator[Sequence[CsvValue]]:
        header, rows = build_score_rows(self.analysis)
        return chain([header], rows)

    def get_gate_failures(self) -> list[str] | None:
        return messages.list_gate_failures(self.analysis) if self.job.gate else None


def _build_team_document(analysis: RunAnalysis) -> Document:
    run = analysis.validation
    blocks: list[Block] = [Paragraph(build_headline(analysis), "lead")]
    blocks += [Paragraph(warning, "warning") for warning in messages.list_warnings(analysis)]
    if analysis.rows:
        blocks.append(build_steps_table(analysis))
    for step in analysis.rows:
        if details := list(
            filter(None, [*_list_step_details(step), messages.describe_survival(analysis, step)])
        ):
            blocks += [Heading(f"{step.version.label} {step.version.title}"), Bullets(details)]
    return Document(
        title=_("Validation report"),
        subtitle=f"{run} · {analysis.judge.label}",
        blocks=blocks,
        notice=f"{get_flag_notice(run)} {run.flag}" if run.flag else "",
        footer="\n".join(_build_footer_lines(analysis)),
        status=explain_status(run),
    )


def _list_step_details(step: StepAnalysis) -> list[str]:
    is_from_text = step.version.validation.is_from_text
    # The worst are shown, in the order of the page.
    worst_alerts = sorted(step.alerts[:MAX_FINDINGS], key=lambda alert: alert.edit or 0)
    lines = _truncate_findings(
        [
            messages.format_alert_line(alert, is_from_text)
            for alert in worst_alerts + step.alerts[MAX_FINDINGS:]
        ]
    )
    lines += _truncate_findings(
        [
            _("Allowed: %(what)s") % {"what": messages.format_alert_line(finding, is_from_text)}
            for finding in step.allowed
        ]
    )
    if not step.alerts and (worst := step.worst_edit) and worst.reading:
        lines.append(
            _("Worst edit, %(tag)s: %(why)s")
            % {"tag": describe_element(worst.edit.tag, is_from_text), "why": worst.reading.justification}
        )
    return lines + messages.list_step_notes(step)


def _truncate_findings(lines: list[str]) -> list[str]:
    omitted_count = len(lines) - MAX_FINDINGS
    return (
        [*lines[:MAX_FINDINGS], _("And %(n)d more: see --json.") % {"n": omitted_count}]
        if omitted_count > 1
        else lines
    )


def _build_footer_lines(analysis: RunAnalysis) -> list[str]:
    validation, cost, lines = analysis.validation, analysis.cost, []
    if analysis.has_unjudged_edits:
        hint = _("Its edits were not read. To read them: validator resume %(uuid)s --read-edits")
        lines.append(hint % {"uuid": validation.uuid})
    if analysis.judge.is_llm and any(step.worst_edit for step in analysis.rows):
        lines.append(_("In the judge’s words, A is the text before and B the text after."))
    if notice := messages.get_reference_notice(analysis):
        lines.append(notice)
    if analysis.expected:
        scores = {
            "score": numbers.format_number(analysis.overall.score),
            "scored": analysis.scored,
            "expected": analysis.expected,
        }
        if analysis.awaits_final_score:
            lines.append(_("No final score yet. %(scored)d of %(expected)d cells scored.") % scores)
        else:
            lines.append(_("Final score %(score)s/10. %(scored)d of %(expected)d cells scored.") % scores)
    return [*lines, messages.describe_cost(cost)]
