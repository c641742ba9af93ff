"""Classifies tags, and extracts the elements of a version."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any
from unicodedata import normalize

Json = Any

PAGE = "|page|"  # the key of the whole content. No element has this key, since keys have no pipes

TAG_CACHE_SIZE = 10_000  # each version of a page has mostly the same tags

TITLE = re.compile(r"T[+-]?\d+|H[1-6](?:[_+-]\d+)?|TITLE|TITRE")
PARAGRAPH = re.compile(r"(?:MC|L)[+-]?\d+")
FAQ = re.compile(r"FAQ_([QA])_?(\d+)")


class Kind(StrEnum):
    TITLE = "title"
    CONTENT = "content"
    FAQ = "faq"


@dataclass(frozen=True)
class Element:
    key: str
    tag: str
    text: str

    @property
    def kind(self) -> Kind:
        return classify_tag(self.key)

    @property
    def is_heading(self) -> bool:
        return is_heading(self.key)


@lru_cache(maxsize=TAG_CACHE_SIZE)
def normalize_tag(tag: str) -> str:
    """Return the element key of `tag`: `|T0|` and `t0` have the same key."""
    return tag.replace("|", "").strip().upper()


def get_leaf_name(tag: str) -> str:
    """Return the last component of the path `tag`, which determines its kind."""
    return normalize_tag(tag).rpartition(".")[2].partition("[")[0]


@lru_cache(maxsize=TAG_CACHE_SIZE)
def classify_tag(tag: str) -> Kind:
    if TITLE.fullmatch(name := get_leaf_name(tag)):
        return Kind.TITLE
    return Kind.FAQ if FAQ.fullmatch(name) else Kind.CONTENT


@lru_cache(maxsize=TAG_CACHE_SIZE)
def get_question_key(tag: str) -> str | None:
    """Return the key of the question if `tag` is a FAQ answer, else None."""
    if (faq := FAQ.fullmatch(get_leaf_name(tag))) and faq[1] == "A":
        return "FAQ_Q".join(normalize_tag(tag).rsplit("FAQ_A", 1))
    return None


def iter_leaves(value: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    """Yield each leaf of `value` with its path (`author.name`, `items[0]`), in document order."""
    if isinstance(value, dict):
        for name, child in value.items():
            yield from iter_leaves(child, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from iter_leaves(child, f"{path}[{index}]")
    else:
        yield path, value


def extract_elements(content: Json) -> dict[str, Element]:
    """Return the text leaves of `content` by key, in document order. A blank or null leaf has an empty text."""
    elements: dict[str, Element] = {}
    for tag, value in iter_leaves(content):
        if value is None or isinstance(value, str):
            key = normalize_tag(tag)
            elements[key] = Element(key, tag, normalize("NFC", value) if value and value.strip() else "")
    return elements


def extract_texts(content: Json) -> dict[str, str]:
    """Return the non-blank texts of `content` by key."""
    return {key: element.text for key, element in extract_elements(content).items() if element.text}


def is_question(tag: str) -> bool:
    return classify_tag(tag) is Kind.FAQ and get_question_key(tag) is None


def is_paragraph(tag: str) -> bool:
    """Return True if `tag` is a paragraph of a page, and not a named field."""
    return bool(PARAGRAPH.fullmatch(get_leaf_name(tag)))


def is_heading(tag: str) -> bool:
    return classify_tag(tag) is Kind.TITLE or is_question(tag)


def replace_texts(content: Json, texts: dict[str, str], path: str = "") -> Json:
    """Return a copy of `content` in which each element whose key is in `texts` has that text."""
    if isinstance(content, dict):
        return {
            name: replace_texts(child, texts, f"{path}.{name}" if path else name)
            for name, child in content.items()
        }
    if isinstance(content, list):
        return [replace_texts(child, texts, f"{path}[{index}]") for index, child in enumerate(content)]
    return texts.get(normalize_tag(path), content)


def is_page_tag(tag: str) -> bool:
    """Return True for an element of a page or a bare text, and False for a named field."""
    return not tag or is_paragraph(tag) or classify_tag(tag) is not Kind.CONTENT
