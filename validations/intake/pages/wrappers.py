"""Strips a page's wrappers: an enclosing code fence, and front matter."""

import json
import re
import tomllib
from contextlib import suppress

FENCE = re.compile(r"^(`{3,}|~{3,})[ \t]*([\w+-]*)[ \t]*$", re.MULTILINE)
MARKUP_LABELS = {"markdown", "md", "mdx", "html"}
TEXT_LABELS = {"", "text", "txt", "plain", "plaintext"}
MARKDOWN_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)

DELIMITED_FRONT_MATTER = re.compile(
    r"(---|\+\+\+|;;;)[ \t]*(?:ya?ml|toml|json)?[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)
FIELD = re.compile(r"""["']?[\w.-]+(?: [\w-]+){0,2}["']?[ \t]*[:=]""")
CONTINUATION = re.compile(r"[\s#\[\]{}]|- |$")
TITLE_KEYS = ("title", "titre")
TITLE_FIELD = re.compile(
    r"""^["']?tit[lr]e["']?[ \t]*[:=](.*(?:\n[ \t]+\S.*)*)""", re.IGNORECASE | re.MULTILINE
)
DESCRIPTION_FIELD = re.compile(
    r"""^[ \t]*["']?(?:meta[-_ ]?|seo[-_ ]?)?description["']?[ \t]*[:=](.*(?:\n[ \t]+[^\s"].*)*)""",
    re.IGNORECASE | re.MULTILINE,
)
# Pelican and MultiMarkdown use undelimited fields. Two are required, since a title alone could be prose.
BARE_FIELDS = re.compile(
    r"(?:(?:title|date|modified|authors?|tags|category|slug|lang|status|summary|description|keywords):.*\n){2,}(?=\n)",
    re.IGNORECASE,
)
PANDOC_TITLE = re.compile(r"% (.+)\n(?:%.*\n){1,2}(?=\n)")


def strip_code_fence(text: str) -> str:
    """Remove a code fence that wraps the page. Surrounding assistant remarks are kept for the checks to detect."""
    fences = list(FENCE.finditer(text))
    if not fences:
        return text
    opening = fences[0]
    label = opening[2].lower()
    inner_fences = [fence for fence in fences[1:] if fence[1].startswith(opening[1])]
    # A truncated page has no closing fence.
    closing = inner_fences.pop() if len(inner_fences) % 2 else None
    if label not in MARKUP_LABELS | TEXT_LABELS or not _are_nested(inner_fences, label):
        return text
    before, after = text[: opening.start()], text[closing.end() :] if closing else ""
    page = text[opening.end() : closing.start() if closing else None]
    surrounding_text = (before + after).strip()
    if surrounding_text and (
        label in TEXT_LABELS or len(surrounding_text) > len(page) or MARKDOWN_HEADING.search(surrounding_text)
    ):
        return text
    return f"{before}\n{page}\n{after}".strip()


def _are_nested(fences: list[re.Match[str]], outer_label: str) -> bool:
    """Return True if `fences` delimit code blocks inside the outer fence, rather than sibling blocks."""
    if any(closing[2] for closing in fences[1::2]):
        return False
    return outer_label in MARKUP_LABELS - {"html"} or all(opening[2] for opening in fences[::2])


def split_front_matter(text: str) -> tuple[str, str]:
    """Return (title, body). The title comes from the front matter, and is empty if there is none."""
    if (match := DELIMITED_FRONT_MATTER.match(text)) and (match[1] != "---" or _has_only_fields(match[2])):
        return _extract_title(match[2]), text[match.end() :]
    if match := BARE_FIELDS.match(text):
        return _extract_title(match[0]), text[match.end() :]
    if match := PANDOC_TITLE.match(text):
        return match[1].strip(), text[match.end() :]
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            end = json.JSONDecoder().raw_decode(text)[1]
            if text[end:].startswith("\n") and (title := _extract_title(text[:end])):
                return title, text[end:]
    return "", text


def _has_only_fields(front_matter: str) -> bool:
    """Return True if `front_matter` consists of fields, and is not prose between two horizontal rules."""
    lines = [line for line in front_matter.split("\n") if not CONTINUATION.match(line)]
    return all(map(FIELD.match, lines)) and (bool(lines) or front_matter.lstrip()[:1] in ("", "{"))


def _extract_title(front_matter: str) -> str:
    for parse in (tomllib.loads, json.loads, lambda fields: json.loads(f"{{{fields}}}")):
        with suppress(ValueError, RecursionError, AttributeError):
            titles = (value for key, value in parse(front_matter).items() if key.lower() in TITLE_KEYS)
            return str(next(titles, "") or "").strip()
    # Use a regex: models often write invalid YAML, such as a colon in a bare title.
    match = TITLE_FIELD.search(front_matter)
    return _unquote_value(" ".join(match[1].split())) if match else ""


def extract_description(front_matter: str) -> str:
    match = DESCRIPTION_FIELD.search(front_matter)
    return _unquote_value(" ".join(match[1].split()).removesuffix(",")) if match else ""


def _unquote_value(value: str) -> str:
    if match := re.fullmatch(r'("(?:[^"\\]|\\.)*")(?: #.*)?', value):
        with suppress(ValueError):
            return str(json.loads(match[1]))
        return match[1][1:-1]
    if match := re.fullmatch(r"'((?:[^']|'')*)'(?: #.*)?", value):
        return match[1].replace("''", "'")
    return re.sub(r"^[>|][+-]? ", "", value)
