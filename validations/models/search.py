"""Searches that ignore case and accents, alike on SQLite and PostgreSQL."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Any

from django.db.models import CharField, Lookup, TextField
from django.db.models.lookups import Regex

MAX_WORDS = 10
MAX_QUERY_LENGTH = 200
# Latin, Greek and Cyrillic letters, and typographic hyphens and apostrophes.
ALPHABETS = (range(0x21, 0x530), range(0x1E00, 0x2020))
# Characters that Unicode normalisation does not decompose.
TRANSLITERATIONS = str.maketrans({"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "’": "'", "‐": "-", "–": "-"})
ACCENTS_PATTERN = "[\u0300-\u036f]*"


def split_search_query(query: str) -> list[str]:
    return query[:MAX_QUERY_LENGTH].split()[:MAX_WORDS]


@CharField.register_lookup
@TextField.register_lookup
class AccentInsensitiveContains(Lookup):
    """Replaces Django's `icontains`, so that every search uses it, including the admin's.

    SQLite folds only ASCII, and PostgreSQL needs an extension to drop accents. Both have regular expressions.
    """

    lookup_name = "icontains"

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return compiler.compile(Regex(self.lhs, _build_pattern(self.rhs)))


def _build_pattern(text: str) -> str:
    return "".join(map(_build_letter_pattern, re.findall("oe|ae|ss|.", _fold_text(text[:MAX_QUERY_LENGTH]))))


def _build_letter_pattern(letters: str) -> str:
    """Return a pattern for any form of `letters`: one letter, or two that may be written as a ligature."""
    forms = _get_letter_forms().get(letters, letters)
    if len(letters) == 2:
        return f"(?:{_build_letter_pattern(letters[0])}{_build_letter_pattern(letters[1])}|[{forms}])"
    return f"[{re.escape(forms)}]{ACCENTS_PATTERN}"


@cache
def _get_letter_forms() -> dict[str, str]:
    forms: dict[str, str] = defaultdict(str)
    for alphabet in ALPHABETS:
        for character in map(chr, alphabet):
            forms[_fold_text(character)] += character
    return dict(forms)


def _fold_text(text: str) -> str:
    unaccented = re.sub(ACCENTS_PATTERN, "", unicodedata.normalize("NFD", text.casefold()))
    return unicodedata.normalize("NFC", unaccented).translate(TRANSLITERATIONS)
