"""Validation of a version's content, shared by all input sources."""

from django.utils.translation import gettext as _

from validations.domain.content.tags import Json, iter_leaves, normalize_tag

MAX_ELEMENTS = 5_000
MAX_TAG_LENGTH = 500
MAX_ELEMENT_LENGTH = 100_000
MAX_CONTENT_LENGTH = 2_000_000


def check_content(content: Json) -> Json:
    """Return `content`, or raise ValueError with a user-facing message if its type, tags or size are invalid."""
    if not isinstance(content, dict | list):
        raise ValueError(_('this must be an object of tags and texts, such as {"|T0|": "A title"}.'))
    tag_by_key: dict[str, str] = {}
    total_length = 0
    for tag, value in iter_leaves(content):
        element_length = len(value) if isinstance(value, str) else 0
        total_length += element_length
        if not normalize_tag(tag) or len(tag) > MAX_TAG_LENGTH:
            raise ValueError(_("a tag is blank or too long. Give it a short name."))
        if normalize_tag(tag) in tag_by_key:
            message = _("“%(first)s” and “%(second)s” are the same tag. Rename or remove one.")
            raise ValueError(message % {"first": tag_by_key[normalize_tag(tag)], "second": tag})
        tag_by_key[normalize_tag(tag)] = tag
        if element_length > MAX_ELEMENT_LENGTH:
            message = _("“%(tag)s” is longer than %(limit)d characters. Split it into several tags.")
            raise ValueError(message % {"tag": tag, "limit": MAX_ELEMENT_LENGTH})
        if len(tag_by_key) > MAX_ELEMENTS or total_length > MAX_CONTENT_LENGTH:
            message = _("this holds more than %(tags)d tags or %(length)d characters. Split it into pages.")
            raise ValueError(message % {"tags": MAX_ELEMENTS, "length": MAX_CONTENT_LENGTH})
    return content
