"""djLint does not wrap a line where a break could change the page, so this test enforces the length limit."""

from pathlib import Path

TEMPLATES = sorted((Path(__file__).parents[2] / "templates").rglob("*.html"))
MAX_LINE_LENGTH = 160


def test_no_template_line_is_too_long_to_read():
    assert TEMPLATES
    too_long = [
        f"{template}:{line_number}"
        for template in TEMPLATES
        for line_number, line in enumerate(template.read_text(encoding="utf-8").splitlines(), start=1)
        if len(line) > MAX_LINE_LENGTH
    ]
    assert too_long == []
