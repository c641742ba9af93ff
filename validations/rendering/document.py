"""A format-independent document, which the exporters render."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: str = "body"  # or "lead", "note" (small and grey), "warning" (boxed)


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    """Preformatted text, whose line breaks are kept."""

    text: str


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class KeyFigures:
    """Up to four cards in a row."""

    figures: Sequence[Figure]


@dataclass(frozen=True)
class Table:
    """`align` has "l" or "r" for each column; by default the first is left and the others right."""

    header: Sequence[str]  # empty for a table of labels and values
    rows: Sequence[Sequence[str]]
    align: str = ""
    widths: Sequence[float] = ()  # relative, in a PDF; by default one column fills the remaining width


@dataclass(frozen=True)
class Chart:
    svg: str  # from `charts`
    caption: str = ""


Block = Heading | Paragraph | Bullets | Code | KeyFigures | Table | Chart


@dataclass(frozen=True)
class Document:
    """The first of `blocks` is the headline. Plain text starts with `subtitle`, and omits `title` and `status`."""

    title: str
    subtitle: str = ""
    blocks: Sequence[Block] = field(default_factory=list)
    notice: str = ""  # a warning at the top of every page
    footer: str = ""  # beside the page number, or the last lines of a text
    status: str = ""  # why the job is waiting or has stopped; a command writes it to stderr
