"""Loads a language's word lists and patterns from the TOML files of this package."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Vocabulary:
    """Each field is explained in `en.toml`."""

    function: frozenset[str]
    may_double: frozenset[str]
    never_last: frozenset[str]
    abbreviations: frozenset[str]
    prefixes: tuple[str, ...]
    endings: tuple[str, ...]
    accepted: frozenset[str]
    misspelt: dict[str, str]
    sorts: dict[str, str]  # "vague", "promotional" or "figurative", by word
    intensifiers: frozenset[str]
    hype: re.Pattern[str]
    padding: re.Pattern[str]
    stock: re.Pattern[str]
    asides: re.Pattern[str]
    appeals: re.Pattern[str]
    summations: re.Pattern[str]
    glosses: re.Pattern[str]
    directives: re.Pattern[str]
    chat: re.Pattern[str]
    connectors: re.Pattern[str]
    grammar: re.Pattern[str]


@cache
def load_vocabulary(language: str) -> Vocabulary:
    source = tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text(encoding="utf-8"))
    lists: dict[str, Any] = {name: frozenset(words.split()) for name, words in source["words"].items()}
    lists |= {name: _compile_alternation(lines) for name, lines in source["patterns"].items()}
    return Vocabulary(
        prefixes=tuple(source["prefixes"].split()),
        endings=tuple(source["endings"].split()),
        misspelt=dict(pair.split(">") for pair in source["misspelt"].split()),
        sorts={word: category for category, words in source["sorts"].items() for word in words.split()},
        **lists,
    )


def _compile_alternation(lines: str) -> re.Pattern[str]:
    """Compile `lines`, one pattern each, to match whole words. Quantifiers are bounded, so a search is linear."""
    alternatives = "|".join(lines.strip().splitlines())
    return re.compile(rf"(?<![\w-])(?=\w)(?:{alternatives})(?:(?<=')|(?![\w-]))")
