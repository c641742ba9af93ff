"""Extracts the headings, paragraphs, lists and tables of an HTML page, in document order."""

import re
from dataclasses import dataclass, replace

from selectolax.lexbor import LexborNode

from validations.intake.pages.elements import (
    ANSWER_ATTRIBUTE,
    BLOCK_ELEMENTS,
    HEADING_LEVELS,
    QUESTION_ATTRIBUTE,
    RESTORE_SPACES,
    TERM_ELEMENTS,
)
from validations.intake.pages.inline import COLLAPSIBLE_WHITESPACE, extract_inline_text, format_link

# A table or list that contains one of these is page layout, not data.
LAYOUT_SELECTOR = ", ".join(
    [
        *HEADING_LEVELS,
        *TERM_ELEMENTS,
        f"[{QUESTION_ATTRIBUTE}]",
        "table table",
        "td > p + p + p",
        "[role=presentation]",
    ]
)
TOGGLE_ICON = re.compile(r"(?<=[?？؟])\W{1,4}\Z")
MAX_COLUMNS = 50
MAX_REPEATED_CELL_LENGTH = 100


@dataclass(frozen=True)
class PageBlock:
    """A block of text. `level` is the heading level (0 if none), and `bold_prefix` a paragraph's leading bold text.

    `is_term` marks a `<summary>`, a `<dt>` or an accordion's question. `ends_answer` marks the end of its
    answer.
    """

    text: str
    level: int = 0
    is_term: bool = False
    bold_prefix: str = ""
    ends_answer: bool = False
    element: LexborNode | None = None


def extract_blocks(parent: LexborNode) -> list[PageBlock]:
    blocks: list[PageBlock] = []
    inline_nodes: list[LexborNode] = []
    for node in parent.iter(include_text=True):
        if _has_block_elements(node):
            blocks += _build_paragraph(inline_nodes, parent) + _convert_block_element(node)
            inline_nodes = []
        else:
            inline_nodes.append(node)
    return blocks + _build_paragraph(inline_nodes, parent)


def _has_block_elements(node: LexborNode) -> bool:
    if not node.is_element_node:
        return False
    return QUESTION_ATTRIBUTE in node.attributes or any(
        descendant.tag in BLOCK_ELEMENTS for descendant in node.traverse()
    )


def _build_paragraph(inline_nodes: list[LexborNode], parent: LexborNode) -> list[PageBlock]:
    text = (
        "\n".join(filter(None, map(_normalize_whitespace, extract_inline_text(inline_nodes).split("\n"))))
        if inline_nodes
        else ""
    )
    if not text:
        return []
    first_node = next((node for node in inline_nodes if (node.text() or "").strip()), inline_nodes[0])
    bold_prefix = (
        COLLAPSIBLE_WHITESPACE.sub(" ", extract_inline_text([first_node])).strip()
        if first_node.tag in ("b", "strong")
        else ""
    )
    return [PageBlock(text, bold_prefix=bold_prefix, element=parent)]


def _normalize_whitespace(line: str) -> str:
    line = COLLAPSIBLE_WHITESPACE.sub(" ", line).strip()
    for protected, space in RESTORE_SPACES.items():  # much faster than `translate` on non-ASCII text
        line = line.replace(chr(protected), chr(space))
    return line.rstrip()


def _convert_block_element(node: LexborNode) -> list[PageBlock]:
    blocks = _extract_element_blocks(node)
    if node.tag in ("details", "dl") or ANSWER_ATTRIBUTE in node.attributes:
        return [*blocks, PageBlock("", ends_answer=True, element=node)]
    if blocks and node.tag == "a":
        return [replace(blocks[0], text=format_link(blocks[0].text, node)), *blocks[1:]]
    return blocks


