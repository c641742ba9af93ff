"""The team's document as plain text, for a terminal. Charts and key figures are omitted."""

from django.utils.translation import gettext_lazy as _

from validations.rendering.document import Block, Bullets, Code, Heading, Paragraph, Table
from validations.rendering.exporters.base import Exporter, MenuItem
from validations.rendering.report import Audience, Report
from validations.rendering.terminal import format_table_lines, remove_control_characters


class TextExporter(Exporter):
    extension = "txt"
    media_type = "text/plain; charset=utf-8"
    menu_items = (MenuItem(_("Plain text")),)

    def render_report(self, report: Report) -> str:
        document = report.build_document(Audience.TEAM)
        lines = [line for line in (document.subtitle, document.notice) if line]
        for previous, block in zip([None, *document.blocks], document.blocks, strict=False):
            if _needs_blank_line(previous, block):
                lines.append("")
            lines += _format_block(block)
        return "\n".join(map(remove_control_characters, [*lines, "", *document.footer.splitlines()]))


def _needs_blank_line(previous: Block | None, block: Block) -> bool:
    """Return True if a blank line separates `block` from `previous`. A heading is attached to its content."""
    if isinstance(previous, Heading):
        return False
    return isinstance(block, Heading | Table | Code) or isinstance(previous, Code)


def _format_block(block: Block) -> list[str]:
    match block:
        case Heading(text) | Paragraph(text):
            return [text]
        case Code(text):
            return text.splitlines()
        case Bullets(items):
            return [f"  {item}" for item in items]
        case Table():
            return format_table_lines(block)
    return []
