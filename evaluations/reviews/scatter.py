"""The scatter plot of judge scores against human scores."""

import math

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from evaluations.models.review import Agreement
from validations.rendering import svg
from validations.rendering.svg import GRID_COLOUR, MUTED_COLOUR, TONES, WIDTH

LEFT, RIGHT, TOP, BOTTOM = 48, WIDTH - 20, 44, 404
MIN_DOT_RADIUS, MAX_DOT_RADIUS = 3.5, 9


def draw_scatter_plot(agreement: Agreement) -> SafeString:
    """Return the plot as SVG. Texts with the same two scores share a dot, whose radius grows with their count."""
    x, y = svg.build_scale(0, 10, LEFT, RIGHT), svg.build_scale(0, 10, BOTTOM, TOP)
    parts = [
        svg.draw_text(0, 20, _("Judge’s score")),
        svg.draw_text(x(5), BOTTOM + 52, _("People’s score"), "middle"),
    ]
    for tick in range(0, 11, 2):
        parts += [
            svg.draw_line(x(tick), TOP, x(tick), BOTTOM, GRID_COLOUR),
            svg.draw_line(LEFT, y(tick), RIGHT, y(tick), GRID_COLOUR),
        ]
        parts.append(svg.draw_text(x(tick), BOTTOM + 24, str(tick), "middle", MUTED_COLOUR))
        parts.append(svg.draw_text(LEFT - 14, y(tick) + 4, str(tick), "end", MUTED_COLOUR))
    parts.append(svg.draw_line(x(0), y(0), x(10), y(10), MUTED_COLOUR))
    max_count = max([5, *(count for *_point, count in agreement.points)])
    for people, judge, count in agreement.points:
        radius = MIN_DOT_RADIUS + (MAX_DOT_RADIUS - MIN_DOT_RADIUS) * math.sqrt((count - 1) / max_count)
        parts.append(svg.draw_circle(x(people), y(judge), TONES["accent"], round(radius, 1)))
    return svg.draw_svg(BOTTOM + 62, _("The judge’s scores against people’s"), parts)
