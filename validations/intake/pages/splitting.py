"""Splits a text that is too long for one element."""

import re
import zlib
from collections.abc import Iterator

from validations.domain.text.words import SENTENCE_BREAK

MIN_CHUNK_LENGTH = 500
MAX_CHUNK_LENGTH = 10_000
BOUNDARY_MODULUS = 8
UP_TO_LAST_SPACE = re.compile(rf"(?s).{{1,{MAX_CHUNK_LENGTH}}}(?:(?<=\s)|\Z)|.{{{MAX_CHUNK_LENGTH}}}")


def split_long_text(text: str) -> list[str]:
    """Split `text` between lines, or between the sentences of a long line.

    A boundary depends on a checksum of the text just before it (content-defined chunking). An edit therefore
    moves only the boundaries near it, and the other chunks of two versions stay identical.
    """
    chunks = [""]
    for unit in _split_into_units(text):
        if len(chunks[-1]) + len(unit) > MAX_CHUNK_LENGTH:
            chunks.append("")
        chunks[-1] += unit
        if len(chunks[-1]) >= MIN_CHUNK_LENGTH and zlib.crc32(unit.encode()) % BOUNDARY_MODULUS == 0:
            chunks.append("")
    return [stripped for chunk in chunks if (stripped := chunk.strip())]


def _split_into_units(text: str) -> Iterator[str]:
    """Yield consecutive parts of `text`, separators included, of at most MAX_CHUNK_LENGTH characters."""
    for line in text.splitlines(keepends=True):
        ends = (
            [match.end() for match in SENTENCE_BREAK.finditer(line)] if len(line) > MAX_CHUNK_LENGTH else []
        )
        for start, end in zip([0, *ends], [*ends, len(line)], strict=True):
            yield from UP_TO_LAST_SPACE.findall(line[start:end])
