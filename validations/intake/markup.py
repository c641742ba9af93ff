"""Converts an HTML or Markdown page to tagged content."""

import re
from contextlib import suppress

from django.utils.translation import gettext as _
from selectolax.lexbor import LexborHTMLParser

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.intake.content import MAX_ELEMENT_LENGTH
from validations.intake.files import build_input_error, find_text_error, read_json
from validations.intake.pages.article import extract_article_blocks
from validations.intake.pages.blocks import PageBlock, extract_blocks
from validations.intake.pages.elements import HTML_ELEMENTS
from validations.intake.pages.images import resolve_lazy_images
from validations.intake.pages.markdown import escape_unknown_tags, render_markdown
from validations.intake.pages.splitting import split_long_text
from validations.intake.pages.visibility import remove_invisible_content
from validations.intake.pages.wrappers import MARKDOWN_HEADING, split_front_matter, strip_code_fence

MAX_CHARACTERS = 5_000_000
MAX_HTML_TAGS = 40_000
MAX_MARKDOWN_CHARACTERS = 200_000

FIRST_TAG = re.compile(r"(?:\s|<!--.*?-->|<\?[^<>]*>)*+<([!\w-]+)", re.DOTALL)
DOCUMENT_START_TAGS = {"!doctype", "html", "head", "body", "meta"}
# Plain text may also start with a bracket: a link, a [note] or a {placeholder}.
JSON_START = re.compile(
    r"""\{\s*(?:"|'[^'\n]*'\s*:|\w+\s*:\s*["\[{])|\[[\s\[]*(?:\{\s*["']|"[^"\n]*"\s*(?:,|\]\Z))"""
)
JSON_FENCE = re.compile(r"```(?:json)?[ \t]*\r?\n(.*)\n```", re.DOTALL | re.IGNORECASE)
QUESTION_MARKS = ("?", "？", "؟")
FAQ_HEADING = re.compile(
    r"\bF\.?A\.?Q|foire aux questions|questions? (?:les plus )?(?:fréquentes|fréquemment|courantes)"
    r"|questions?\W+(?:et |and )?(?:réponses|answers)|frequently asked|common questions|häufig(?:e| gestellte) Fragen"
    r"|preguntas frecuentes|domande frequenti|perguntas frequentes|veelgestelde vragen|\bQ ?& ?[AR]\b",
    re.IGNORECASE,
)


def parse_pasted_content(text: str, name: str) -> Json:
    """Parse `text` as JSON, with or without a code fence, or else as HTML or Markdown."""
    return parse_markup(text) if (value := _try_parse_json(text, name)) is None else value


def parse_step_output(text: str) -> Json:
    """Parse a step's output. Invalid JSON and empty text are accepted, since they are results to judge."""
    with suppress(InputError):
        if (value := _try_parse_json(text, "")) is not None:
            return value
    return _convert_to_elements(text)


def parse_markup(text: str) -> dict[str, str]:
    """Return the elements of `text` by tag: `T0` (title), `MC` (introduction), `T+n` and `L+n` (section), `FAQ`."""
    try:
        content = _convert_to_elements(text)
    except InputError as error:
        raise build_input_error(_("Pasted content"), str(error)) from None
    if not content:
        raise InputError(_("The pasted content has no text. Paste a page as HTML or Markdown."))
    return content


def _try_parse_json(text: str, name: str) -> Json:
    """Return `text` parsed as JSON, or None if it does not look like JSON. Raise InputError if it is malformed."""
    text = text.strip()
    unfenced_text = fence_match[1].strip() if (fence_match := JSON_FENCE.fullmatch(text)) else text
    try:
        return read_json(unfenced_text.encode(), name) if unfenced_text.startswith(("{", "[")) else None
    except InputError:
        if JSON_START.match(unfenced_text) and not split_front_matter(unfenced_text)[0]:
            raise
        return None


def _convert_to_elements(text: str) -> dict[str, str]:
    if len(text) > MAX_CHARACTERS or text.count("<") > MAX_HTML_TAGS:
        message = _(
            "it has more than %(characters)d characters or %(tags)d HTML tags. Paste the article alone."
        )
        raise InputError(message % {"characters": MAX_CHARACTERS, "tags": MAX_HTML_TAGS})
    if text_error := find_text_error(text):
        raise InputError(text_error)
    try:
        blocks = _parse_blocks(text)
    except RecursionError:
        raise InputError(_("its HTML is nested too deeply. Paste the article alone.")) from None
    tagger = _BlockTagger()
    for block in blocks:
        tagger.add_block(block)
    content = {}
    for key, parts in tagger.texts_by_key.items():
        element_text = "\n".join(parts)
        first_chunk, *other_chunks = (
            split_long_text(element_text) if len(element_text) > MAX_ELEMENT_LENGTH else [element_text]
        )
        content[f"|{key}|"] = first_chunk
        content |= {f"|{key}[{number}]|": chunk for number, chunk in enumerate(other_chunks, start=2)}
    return content


