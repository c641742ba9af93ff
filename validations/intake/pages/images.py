"""Restores the `src` of lazy-loaded images, which a script would have set in a browser."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

LAZY_SRC = re.compile(r"data-(?:[\w-]*src|original|lazy(?:-?load)?|echo)|[\w-]*lazy-?src")
LAZY_SRCSET = re.compile(r"data-[\w-]*srcset")
PLACEHOLDER_ATTRIBUTE = re.compile(r"fallback|error|placeholder|thumb|low-?src|lqip")
URL_CHARACTER = re.compile(r"[./{]")  # absent from a flag, as in data-lazy="true"


def resolve_lazy_images(page: LexborHTMLParser) -> None:
    """Set each image's `src` to its real URL. Call it before `<noscript>` elements are removed."""
    for image in page.css("img"):
        urls = (url for url in _iter_candidate_urls(image) if url and not url.lower().startswith("data:"))
        if url := next(urls, ""):
            image.attrs["src"] = url


def _iter_candidate_urls(image: LexborNode) -> Iterator[str]:
    """Yield the URLs of `image`, then those of its `<picture>` sources and its `<noscript>` fallback."""
    yield from _iter_attribute_urls(image)
    if image.parent and image.parent.tag == "picture":
        for source in image.parent.css("source"):
            yield from _iter_attribute_urls(source)
    sibling = image.next
    while sibling and sibling.is_text_node and not sibling.text().strip():
        sibling = sibling.next
    if sibling and sibling.tag == "noscript" and (fallback := sibling.css_first("img")):
        yield from _iter_attribute_urls(fallback)


def _iter_attribute_urls(node: LexborNode) -> Iterator[str]:
    """Yield the URLs in the attributes of `node`, lazy-loading ones first, since `src` is then a placeholder."""
    values = {
        name: value.strip()
        for name, value in sorted(node.attributes.items(), key=lambda item: item[0] != "data-src")
        if value and not PLACEHOLDER_ATTRIBUTE.search(name)
    }
    yield from (
        value for name, value in values.items() if LAZY_SRC.fullmatch(name) and URL_CHARACTER.search(value)
    )
    yield from (_get_first_url(value) for name, value in values.items() if LAZY_SRCSET.fullmatch(name))
    yield values.get("src", "")
    yield _get_first_url(values.get("srcset", ""))


def _get_first_url(srcset: str) -> str:
    """Return the first URL of `srcset`. It ends at whitespace, since a URL can contain commas."""
    return "".join(srcset.split(maxsplit=1)[:1]).strip(",")
