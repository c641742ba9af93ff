"""Converts inline HTML to text. Links, images, code and strikethrough use Markdown syntax."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from validations.intake.pages.elements import HEADING_LEVELS

COLLAPSIBLE_WHITESPACE = re.compile(
    r"[\t\r\n\f][ \t\r\n\f]*| [ \t\r\n\f]+"
)  # a lone space needs no replacing
SUPERSCRIPTS = dict(zip("0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ", strict=True))
SUBSCRIPTS = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
# Superscripts kept as plain text: word endings, as in 1er, 2nd and Mme, and symbols.
PLAIN_SUPERSCRIPT = re.compile(r"(?:i?[eè]me|[eè]re|er|re|[eèoa]|nde?|de?|st|rd|th|me|lle|r)s?|TM|\W+|\[.*")
STRIKETHROUGH_ELEMENTS = {"del", "s", "strike"}
# Elements that only style a part of a word.
FORMATTING_ELEMENTS = {"b", "strong", "i", "em", "u", "mark", "font", "sup", "sub", "wbr"}
WORD_END = re.compile(r"(?:\w|\d\s?[%€$£]|[^\W\d][:.!?,;]|\]\([^()]*\))\Z")
WORD_START = re.compile(r"!?\[|[€$£]?\w")
EDITOR_CLASS = re.compile(r"\b(?:[cs]\d+|\w*TextRun)\b")


def extract_inline_text(nodes: Iterable[LexborNode]) -> str:
    parts: list[str] = []
    previous = None
    for node in nodes:
        if not (text := _extract_node_text(node)):
            continue
        if previous and _needs_space_between(previous, parts[-1], node, text):
            parts.append(" ")
        parts.append(text)
        previous = node
    return "".join(parts)


def format_link(text: str, node: LexborNode) -> str:
    """Return `text` as a Markdown link if `node` is a content link, else unchanged."""
    url = _normalize_url(node.attributes.get("href")) if node.tag == "a" else ""
    if not url or not text.strip() or text.strip() == re.sub("^(?:mailto|tel):", "", url):
        return text
    if url.startswith("#") and _is_non_content_anchor(node, url, text):
        return text
    return _wrap_text(text.replace("\n", " "), "[", f"]({url})")


def _is_non_content_anchor(node: LexborNode, url: str, text: str) -> bool:
    """Return True for a heading's permalink, a footnote marker or a script's `href="#"`."""
    in_heading = node.parent is not None and node.parent.tag in HEADING_LEVELS
    return url == "#" or in_heading or not any(map(str.isalpha, text))


def _needs_space_between(left: LexborNode, left_text: str, right: LexborNode, right_text: str) -> bool:
    """Return True if the adjacent nodes `left` and `right` are separate words that only CSS spaces apart."""
    if left.tag in STRIKETHROUGH_ELEMENTS or right.tag in STRIKETHROUGH_ELEMENTS:
        return left_text[-1] not in " \n(" and right_text[0] not in " \n.,;:!?)"
    if (
        not WORD_END.search(left_text[-300:])
        or not WORD_START.match(right_text)
        or right.tag in ("sup", "sub")
    ):
        return False
    if left.is_text_node or right.is_text_node:
        element = right if left.is_text_node else left
        return element.tag in ("button", "label", "img") or (
            element.tag in ("span", "time", "small")
            and _is_word_boundary(left_text, right_text)
            and not _is_styled(element)
        )
    if _is_styled(left) or _is_styled(right):
        return left_text[-1].islower() and right_text[0].isupper()
    is_initial = len(left_text.strip()) == 1 and left_text[-1].isalpha()
    return not is_initial or right_text[0].isdigit()


def _is_word_boundary(left_text: str, right_text: str) -> bool:
    return (left_text[-1].isdigit() and right_text[0].isdigit()) or (
        left_text[-1].islower() and right_text[0].isupper()
    )


def _is_styled(node: LexborNode) -> bool:
    """Return True if `node` only applies formatting. Word processors split a word at each style change."""
    attributes = node.attributes
    is_editor_markup = "lang" in attributes or EDITOR_CLASS.search(attributes.get("class") or "")
    return (
        node.tag in FORMATTING_ELEMENTS or "font" in (attributes.get("style") or "") or bool(is_editor_markup)
    )


def _extract_node_text(node: LexborNode) -> str:
    if node.is_text_node:
        return COLLAPSIBLE_WHITESPACE.sub(" ", node.text()).replace("\xad", "")
    match node.tag:
        case "br":
            return "\n"
        case "img":
            return _format_image(node)
        case "code":
            return _wrap_text(COLLAPSIBLE_WHITESPACE.sub(" ", node.text()), "`", "`")
        case "math":
            formula = node.css_first("annotation")
            return node.attributes.get("alttext") or (formula or node).text(separator=" ", strip=True)
    text = extract_inline_text(node.iter(include_text=True))
    if node.tag in STRIKETHROUGH_ELEMENTS:
        return _wrap_text(text, "~~", "~~")
    if node.tag == "sup":
        return _format_superscript(text)
    if node.tag == "sub":
        return _map_characters(text, SUBSCRIPTS) or f" {text}"
    return _wrap_text(text, "(", ")") if node.tag == "rt" else format_link(text, node)


def _format_superscript(text: str) -> str:
    if not text.strip() or PLAIN_SUPERSCRIPT.fullmatch(text.strip()):
        return text
    return _map_characters(text, SUPERSCRIPTS) or _wrap_text(text, "^(", ")")


def _map_characters(text: str, character_map: dict[str, str]) -> str:
    """Return `text` mapped through `character_map`, or an empty string if a character has no mapping."""
    if not set(text.strip()) <= character_map.keys():
        return ""
    return "".join(character_map.get(character, character) for character in text)


def _format_image(node: LexborNode) -> str:
    attributes = node.attributes
    url = _normalize_url(attributes.get("src"))
    description = COLLAPSIBLE_WHITESPACE.sub(" ", attributes.get("alt") or "").strip()
    is_tracking_pixel = attributes.get("width") in ("0", "1")
    return "" if is_tracking_pixel or not (url or description) else f"![{description}]({url})"


def _normalize_url(raw_url: str | None) -> str:
    url = COLLAPSIBLE_WHITESPACE.sub(" ", raw_url or "").strip()
    if url.lower().startswith(("javascript:", "data:")):
        return ""
    return url if "{" in url else url.replace(" ", "%20")


def _wrap_text(text: str, opening: str, closing: str) -> str:
    """Return `text` between `opening` and `closing`, leaving leading and trailing whitespace outside them."""
    stripped_text = text.strip()
    return text.replace(stripped_text, opening + stripped_text + closing, 1) if stripped_text else text
