"""Strips `[[name=value]]` annotations, which are tool metadata rather than links, facts or text."""

import re
from dataclasses import replace

from validations.domain.checks.page import Page
from validations.domain.content.tags import Json, replace_texts
from validations.domain.edits.pairing import Pairing

ANNOTATION = re.compile(r" ?\[\[\w{1,40}=[^\[\]\n]{0,200}\]\]")


def build_unannotated_page(content: Json) -> Page:
    page = Page(content)
    texts = {key: _strip_annotations(text) for key, text in page.texts.items() if "[[" in text}
    return Page(replace_texts(content, texts)) if texts else page


def strip_pairing_annotations(pairing: Pairing) -> Pairing:
    edits = [
        replace(edit, before=_strip_annotations(edit.before), after=_strip_annotations(edit.after))
        for edit in pairing.edits
    ]
    return replace(pairing, edits=edits)


def _strip_annotations(text: str) -> str:
    return ANNOTATION.sub("", text)