def normalize_page_text(text: str) -> str:
    return strip_code_fence(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).strip())


def _parse_blocks(text: str) -> list[PageBlock]:
    title, text = split_front_matter(normalize_page_text(text))
    blocks = _parse_body_blocks(text.strip())
    if title and not any(block.level and block.text == title for block in blocks[:1]):
        return [PageBlock(title, level=1), *blocks]
    return blocks


def _parse_body_blocks(text: str) -> list[PageBlock]:
    first_tag = match[1].lower() if (match := FIRST_TAG.match(text)) else ""
    is_document = first_tag in DOCUMENT_START_TAGS
    page = LexborHTMLParser(text if is_document else _convert_fragment_to_html(text, first_tag))
    # Part of a page may be copied with its menus, though without its <html>.
    has_menus = page.css_first("nav") and page.css_first("main, footer")
    title = " ".join(node.text().split()) if (node := page.css_first("title:not(svg *)")) else ""
    resolve_lazy_images(page)
    remove_invisible_content(page)
    if not page.body:
        return []
    blocks = (
        extract_article_blocks(page, page.body) if is_document or has_menus else extract_blocks(page.body)
    )
    if title and blocks and not any(block.level == 1 for block in blocks) and not blocks[0].level:
        return [PageBlock(title, level=1), *blocks]
    return blocks


def _convert_fragment_to_html(text: str, first_tag: str) -> str:
    """Return the HTML for `text`, which is an HTML fragment or Markdown."""
    is_html = (first_tag in HTML_ELEMENTS or "-" in first_tag) and text.endswith(">")
    if is_html and not MARKDOWN_HEADING.search(text):
        return escape_unknown_tags(text)
    if len(text) > MAX_MARKDOWN_CHARACTERS:
        message = _("it has more than %(limit)d characters of Markdown. Paste one page at a time.")
        raise InputError(message % {"limit": MAX_MARKDOWN_CHARACTERS})
    return render_markdown(text)


class _BlockTagger:
    """Assigns a tag to each block, in document order."""

    def __init__(self) -> None:
        self.texts_by_key: dict[str, list[str]] = {}
        self.intro_paragraph_count = self.section_count = self.question_count = 0
        self.faq_level = 0
        self.is_in_answer = self.is_term_question = False

    def add_block(self, block: PageBlock) -> None:
        if block.ends_answer:
            self.is_in_answer = self.is_in_answer and not self.is_term_question
        elif self.faq_level and block.bold_prefix.endswith(QUESTION_MARKS):
            self.add_block(PageBlock(block.bold_prefix, level=self.faq_level + 1))
            if answer := block.text.removeprefix(block.bold_prefix).strip():
                self.add_block(PageBlock(answer))
        else:
            self.texts_by_key.setdefault(self._assign_key(block), []).append(block.text)

    def _assign_key(self, block: PageBlock) -> str:
        if self._is_question(block):
            self.question_count += 1
            self.is_in_answer, self.is_term_question = True, block.is_term
            return f"FAQ_Q{self.question_count}"
        if block.level:
            return self._assign_heading_key(block)
        if self.is_in_answer:
            return f"FAQ_A{self.question_count}"
        if self.section_count:
            return f"L+{self.section_count}"
        self.intro_paragraph_count += 1
        return f"MC+{self.intro_paragraph_count - 1}" if self.intro_paragraph_count > 1 else "MC0"

    def _is_question(self, block: PageBlock) -> bool:
        """Return True if `block` is a FAQ question. Outside a FAQ section, an interrogative heading is a title."""
        has_question_mark = block.text.endswith(QUESTION_MARKS)
        if not self.faq_level:
            return block.is_term and has_question_mark
        return block.is_term or (has_question_mark and block.level > self.faq_level)

    def _assign_heading_key(self, block: PageBlock) -> str:
        self.is_in_answer = False
        if block.level <= self.faq_level:
            self.faq_level = 0
        if not self.faq_level and FAQ_HEADING.search(block.text):
            self.faq_level = block.level
        if (
            "T0" not in self.texts_by_key
            and not self.section_count
            and (block.level == 1 or not self.texts_by_key)
        ):
            return "T0"
        self.section_count += 1
        return f"T+{self.section_count}"
