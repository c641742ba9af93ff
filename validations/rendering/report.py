"""The interface between each kind of job and each export format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Any

from django.utils import timezone

from validations.models import Job
from validations.rendering.document import Document
from validations.rendering.spreadsheet import CsvValue


class Audience(Enum):
    TEAM = auto()  # may read costs, errors, prompts and the judge's justifications
    CLIENT = auto()  # reads only what the document's builder lists


class Report(ABC):
    """Presents the analysis of `job` in the three forms that exporters read: a document, JSON and rows."""

    job: Job

    @property
    def is_exportable(self) -> bool:
        """Whether `job` has a result to download. A command prints the report regardless."""
        return True

    @abstractmethod
    def get_file_name(self) -> str:
        """Return the name of a download, without its extension. It may hold any user text."""

    @abstractmethod
    def build_document(self, audience: Audience) -> Document: ...

    @abstractmethod
    def build_json(self) -> dict[str, Any]: ...

    @abstractmethod
    def iter_rows(self) -> Iterator[Sequence[CsvValue]]:
        """Return an iterator over the header, then the data rows."""

    def get_gate_failures(self) -> list[str] | None:
        """Return one message for each reason why the gate fails, or None if `job` has no gate."""
        return None

    def format_timestamp(self) -> str:
        """Return the local creation time of `job`, for a file name."""
        return f"{timezone.localtime(self.job.created_at):%Y-%m-%d-%H%M}"