def _extract_element_blocks(node: LexborNode) -> list[PageBlock]:
    tag = node.tag or ""
    if tag == "pre":
        return _build_code_block(node)
    is_term = tag in TERM_ELEMENTS or QUESTION_ATTRIBUTE in node.attributes
    if is_term or tag in HEADING_LEVELS:
        text = _extract_single_line(node).removesuffix("¶").rstrip()
        text = TOGGLE_ICON.sub("", text) if is_term else text
        return (
            [PageBlock(text, level=HEADING_LEVELS.get(tag, 0), is_term=is_term, element=node)] if text else []
        )
    if tag in ("ul", "ol", "table") and not node.css_first(LAYOUT_SELECTOR):
        lines = _format_table_lines(node) if tag == "table" else _format_list_lines(node)
        return [PageBlock("\n".join(lines), element=node)] if lines else []
    return extract_blocks(node)


def _build_code_block(node: LexborNode) -> list[PageBlock]:
    for line_break in node.css("br"):
        line_break.replace_with("\n")
    code = node.text().strip("\n")
    language = node.attributes.get("data-language") or ""
    return [PageBlock(f"```{language}\n{code}\n```", element=node)] if code.strip() else []


def _extract_single_line(node: LexborNode) -> str:
    return " ".join(block.text for block in extract_blocks(node)).replace("\n", " ").strip()


def _get_int_attribute(node: LexborNode, attribute: str, default: int) -> int:
    raw_value = (node.attributes.get(attribute) or "").strip()
    return int(raw_value) if re.fullmatch(r"[0-9]{1,9}", raw_value) else default


def _format_list_lines(node: LexborNode) -> list[str]:
    step = -1 if "reversed" in node.attributes else 1
    number = _get_int_attribute(
        node, "start", sum(item.tag == "li" for item in node.iter()) if step < 0 else 1
    )
    lines = []
    for item in node.iter(include_text=True):
        if item.tag == "li":
            number = _get_int_attribute(item, "value", number)
            marker = item.attributes.get("data-marker") or (f"{number}." if node.tag == "ol" else "-")
            blocks = extract_blocks(item)
            number += step
        else:
            marker, blocks = (
                " ",
                _convert_block_element(item) if _has_block_elements(item) else _build_paragraph([item], node),
            )
        text = "\n".join(block.text for block in blocks if block.text).replace("\n", "\n  ")
        # Markdown parses a lone "42." as an empty list item, so keep its marker as the text.
        if text or (item.tag == "li" and "data-marker" in item.attributes):
            lines.append(f"{marker} {text}".rstrip())
    return lines


def _format_table_lines(node: LexborNode) -> list[str]:
    lines = []
    for section in node.iter():
        if section.tag == "caption":
            lines.append(_extract_single_line(section))
        else:
            active_rowspans: dict[int, tuple[str, int]] = {}
            lines += [" | ".join(_extract_row_cells(row, active_rowspans)) for row in section.iter()]
    return [line for line in lines if line.strip(" |")]


def _extract_row_cells(row: LexborNode, active_rowspans: dict[int, tuple[str, int]]) -> list[str]:
    """Return the cell texts of `row`, repeating spanned cells so that columns stay aligned with their headers.

    `active_rowspans` maps a column to (text, remaining rows) for cells that span from above. It is updated in
    place.
    """
    texts = {column: text for column, (text, _rows) in active_rowspans.items()}
    for column, (text, remaining_rows) in list(active_rowspans.items()):
        active_rowspans[column] = (text, remaining_rows - 1)
        if remaining_rows == 1:
            del active_rowspans[column]
    cells = list(row.iter())
    column = 0
    for cell in cells:
        text = _extract_single_line(cell)
        repeated_text = text if len(text) <= MAX_REPEATED_CELL_LENGTH else ""
        is_only_cell = len(cells) == 1 and not texts
        colspan = (
            1 if is_only_cell else max(min(_get_int_attribute(cell, "colspan", 1), MAX_COLUMNS - column), 1)
        )
        for offset in range(colspan):
            while column in texts:
                column += 1
            texts[column] = repeated_text if offset else text
            if (rowspan := _get_int_attribute(cell, "rowspan", 1)) > 1 and column < MAX_COLUMNS:
                active_rowspans[column] = (repeated_text, rowspan - 1)
    return [texts.get(column, "") for column in range(max(texts, default=-1) + 1)]
