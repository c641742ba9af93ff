"""Template tags for a report's sector statistics, and for the side-by-side page."""

from itertools import zip_longest

from django import template
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from validations.analysis.sector import compute_sector_rank
from validations.domain.text.diff import compute_word_diff
from validations.rendering.charts import Series, draw_line_chart
from validations.reports.side_by_side import SideBySide

register = template.Library()
register.simple_tag(compute_word_diff)
register.simple_tag(compute_sector_rank)


@register.filter
def draw_side_by_side_chart(pair: SideBySide) -> SafeString:
    """Draw the mean score by version of both runs of `pair`, aligned by position, with final versions together."""
    columns = list(zip_longest(*(report.versions[:-1] for report in pair.reports)))
    labels = [" / ".join({version.label: None for version in column if version}) for column in columns]
    series = []
    for run in pair.runs:
        *earlier_means, (_final, final_mean) = run.by_version
        scores = {version.position: mean.score for version, mean in earlier_means}
        values = [*map(scores.get, range(len(columns))), final_mean.score]
        series.append(Series(f"{run.letter} · {run.report.validation.workflow}", values, connects_gaps=True))
    return draw_line_chart([*labels, _("Final")], series, title=_("Mean score by version"))
