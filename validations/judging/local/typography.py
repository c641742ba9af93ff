"""Detects spacing and punctuation errors."""

import re
from collections.abc import Iterator
from itertools import pairwise

from validations.judging.local.passage import Passage

COMMON_ERROR_PATTERN = r"""
    (?<=[\w)»])[ ]{1,3}(?:,|\.(?![\w.]))            # space before a comma or a full stop
  | (?<=[^\W\d])[,;](?=[^\W\d](?:[^\W\d]|'))         # no space after a comma
  | (?<=[a-zà-ÿ]{2})[.!?](?=[A-ZÀ-Ý][a-zà-ÿ]{0,20}[ ',]) # no space between sentences
  | (?<=[\w,.])[ ]{2,8}(?<!\.[ ]{2})(?=\w)          # several spaces
  | ,[ ]?[,;] | ;; | ,\.(?!\.) | (?<!\.)\.\.(?![./\w]) | (?<![!?])(?:!!|\?\?)
  | \([ ](?=\w) | (?<=\w)[ ]\)
"""
ERROR_PATTERNS = {
    "fr": re.compile(COMMON_ERROR_PATTERN + r"| \b(?:[cdjlnsCDJLNS]|[qQ]u)'[ ](?=\w)", re.VERBOSE),
    "en": re.compile(COMMON_ERROR_PATTERN + r"| (?<=[a-z])[ ][;:!?](?!\S)", re.VERBOSE),
}
# Canadian and Swiss usage allows these, so their penalty is small.
MISSING_FRENCH_SPACE = re.compile(r"(?<=[a-zà-ÿ])[;:!?](?!\S)")
BRACKET = re.compile(r"[()«»]")
LIST_LABEL = re.compile(r"(?<!\S)\w{1,2}°?$")
ADJACENT_WORD = re.compile(r"[^\S\n]?\S+")
MAX_CONTEXT_LENGTH = 30


def find_typography_errors(passage: Passage) -> list[str]:
    spans = [match.span() for match in ERROR_PATTERNS[passage.language].finditer(passage.prose)]
    spans += [(index, index + 1) for index in _find_unbalanced_brackets(passage.prose)]
    return [_quote_with_context(passage.text, start, end) for start, end in spans] + list(
        _find_lowercase_sentence_starts(passage)
    )


def find_missing_french_spaces(passage: Passage) -> list[str]:
    matches = MISSING_FRENCH_SPACE.finditer(passage.prose) if passage.language == "fr" else ()
    return [_quote_with_context(passage.text, *match.span()) for match in matches]


def _find_unbalanced_brackets(prose: str) -> list[int]:
    open_indexes: dict[str, list[int]] = {"(": [], "«": []}
    unmatched_closing_indexes = []
    for match in BRACKET.finditer(prose):
        index = match.start()
        if match[0] in open_indexes:
            open_indexes[match[0]].append(index)
        elif stack := open_indexes["(" if match[0] == ")" else "«"]:
            stack.pop()
        elif not LIST_LABEL.search(prose, max(0, index - 3), index):
            unmatched_closing_indexes.append(index)
    return unmatched_closing_indexes + open_indexes["("] + open_indexes["«"]


def _find_lowercase_sentence_starts(passage: Passage) -> Iterator[str]:
    """Yield the sentence starts that lack a capital. An all-lowercase text is exempt, as a deliberate style."""
    if passage.prose.islower():
        return
    for previous_sentence, sentence in pairwise(passage.sentences):
        last_word, first_word = previous_sentence[-1], sentence[0]
        if (
            first_word.preceding_separator == ". "
            and len(last_word.form) > 4
            and passage.quote_words([first_word]).islower()
            and first_word.form.isalpha()
        ):
            yield passage.quote_words([last_word, first_word])


def _quote_with_context(text: str, start: int, end: int) -> str:
    """Return `text[start:end]`, extended by one word on each side."""
    reversed_prefix = text[max(0, start - MAX_CONTEXT_LENGTH) : start][::-1]
    context_lengths = [
        len(match[0]) if (match := ADJACENT_WORD.match(side)) else 0
        for side in (reversed_prefix, text[end : end + MAX_CONTEXT_LENGTH])
    ]
    return text[start - context_lengths[0] : end + context_lengths[1]]
