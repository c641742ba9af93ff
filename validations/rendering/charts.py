"""The charts, as SVG that a page and a PDF can both show. Colour never carries meaning alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, groupby

from django.utils.safestring import SafeString

from validations.rendering import svg
from validations.rendering.labels import build_distinct_labels
from validations.rendering.numbers import NO_VALUE, format_number
from validations.rendering.svg import GRID_COLOUR, MUTED_COLOUR, TONES, WIDTH

MAX_LABEL_LENGTH = 40
LINE_STYLES = (
    ("#3b4bc8", "none"),
    ("#b45309", "7 4"),
    ("#0f766e", "2 4"),
    ("#a21caf", "10 3 2 3"),
    ("#475569", "4 4"),
    ("#be123c", "14 5"),
)


@dataclass(frozen=True)
class IntervalRow:
    """A row of an interval chart. `note` is written to its right."""

    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    tone: str = "neutral"
    note: str = ""


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None]  # None leaves a gap in the line
    connects_gaps: bool = False  # draw the line across None values
    intervals: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # by index of value


@dataclass(frozen=True)
class BarSegment:
    name: str
    count: int
    tone: str


@dataclass(frozen=True)
class Bar:
    label: str
    parts: Sequence[BarSegment]


def draw_bar_chart(bars: Sequence[Bar], *, title: str) -> SafeString:
    """Draw `bars` as stacked counts on one scale, with the counts written to the right of each bar."""
    short_labels = build_distinct_labels((bar.label for bar in bars), MAX_LABEL_LENGTH)
    labels = [short_labels[bar.label] for bar in bars]
    notes = [" · ".join(f"{part.name} {part.count}" for part in bar.parts if part.count) for bar in bars]
    left, right, row_height = estimate_text_width(labels) + 24, WIDTH - estimate_text_width(notes) - 12, 30
    x = svg.build_scale(0, max([1, *(sum(part.count for part in bar.parts) for bar in bars)]), left, right)
    shapes = []
    for index, (label, note, bar) in enumerate(zip(labels, notes, bars, strict=True)):
        y, start = row_height * (index + 0.5), 0
        shapes.append(svg.draw_text(0, y + 4, label))
        for part in bar.parts:
            if part.count:
                width = max(1, round(x(start + part.count) - x(start) - 2, 1))
                shapes.append(svg.draw_rectangle(x(start), y - 8, width, 16, TONES[part.tone]))
                start += part.count
        shapes.append(
            svg.draw_text(x(start) + (8 if start else 0), y + 4, note or NO_VALUE, colour=MUTED_COLOUR)
        )
    return svg.draw_svg(row_height * len(bars) + 4, title, shapes)


def draw_interval_chart(rows: Sequence[IntervalRow], *, title: str, around_zero: bool = True) -> SafeString:
    short_labels = build_distinct_labels((row.label for row in rows), MAX_LABEL_LENGTH)
    labels = [short_labels[row.label] for row in rows]
    left, right, row_height = (
        estimate_text_width(labels) + 24,
        WIDTH - min(estimate_text_width([row.note for row in rows]), 200) - 32,
        32,
    )
    bottom = 8 + row_height * len(rows)
    values = [value for row in rows for value in (row.value, row.low, row.high) if value is not None]
    axis_limit = min(max([1, *map(abs, values)]), 10 * max([1, *(abs(row.value or 0) for row in rows)]))
    ticks, decimals = (
        compute_ticks(-axis_limit, axis_limit)
        if around_zero
        else compute_ticks(min(values, default=0), max(values, default=1))
    )
    x = svg.build_scale(ticks[0], ticks[-1], left, right)
    shapes = []
    for tick in ticks:
        shapes.append(svg.draw_line(x(tick), 4, x(tick), bottom, GRID_COLOUR if tick else MUTED_COLOUR))
        shapes.append(
            svg.draw_text(
                x(tick), bottom + 17, format_number(tick, decimals).replace("-", "−"), "middle", MUTED_COLOUR
            )
        )
    for index, (label, row) in enumerate(zip(labels, rows, strict=True)):
        y, colour = 8 + row_height * (index + 0.5), TONES[row.tone]
        shapes.append(svg.draw_text(0, y + 4, label))
        shapes.append(svg.draw_text(right + 20, y + 4, row.note, colour=colour))
        if row.low is not None and row.high is not None:
            shapes.append(svg.draw_line(x(row.low), y, x(row.high), y, colour, width=2.5))
        if row.value is not None:
            shapes.append(svg.draw_circle(x(row.value), y, colour, radius=5.5))
    return svg.draw_svg(bottom + 26, title, shapes)


def draw_line_chart(
    labels: Sequence[str], series: Sequence[Series], *, title: str, floor: float = 0, top: float = 10
) -> SafeString:
    left, bottom = 44, 190
    x, y = svg.build_scale(-0.3, len(labels) - 0.7, left, WIDTH - 8), svg.build_scale(floor, top, bottom, 12)
    ticks, decimals = compute_ticks(floor, top)
    shapes = []
    for tick in ticks:
        shapes.append(svg.draw_line(left, y(tick), WIDTH - 8, y(tick), GRID_COLOUR))
        shapes.append(
            svg.draw_text(
                left - 6, y(tick) + 4, format_number(tick, decimals).replace("-", "−"), "end", MUTED_COLOUR
            )
        )
    stride = max(1, math.ceil(len(labels) * (estimate_text_width(labels) + 14) / (WIDTH - 44)))
    for index in range(0, len(labels), stride):
        half_width = estimate_text_width([labels[index]]) / 2
        shapes.append(
            svg.draw_text(
                min(max(x(index), half_width), WIDTH - half_width),
                bottom + 20,
                labels[index],
                "middle",
                MUTED_COLOUR,
            )
        )
    legend_x, legend_y = 36.0, bottom + 46
    names = build_distinct_labels((line.name for line in series), MAX_LABEL_LENGTH)
    for line, (colour, dashes) in zip(series, cycle(LINE_STYLES)):
        points = [None if value is None else (x(index), y(value)) for index, value in enumerate(line.values)]
        points = [point for point in points if point or not line.connects_gaps]
        segments = [
            [point for point in segment if point] for is_drawn, segment in groupby(points, bool) if is_drawn
        ]
        shapes += [svg.draw_polyline(segment, colour, dashes) for segment in segments]
        shapes += [
            svg.draw_line(x(index), y(low), x(index), y(high), colour)
            for index, (low, high) in line.intervals.items()
        ]
        shapes += [svg.draw_circle(*point, colour) for segment in segments for point in segment]
        name = names[line.name]
        if legend_x + 34 + estimate_text_width([name]) > WIDTH:
            legend_x, legend_y = 36, legend_y + 20
        shapes.append(
            svg.draw_polyline([(legend_x, legend_y - 4), (legend_x + 26, legend_y - 4)], colour, dashes)
        )
        shapes.append(svg.draw_text(legend_x + 32, legend_y, name))
        legend_x += 52 + estimate_text_width([name])
    return svg.draw_svg(legend_y + 10, title, shapes)


def estimate_text_width(texts: Sequence[str]) -> float:
    """Return the width of the longest of `texts` in a wide font, since the client's font cannot be measured."""
    return 7.5 * max(map(len, texts), default=0)


def compute_ticks(low: float, high: float) -> tuple[list[float], int]:
    """Return round tick values that span `low` to `high`, and the number of decimals that they need."""
    if math.isclose(low, high):
        low, high = low - 0.5, high + 0.5
    power = math.floor(math.log10((high - low) / 6))
    step = next(
        multiplier * 10.0**power for multiplier in (1, 2, 5, 10) if multiplier * 10.0**power * 6 >= high - low
    )
    ticks = [
        index * step for index in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    ]
    return ticks, max(0, -math.floor(math.log10(step) + 1e-9))
