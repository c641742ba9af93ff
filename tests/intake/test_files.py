import io
import struct
import zipfile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from validations.domain.errors import InputError
from validations.intake import files
from validations.intake.archives import read_zip
from validations.intake.files import check_json, read_bytes, read_json, read_text


def build_zip(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def patch_directory_field(data, offset, layout, value):
    patched = bytearray(data)
    struct.pack_into(layout, patched, data.index(b"PK\x01\x02") + offset, value)
    return bytes(patched)


def test_a_missing_file_and_a_directory_are_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.json: there is no such file"):
        read_bytes(tmp_path / "gone.json")
    with pytest.raises(InputError, match="this is a folder"):
        read_bytes(tmp_path)


def test_a_file_is_read_up_to_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 4)
    path = tmp_path / "a.txt"
    path.write_bytes(b"1234")
    assert read_bytes(path) == b"1234"
    path.write_bytes(b"12345")
    with pytest.raises(InputError, match="larger than"):
        read_bytes(path)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(max_size=12).filter(lambda text: not text.startswith("\ufeff")))
@example("€")
@example("Ã©")
@example("charset=cp1252 é")
def test_valid_utf8_is_never_misread(text):
    assert read_text(text.encode(), "a.txt") == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["€", "Zoé", "L’œuf coûte 2 € — déjà…", "a;b\n" * 5000 + "é"], ids=len)
def test_windows_encodings_give_the_same_text(text, encoding):
    assert read_text(text.encode(encoding), "a.txt") == text


def test_binary_data_is_not_text():
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(b"\x81\x8d\x90\xff", "a.bin")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_json_keeps_its_text_and_order(encoding):
    value = read_json('{"z": "été \\ud83d\\ude00", "a": [0, null]}'.encode(encoding), "a.json")
    assert list(value.items()) == [("z", "été 😀"), ("a", [0, None])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "is empty"),
        ('{\n "a": 1\n "b": 2}', "line 3, column 2"),
        ('{"a": [{"b": 1, "c": 1, "c": 2}]}', r'field a\[0\]: the key "c" appears twice'),
        ('{"a": {"b": NaN}}', r"field a\.b: NaN"),
        ("[1, -Infinity]", r"field \[1\]: NaN and Infinity"),
        ('{"a": 1e999}', "field a: NaN and Infinity"),
        ('{"a": "x\\u0000"}', r"field a: the text holds U\+0000"),
        ('{"a": "\\ud83d"}', r"field a: the text holds U\+D83D"),
        ('{"a\\ud83d": 1}', "field a\ufffd: the text holds"),
        pytest.param("[" * 65 + "]" * 65, "nested more than 64", id="deep"),
        pytest.param("[" * 100_000, "nested more than 64", id="deeper-than-the-parser"),
        pytest.param("[" + "0," * 2_000_001, "more than 2000000 values", id="counted-before-parsing"),
        pytest.param("9" * 5000, "thousands of digits", id="long-number"),
    ],
)
def test_bad_json_is_rejected_with_its_location(text, message):
    with pytest.raises(InputError, match=rf"^a\.json.*{message}"):
        read_json(text.encode(), "a.json")


def test_commas_in_text_are_not_counted_as_values(monkeypatch):
    monkeypatch.setattr(files, "MAX_JSON_VALUES", 3)
    assert read_json(b'["a,\\",b,c,d,e"]', "a.json") == ['a,",b,c,d,e']


def test_a_parsed_value_gets_the_same_checks(monkeypatch):
    with pytest.raises(InputError, match=r"request, field versions\.T0"):
        check_json({"versions": {"T0": "\x00"}}, "request")
    monkeypatch.setattr(files, "MAX_JSON_VALUES", 3)
    with pytest.raises(InputError, match="more than 3 values"):
        check_json([[1, 2], [3]], "request")


@pytest.mark.parametrize(
    "members",
    [
        {"versions/v1.0.json": "1"},
        {"./versions/v1.0.json": "1"},
        {"run/": "", "run/versions/v1.0.json": "1"},
        {"run\\": "", "run\\versions\\v1.0.json": "1"},
        {"run/versions/v1.0.json": "1", "__MACOSX/run/._x": "x", ".DS_Store": "x", "run/._a.json": "x"},
    ],
)
def test_a_zip_gives_the_same_files_however_it_was_made(members):
    assert read_zip(build_zip(members), "run.zip") == {"versions/v1.0.json": b"1"}


@pytest.mark.parametrize("paths", [["a.json"], ["a/x", "b/x"], ["a/x", "config.json"], []])
def test_directories_that_do_not_enclose_everything_stay(paths):
    assert list(read_zip(build_zip(dict.fromkeys(paths, "1")), "run.zip")) == paths


def test_accents_in_names_from_a_mac_are_read():
    unflagged = build_zip({"eXX.json": "1"}).replace(b"eXX", "e\u0301".encode())
    assert list(read_zip(unflagged, "run.zip")) == ["é.json"]


SINGLE_FILE_ZIP = build_zip({"a": "text " * 100})
BAD_ARCHIVES = {
    "not a zip": b"hello",
    "damaged": SINGLE_FILE_ZIP[:-30],
    "damaged, or": patch_directory_field(SINGLE_FILE_ZIP, 24, "<I", 5),
    "encrypted": patch_directory_field(SINGLE_FILE_ZIP, 8, "<H", 1),
    "unpacks to more": patch_directory_field(SINGLE_FILE_ZIP, 24, "<I", files.MAX_UNZIPPED_BYTES + 1),
    "unusual compression": build_zip({"a": "1"}, zipfile.ZIP_BZIP2),
    "leads out": build_zip({"../a": "1"}),
    "repeated": build_zip({"a/b": "1", "a\\b": "2"}),
}


@pytest.mark.parametrize("message", BAD_ARCHIVES)
def test_a_bad_archive_is_rejected_with_its_cause(message):
    with pytest.raises(InputError, match=rf"^run\.zip: .*{message}"):
        read_zip(BAD_ARCHIVES[message], "run.zip")
