"""The team's document as Markdown, for a comment on a pull request. Charts and key figures are omitted."""

import re

from django.conf import settings
from django.utils.translation import gettext as _

from validations.models import Status
from validations.rendering.document import Block, Bullets, Code, Heading, Paragraph, Table
from validations.rendering.exporters.base import Exporter, MenuItem
from validations.rendering.report import Audience, Report
from validations.rendering.terminal import remove_control_characters

MAX_BODY_LENGTH = 60_000  # GitHub rejects a comment of more than 65,536 characters
MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!#]")
# GitHub turns these into links and notifications even when they are escaped. A word joiner prevents it.
AUTOLINK = re.compile(r"(?<=[@#])|(?<=:)(?=//|\w+:)|(?<=www)(?=\.)|(?<=\bGH)(?=-\d)", re.IGNORECASE)
PARAGRAPH_TEMPLATES = {"lead": "**{}**", "warning": "> {}"}


class MarkdownExporter(Exporter):
    extension = "md"
    media_type = "text/markdown; charset=utf-8"
    menu_items = (MenuItem("Markdown"),)

    def render_report(self, report: Report) -> str:
        """Drop the last blocks until the body fits in `MAX_BODY_LENGTH`. The footer is always kept."""
        document = report.build_document(Audience.TEAM)
        lead, *details = document.blocks
        notices = [Paragraph(text, "warning") for text in (document.notice, document.status) if text]
        blocks = [lead, *notices, *_build_gate_blocks(report), *details]
        body = [f"### {_escape_text(document.title)}", *filter(None, map(_format_block, blocks))]
        while sum(len(part) + 2 for part in body) > MAX_BODY_LENGTH:
            body.pop()
        footer = [_escape_text(line) for line in (document.subtitle, *document.footer.splitlines()) if line]
        if settings.PUBLIC_URL:
            footer.append(f"[{_('Open the report')}]({settings.PUBLIC_URL}{report.job.get_absolute_url()})")
        return "\n\n".join([*body, " · ".join(footer)]) + "\n"


def _build_gate_blocks(report: Report) -> list[Block]:
    if failures := report.get_gate_failures():
        return [Paragraph(_("The gate failed.")), Bullets(failures)]
    has_passed = failures is not None and report.job.status == Status.COMPLETED
    return [Paragraph(_("The gate passed."))] if has_passed else []


def _format_block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"**{_escape_text(text)}**"
        case Paragraph(text, style):
            return PARAGRAPH_TEMPLATES.get(style, "{}").format(_escape_text(text))
        case Bullets(items):
            return "\n".join(f"- {_escape_text(item)}" for item in items)
        case Code(text):
            code = "\n".join(map(remove_control_characters, text.splitlines()))
            fence = "```" + max(re.findall("`+", code), default="")  # longer than any fence in `code`
            return f"{fence}\n{code}\n{fence}"
        case Table():
            header, *rows = (list(map(_escape_text, row)) for row in (block.header, *block.rows))
            rule = [
                "---:" if alignment == "r" else "---"
                for alignment in block.align or "l".ljust(len(header), "r")
            ]
            return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return ""


def _escape_text(text: str) -> str:
    """Return `text` on one line, with no markup, link or mention."""
    return MARKUP.sub(r"\\\g<0>", AUTOLINK.sub("\u2060", remove_control_characters(text).strip()))
