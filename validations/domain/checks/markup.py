"""Detects placeholders, code and markup that a step lost or broke."""

import re
from collections import Counter
from collections.abc import Iterator

from validations.domain.checks.step import CheckedEdit, CheckedStep
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.words import extract_snippet

PLACEHOLDER = re.compile(
    r"""(?=[{<$%\#*\[]) (?:                                       # or each branch would be tried at each letter
      \{\{[^{}\n]{1,100}\}\} | \{%[^{}\n]{1,100}%\} | <%[^<>\n]{1,100}%> | [$%\#]?\{[\w.:-]{1,60}\}
    | (?<!\w)(?<!\d\s)%(?:\(\w{1,40}\)|\d\$)?[sd]\b                # printf
    | %%?[A-Z_]{3,40}%%? | \*\|\w{1,40}\|\* | (?<!\w)\$[A-Z][A-Z_]{2,40}\b | \[[A-Z]+_[A-Z_]+\](?!\()  # mail merge
    | \[\[[^\[\]\n]{1,100}\]\] | \[\^\w{1,20}\]                    # a wiki link, a footnote
    | \[[a-z_-]{2,30}\s\w+=[^\]\n]{1,200}\]                        # a shortcode
    )""",
    re.VERBOSE,
)
# Spaces inside double braces, and the label of a wiki link.
IGNORED_PLACEHOLDER_PARTS = re.compile(r"(?<=\{\{)\s+|\s+(?=\}\})|\|[^|]*(?=\]\])")
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
STRING = re.compile(r"""(?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
COMMENT_PREFIXES = ("{{!", "<%#")
CODE = re.compile(r"```[^\n`]*\n(.*?)```|`([^`\n]{1,200})`", re.DOTALL)
HTML_TAG = re.compile(
    r"<(/?)(a|b|i|u|p|em|strong|span|div|[uo]l|li|h[1-6]|code|pre|table|t[rdh]|su[bp]|blockquote)\b[^<>]{0,500}>"
)
TABLE_ROW = re.compile(r"^\|.*\|$", re.MULTILINE)
STYLES = (re.compile(r"\*\*[^*\n]+\*\*"), HTML_TAG, TABLE_ROW)
MIN_STYLED_SPANS = 3  # a rewording may drop a few styled spans without stripping the style
# Every pattern of this module needs one of these characters. Most prose has none.
MARKUP_PREFILTER = re.compile(r"[][{}<$%*`|&\\Ã€\ufffd]")
MISENCODED = re.compile(r"Ã[\x80-\xbf]|â€|\ufffd")
# Escapes and wrappers that were meant for a program.
RAW_ESCAPE = re.compile(r"&(?:lt|gt|amp|quot|#x?\d{2,4});|\\n|\\u[0-9a-f]{4}|^```|^\{\s*\"\w+\"\s*:")


def find_markup_alerts(step: CheckedStep) -> Iterator[Alert]:
    changes = [
        change for change in step.changes if MARKUP_PREFILTER.search(change.edit.before + change.edit.after)
    ]
    added_placeholders: set[str] = set()
    for edit in (change.edit for change in changes):
        added_placeholders.update(_count_placeholders(edit.after) - _count_placeholders(edit.before))
    valid_placeholders = _collect_valid_placeholders(changes)
    stripped = [style for style in STYLES if changes and _is_stripped(style, step)]
    for change in changes:
        yield from _check_lost_placeholders(change, added_placeholders)
        yield from _check_placeholder_quotes(change, valid_placeholders)
        yield from _check_lost_code(change)
        if change.edit.after and (
            alert := _check_unbalanced_markup(change)
            or _check_encoding(change)
            or _check_stripped_styles(change, stripped)
        ):
            yield alert


def _count_placeholders(text: str) -> Counter[str]:
    return Counter(map(_normalize_placeholder, PLACEHOLDER.findall(text)))


def _normalize_placeholder(placeholder: str) -> str:
    return IGNORED_PLACEHOLDER_PARTS.sub("", placeholder).translate(STRAIGHT_QUOTES)


def _has_unmatched_quote(placeholder: str) -> bool:
    """Return True if `placeholder` has a quote outside a string literal. Only straight quotes delimit one."""
    rest = STRING.sub("", IGNORED_PLACEHOLDER_PARTS.sub("", placeholder))
    return any(quote in rest for quote in "'\"‘’“”")


def _collect_valid_placeholders(changes: list[CheckedEdit]) -> dict[str, str]:
    """Return the placeholders of the texts before `changes` whose quotes are valid, by normalized form."""
    placeholders = [
        placeholder for change in changes for placeholder in PLACEHOLDER.findall(change.edit.before)
    ]
    invalid = {
        _normalize_placeholder(placeholder)
        for placeholder in placeholders
        if _has_unmatched_quote(placeholder) or placeholder.startswith(COMMENT_PREFIXES)
    }
    return {
        _normalize_placeholder(placeholder): placeholder
        for placeholder in placeholders
        if _normalize_placeholder(placeholder) not in invalid
    }


def _check_placeholder_quotes(change: CheckedEdit, valid_placeholders: dict[str, str]) -> Iterator[Alert]:
    for new_placeholder in PLACEHOLDER.findall(change.edit.after) if valid_placeholders else ():
        if (
            old_placeholder := valid_placeholders.get(_normalize_placeholder(new_placeholder))
        ) and _has_unmatched_quote(new_placeholder):
            yield change.build_alert(
                AlertKind.BROKEN, "placeholder_changed", old_placeholder, new_placeholder, sure=True
            )


def _check_lost_placeholders(change: CheckedEdit, added_placeholders: set[str]) -> Iterator[Alert]:
    old, new = _count_placeholders(change.edit.before), _count_placeholders(change.edit.after)
    unmatched = [placeholder for placeholder in new if placeholder not in old]
    for lost in old - new:
        # Dropping a duplicate named placeholder is harmless, but each "%s" consumes one argument.
        if lost in added_placeholders or (lost in new and not lost.startswith("%")):
            continue
        if successor := next((placeholder for placeholder in unmatched if placeholder[0] == lost[0]), None):
            unmatched.remove(successor)
            yield change.build_alert(AlertKind.BROKEN, "placeholder_changed", lost, successor, sure=True)
        elif not change.is_token_added_earlier(lost):
            yield change.build_alert(AlertKind.BROKEN, "placeholder_lost", lost, sure=True)


def _check_lost_code(change: CheckedEdit) -> Iterator[Alert]:
    kept = set(CODE.findall(change.edit.after))
    for block, span in CODE.findall(change.edit.before):
        if (block, span) in kept:
            continue
        code = (block or span).strip()
        lines = change.step.after.searchable.find_candidate_lines(code)
        is_kept = code in lines and re.search(rf"(?<!\w){re.escape(code)}(?!\w)", lines)
        if not is_kept and not change.is_token_added_earlier(code):
            yield change.build_alert(AlertKind.BROKEN, "code_lost", code)
            return


def _check_unbalanced_markup(change: CheckedEdit) -> Alert | None:
    after = change.edit.after
    delimiters = _find_unbalanced_delimiters(after) - _find_unbalanced_delimiters(change.edit.before)
    # A sentence that was already unbalanced may have moved here.
    if not delimiters or any(
        delimiters <= _find_unbalanced_delimiters(sentence) and sentence in change.step.before.sentences
        for sentence in change.added_sentences
    ):
        return None
    delimiter = min(delimiters)
    start = max(0, after.rfind(delimiter))
    quote = extract_snippet(after, start, start + len(delimiter))
    return change.build_alert(AlertKind.BROKEN, "markup_broken", delimiter, quote, sure=True)


def _find_unbalanced_delimiters(text: str) -> set[str]:
    """Return the delimiters that are unbalanced in `text`."""
    prose = CODE.sub("", text)
    delimiters = {"`"} if "`" in prose else set()
    if re.sub(r"\*{4,}", "", prose).count("**") % 2:
        delimiters.add("**")
    delimiters |= {pair[0] for pair in ("[]", "{}") if prose.count(pair[0]) != prose.count(pair[1])}
    depth: Counter[str] = Counter()
    for closing, name in HTML_TAG.findall(prose):
        depth[name] += -1 if closing else 1
    delimiters |= {f"<{name}" for name, count in depth.items() if count}
    if len({row.replace(r"\|", "").count("|") for row in TABLE_ROW.findall(prose)}) > 1:
        delimiters.add("|")
    return delimiters


def _check_encoding(change: CheckedEdit) -> Alert | None:
    before, after = change.edit.before, change.edit.after
    for pattern in (MISENCODED, RAW_ESCAPE) if before else (MISENCODED,):
        match = pattern.search(after)
        if match and not pattern.search(before) and match[0] not in change.step.known_text:
            quote = extract_snippet(after, *match.span())
            return change.build_alert(AlertKind.BROKEN, "garbled", after=quote, sure=pattern is MISENCODED)
    return None


def _is_stripped(style: re.Pattern[str], step: CheckedStep) -> bool:
    """Return True if `step` removed every span of `style`, and all earlier versions had that style."""
    is_removed = len(style.findall(step.before.text)) >= MIN_STYLED_SPANS and not style.search(
        step.after.text
    )
    return is_removed and all(style.search(page.text) for page in step.earlier)


def _check_stripped_styles(change: CheckedEdit, stripped: list[re.Pattern[str]]) -> Alert | None:
    before = change.edit.before
    for style in stripped:
        if match := style.search(before):
            stripped.remove(style)  # reported once per step
            return change.build_alert(AlertKind.BROKEN, "markup_lost", extract_snippet(before, *match.span()))
    return None
