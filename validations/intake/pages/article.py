"""Extracts the article from a full web page.

trafilatura locates the article, but the text comes from `extract_blocks`: the library's own text would
concatenate adjacent numbers, and omit accordions and short sections.
"""

import re
import warnings
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode
lazy import trafilatura

from validations.intake.pages.blocks import PageBlock, extract_blocks
from validations.intake.pages.elements import ANSWER_ATTRIBUTE, BLOCK_ELEMENTS, QUESTION_ATTRIBUTE
from validations.intake.pages.visibility import remove_nodes

BOILERPLATE_NAME = re.compile(
    r"(?<![a-z])(?:byline|authors?|breadcrumbs?|ariane|cookies?|consent|comments?|share|sharing|sharedaddy|social"
    r"|related(?:posts)?|newsletter|subscribe|signup|login|sidebar|advert\w*|ads?|promo|timestamp|dateline|pagination"
    r"|(?:entry|post|article)[-_]+(?:meta|date|tags|footer|info))(?![a-z])"
)
# Classes such as "tag-cookies" and "has-sidebar" describe the article itself, and do not mark boilerplate.
MODIFIER_CLASS = re.compile(r"(?:tag|category|has|with|no)-")
LINK_TARGET = re.compile(r"\]\([^\s]*\)")
IMAGE = re.compile(r"!\[[^\[\]]*\]\([^\s()]*\)")
LINK = re.compile(r"\[[^\[\]]*\]\([^\s()]*\)")
MIN_PROSE_WORDS = 8


def extract_article_blocks(page: LexborHTMLParser, body: LexborNode) -> list[PageBlock]:
    # The first access imports trafilatura. Its downloader, which is never used, warns of a missing proxy library.
    with warnings.catch_warnings(action="ignore"):
        extract = trafilatura.extract

    page_length = len(body.text(strip=True))
    remove_nodes([node for node in body.css("*") if _is_boilerplate(node, page_length)])
    article_text = extract(page.html or "", include_comments=False) or ""
    blocks = extract_blocks(body)
    return _expand_selection(blocks, _match_article_blocks(article_text, blocks))


def _is_boilerplate(node: LexborNode, page_length: int) -> bool:
    """Return True if `node` is site boilerplate, such as a sidebar or a cookie notice."""
    if node.tag in ("header", "footer", "aside") and _is_outside_article(node):
        return True
    if node.parent and node.parent.tag == "header" and _is_byline(node):
        return True
    if node.tag not in BLOCK_ELEMENTS - {"main", "article", "td", "th", "h1", "h2", "h3", "h4"}:
        return False
    names = f"{node.attributes.get('class') or ''} {node.id or ''}".lower().split()
    if not any(BOILERPLATE_NAME.search(name) and not MODIFIER_CLASS.match(name) for name in names):
        return False
    return not node.css_first("h1, main") and len(node.text(strip=True)) < page_length / 3


def _is_outside_article(node: LexborNode) -> bool:
    is_inside_article = any(
        element.tag in ("main", "article", "section") for element in _iter_ancestors(node)
    )
    return not is_inside_article and not node.css_first(f"h1, [{QUESTION_ATTRIBUTE}]")


def _is_byline(node: LexborNode) -> bool:
    """Return True if `node` is a short text next to a title: a category, an author or a date."""
    if node.tag not in ("div", "span", "time", "a", "ul") or node.css_first("h1, h2, img"):
        return False
    return len(_split_words(node.text())) < MIN_PROSE_WORDS


def _iter_ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    while node := node and node.parent:
        yield node


def _split_words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", LINK_TARGET.sub("]", IMAGE.sub("", text)).lower())


def _list_trigrams(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(words, words[1:], words[2:], strict=False))


def _match_article_blocks(article_text: str, blocks: list[PageBlock]) -> set[int]:
    """Return the indexes of the `blocks` that have most of their trigrams in `article_text`."""
    article_trigrams = set(_list_trigrams(_split_words(article_text)))
    matched_indexes = set()
    for index, block in enumerate(blocks):
        trigrams = _list_trigrams(_split_words(block.text))
        if trigrams and sum(trigram in article_trigrams for trigram in trigrams) > len(trigrams) / 2:
            matched_indexes.add(index)
    return matched_indexes


def _expand_selection(blocks: list[PageBlock], matched_indexes: set[int]) -> list[PageBlock]:
    """Return the blocks at `matched_indexes`, plus the title, the FAQ and other blocks in the same containers."""
    prose_indexes = [index for index in sorted(matched_indexes) if _is_prose(blocks[index])]
    if not prose_indexes:
        return blocks
    container_ids = {_get_container_id(blocks[index]) for index in prose_indexes}
    selected_indexes = {
        index
        for index, block in enumerate(blocks)
        if _get_container_id(block) in container_ids or _is_faq(block)
    }
    for index, block in enumerate(blocks):
        is_inside = prose_indexes[0] <= index <= prose_indexes[-1] or any(
            element.mem_id in container_ids for element in _iter_ancestors(block.element)
        )
        if is_inside and (index in matched_indexes or _is_structured_content(block)):
            selected_indexes.add(index)
    title_indexes = [index for index, block in enumerate(blocks) if block.level == 1]
    selected_indexes.update(
        [index for index in title_indexes if index <= prose_indexes[0]][-1:] or title_indexes[:1]
    )
    selected_indexes |= {
        index - 1
        for index in selected_indexes
        if index and blocks[index - 1].level and not blocks[index].level
    }
    return [block for index, block in enumerate(blocks) if index in selected_indexes or block.ends_answer]


def _is_prose(block: PageBlock) -> bool:
    return not block.level and len(_split_words(LINK.sub("", block.text))) >= MIN_PROSE_WORDS


def _get_container_id(block: PageBlock) -> int:
    """Return the `mem_id` of the nearest body, main, article, or div with an id or class around `block`, else 0."""
    elements = [block.element] if block.element and block.element.tag == "div" else []
    for element in (*elements, *_iter_ancestors(block.element)):
        if element.tag in ("body", "main", "article") or (
            element.tag == "div" and (element.id or element.attributes.get("class"))
        ):
            return element.mem_id
    return 0


def _is_faq(block: PageBlock) -> bool:
    elements = (block.element, *_iter_ancestors(block.element)) if block.element else ()
    return any(
        QUESTION_ATTRIBUTE in element.attributes or ANSWER_ATTRIBUTE in element.attributes
        for element in elements
        if element.is_element_node
    )


def _is_structured_content(block: PageBlock) -> bool:
    if IMAGE.fullmatch(block.text):
        return True
    is_navigation = not _split_words(LINK.sub("", block.text))
    return bool(block.element and block.element.tag in ("table", "ul", "ol", "pre") and not is_navigation)
