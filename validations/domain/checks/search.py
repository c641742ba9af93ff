"""Indexed substring search, which avoids a full scan of a long page for each edit."""

import re
from collections import defaultdict
from functools import cached_property

MAX_UNINDEXED_LENGTH = 20_000  # characters: scanning a shorter text is faster than indexing it
TOKEN = re.compile(r"\w+")
INNER_TOKEN = re.compile(r"(?<=\W)\w++(?=\W)")


class SearchableText:
    def __init__(self, text: str) -> None:
        self.text = text
        self._results: dict[str, bool] = {}

    def __contains__(self, substring: str) -> bool:
        if substring not in self._results:
            self._results[substring] = substring in self._select_lines(substring)
        return self._results[substring]

    def find_candidate_lines(self, words: str) -> str:
        """Return a part of the text that includes every line with `words` as whole words, ignoring case."""
        return self._select_lines(f" {words} ")

    def _select_lines(self, substring: str) -> str:
        """Return the lines that may contain `substring`. Its first and last tokens may be partial, so are not used."""
        if len(self.text) <= MAX_UNINDEXED_LENGTH or not (tokens := INNER_TOKEN.findall(substring)):
            return self.text
        lines = min((self._lines_by_token.get(token.casefold(), []) for token in tokens), key=len)
        return self.text if lines and "\n" in substring else "\n".join(lines)

    @cached_property
    def _lines_by_token(self) -> dict[str, list[str]]:
        lines_by_token = defaultdict(list)
        for line in self.text.split("\n"):
            for token in set(map(str.casefold, TOKEN.findall(line))):
                lines_by_token[token].append(line)
        return lines_by_token
