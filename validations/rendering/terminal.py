"""Text and tables for a terminal."""

from validations.rendering.document import Table


def remove_control_characters(line: str) -> str:
    """Return `line` with only printable characters, so that user text cannot send control codes to a terminal."""
    return "".join(" " if char.isspace() else char for char in line if char.isprintable() or char.isspace())


def format_table_lines(table: Table) -> list[str]:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    alignments = table.align or "l".ljust(len(widths), "r")
    return [
        "  ".join(
            cell.ljust(width) if alignment == "l" else cell.rjust(width)
            for cell, width, alignment in zip(row, widths, alignments, strict=True)
        ).rstrip()
        for row in rows
    ]
