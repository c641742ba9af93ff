"""JSON Lines or a JSON array, with a row for each step or for each exported trace."""

from collections.abc import Iterator

from validations.intake.files import read_json_lines
from validations.intake.kinds import detect_binary_kind
from validations.intake.recorded.formats.base import RunReader
from validations.intake.recorded.rows import build_line_loaders
from validations.intake.recorded.run_loaders import RunLoader


class JsonLinesReader(RunReader):
    suffixes = (".jsonl", ".ndjson", ".json")
    searched_suffixes = (".jsonl", ".ndjson")

    def matches_file(self, name: str, head: bytes) -> bool:
        return not detect_binary_kind(head)

    def read_runs(self, data: bytes, name: str, default_workflow: str) -> Iterator[RunLoader]:
        return build_line_loaders(read_json_lines(data, name), name, default_workflow)
