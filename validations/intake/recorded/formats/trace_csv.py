"""Langfuse's bulk export of traces, in CSV."""

from collections.abc import Iterator

from validations.intake.kinds import detect_binary_kind
from validations.intake.recorded.formats.base import RunReader
from validations.intake.recorded.run_loaders import RunLoader
lazy from validations.intake.traces.files import iterate_csv_loaders


class TraceCsvReader(RunReader):
    suffixes = (".csv",)

    def matches_file(self, name: str, head: bytes) -> bool:
        return name.lower().endswith(self.suffixes) and not detect_binary_kind(head)

    def read_runs(self, data: bytes, name: str, default_workflow: str) -> Iterator[RunLoader]:
        return iterate_csv_loaders(data, name)
