"""The report of a campaign, and its documents. Each states its scope and its measure."""

from collections.abc import Iterator, Sequence
from itertools import batched

from django.utils.formats import date_format
from django.utils.timezone import localtime
from django.utils.translation import gettext as _

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.comparisons import explain_paired_difference
from evaluations.campaigns.coverage import Coverage
from evaluations.campaigns.reports import charts, findings, messages, tables
from evaluations.campaigns.reports.as_json import serialize_report
from evaluations.campaigns.reports.as_rows import iter_campaign_rows
from evaluations.campaigns.reports.failures import list_gate_failures
from evaluations.models import Campaign
from validations.jobs.control import explain_status
from validations.rendering.document import (
    Block,
    Bullets,
    Chart,
    Document,
    Heading,
    Paragraph,
    Table,
)
from validations.rendering.flags import get_flag_notice
from validations.rendering.report import Audience, Report
from validations.rendering.spreadsheet import CsvValue
from validations.rendering.terminal import format_table_lines, remove_control_characters
from validations.reports.serializers import JsonObject

# What fits on a page.
MAX_CHART_ROWS = 20
MAX_TABLE_COLUMNS = 8


class CampaignReport(Report):
    job: Campaign

    def __init__(self, analysis: CampaignAnalysis) -> None:
        """`analysis` holds the reader's choices, such as the workflows to compare."""
        self.job, self.analysis = analysis.campaign, analysis

    @property
    def is_exportable(self) -> bool:
        return self.analysis.is_ready

    def get_file_name(self) -> str:
        return f"{_('not comparable')} {self.job}" if self.analysis.full_coverage else str(self.job)

    def build_document(self, audience: Audience) -> Document:
        build = _build_client_document if audience is Audience.CLIENT else _build_team_document
        return build(self.analysis)

    def build_json(self) -> JsonObject:
        return serialize_report(self.analysis)

    def iter_rows(self) -> Iterator[Sequence[CsvValue]]:
        return iter_campaign_rows(self.analysis)

    def get_gate_failures(self) -> list[str] | None:
        """Evaluate the gate on all the workflows, whichever the reader chose to compare."""
        if not self.job.gate:
            return None
        is_filtered = self.analysis.full_coverage or self.analysis.names != self.analysis.all_names
        analysis = CampaignAnalysis(self.job) if is_filtered else self.analysis
        return list_gate_failures(analysis, self.job.gate) if analysis.is_ready else []


def format_coverage(coverage: Coverage) -> str:
    header = [_("Workflow"), _("Coverage"), _("Common without it")]
    total = len(coverage.projects)
    rows = [
        [column.name, f"{column.coverage}/{total}", str(column.common_count_without)]
        for column in coverage.columns
    ]
    lines = [*format_table_lines(Table(header, rows)), "", *messages.describe_coverage(coverage)]
    return "\n".join(map(remove_control_characters, lines))


def _build_summary(analysis: CampaignAnalysis) -> list[Block]:
    return [
        Paragraph(findings.build_headline(analysis), "lead"),
        *map(Paragraph, findings.build_outlook(analysis)),
        *(Paragraph(warning, "warning") for warning in findings.list_warnings(analysis)),
    ]


def _format_notice(analysis: CampaignAnalysis) -> str:
    notices = [
        get_flag_notice(analysis.campaign),
        str(messages.NOT_COMPARABLE) if analysis.full_coverage else "",
    ]
    return " ".join(filter(None, notices))


def _build_team_document(analysis: CampaignAnalysis) -> Document:
    blocks = _build_summary(analysis)
    if analysis.is_ready:
        blocks += filter(
            None,
            [
                tables.build_leaderboard_table(analysis),
                tables.build_alerts_table(analysis),
                tables.build_slices_table(analysis),
            ],
        )
    for value, leaderboard in analysis.slices.items():
        blocks += [
            Heading(messages.get_slice_label(value)),
            tables.build_leaderboard_table(analysis, leaderboard),
        ]
    return Document(
        title=analysis.campaign.name,
        blocks=blocks,
        notice=_format_notice(analysis),
        footer="\n".join(messages.describe_scope(analysis)),
        status=explain_status(analysis.campaign),
    )


def _build_client_document(analysis: CampaignAnalysis) -> Document:
    campaign = analysis.campaign
    blocks: list[Block] = [
        *_build_summary(analysis),
        Heading(_("Full coverage") if analysis.full_coverage else _("Leaderboard")),
        *_split_wide_table(tables.build_leaderboard_table(analysis)),
        *(_iter_comparison_blocks(analysis) if analysis.is_ranked else ()),
        *_iter_slice_blocks(analysis),
        Heading(_("Scope")),
        Bullets(messages.describe_scope(analysis)),
    ]
    subtitle = date_format(localtime(campaign.created_at))
    return Document(campaign.name, subtitle, blocks, notice=_format_notice(analysis), footer=campaign.name)


def _split_wide_table(table: Table) -> list[Table]:
    """Return `table`, split in two if it exceeds MAX_TABLE_COLUMNS. Both parts keep the first column."""
    if len(table.header) <= MAX_TABLE_COLUMNS:
        return [table]
    split_index = MAX_TABLE_COLUMNS // 2
    first = Table(table.header[:split_index], [row[:split_index] for row in table.rows])
    header, *rows = ([row[0], *row[split_index:]] for row in (table.header, *table.rows))
    return [first, Table(header, rows)]


def _iter_comparison_blocks(analysis: CampaignAnalysis) -> Iterator[Block]:
    if chart := charts.render_cost_chart(analysis):
        yield Heading(_("Score against cost"))
        yield Chart(chart, str(charts.COST_CAPTION))
    if comparisons := analysis.get_paired_differences(analysis.against):
        yield Heading(_("Head to head with “%(name)s”") % {"name": analysis.against})
        for chart_rows in batched(comparisons, MAX_CHART_ROWS, strict=False):
            yield Chart(
                charts.render_differences_chart(analysis, list(chart_rows)), str(charts.DIFFERENCES_CAPTION)
            )
        yield tables.build_differences_table(analysis, comparisons)
        yield from (Paragraph(note, "note") for note in map(explain_paired_difference, comparisons) if note)
    if alerts := tables.build_alerts_table(analysis):
        yield Heading(_("Alerts against the source"))
        yield alerts
    if breakdown := analysis.scoreboard.build_breakdown(
        analysis.ordered_workflows, analysis.ranking.common_projects
    ):
        yield Heading(breakdown.title)
        yield breakdown.table


def _iter_slice_blocks(analysis: CampaignAnalysis) -> Iterator[Block]:
    if summary := tables.build_slices_table(analysis):
        yield Heading(_("Slices"))
        yield summary
        yield Paragraph(str(messages.SLICES_NOTE), "note")
    for value, leaderboard in analysis.slices.items():
        yield Heading(messages.get_slice_label(value))
        yield from _split_wide_table(tables.build_leaderboard_table(analysis, leaderboard))
