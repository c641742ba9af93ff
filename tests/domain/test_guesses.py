"""Ambiguous values and document structures."""

import pytest

from validations.domain.matching import match_output

DAYS = ["2025-03-04", "2025-05-06", "2025-07-08"]


def build_document(values):
    return {"rows": [{"id": f"row {index}", "value": value} for index, value in enumerate(values)]}


@pytest.mark.parametrize(
    ("plain", "unsettled", "wrong"),
    [
        (DAYS, ["04/03/2025", "06/05/2025", "08/07/2025"], []),
        (DAYS, ["03/04/2025", "05/06/2025", "07/08/2025"], []),
        (DAYS, ["04/03/2025", "06/05/2025", "07/08/2025"], ["rows[2].value"]),
        ([1250, 3400, 5.12], ["1.250", "3.400", "5.120"], ["rows[2].value"]),
    ],
)
@pytest.mark.parametrize("in_reference", [False, True])
def test_one_guess_serves_a_whole_field_and_is_reported(plain, unsettled, wrong, in_reference):
    sides = [build_document(plain), build_document(unsettled)]
    result = match_output(*(reversed(sides) if in_reference else sides))
    assert [row.path for row in result.rows if row.outcome != "correct"] == wrong
    assert len(result.ambiguities) == 3


@pytest.mark.parametrize(
    "written", ["Freitag, den 14. März 2025", "viernes, 14 de marzo de 2025", "Fri Mar 14 00:00:00 UTC 2025"]
)
def test_a_weekday_or_a_midnight_before_the_year_changes_no_date(written):
    assert match_output({"day": "2025-03-14"}, {"day": written}).f1 == 1


@pytest.mark.parametrize(("written", "score"), [("10 cup", 0), ("Top 10", 0), ("10 CUP", 1), ("10 eur", 1)])
def test_an_everyday_word_is_no_currency(written, score):
    assert match_output({"n": 10}, {"n": written}).f1 == score


@pytest.mark.parametrize(
    ("reference", "output", "score"),
    [
        ({"a": 1}, '~~~json\n{"a": 1}\n~~~', 1),
        ([{"a": 1}, {"a": 2}], [[{"a": 1}, {"a": 2}]], 1),
        ([{"a": 1}, {"a": 2}], ['[{"a": 1}, {"a": 2}]'], 1),
        ({"name": "x", "data": 1}, {"data": {"name": "x", "data": 1}}, 1),
        ([[1, 2]], [[1, 2]], 1),
        ({"name": "x", "maker": {"name": "y"}}, {"maker": {"name": "x"}}, 0),
    ],
)
def test_a_wrapper_that_looks_like_the_reference_is_still_one(reference, output, score):
    assert match_output(reference, output).f1 == score
