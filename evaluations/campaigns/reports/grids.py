"""One page of the coverage matrix or of the heat map, ready for their shared template."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.coverage import CellResult, CellState, Coverage
from evaluations.campaigns.measures.reference import FieldCounts
from validations.models import Job
from validations.rendering.labels import build_distinct_labels
from validations.rendering.numbers import NO_VALUE, format_number

STATE_SYMBOLS = {
    CellState.DONE: "✓",
    CellState.FAILED: "✕",
    CellState.RUNNING: "…",
    CellState.NEVER: "○",
    CellState.OUTDATED: "↻",
}
SHADE_COUNT = 5
MAX_HEADING_LENGTH = 32
MAX_HORIZONTAL_HEADINGS = 7  # with more columns than this, headings are vertical


@dataclass(frozen=True)
class GridCell:
    text: str
    style: str
    label: str = ""  # the accessible name, when the text is a symbol
    url: str = ""

    @property
    def html(self) -> SafeString:
        if self.label:
            content = format_html(
                '<span role="img" aria-label="{0}" title="{0}">{1}</span>', self.label, self.text
            )
        else:
            content = format_html("{}", self.text)
        return format_html('<a href="{}">{}</a>', self.url, content) if self.url else content


@dataclass(frozen=True)
class Grid:
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[GridCell]]]

    @property
    def headings(self) -> list[tuple[str, str]]:
        """Each column's name, and its short form."""
        short = build_distinct_labels(self.columns, MAX_HEADING_LENGTH)
        return [(name, short[name]) for name in self.columns]

    @property
    def is_wide(self) -> bool:
        return len(self.columns) > MAX_HORIZONTAL_HEADINGS


def build_coverage_legend() -> list[GridCell]:
    return [GridCell(STATE_SYMBOLS[state], f"state-{state}", str(state.label)) for state in CellState]


def build_coverage_grid(coverage: Coverage, projects: Iterable[int]) -> Grid:
    labels = {state: str(state.label) for state in CellState}
    columns = coverage.columns_by_coverage
    results = {project: [coverage.get_result(c.workflow, project) for c in columns] for project in projects}
    urls = _get_report_urls(
        {result.validation for project_results in results.values() for result in project_results}
    )

    def build_cell(result: CellResult) -> GridCell:
        return GridCell(
            STATE_SYMBOLS[result.state],
            f"state-{result.state}",
            str(result.change.label) if result.change else labels[result.state],
            urls.get(result.validation, ""),
        )

    rows = [
        (coverage.projects[project], list(map(build_cell, project_results)))
        for project, project_results in results.items()
    ]
    return Grid([column.name for column in columns], rows)


def _get_report_urls(runs: set[int | None]) -> dict[int | None, str]:
    uuids = Job.objects.filter(pk__in=list(filter(None, runs))).values_list("pk", "uuid")
    return {pk: reverse("report", args=[uuid]) for pk, uuid in uuids}


def sort_common_projects_first(analysis: CampaignAnalysis) -> list[int]:
    common = set(analysis.ranking.common_projects)
    return sorted(analysis.projects, key=lambda project: project not in common)


def build_heatmap(analysis: CampaignAnalysis, projects: Sequence[int]) -> Grid:
    """Return the heat map of `projects`. Darker is better; scores outside the comparison are not shaded."""
    shaded = analysis.scoreboard.full_scores if analysis.full_coverage else analysis.ranking.scores
    values = sorted(score for scores in shaded.values() for score in scores.values()) or [0]
    # The extremes are left out of the scale, or one outlier would give all the rest the same shade.
    low, high = values[len(values) // 20], values[-1 - len(values) // 20]
    low = min(low, high - analysis.measure.min_heatmap_range)
    links, gap_label = _get_entry_urls(analysis, projects), _("No score")

    def build_cell(name: str, project: int) -> GridCell:
        url = links.get((name, project), "")
        if (score := shaded[name].get(project)) is not None:
            share = min(max((score - low) / (high - low), 0), 1) if high > low else 0.5
            shade = round((1 - share if analysis.campaign.lower_is_better else share) * (SHADE_COUNT - 1))
            return GridCell(format_number(score, analysis.decimals), f"shade-{shade}", url=url)
        if (score := analysis.scoreboard.full_scores[name].get(project)) is not None:
            return GridCell(f"({format_number(score, analysis.decimals)})", "apart", url=url)
        return GridCell(NO_VALUE, "apart", gap_label, url)

    names = analysis.ordered_workflows
    return Grid(
        names,
        [
            (analysis.projects[project_id], [build_cell(name, project_id) for name in names])
            for project_id in projects
        ],
    )


def _get_entry_urls(analysis: CampaignAnalysis, projects: Sequence[int]) -> dict[tuple[str, int], str]:
    entries = analysis.scoreboard.entries.filter(project__in=projects, validation__isnull=False)
    return {
        (analysis.names[workflow], project): analysis.measure.get_entry_url(analysis.campaign, pk, uuid)
        for pk, workflow, project, uuid in entries.values_list(
            "pk", "workflow", "project", "validation__uuid"
        )
    }


def build_field_grid(
    analysis: CampaignAnalysis,
    counts_by_field: Sequence[tuple[str, dict[str, FieldCounts]]],
    visible_workflows: list[str],
) -> Grid:
    """Return the grid of errors out of all values, by field and workflow. Darker means more errors."""

    def build_cell(field: str, name: str, counts: FieldCounts) -> GridCell:
        if not counts.error_count:
            return GridCell(f"0/{counts.total}", "apart")
        url = "?" + urlencode({"workflow": visible_workflows, "field": field, "of": name}, doseq=True)
        shade = min(SHADE_COUNT - 1, 2 * SHADE_COUNT * counts.error_count // counts.total)
        return GridCell(f"{counts.error_count}/{counts.total}", f"fault-{shade}", url=url)

    rows = [
        (field or NO_VALUE, [build_cell(field, *item) for item in counts_by_workflow.items()])
        for field, counts_by_workflow in counts_by_field
    ]
    return Grid(analysis.ordered_workflows, rows)
