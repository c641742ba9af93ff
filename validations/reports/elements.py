"""Readable names of elements, for users who recorded plain text and never saw the generated tags."""

import re

from django.utils.translation import gettext as _

from validations.domain.content.tags import normalize_tag

GENERATED_KEY = re.compile(r"(MC|T|L|FAQ_Q|FAQ_A)\+?(\d+)(?:\[(\d+)\])?")


def describe_element(tag: str, is_from_text: bool) -> str:
    """Return "paragraph 3" for `|MC+2|` if the markup parser made the tags, and otherwise `tag`."""
    if not (is_from_text and (match := GENERATED_KEY.fullmatch(normalize_tag(tag)))):
        return tag
    prefix, number, part = match[1], int(match[2]), match[3]
    names = {
        "MC": _("paragraph %(number)d") % {"number": number + 1},
        "T": _("heading %(number)d") % {"number": number} if number else _("title"),
        "L": _("section %(number)d") % {"number": number},
        "FAQ_Q": _("question %(number)d") % {"number": number},
        "FAQ_A": _("answer %(number)d") % {"number": number},
    }
    return (
        _("%(element)s, part %(part)s") % {"element": names[prefix], "part": part} if part else names[prefix]
    )
