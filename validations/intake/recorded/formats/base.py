"""The interface of a file format of recorded runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from validations.intake.recorded.run_loaders import RunLoader


class RunReader(ABC):
    suffixes: tuple[str, ...]  # offered by the upload field
    searched_suffixes: tuple[str, ...] = ()  # those that identify a file of runs inside a directory or a zip

    @abstractmethod
    def matches_file(self, name: str, head: bytes) -> bool:
        """Return True if the file `name`, whose first bytes are `head`, is in this format."""

    @abstractmethod
    def read_runs(self, data: bytes, name: str, default_workflow: str) -> Iterator[RunLoader]:
        """Return a loader for each run in `data`, so that one error can list every invalid run.

        `name` locates errors. `default_workflow` is for runs that name no workflow.
        """
