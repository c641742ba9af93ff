import io
import zipfile
from datetime import date

import pytest
from openpyxl import Workbook

from validations.domain.errors import InputError
from validations.intake import grids
from validations.intake.tables import parse_table_rows, read_table

COLUMNS = {"project": ["projet"], "workflow": ["chaîne de travail"], "score": ["note"], "revision": []}
REQUIRED = ["project", "workflow", "score"]
HEADER = ["project", "workflow", "score"]
CLEAN_CSV = "project,workflow,score\n007,été,0.85\nb,w,0\nc,w,\n"
EXPECTED_SCORES = [("007", "été", 0.85), ("b", "w", 0), ("c", "w", None)]


def read_score_table(data):
    data = data.encode() if isinstance(data, str) else data
    return read_table(data, "scores", columns=COLUMNS, required=REQUIRED)


def get_scores(rows):
    return [(row["project"], row["workflow"], row.parse_number("score")) for row in rows]


def parse_numbers(*texts):
    return [
        row.parse_number("score")
        for row in read_score_table(";".join(HEADER) + "".join(f"\np;w;{text}" for text in texts))
    ]


def build_workbook(formats=None, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


FILE_VARIANTS = {
    "clean": CLEAN_CSV,
    "bom": CLEAN_CSV.encode("utf-8-sig"),
    "unicode text": CLEAN_CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old mac lines": CLEAN_CSV.replace("\n", "\r"),
    "decomposed accents": CLEAN_CSV.replace("é", "e\u0301"),
    "french excel": "Projet;CHAINE  DE TRAVAIL; Note \n007;été;0,85\nb;w;0\nc;w;\n".encode("cp1252"),
    "declared delimiter": "sep=;\n" + CLEAN_CSV.replace(",", ";"),
    "title rows": "Scores; mars, 2026\nScore\n\n" + CLEAN_CSV,
    "blank and short rows": "project,workflow,score\n\n007,été,0.85,,\n,,\nb,w,0\n  \nc,w\n",
    "blank headers": ",project,,workflow,score\n1,007,x,été,0.85\n2,b,,w,0\n3,c,,w,\n4,,,,\n",
    "spaces and quotes": 'project, workflow, score\n"007", "été", "0,85"\n b , w , 0\nc,w,\n',
    "joined files": CLEAN_CSV.replace("b,w", "project,workflow,score\nb,w"),
    "xlsx": build_workbook(Notes=[["Read me"]], Data=[["Title"], [], HEADER, *EXPECTED_SCORES]),
}


@pytest.mark.parametrize("way", FILE_VARIANTS)
def test_a_table_gives_the_same_rows_however_it_was_saved(way):
    assert get_scores(read_score_table(FILE_VARIANTS[way])) == EXPECTED_SCORES


def test_rows_of_a_sheet_are_read_the_same_way():
    cells = [["Title"], ["Projet", "Workflow", "Note", ""], ["007", "été", "0,85", "aside"], ["", ""]]
    rows = parse_table_rows(cells, "sheet", columns=COLUMNS, required=REQUIRED)
    assert (get_scores(rows), rows[0].location) == (EXPECTED_SCORES[:1], "sheet, line 3")


def test_a_row_knows_its_line_and_its_other_columns():
    first, second = read_score_table(
        'Title\n\nproject,workflow,score,Mon Style\na,w,1,"two\r\nlines"\nb,w,2,1.5\n'
    )
    assert (first.line, second.line) == (4, 6)
    assert first.extra_cells == {"Mon Style": "two\nlines"}
    assert second.parse_number("Mon Style") == 1.5
    assert first["revision"] == ""


def test_a_table_of_one_column_keeps_its_commas():
    rows = read_table(b"Nom\nVif, direct\n", "voices", columns={"name": ["nom"]}, required=["name"])
    assert [row["name"] for row in rows] == ["Vif, direct"]


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["−1,5", "+2", ".5", "1e-3", "0,125"], [-1.5, 2, 0.5, 0.001, 0.125]),
        (["1\u202f234,5", "1,234.5", "1.234,5", "1,234,567"], [1234.5, 1234.5, 1234.5, 1234567]),
        (["85 %", "7,5%"], [0.85, 0.075]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
    ],
)
def test_numbers_are_read_as_people_write_them(texts, values):
    assert parse_numbers(*texts) == values


