"""Parses numbers in French and English formats."""

import re
from decimal import Decimal

MAX_LENGTH = 100
GROUP_SEPARATORS = " \u00a0\u202f\u2009'’"


def _compile_number_pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{GROUP_SEPARATORS}]\d{{3}})+|(?:[{group_mark}]\d{{3}})+)"
    return re.compile(
        rf"([-+−]?)(?=[{decimal_mark}]?\d)({grouped}|\d*)(?:[{decimal_mark}](\d+))?([eE][-+]?\d{{1,3}})?",
        re.ASCII,
    )


PATTERNS_BY_DECIMAL_MARK = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}


def parse_number_interpretations(text: str) -> dict[str, Decimal]:
    """Map each valid decimal mark to the value of `text`: one for `0,5`, two for `1,234`, none for a word."""
    interpretations = {}
    for decimal_mark, pattern in PATTERNS_BY_DECIMAL_MARK.items():
        if len(text) <= MAX_LENGTH and (parts := pattern.fullmatch(text)):
            sign, integer_part, fraction, exponent = parts.groups("")
            digits = "".join(filter(str.isdigit, integer_part))
            interpretations[decimal_mark] = Decimal(f"{sign.replace('−', '-')}{digits}.{fraction}{exponent}")
    return interpretations
