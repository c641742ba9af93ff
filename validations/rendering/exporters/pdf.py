"""A client's document as a PDF. All content reaches typst as data, so user text is never evaluated."""

import json
import re
from dataclasses import asdict
from importlib.resources import files

from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _
lazy import typst

from validations.rendering.document import Document
from validations.rendering.exporters.base import Exporter, MenuItem
from validations.rendering.report import Audience, Report

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Scripts that typst's embedded fonts lack, from Armenian to Korean. Only these justify a scan of the system fonts.
UNSUPPORTED_SCRIPT = re.compile(r"[\u0530-\u1cff\u2e80-\ud7ff]")


class PdfExporter(Exporter):
    extension = "pdf"
    media_type = "application/pdf"
    menu_items = (MenuItem(_("PDF for a client")),)

    def render_report(self, report: Report) -> bytes:
        return render_pdf(report.build_document(Audience.CLIENT))


def render_pdf(document: Document) -> bytes:
    """Compile `pdf.typ`, which reads the class and field names of the blocks of `document`."""
    data = {
        "title": document.title,
        "subtitle": document.subtitle,
        "blocks": [{"type": type(block).__name__, **asdict(block)} for block in document.blocks],
        "notice": document.notice,
        "footer": document.footer,
        "language": (get_language() or "en")[:2],
    }
    layout = files(__package__).joinpath("pdf.typ").read_bytes()
    text = json.dumps(_remove_unprintable(data), ensure_ascii=False)
    return typst.compile(
        layout, sys_inputs={"document": text}, ignore_system_fonts=not UNSUPPORTED_SCRIPT.search(text)
    )


def _remove_unprintable(value: object) -> object:
    if isinstance(value, dict):
        return {key: _remove_unprintable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_remove_unprintable(item) for item in value]
    return UNPRINTABLE.sub("", str(value))
