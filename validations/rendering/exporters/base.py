"""The interface of an export format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import ClassVar, NamedTuple

from django.utils.functional import Promise

from validations.rendering.report import Report


class MenuItem(NamedTuple):
    """A link in a page's Export menu. `query` is the query string that sets the exporter's options."""

    label: str | Promise
    query: str = ""


class Exporter(ABC):
    extension: ClassVar[str]
    media_type: ClassVar[str]
    menu_items: ClassVar[tuple[MenuItem, ...]]

    def __init__(self, options: Mapping[str, object] | None = None) -> None:
        """`options` holds the query parameters of the download, unvalidated."""
        self.options = options or {}

    @abstractmethod
    def render_report(self, report: Report) -> str | bytes | Iterator[bytes]:
        """Return the content of the file. An iterator is streamed, after the view has returned."""
