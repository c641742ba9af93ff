"""A campaign's charts, drawn once for the page and the PDF."""

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.comparisons import PairedDifference
from evaluations.campaigns.reports import messages
from validations.rendering.charts import IntervalRow, draw_interval_chart
from validations.rendering.numbers import format_signed
from validations.rendering.scatter import Point, draw_scatter_chart

TONES = {1: "good", 0: "neutral", -1: "poor"}
DIFFERENCES_CAPTION = gettext_lazy(
    "Each bar is the interval of the mean difference, without failures that no project met. "
    "The verdict counts projects won and lost."
)
COST_CAPTION = gettext_lazy(
    "A square marks a workflow that no other beats on both mean score and cost. A small gap in score may be chance."
)


def render_differences_chart(analysis: CampaignAnalysis, comparisons: list[PairedDifference]) -> SafeString:
    """Return a chart of the intervals of `comparisons`. Intervals of the means would ignore the pairing."""
    rows = [IntervalRow(comparisons[0].against, 0, tone="accent")]
    for comparison in comparisons:
        difference = comparison.difference
        note = (
            f"{messages.get_verdict_label(comparison)} {format_signed(difference.delta, analysis.decimals)}"
        )
        rows.append(
            IntervalRow(
                comparison.workflow,
                difference.delta,
                difference.low,
                difference.high,
                TONES[comparison.verdict],
                note,
            )
        )
    title = _("Each workflow’s difference from “%(name)s”, with its interval") % {
        "name": comparisons[0].against
    }
    return draw_interval_chart(rows, title=title, around_zero=False)


def render_cost_chart(analysis: CampaignAnalysis) -> SafeString | None:
    """Return a chart of score against cost, or None unless two workflows have a cost and one is nonzero."""
    points = [
        Point(row.workflow, row.expense.usd, row.score, marked=bool(row.is_pareto_optimal))
        for row in analysis.leaderboard_rows
        if row.expense.usd is not None and row.score is not None
    ]
    if not analysis.is_ranked or len(points) < 2 or not any(point.x for point in points):
        return None
    return draw_scatter_chart(
        points,
        title=_("Score against cost"),
        x_title=_("Cost per project"),
        y_title=_("Score (lower is better)") if analysis.campaign.lower_is_better else _("Score"),
        format_x=messages.format_unit_cost,
    )
