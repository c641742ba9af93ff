"""Computes a word-level diff of two texts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from rapidfuzz.distance import Indel, Levenshtein

SegmentKind = Literal["same", "added", "removed"]

TOKEN = re.compile(r"(\s*)(\d+(?:[.,]\d+)+|[\w\u0300-\u036f]+|\S|\Z)")
# Indel keeps the most words, but needs one bit of memory per pair of tokens; Levenshtein does not.
MAX_INDEL_PAIRS = 400_000_000
CONTEXT_LENGTH = 200


@dataclass(frozen=True)
class DiffSegment:
    change: SegmentKind
    text: str


def compute_word_diff(before: str, after: str) -> list[DiffSegment]:
    """Return segments that form `before` without the added ones, and `after` without the removed ones."""
    segments: list[DiffSegment] = []
    for is_equal, group in groupby(_iter_aligned_spans(before, after), key=lambda span: span[0]):
        spans = list(group)
        old, new = "".join(span[1] for span in spans), "".join(span[2] for span in spans)
        segments += [DiffSegment("same", old)] if is_equal else _build_replacement_segments(old, new)
    groups = groupby((segment for segment in segments if segment.text), key=lambda segment: segment.change)
    return [DiffSegment(change, "".join(segment.text for segment in group)) for change, group in groups]


def collapse_unchanged(segments: list[DiffSegment]) -> list[DiffSegment]:
    """Shorten long unchanged `segments` to the context around each change, so that small changes stay visible."""
    collapsed = []
    for index, segment in enumerate(segments):
        if segment.change != "same" or len(segment.text) <= 3 * CONTEXT_LENGTH or len(segments) == 1:
            collapsed.append(segment)
            continue
        prefix = segment.text[:CONTEXT_LENGTH].rsplit(" ", 1)[0] if index > 0 else ""
        suffix = segment.text[-CONTEXT_LENGTH:].split(" ", 1)[-1] if index < len(segments) - 1 else ""
        collapsed.append(DiffSegment("same", " ".join(filter(None, [prefix, "[…]", suffix]))))
    return collapsed


def _build_replacement_segments(old: str, new: str) -> list[DiffSegment]:
    space = old[:1] if old[:1] == new[:1] and old[:1].isspace() else ""
    return [
        DiffSegment("same", space),
        DiffSegment("removed", old[len(space) :]),
        DiffSegment("added", new[len(space) :]),
    ]


def _iter_aligned_spans(before: str, after: str) -> Iterator[tuple[bool, str, str]]:
    """Yield (is equal, old text, new text) for each aligned span. Whitespace does not affect the alignment."""
    old, new = TOKEN.findall(before), TOKEN.findall(after)
    opcodes = Indel.opcodes if len(old) * len(new) <= MAX_INDEL_PAIRS else Levenshtein.opcodes
    for opcode in opcodes([word for _, word in old], [word for _, word in new]):
        left, right = old[opcode.src_start : opcode.src_end], new[opcode.dest_start : opcode.dest_end]
        if opcode.tag != "equal":
            yield False, "".join(map("".join, left)), "".join(map("".join, right))
            continue
        for (old_space, word), (new_space, _) in zip(left, right, strict=True):
            yield old_space == new_space, old_space, new_space
            yield True, word, word
