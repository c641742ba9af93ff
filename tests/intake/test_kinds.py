import gzip

import pytest

from tests.intake.test_files import build_zip
from validations.domain.errors import InputError
from validations.intake.files import read_json, read_json_lines, read_text


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.7\n", "a PDF"),
        (build_zip({"word/document.xml": "x"}), "a Word document"),
        (build_zip({"xl/workbook.xml": "x"}), "an Excel workbook"),
        (build_zip({"a.json": "{}"}), "a zip archive"),
        (gzip.compress(b"{}"), "a gzip"),
        (b"\x89PNG\r\n", "an image"),
        (b"{\\rtf1\\ansi", "an RTF document"),
        (b"<!DOCTYPE html><p>Sign in", "an HTML page"),
        (b"project,score\na,1\n", "a CSV table"),
        (b'{"a": 1}\n{"a": 2}\n', "JSON Lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_named(data, kind):
    with pytest.raises(InputError, match=rf"^a\.json: this is {kind}.*Give JSON instead"):
        read_json(data, "a.json")


@pytest.mark.parametrize("text", ["PAR1,x", "PK,x", "BMW,x", "%PDF is a format"])
def test_text_that_opens_like_a_signature_is_text(text):
    assert read_text(text.encode(), "a.txt") == text


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_rows_keep_their_lines(ending):
    text = ending.join(['{"a": "x\u2028y"}', "", '\ufeff{"a":', " 2}", '{"a": 3}'])
    assert read_json_lines(text.encode(), "a.jsonl") == [(1, {"a": "x\u2028y"}), (3, {"a": 2}), (5, {"a": 3})]


def test_a_list_of_rows_is_read_as_rows():
    assert read_json_lines(b'[{"a": 1}, {"a": 2}]', "a.jsonl") == [(1, {"a": 1}), (1, {"a": 2})]


@pytest.mark.parametrize("row", ['{"a": }', '{"a": 1', '{"a": "x', '{"a": 1, "a": 2}', '{"a": NaN}', "oops"])
def test_a_bad_row_is_rejected_with_its_line(row):
    with pytest.raises(InputError, match=r"line 2\b"):
        read_json_lines(f'{{"a": 1}}\n{row}\n{{"a": 1}}\n'.encode(), "a.jsonl")


def test_rows_copied_with_their_code_fence_are_read():
    assert read_json_lines(b'```json\n{"a": 1}\n```\n', "a.jsonl") == [(2, {"a": 1})]
