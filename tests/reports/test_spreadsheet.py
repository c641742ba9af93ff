import csv
import io
from contextlib import aclosing

import pytest
from asgiref.sync import async_to_sync
from django.utils import translation
from hypothesis import given
from hypothesis import strategies as st

from validations.rendering.downloads import build_download, build_streaming_download
from validations.rendering.spreadsheet import iter_csv_chunks


def encode_csv(header, rows, excel=None):
    return b"".join(iter_csv_chunks(header, rows, excel=excel))


def round_trip_row(row, excel="en"):
    text = encode_csv(["header"], [row], excel=excel).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter={"en": ",", "fr": ";"}[excel]))[1]


@pytest.mark.parametrize(("language", "line"), [("fr", "été;-1,25;0;0;;10"), ("en", "été,-1.25,0,0,,10")])
def test_numbers_and_accents_follow_the_readers_excel(language, line):
    with translation.override(language):
        data = encode_csv(["a"], [["été", -1.25, 0, -0.0, None, 10.0]], excel="unknown")
    assert data == f"\ufeffa\r\n{line}\r\n".encode()


@pytest.mark.parametrize(
    "text", ["=1+1", "+33 1", "- a list", "@SUM(A1)", " =1", "\n=1", "\tx", "007", "1/2", "1e5", "12:30"]
)
def test_text_that_excel_would_reinterpret_stays_text(text):
    assert round_trip_row([text]) == [f"'{text}"]


@pytest.mark.parametrize(
    "text", ["v1.0", "3 tips", "a = b", 'say "oui";\nnon, merci', "é" * 100_000], ids=len
)
@pytest.mark.parametrize("excel", ["en", "fr"])
def test_other_text_is_whole_and_untouched(text, excel):
    assert round_trip_row([text, 1], excel) == [text, "1"]


@given(st.text())
def test_no_text_becomes_a_formula_or_loses_a_character(text):
    cell, _ = round_trip_row([text, 1])
    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize(
    ("name", "stem"),
    [('../Été "x"\r\nSet-Cookie: a', "ete-x-set-cookie-a"), ("日本", "export"), ("a" * 500, "a" * 100)],
)
def test_a_download_has_a_safe_name(name, stem):
    response = build_download(b"", name=name, extension="csv")
    assert response["Content-Disposition"] == f'attachment; filename="{stem}.csv"'


def test_a_download_under_asgi_reads_rows_only_as_it_sends_them():
    rows = iter([["é" * 1000]] * 1000)
    response = build_streaming_download(iter_csv_chunks(["header"], rows), name="scores", extension="csv")

    async def read_first_chunk():
        async with aclosing(aiter(response)) as chunks:
            return await anext(chunks)

    assert async_to_sync(read_first_chunk)().startswith("\ufeffheader\r\né".encode())
    assert len(list(rows)) > 900


def test_a_file_of_many_chunks_has_every_row_and_one_byte_order_mark():
    data = encode_csv(["header"], [["é" * 1000]] * 200, excel="en").decode()
    assert data == "\ufeffheader\r\n" + ("é" * 1000 + "\r\n") * 200
