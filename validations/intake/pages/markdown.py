"""Renders Markdown or plain text to HTML, converting the structure and preserving all other text verbatim."""

import re
from collections.abc import Iterator
from functools import cache
from html import escape, unescape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from validations.intake.pages.elements import BLOCK_ELEMENTS, HTML_ELEMENTS, PROTECT_SPACES, VOID_ELEMENTS

# These rules would drop source text: the ">" of "> 5 kg", a link's definition, an indented paragraph.
LOSSY_RULES = ["blockquote", "reference", "code", "inline"]
# A Unicode noncharacter that replaces a "<" that opens no HTML element.
LITERAL_BRACKET = "\ufdd0"

TAG_START = re.compile(r"<(?:/?([a-zA-Z][\w:-]*)(?=[\s/>]|$))?")
CLOSING_TAG = re.compile(r"</([a-zA-Z][\w:-]*)\s*>")
INLINE_TOKEN = re.compile(
    rf"(?=[`<&*{LITERAL_BRACKET}])(?:"  # avoids trying every alternative at every character
    r"(?P<code>(?<!`)(?P<ticks>`{1,3})[^`]+(?P=ticks))"
    rf"|{LITERAL_BRACKET}(?P<address>https?://[^\s>{LITERAL_BRACKET}]+)>"
    r"|(?P<tag><!--.{0,2000}?-->|<[^<>]+>)"
    r"|(?P<entity>&(?:\w{2,30}|#\d{1,7}|#x[0-9a-fA-F]{1,6});)"
    # Asterisks inside a word are not emphasis: 5*3*2.
    r"|(?<![\w*\\/])(?P<stars>\*{1,3})(?P<stressed>[^\s*./](?:[^\n]{0,500}?[^\s*\\/])??)(?P=stars)(?![\w*]))",
    re.DOTALL,
)


def render_markdown(text: str) -> str:
    text = _mark_literal_brackets(text)
    tokens = iter(_get_parser().parse(text))
    lines = text.split("\n")
    return "".join(_render_token(token, tokens, lines) for token in tokens).replace(LITERAL_BRACKET, "&lt;")


@cache
def _get_parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True, "maxNesting": 100}).disable(LOSSY_RULES)
    parser.parse("text")  # it compiles its rules on first use, which two threads must not do at once
    return parser


def escape_unknown_tags(html: str) -> str:
    """Escape unknown tags, so that `<first_name>` stays text. Custom elements (hyphenated names) are unaffected."""
    return re.sub(
        r"<(/?([a-zA-Z]\w*)>)",
        lambda tag: tag[0] if tag[2].lower() in HTML_ELEMENTS else f"&lt;{tag[1]}",
        html,
    )


def _mark_literal_brackets(text: str) -> str:
    """Replace each `<` that starts no element with `LITERAL_BRACKET`, as in `<important>` or `a<b and c>d`."""
    elements = VOID_ELEMENTS | ({name.lower() for name in CLOSING_TAG.findall(text)} & HTML_ELEMENTS)
    last_comment_end = text.rfind("-->")

    def mark_bracket(tag: re.Match[str]) -> str:
        name = (tag[1] or "").lower()
        follows_markup = text[max(tag.start() - 1, 0) : tag.start()] in ("", "\n", ">")
        opens_comment = text.startswith("<!--", tag.start()) and tag.start() < last_comment_end
        if (
            name in elements
            or (name in BLOCK_ELEMENTS and (follows_markup or text.startswith("<")))
            or opens_comment
        ):
            return tag[0]
        return LITERAL_BRACKET + tag[0][1:]

    return TAG_START.sub(mark_bracket, text)


def _render_token(token: Token, remaining_tokens: Iterator[Token], lines: list[str]) -> str:
    match token.type:
        case "inline":
            return _render_inline(token.content)
        case "html_block":
            return token.content
        case "fence":
            return f'<pre data-language="{escape(token.info.strip())}">{escape(token.content)}</pre>'
        case "list_item_open":
            marker = "-" if token.markup == "*" else token.info + token.markup
            return f'<li data-marker="{marker}">'
        case "table_open" if token.map:
            next(inner for inner in remaining_tokens if inner.type == "table_close")
            return _render_table(lines[slice(*token.map)])
    return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"


def _render_table(lines: list[str]) -> str:
    """Render a table from its source `lines`, since the parser drops cells beyond the header's column count."""
    header, _rule, *rows = (" ".join(line.split()).removeprefix("|").removesuffix("|") for line in lines)
    return "<table>" + "".join(f"<tr><td>{_render_inline(row)}" for row in (header, *rows)) + "</table>"


def _render_inline(text: str) -> str:
    html, end = [], 0
    for match in INLINE_TOKEN.finditer(text):
        html += [_escape_literal_text(text[end : match.start()]), _render_inline_token(match)]
        end = match.end()
    return "".join([*html, _escape_literal_text(text[end:])])


def _render_inline_token(match: re.Match[str]) -> str:
    if match["stars"]:
        tag = "em" if match["stars"] == "*" else "strong"
        return f"<{tag}>{_render_inline(match['stressed'])}</{tag}>"
    if match["entity"]:
        return escape(unescape(match["entity"]))
    return match["tag"] or _escape_literal_text(match["address"] or match["code"])


def _escape_literal_text(text: str) -> str:
    html = escape(text)
    if "  " in html or "\t" in html:
        html = re.sub(r"[ \t]{2,}|\t", lambda spaces: spaces[0].translate(PROTECT_SPACES), html)
    return html.replace("\n", "<br>")
