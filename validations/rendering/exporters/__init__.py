"""The export formats. Every kind of job offers each one in `EXPORTERS`, on its page and in the API."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from django.http import Http404, HttpResponseBase

from validations.rendering.downloads import build_download, build_streaming_download
from validations.rendering.exporters.base import Exporter
from validations.rendering.exporters.csv import CsvExporter
from validations.rendering.exporters.json import JsonExporter
from validations.rendering.exporters.markdown import MarkdownExporter
from validations.rendering.exporters.pdf import PdfExporter
from validations.rendering.exporters.text import TextExporter
from validations.rendering.report import Report

EXPORTERS: dict[str, type[Exporter]] = {
    exporter.extension: exporter
    for exporter in (PdfExporter, CsvExporter, JsonExporter, MarkdownExporter, TextExporter)
}

if TYPE_CHECKING:
    Extension = str
else:
    Extension = Literal[*EXPORTERS]  # the API validates against it, and lists it in the OpenAPI schema


def build_export_response(report: Report, extension: str, options: Mapping[str, object]) -> HttpResponseBase:
    """Return `report` as a download. Raise Http404 if `extension` is unknown, or `report` is not exportable."""
    if extension not in EXPORTERS or not report.is_exportable:
        raise Http404
    exporter = EXPORTERS[extension](options)
    content, name = exporter.render_report(report), report.get_file_name()
    if isinstance(content, bytes | str):
        return build_download(content, name=name, extension=extension, media_type=exporter.media_type)
    return build_streaming_download(content, name=name, extension=extension, media_type=exporter.media_type)
