"""A study's pipeline as one SVG, for its page and its PDF: a row for each step, in order."""

from collections import Counter
from itertools import pairwise

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.reports.messages import get_recommendation_label
from evaluations.studies.steps import Recommendation, StudyStep
from validations.models.run import ROLE_NAMES
from validations.rendering import svg
from validations.rendering.charts import estimate_text_width
from validations.rendering.labels import build_distinct_labels

ROW_HEIGHT, LANE_WIDTH, MAX_LANES, MAX_NAME_LENGTH = 28, 10, 4, 22
TONES: dict[Recommendation | None, str] = {
    Recommendation.FIX: "poor",
    Recommendation.CHECK: "fair",
    Recommendation.KEEP: "good",
}


def draw_pipeline(analysis: StudyAnalysis) -> SafeString:
    """Content steps are dots, joined to the step that they derive from. Side steps are squares beside them."""
    steps, loops = analysis.steps, _find_loops(analysis)
    y = {step: ROW_HEIGHT * (index + 0.5) for index, step in enumerate(steps)}
    names = build_distinct_labels((step.name for step in steps), MAX_NAME_LENGTH)
    details = {step: _describe_step(analysis, step) for step in steps}
    main_x = 14 + LANE_WIDTH * min(len(loops), MAX_LANES)
    name_x = main_x + 36
    detail_x = name_x + estimate_text_width(list(names.values())) + 16
    advice_x = detail_x + estimate_text_width(list(details.values())) + 8
    shapes = [
        svg.draw_line(main_x, y[earlier], main_x, y[later], svg.MUTED_COLOUR, 2)
        for earlier, later in _find_derivations(analysis)
    ]
    for index, (first, last) in enumerate(loops):
        lane_x, top, bottom = main_x - LANE_WIDTH * (index % MAX_LANES + 1.8), y[first] - 5, y[last] + 5
        path = [(main_x - 8, bottom), (lane_x, bottom), (lane_x, top), (main_x - 7, top)]
        arrowhead = [(main_x - 12, top - 4), (main_x - 7, top), (main_x - 12, top + 4)]
        shapes += [
            svg.draw_polyline(points, svg.TONES["accent"], "none", 1.5) for points in (path, arrowhead)
        ]
    for step in steps:
        colour = svg.TONES[TONES.get(step.recommendation, "neutral")]
        shapes += [
            svg.draw_circle(main_x, y[step], colour, 6)
            if step.is_judged
            else svg.draw_rectangle(main_x + 13, y[step] - 5, 10, 10, colour),
            svg.draw_text(name_x, y[step] + 4, names[step.name]),
            svg.draw_text(detail_x, y[step] + 4, details[step], colour=svg.MUTED_COLOUR),
        ]
        if step.recommendation and step.by_project:
            shapes.append(svg.draw_text(advice_x, y[step] + 4, get_recommendation_label(step), colour=colour))
    return svg.draw_svg(
        ROW_HEIGHT * len(steps), _("The pipeline: each step’s role and recommendation"), shapes
    )


def _describe_step(analysis: StudyAnalysis, step: StudyStep) -> str:
    parts = [str(ROLE_NAMES[step.role])]
    if step.iterations:
        parts.append(_("up to %(count)d times") % {"count": len(step.iterations)})
    if len(step.projects) < len(analysis.projects):
        parts.append(f"{len(step.projects)} / {len(analysis.projects)}")
    return " · ".join(parts)


def _find_derivations(analysis: StudyAnalysis) -> list[tuple[StudyStep, StudyStep]]:
    """Return each content step with the one before it. Side steps between them are passed by."""
    return list(pairwise(step for step in analysis.steps if step.is_judged))


def _find_loops(analysis: StudyAnalysis) -> list[tuple[StudyStep, StudyStep]]:
    """Return the first and last step of each loop, the most frequent first."""
    sequences: dict[object, list[StudyStep]] = {}
    for (run, _position), step in sorted(analysis.step_by_row.items()):
        sequences.setdefault(run, []).append(step)
    back_edges = Counter(
        (later, earlier)
        for sequence in sequences.values()
        for index, (earlier, later) in enumerate(pairwise(sequence))
        if later.position <= earlier.position and later in sequence[: index + 1]
    )
    return sorted(back_edges, key=lambda loop: (-back_edges[loop], loop[0].position, loop[1].position))
