"""Whole-word replacement."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

MAX_GROWTH_FACTOR = 10
APOSTROPHES = "['’]"

CODE = r"```.*?```|~~~.*?~~~|`[^`\n]+`|<(?:code|pre)\b.{0,5000}?</(?:code|pre)>"
ADDRESS = (
    r"(?<=\]\()[^\s)]+|(?<=\]: )[^\s/]{0,300}/\S*|(?<![\w.+-])(?:[a-z][\w+.-]{1,20}://|www\.|mailto:)[^\s<>\"]*"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    # A host or a file's name, then a path, then a handle or a hashtag.
    r"|(?<![\w.-])(?:[\w-]{2,63}\.){1,5}[a-z]{2,5}\b(?:(?:/|[?#]\w)[^\s<>\")]*)?"
    r"|(?<![^\s(\"'])(?:\.{0,2}/|[A-Z]:\\)\w[^\s<>\")]*|(?<![\w&])[@#]\w+"
)
PLACEHOLDER = (
    r"\{\{[^{}]{0,300}\}\}|\{%[^{}]{0,300}%\}|\{ ?[^\s{}]{1,100} ?\}|\[\[[^\[\]]{0,300}\]\]"
    r"|%\(\w+\)[a-z]|%\w+%|\$[A-Za-z_]\w*|\*\|\w+\|\*|\[[A-Z][A-Z_ ]{1,50}\](?!\()"
    r"|</?[A-Za-z][\w:-]*(?:\s[^<>=]{0,100}=[^<>]{0,2000})?\s?/?>|&\w+;"
)
NOT_PROSE = re.compile(f"{CODE}|{PLACEHOLDER}|{ADDRESS}", re.DOTALL)


def replace_words(text: str, rules: Iterable[tuple[str, str]]) -> str:
    """Apply the (find, replacement) `rules` to `text` in order.

    Matching is case-sensitive, and treats all kinds of spaces and of apostrophes as equal.
    """
    normalized = replaced = unicodedata.normalize("NFC", text)
    for find, replacement in rules:
        replaced = _apply_rule(find, replacement, replaced)
        # Rules that match each other's output grow the text exponentially.
        if len(replaced) > MAX_GROWTH_FACTOR * len(normalized) + 100_000:
            raise ValueError("The rules make a text grow out of all proportion.")
    return text if replaced == normalized else replaced


def _apply_rule(find: str, replacement: str, text: str) -> str:
    """Replace `find` in `text`. Addresses, code and placeholders are skipped, unless `find` contains one."""
    pattern = _compile_rule_pattern(find)
    if not pattern.search(text):
        return text
    protected_offsets: set[int] = set()
    if not NOT_PROSE.search(find):
        for part in NOT_PROSE.finditer(text):
            protected_offsets.update(range(*part.span()))
    return pattern.sub(
        lambda match: replacement if protected_offsets.isdisjoint(range(*match.span())) else match[0], text
    )


@lru_cache(maxsize=1024)
def _compile_rule_pattern(find: str) -> re.Pattern[str]:
    find = unicodedata.normalize("NFC", find)
    body = "".join(
        r"\s" if char.isspace() else APOSTROPHES if char in "'’" else re.escape(char) for char in find
    )
    # A hyphen joins words: "mail" is not a word of "e-mail".
    start = r"(?<!\w)(?<!\w-)" if find[0].isalnum() else ""
    end = r"(?!-?\w)" if find[-1].isalnum() else ""
    return re.compile(start + body + end)
