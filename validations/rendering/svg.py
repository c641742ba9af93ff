"""The shapes that charts are drawn with. Styles are attributes, which both the CSP and the PDF accept."""

from collections.abc import Callable, Iterable, Sequence

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

WIDTH = 720
TEXT_COLOUR, MUTED_COLOUR, GRID_COLOUR = "#1c2330", "#5b6472", "#e3e6eb"
TONES = {"good": "#15733f", "fair": "#9a5b00", "poor": "#b42318", "neutral": "#5b6472", "accent": "#3b4bc8"}


def build_scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(start + (end - start) * (min(max(value, low), high) - low) / (high - low), 1)


def draw_svg(height: float, title: str, shapes: Iterable[SafeString]) -> SafeString:
    return format_html(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" role="img" aria-label="{}" '
        'font-size="13">{}</svg>',
        *(WIDTH, height, title, mark_safe("".join(shapes))),
    )


def draw_text(x: float, y: float, text: str, anchor: str = "start", colour: str = TEXT_COLOUR) -> SafeString:
    # XML has no control characters.
    printable = "".join(char for char in text if char.isprintable() or char in "\xa0\u202f")
    return format_html(
        '<text x="{}" y="{}" text-anchor="{}" fill="{}">{}</text>', x, y, anchor, colour, printable
    )


def draw_line(x1: float, y1: float, x2: float, y2: float, colour: str, width: float = 1) -> SafeString:
    return draw_polyline([(x1, y1), (x2, y2)], colour, "none", width)


def draw_polyline(
    points: Sequence[tuple[float, float]], colour: str, dashes: str, width: float = 2
) -> SafeString:
    return format_html(
        '<polyline points="{}" fill="none" stroke="{}" stroke-dasharray="{}" stroke-width="{}"/>',
        *(" ".join(f"{x},{y}" for x, y in points), colour, dashes, width),
    )


def draw_rectangle(x: float, y: float, width: float, height: float, colour: str) -> SafeString:
    return format_html(
        '<rect x="{}" y="{}" width="{}" height="{}" rx="3" fill="{}"/>', x, y, width, height, colour
    )


def draw_circle(x: float, y: float, colour: str, radius: float = 3.5) -> SafeString:
    return format_html('<circle cx="{}" cy="{}" r="{}" fill="{}"/>', x, y, radius, colour)
