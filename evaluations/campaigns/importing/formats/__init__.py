"""Readers of other tools' results. A new format is one module and one line of READERS."""

from evaluations.campaigns.importing.formats.base import EvalReader
from evaluations.campaigns.importing.formats.inspect import InspectReader
from evaluations.campaigns.importing.formats.promptfoo import PromptfooReader

READERS: list[EvalReader] = [
    InspectReader(),
    PromptfooReader(),
]


def find_reader(data: bytes, source: str) -> EvalReader | None:
    return next((reader for reader in READERS if reader.matches_file(data, source)), None)
