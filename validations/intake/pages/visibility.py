"""Removes invisible content from a page. Collapsed accordion answers count as visible."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from validations.intake.pages.elements import (
    ANSWER_ATTRIBUTE,
    BLOCK_ELEMENTS,
    QUESTION_ATTRIBUTE,
    TERM_ELEMENTS,
)

NON_CONTENT_SELECTOR = (
    "head, title, script, style, noscript, template, svg, iframe, select, textarea, dialog, nav, rp, audio, video, "
    "[role=navigation], [role=search], [role=banner], [role=contentinfo], [role=dialog], [role=alertdialog], "
    "[class*=material-icons], [class*=material-symbols]"
)
HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
ZERO_VALUE_PATTERN = r"\s*:\s*(?:0+\.?0*|\.0+)(?:[a-z]{1,4}|%)?\s*(?:!\s*important\s*)?(?:;|$)"
ZERO_OPACITY = re.compile(rf"(?<![\w-])opacity{ZERO_VALUE_PATTERN}", re.IGNORECASE)
ZERO_FONT_SIZE = re.compile(rf"(?<![\w-])font-size{ZERO_VALUE_PATTERN}", re.IGNORECASE)
# Content that fades in on scroll also starts with zero opacity.
ANIMATION_HINT = re.compile(
    r"transition|animat|transform|will-change|data-w-id|data-aos|fade|reveal", re.IGNORECASE
)
HIDING_CLASSES = {
    *("hidden", "d-none", "is-hidden", "sr-only", "visually-hidden", "visuallyhidden"),
    *("screen-reader-text", "a-offscreen"),
}
RESPONSIVE_DISPLAY_CLASS = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table)")
SIMPLE_SELECTOR = re.compile(r"[.#][\w-]+")
PANEL_CLASS = re.compile(r"accord[ie]on|faq|answer|tab-?pane|collaps", re.IGNORECASE)
QUESTION_CLASS = re.compile(r"question|accord[ie]on|faq|toggle", re.IGNORECASE)
# A "+" or an arrow often follows the question.
QUESTION_END = re.compile(r"[?？؟]\W{0,4}\Z")
MAX_QUESTION_LENGTH = 300


class CssRule(NamedTuple):
    selectors: str
    declarations: str
    is_unconditional: bool  # False inside an at-rule such as @media


def remove_invisible_content(page: LexborHTMLParser) -> None:
    rules = list(_parse_css_rules(page))
    hidden_selectors = _find_hiding_selectors(rules, "display", HIDING_STYLE.search)
    transparent_selectors = _find_hiding_selectors(rules, "opacity", _is_permanently_transparent)
    remove_nodes(page.css(f":is({NON_CONTENT_SELECTOR})"))
    controlled_ids = {node.attributes["aria-controls"] for node in page.css("[aria-controls]")}
    titles = page.css("h1")
    hidden_nodes = []
    for node in page.css("body *"):
        is_hidden = _is_hidden(node, hidden_selectors) or _is_transparent(node, transparent_selectors)
        if node.tag in BLOCK_ELEMENTS and (
            question := _find_accordion_question(node, is_collapsed=is_hidden)
        ):
            question.attrs[QUESTION_ATTRIBUTE] = node.attrs[ANSWER_ATTRIBUTE] = "true"
        elif is_hidden and not _is_panel(node, controlled_ids) and not _is_page_wrapper(node, titles):
            hidden_nodes.append(node)
    remove_nodes(hidden_nodes)
    _remove_zero_size_text(page, rules)


def remove_nodes(nodes: Iterable[LexborNode]) -> None:
    """Remove `nodes`, which are in document order. Iterates in reverse, so that children go before their parents."""
    for node in reversed(list(nodes)):
        node.decompose()


def _parse_css_rules(page: LexborHTMLParser) -> Iterator[CssRule]:
    for sheet in page.css("style:not(noscript *):not([media=print])"):
        depth = 0
        for rule in re.sub(r"/\*[^*]*\*/", "", sheet.text()).split("}"):
            *preludes, declarations = rule.split("{")
            depth += len(preludes)
            if preludes:
                yield CssRule(preludes[-1], declarations, is_unconditional=depth == 1)
            depth = max(depth - 1, 0)


def _find_hiding_selectors(
    rules: list[CssRule], css_property: str, is_hiding: Callable[[str], object]
) -> set[str]:
    """Return the selectors that an unconditional rule hides and that no other rule for `css_property` may show."""
    hidden_selectors: set[str] = set()
    visible_selectors: set[str] = set()
    for rule in rules:
        if not is_hiding(rule.declarations):
            visible_selectors.update(_list_key_selectors(rule) if css_property in rule.declarations else [])
        elif rule.is_unconditional:
            hidden_selectors.update(selector.strip() for selector in rule.selectors.split(","))
    return hidden_selectors - visible_selectors


def _list_key_selectors(rule: CssRule) -> list[str]:
    """Return the classes and ids in the rightmost part of each selector: `.item` for `.list .item`."""
    last_parts = [re.split(r"[\s>+~]", selector.strip())[-1] for selector in rule.selectors.split(",")]
    return SIMPLE_SELECTOR.findall(" ".join(last_parts))


def _is_selected(node: LexborNode, selectors: set[str]) -> bool:
    if not selectors:
        return False
    classes = (node.attributes.get("class") or "").split()
    return f"#{node.id}" in selectors or any(f".{name}" in selectors for name in classes)


def _is_permanently_transparent(declarations: str) -> bool:
    return bool(ZERO_OPACITY.search(declarations)) and not ANIMATION_HINT.search(declarations)


def _is_transparent(node: LexborNode, selectors: set[str]) -> bool:
    style = node.attributes.get("style") or ""
    has_zero_opacity = (
        ZERO_OPACITY.search(style) if "opacity" in style.lower() else _is_selected(node, selectors)
    )
    return bool(has_zero_opacity) and not ANIMATION_HINT.search(str(node.attributes))


def _remove_zero_size_text(page: LexborHTMLParser, rules: list[CssRule]) -> None:
    """Remove text whose font size is 0.

    Layouts often set 0 on a container and override it in the children, so nodes that may override it are kept.
    """
    selectors = _find_hiding_selectors(rules, "font-size", ZERO_FONT_SIZE.search)
    font_selectors = " ".join(rule.selectors for rule in rules if "font" in rule.declarations)
    sized_tags = set(re.findall(r"(?<![\w.#-])[a-z]\w*", font_selectors))
    zero_size_nodes: set[LexborNode | None] = set()
    text_nodes = []
    for node in page.css("body *" if selectors else "body [style*=font-size i], body [style*=font-size i] *"):
        style = node.attributes.get("style") or ""
        if "font-size" in style.lower() or "font:" in style.lower():
            has_zero_size = bool(ZERO_FONT_SIZE.search(style))
        else:
            may_override_size = node.tag in sized_tags or "class" in node.attributes or node.id
            has_zero_size = _is_selected(node, selectors) or (
                node.parent in zero_size_nodes and not may_override_size
            )
        if has_zero_size:
            zero_size_nodes.add(node)
            children = node.iter(include_text=True)
            text_nodes += [child for child in children if child.is_text_node and child.text().strip()]
    remove_nodes(text_nodes)


def _is_hidden(node: LexborNode, hidden_selectors: set[str]) -> bool:
    attributes = node.attributes
    if "hidden" in attributes or HIDING_STYLE.search(attributes.get("style") or ""):
        return True
    classes = attributes.get("class") or ""
    if any(name in HIDING_CLASSES or f".{name}" in hidden_selectors for name in classes.split()):
        return not RESPONSIVE_DISPLAY_CLASS.search(classes)
    return f"#{attributes.get('id')}" in hidden_selectors


def _find_accordion_question(node: LexborNode, *, is_collapsed: bool) -> LexborNode | None:
    """Return the previous sibling if it is an accordion question that `node` answers, else None."""
    question = node.prev
    while question and not question.is_element_node:
        question = question.prev
    if not question or ANSWER_ATTRIBUTE in question.attributes:
        return None
    is_marked = (
        question.tag in TERM_ELEMENTS
        or question.attributes.get("itemprop") == "name"
        or QUESTION_CLASS.search(question.attributes.get("class") or "")
        or question.css_first("button, [aria-expanded]")
    )
    if not is_marked and not is_collapsed:
        return None
    text = question.text().strip()
    return question if len(text) <= MAX_QUESTION_LENGTH and QUESTION_END.search(text) else None


def _is_panel(node: LexborNode, controlled_ids: set[str | None]) -> bool:
    attributes = node.attributes
    return node.tag in BLOCK_ELEMENTS and bool(
        attributes.get("hidden") == "until-found"
        or attributes.get("role") == "tabpanel"
        or (node.id and node.id in controlled_ids)
        or PANEL_CLASS.search(attributes.get("class") or "")
    )


def _is_page_wrapper(node: LexborNode, titles: list[LexborNode]) -> bool:
    """Return True if `node` wraps the whole page, which some sites hide until a script shows it."""
    return len(titles) == 1 and bool(node.css_first("h1") and node.css_first("p"))
