"""A report as JSON, for `--json` and downloads."""

import json

from validations.rendering.exporters.base import Exporter, MenuItem
from validations.rendering.report import Report


class JsonExporter(Exporter):
    extension = "json"
    media_type = "application/json"
    menu_items = (MenuItem("JSON"),)

    def render_report(self, report: Report) -> str:
        return format_json(report.build_json())


def format_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False)