@pytest.mark.parametrize("texts", [["1,234"], ["1.234", "12"], ["1,234", "0,5", "0.5"]])
def test_a_number_that_its_column_does_not_determine_is_rejected(texts):
    with pytest.raises(InputError, match=r"line 2: .* could be 1\.234 or 1234"):
        parse_numbers(*texts)


def test_percentages_do_not_mix_with_larger_plain_numbers():
    assert parse_numbers("85 %", "0,9") == [0.85, 0.9]
    with pytest.raises(InputError, match=r"line 3: .* has no percent sign"):
        parse_numbers("85 %", "90")


def test_a_total_row_is_rejected_where_a_cell_must_be_filled():
    first, total = read_score_table("project,workflow,score\na,w,1\nTotal,,1")
    assert first.get_required("workflow") == "w"
    with pytest.raises(InputError, match="line 3: the column workflow is blank"):
        total.get_required("workflow")


def test_between_commas_a_point_is_decimal_and_a_comma_stays_ambiguous():
    assert read_score_table("project,workflow,score\na,w,1.234")[0].parse_number("score") == 1.234
    with pytest.raises(InputError, match="could be"):
        read_score_table('project,workflow,score\na,w,"1,234"')[0].parse_number("score")


@pytest.mark.parametrize("text", ["good", "NaN", "inf", "1e999", "1_0", "1,2,3", "7/10", "%", "-", "#N/A"])
def test_what_is_not_a_number_is_rejected_with_its_row(text):
    row = read_score_table(f"project;workflow;score\na;w;{text}")[0]
    with pytest.raises(InputError, match=r"scores, line 2 \(a, w\): .* is not a number"):
        row.parse_number("score", row_label="a, w")


def test_a_workbook_gives_what_its_cells_show():
    data = build_workbook({"A2": "000"}, Data=[HEADER, [7, date(2026, 3, 1), 1.234], [12.0, "w", "0,5"]])
    assert get_scores(read_score_table(data)) == [("007", "2026-03-01", 1.234), ("12", "w", 0.5)]


def build_non_xlsx_zip():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("content.xml", "<a/>")
    return buffer.getvalue()


INVALID_TABLES = {
    "the table is empty": "\n\n",
    "no column is named score / note. The header row reads: project, workflow, f1": "project;workflow;f1",
    'line 1: the headers "score" and "Note" name the same': "project,workflow,score,Note\n",
    'the headers "Style" and "style"': "project,workflow,score,Style,style\n",
    "line 2: there are more cells than headers": "project,workflow,score\na,w,0,85\n",
    "line 2: a quotation mark": 'project,workflow,score\n"a,w,1\nb,w,2\n',
    r"line 2: the text holds U\+0000": "project,workflow,score\na\x00,w,1\n",
    "the sheets A, B each hold": build_workbook(A=[HEADER], B=[HEADER]),
    "the formula in C2 has no result": build_workbook(A=[HEADER, ["a", "w", "=1+1"]]),
    "old or password-protected": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "5000000 cells": ",".join([*HEADER, *map(str, range(3000))]) + "\na" * 2000,
    "not a workbook": build_non_xlsx_zip(),
}


@pytest.mark.parametrize("message", INVALID_TABLES)
def test_a_bad_table_is_rejected_with_its_cause(message):
    with pytest.raises(InputError, match=message):
        read_score_table(INVALID_TABLES[message])


@pytest.mark.parametrize("way", ["clean", "xlsx"])
def test_a_table_past_the_limit_is_rejected(way, monkeypatch):
    monkeypatch.setattr(grids, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read_score_table(FILE_VARIANTS[way])


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", "_x000D_\n", "_x000D_", "_x000d__x000a_"])
def test_a_line_break_in_a_cell_is_kept_however_it_was_saved(line_break):
    text = f'name,text\na,"one{line_break}two"\n'
    [row] = read_table(text.encode(), "t.csv", columns={"text": ()}, required=["text"])
    assert row["text"] == "one\ntwo"
