"""Extracts a page's search-engine metadata (`<title>` and description), which is not part of its body."""

from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser

from validations.domain.content.tags import Json
from validations.intake.markup import DOCUMENT_START_TAGS, FIRST_TAG, normalize_page_text
from validations.intake.pages.wrappers import extract_description, split_front_matter

META_TITLE_TAG, META_DESCRIPTION_TAG = "|META_TITLE|", "|META_DESCRIPTION|"


def add_changed_metadata(raw_versions: Sequence[Json], contents: Sequence[Json]) -> list[Json]:
    """Return `contents`, adding as elements the metadata fields that differ between `raw_versions`."""
    metadata_by_version = [
        _extract_metadata(text) if isinstance(text, str) and isinstance(content, dict) else None
        for text, content in zip(raw_versions, contents, strict=True)
    ]
    versions_with_metadata = [
        (metadata, content)
        for metadata, content in zip(metadata_by_version, contents, strict=True)
        if metadata is not None
    ]
    changed_tags = [
        tag
        for tag in (META_TITLE_TAG, META_DESCRIPTION_TAG)
        if len({metadata.get(tag) for metadata, _content in versions_with_metadata}) > 1
    ]
    if META_TITLE_TAG in changed_tags and all(
        metadata.get(META_TITLE_TAG) in (None, elements.get("|T0|"))
        for metadata, elements in versions_with_metadata
    ):
        changed_tags.remove(META_TITLE_TAG)  # the T0 element already shows this change
    if not changed_tags:
        return list(contents)
    merged_contents, current_metadata = [], versions_with_metadata[0][0]
    for metadata, content in zip(metadata_by_version, contents, strict=True):
        # A version with no metadata, such as a bare article, inherits that of the previous version.
        current_metadata = current_metadata if metadata is None else metadata
        fields = {tag: current_metadata[tag] for tag in changed_tags if tag in current_metadata}
        merged_contents.append(content | fields if isinstance(content, dict) else content)
    return merged_contents


def _extract_metadata(text: str) -> dict[str, str] | None:
    text = normalize_page_text(text)
    if front_matter := text.removesuffix(split_front_matter(text)[1]):
        fields = {META_DESCRIPTION_TAG: extract_description(front_matter)}
    elif (first_tag := FIRST_TAG.match(text)) and first_tag[1].lower() in DOCUMENT_START_TAGS:
        page = LexborHTMLParser(text)
        title, description = page.css_first("title:not(svg *)"), page.css_first("meta[name=description i]")
        fields = {
            META_TITLE_TAG: title.text() if title else "",
            META_DESCRIPTION_TAG: (description.attributes.get("content") or "") if description else "",
        }
    else:
        return None
    return {tag: " ".join(value.split()) for tag, value in fields.items() if value.strip()}
