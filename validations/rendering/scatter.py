"""Named points on two axes, as SVG. A marked point differs in shape and size, not only in colour."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.safestring import SafeString

from validations.rendering import svg
from validations.rendering.charts import compute_ticks, estimate_text_width
from validations.rendering.labels import build_distinct_labels
from validations.rendering.numbers import format_number
from validations.rendering.svg import GRID_COLOUR, MUTED_COLOUR, TEXT_COLOUR, TONES, WIDTH

LEFT, RIGHT, TOP, BOTTOM = 64, WIDTH - 24, 34, 290
MAX_LABEL_LENGTH = 28
LINE_HEIGHT = 15
MAX_LINEAR_RATIO = 20  # above this ratio of largest to smallest x, the x axis is logarithmic


@dataclass(frozen=True)
class Point:
    name: str
    x: float
    y: float
    marked: bool


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def intersects(self, other: Box) -> bool:
        overlaps_horizontally = self.left < other.right and other.left < self.right
        return overlaps_horizontally and self.top < other.bottom and other.top < self.bottom


def draw_scatter_chart(
    points: Sequence[Point], *, title: str, x_title: str, y_title: str, format_x: Callable[[float], str]
) -> SafeString:
    x_ticks, x = _build_x_axis([point.x for point in points])
    y_ticks, decimals = compute_ticks(min(point.y for point in points), max(point.y for point in points))
    y = svg.build_scale(y_ticks[0], y_ticks[-1], BOTTOM, TOP)
    shapes = [
        svg.draw_text(0, 14, y_title, colour=MUTED_COLOUR),
        svg.draw_text(RIGHT, BOTTOM + 42, x_title, "end", MUTED_COLOUR),
    ]
    for tick in y_ticks:
        shapes.append(svg.draw_line(LEFT, y(tick), RIGHT, y(tick), GRID_COLOUR))
        shapes.append(
            svg.draw_text(LEFT - 12, y(tick) + 4, format_number(tick, decimals), "end", MUTED_COLOUR)
        )
    for tick in x_ticks:
        shapes.append(svg.draw_line(x(tick), TOP, x(tick), BOTTOM, GRID_COLOUR))
        shapes.append(
            svg.draw_text(
                x(tick), BOTTOM + 22, format_x(tick), "end" if x(tick) == RIGHT else "middle", MUTED_COLOUR
            )
        )
    coordinates = {point: (x(point.x), y(point.y)) for point in points}
    for point, (point_x, point_y) in coordinates.items():
        if point.marked:
            shapes.append(svg.draw_rectangle(point_x - 7, point_y - 7, 14, 14, TONES["accent"]))
        else:
            shapes.append(svg.draw_circle(point_x, point_y, MUTED_COLOUR, radius=4))
    return svg.draw_svg(BOTTOM + 50, title, [*shapes, *_draw_labels(coordinates)])


def _build_x_axis(values: Sequence[float]) -> tuple[list[float], Callable[[float], float]]:
    low, high = min(values), max(values)
    if low <= 0 or high / low <= MAX_LINEAR_RATIO:
        ticks, _decimals = compute_ticks(0, high or 1)
        return ticks, svg.build_scale(0, ticks[-1], LEFT, RIGHT)
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    log_scale = svg.build_scale(first, last, LEFT, RIGHT)
    return [10.0**power for power in range(first, last + 1)], lambda value: log_scale(math.log10(value))


def _draw_labels(coordinates: dict[Point, tuple[float, float]]) -> list[SafeString]:
    """Draw each label at the nearest free position, marked points first. Omit a label that has no free position."""
    labels = build_distinct_labels((point.name for point in coordinates), MAX_LABEL_LENGTH)
    occupied_boxes = [Box(x - 6, y - 6, x + 6, y + 6) for x, y in coordinates.values()]
    shapes = []
    for point in sorted(coordinates, key=lambda point: not point.marked):
        (x, y), label = coordinates[point], labels[point.name]
        candidate_boxes = _list_label_boxes(x, y, estimate_text_width([label]))
        if box := next(
            (box for box in candidate_boxes if not any(box.intersects(other) for other in occupied_boxes)),
            None,
        ):
            occupied_boxes.append(box)
            middle = (box.top + box.bottom) / 2
            edge, anchor = (box.left, "start") if box.left > x else (box.right, "end")
            if abs(middle - y) > 1:
                shapes.append(svg.draw_line(x, y, edge, middle, MUTED_COLOUR, width=0.5))
            shapes.append(
                svg.draw_text(edge, middle + 4, label, anchor, TEXT_COLOUR if point.marked else MUTED_COLOUR)
            )
    return shapes


def _list_label_boxes(x: float, y: float, width: float) -> list[Box]:
    boxes = []
    for line_offset in (0, -1, 1, -2, 2, -3, 3):
        top = y + (line_offset - 0.5) * LINE_HEIGHT
        boxes += [Box(left, top, left + width, top + LINE_HEIGHT) for left in (x + 10, x - 10 - width)]
    return [
        box for box in boxes if box.left >= LEFT and box.right <= WIDTH and TOP - 14 <= box.top < BOTTOM - 6
    ]
