"""The charts of a validation's report."""

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from validations.analysis.results import RunAnalysis
from validations.analysis.steps import StepAnalysis
from validations.domain.scoring.pairwise import Outcome
from validations.models import Sample
from validations.rendering.charts import Bar, BarSegment, Series, draw_bar_chart, draw_line_chart
from validations.reports.messages import OUTCOME_LABELS

GOOD_SCORE_THRESHOLD, POOR_SCORE_THRESHOLD = 7, 5


def draw_effects_chart(analysis: RunAnalysis) -> SafeString:
    return draw_bar_chart(
        [_build_bar(step) for step in analysis.rows if step.is_paired and not step.is_draft],
        title=_("Each step’s edits: worse, same and better"),
    )


def draw_means_chart(analysis: RunAnalysis) -> SafeString:
    means = analysis.by_version.values()
    series = [
        Series(rubric.name, [mean.breakdown[rubric.key] for mean in means]) for rubric in analysis.rubrics
    ]
    return draw_line_chart(list(analysis.by_version), series, title=_("Mean score by version"))


def draw_sample_chart(analysis: RunAnalysis, sample: Sample) -> SafeString:
    scores = [analysis.scores[version.position] for version in analysis.judged]
    series = [
        Series(rubric.name, [version_scores.get((sample.element, rubric.key)) for version_scores in scores])
        for rubric in analysis.get_rubrics(sample.element)
    ]
    return draw_line_chart(
        [version.label for version in analysis.judged], series, title=_("Scores by version")
    )


def _build_bar(step: StepAnalysis) -> Bar:
    tally = step.tally
    segments = [
        BarSegment(str(OUTCOME_LABELS[Outcome.WORSE]), round(tally.worse), "poor"),
        BarSegment(str(OUTCOME_LABELS[Outcome.SAME]), round(tally.same), "neutral"),
        BarSegment(str(OUTCOME_LABELS[Outcome.BETTER]), round(tally.better), "good"),
    ]
    return Bar(f"{step.version.label}  {step.version.title}", segments)


def get_score_band(score: float) -> str:
    """Return the colour band of `score` after rounding it for display, so that a displayed 7.0 is never "good"."""
    rounded_score = round(score, 1)
    return (
        "good"
        if rounded_score > GOOD_SCORE_THRESHOLD
        else "poor"
        if rounded_score < POOR_SCORE_THRESHOLD
        else "fair"
    )
