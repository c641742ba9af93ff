"""A report's rows as CSV. The option `excel` selects the French or the English dialect."""

from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _

from validations.rendering.exporters.base import Exporter, MenuItem
from validations.rendering.report import Report
from validations.rendering.spreadsheet import iter_csv_chunks


class CsvExporter(Exporter):
    extension = "csv"
    media_type = "text/csv; charset=utf-8"
    menu_items = (
        MenuItem(_("CSV for English Excel"), "excel=en"),
        MenuItem(_("CSV for French Excel"), "excel=fr"),
    )

    def render_report(self, report: Report) -> Iterator[bytes]:
        rows = report.iter_rows()
        return iter_csv_chunks(list(map(str, next(rows))), rows, excel=str(self.options.get("excel", "")))
