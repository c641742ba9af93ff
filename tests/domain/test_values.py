"""Matching of dates, amounts, text and structures in the formats that extractions produce."""

import json
import random

import pytest

from validations.domain.matching import MatchOptions, has_common_field, infer_conventions, lists, match_output


def match_values(expected, produced, *, references=(), outputs=(), **options):
    """Match `produced` against `expected`. `references` and `outputs` are the field's other values on each side."""
    sides = [
        infer_conventions({"x": value} for value in values)
        for values in ([expected, *references], [produced, *outputs])
    ]
    return match_output({"x": expected}, {"x": produced}, MatchOptions(**options), sides)


def get_outcome_code(*values, **options):
    result = match_values(*values, **options)
    return result.rows[0].outcome + "?" * len(result.ambiguities)


SPELLINGS = {
    "2018-12-25": [
        *(
            "25 DEC 2018",
            "25DEC2018",
            "25/Dec/18",
            "25-Dec-2018",
            "Dec. 25th, 2018",
            "2018-Dec-25",
            "25 déc. 2018",
        ),
        *(
            "25/12/18",
            "25.12.2018",
            "25 12 2018",
            "12/25/2018",
            "(25/12/2018)",
            "20181225",
            20181225,
            "25122018",
        ),
        *("2018/12/25", "2018年12月25日", "Tuesday, December 25, 2018", "le mardi 25 décembre 2018"),
        *(
            "25. Dezember 2018",
            "25 de diciembre de 2018",
            "2018-12-25T00:00:00.000+08:00",
            "12/25/2018 12:00 AM",
        ),
    ],
    "2018-12-25T20:13:00Z": ["25/12/2018 8:13 PM", "25/12/2018 à 20h13", "2018-12-25 20:13:00+00:00"],
    "04/03/2026": ["4/3/2026", "04.03.2026", "04-03-26"],
    "2026-03": ["March 2026", "03/2026"],
    1234.5: [
        *("RM 1,234.50", "RM1234.5", "$1,234.50 USD", "1.234,50 €", "1 234,5 euros", "CHF 1’234.50"),
        *("Rs. 1,234.50", "1234€50", "R$ 1.234,50", "1 234,50 zł", "R 1234.50", "１２３４．５"),
    ],
    -5: ["-$5.00", "$-5", "($5.00)", "5.00-", "−5 €", "RM -5.00"],
    123456: ["₹1,23,456.00", "123.456,00 €"],
    9: ["9,- €", "CHF 9.–"],
    "12.50 EUR": ["€12.5", "12,50 €", "eur 12,5"],
    12.5: [
        *("12,50 € TTC", "12,50€HT", "12,50 H.T.", "€12.50 incl. VAT", "£12.50 (ex VAT)", "£12.50 + VAT"),
        *("12,50 € hors taxes", "12,50 € TVA comprise", "TTC : 12,50 €", "12€50 TTC"),
    ],
    "12,50 € TTC": ["€12.50 incl. VAT", "12.5 EUR"],
    "MYR 9": ["RM 9.00", "rm9", "RM 09.00", "9 ringgit"],
    "$5": ["US$ 5.00", "5 CAD"],
    "20%": ["20.0 %", "20,00%", 20, 0.2],
    'L\'été "chaud" - 2': ["L’été « chaud » – 2", "Lʼété “chaud”‑2"],
    "10^2 m2": ["10² m²"],
    "1 1/2": ["1½"],
}


@pytest.mark.parametrize(("one", "other"), [(key, each) for key, own in SPELLINGS.items() for each in own])
def test_spellings_of_one_value_agree_without_ambiguity(one, other):
    assert get_outcome_code(one, other) == "correct"
    assert get_outcome_code(other, one) == "correct"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *[("$5", "5 €"), ("5 USD", "CA$5"), ("5 %", "5 €"), ("RM 9.00", "RM 9.01"), (5, "($5.00)")],
        *[
            (12, "R12"),
            (194, "194 p."),
            (5, "5 apples"),
            (5, "$5 million"),
            ("RM007", "RM7"),
            (-1972, "(1972)"),
            (50, "$.50"),
        ],
        *[("12,50 € TTC", "12,50 € HT"), ("12.50 incl. VAT", "12.50 excl. VAT"), ("5 € TTC", "5 $ TTC")],
        *[("12,50 € TTC", "12,50 € TVA non comprise"), (12.5, "12,50 € HT TTC"), (8, "8 night")],
        *[("10²", "102"), ("1½", "11/2"), ("10₂", "102"), ("1.2.3", "1.2.30")],
        *[("2018-12-25", "25/12/1918"), ("2018-12-25", "2018-12-25 10:00"), ("2018-12-01", "Dec 2018")],
        *[("2018-03-04", "2018-04-03"), ("2018-03-04", "20180403"), ("25122018", "20181225")],
    ],
)
def test_different_values_disagree_without_ambiguity(one, other):
    assert get_outcome_code(one, other) == "wrong"
    assert get_outcome_code(other, one) == "wrong"


def test_each_side_s_other_values_determine_its_order():
    assert get_outcome_code("2019-01-12", "12-01-19", outputs=["25-12-18"] * 3) == "correct"
    assert get_outcome_code("2019-12-01", "12-01-19", outputs=["25-12-18"] * 3) == "wrong"
    assert (
        get_outcome_code(
            "12/01/2019", "01/12/2019", references=["25/12/2018"] * 3, outputs=["12/25/2018"] * 3
        )
        == "correct"
    )
    assert (
        get_outcome_code(
            "12/01/2019", "12/01/2019", references=["25/12/2018"] * 3, outputs=["12/25/2018"] * 3
        )
        == "wrong"
    )


def test_each_side_s_other_values_determine_its_decimal_mark():
    assert get_outcome_code(1234, "1.234 €", outputs=["12,50 €"]) == "correct"
    assert get_outcome_code(1234, "1.234 €", outputs=["12.50 €"] * 3) == "wrong"


def test_a_value_without_evidence_is_ambiguous():
    assert get_outcome_code("2026-03-04", "04/03/2026") == "correct?"
    assert get_outcome_code(1234, "1,234") == "correct?"
    assert get_outcome_code("03/04/2026", "04/03/2026") == "wrong?"
    assert get_outcome_code("2024-03-26", "24/03/26", outputs=["24/03/27"]) == "wrong?"


def test_a_mismatch_based_on_one_unambiguous_value_is_ambiguous():
    assert get_outcome_code("2019-01-12", "12/01/2019", outputs=["25/12/2018"]) == "correct"
    assert get_outcome_code("2019-01-12", "12/01/2019", outputs=["12/25/2018"]) == "wrong?"


def test_a_few_values_in_another_order_leave_an_ambiguity_and_never_mismatch_a_copy():
    mixed = [*["25/12/2018"] * 9, "12/28/2017"]
    assert get_outcome_code("01/02/2018", "2018-02-01", references=mixed) == "correct"
    assert get_outcome_code("01/02/2018", "2018-01-02", references=mixed) == "wrong?"
    assert get_outcome_code("01/02/2018", "2018-01-02", references=mixed, dates="day-first") == "wrong"
    assert get_outcome_code("01/02/2018", "01/02/2018", references=mixed, outputs=["12/28/2017"]) == "correct"


def test_an_option_resolves_what_the_values_do_not():
    assert get_outcome_code("2026-03-04", "04/03/2026", dates="day-first") == "correct"
    assert get_outcome_code("2026-03-04", "04/03/2026", fields={"x": {"dates": "month-first"}}) == "wrong"
    assert get_outcome_code("2024-03-26", "24/03/26", dates="year-first") == "correct"
    assert get_outcome_code(1234, "1.234", decimal=",") == "correct"
    assert (
        get_outcome_code("2026-03-04", "03/04/2026", outputs=["12/25/2018"] * 3, dates="day-first")
        == "correct"
    )


def test_a_field_declared_as_text_is_no_number():
    assert get_outcome_code("1.10", "1.1", fields={"x": {"type": "text"}}) == "wrong"
    assert get_outcome_code("V1.10", "v1.10", fields={"x": {"type": "text"}}) == "correct"


def test_a_list_key_pairs_by_value():
    reference = [{"day": "2026-03-04", "n": 1}, {"day": "2026-03-05", "n": 2}]
    output = [{"day": "05/03/2026", "n": 2}, {"day": "04/03/2026", "n": 1}]
    assert match_values(reference, output, fields={"x": {"key": "day"}}).f1 == 1


INVOICE = {"total": 10, "town": "Brest"}
INVOICE_JSON = json.dumps(INVOICE)


@pytest.mark.parametrize(
    "output",
    [
        *[
            INVOICE_JSON,
            json.dumps(INVOICE_JSON),
            f"```json\n{INVOICE_JSON}\n```",
            f"Here it is:\n```\n{INVOICE_JSON}\n```\nAnything else?",
        ],
        *[
            [INVOICE],
            [INVOICE_JSON],
            {"result": INVOICE},
            {"data": {"invoices": [INVOICE]}},
            {"content": INVOICE_JSON},
        ],
        {"result": INVOICE, "usage": {"tokens": 3}, "errors": {}},
    ],
)
def test_an_output_is_unwrapped(output):
    result = match_output(INVOICE, output)
    assert result.f1 == 1
    assert result.reshaped


def test_the_reference_may_be_the_one_with_the_wrapper():
    assert match_output({"people": ["Ana"]}, ["Ana"]).f1 == 1
    assert match_output([INVOICE], INVOICE).f1 == 1
    assert match_output(INVOICE_JSON, INVOICE).f1 == 1


@pytest.mark.parametrize(
    "output",
    [
        [INVOICE, INVOICE],
        {"a": INVOICE, "b": INVOICE},
        f"```{INVOICE_JSON}``` or ```{INVOICE_JSON}```",
        INVOICE_JSON[:-1],
        {"sum": 10},
    ],
)
def test_an_ambiguous_or_foreign_shape_is_not_guessed_at(output):
    assert match_output(INVOICE, output).f1 == 0
    assert not has_common_field(INVOICE, output)


@pytest.mark.parametrize("reference", [{}, [], "", {"people": []}, {"total": None}])
def test_an_empty_reference_expects_an_empty_output(reference):
    assert [match_output(reference, output).f1 for output in ({}, [], "", {"people": []})] == [1, 1, 1, 1]
    assert match_output(reference, {"people": ["Ana"]}).f1 == 0
    assert match_output(reference, {"people": ["Ana"], "other": {}}).f1 == 0


def generate_orders(count, rng, *, values=1000):
    def generate_line():
        return {
            "sku": f"S{rng.randrange(values)}",
            "quantity": rng.randrange(4),
            "price": rng.randrange(values) / 4,
        }

    return [
        {"id": rng.randrange(100 * values), "lines": [generate_line() for _ in range(3)]}
        for _ in range(count)
    ]


@pytest.mark.parametrize("options", [{}, {"similarity": 0.7}, {"fields": {"lines.price": {"tolerance": 1}}}])
def test_long_lists_get_the_score_of_trying_every_pair(options, monkeypatch):
    rng = random.Random(1)
    reference, output = generate_orders(25, rng, values=12), generate_orders(28, rng, values=12)
    optimized_f1 = match_output(reference, output, MatchOptions(**options)).f1
    monkeypatch.setattr(lists, "MAX_EXHAUSTIVE_PAIRS", 10**6)
    assert optimized_f1 == pytest.approx(match_output(reference, output, MatchOptions(**options)).f1)


@pytest.mark.parametrize(
    ("expected", "produced", "wanted"),
    [
        ("2026-03-04T10:00:00+02:00", "2026-03-04T08:00:00Z", "correct"),
        ("2026-01-01T00:00:00+01:00", "2025-12-31T23:00:00.000Z", "correct"),
        ("2026-03-04T22:00-03:30", "5 March 2026 01:30 UTC", "correct"),
        ("2026-03-04T10:00+02:00", "2026-03-04T10:00Z", "wrong"),
        ("2026-03-04T10:00+02:00", "2026-03-04 08:00", "wrong"),
        ("9999-12-31T23:00-05:00", "2026-03 10:00Z", "wrong"),
    ],
)
def test_times_that_give_their_zone_are_compared_as_instants(expected, produced, wanted):
    assert get_outcome_code(expected, produced) == wanted


def test_a_long_list_pairs_times_across_zones():
    days = range(1, 26)
    expected = [f"2026-03-{day:02}T23:00-02:00" for day in days]
    produced = [f"2026-03-{day + 1:02}T01:00Z" for day in reversed(days)]
    assert match_output(expected, produced).f1 == 1


@pytest.mark.parametrize(
    ("expected", "produced"),
    [
        ("2026-03-24", "2026-03-24T00:00:00Z"),
        ("2026-03-24T10:00+02:00", "2026-03-24T08:00Z"),
        ("2026-03-24T00:00+02:00", "2026-03-23T22:00Z"),
        ("12,50 €", 12.5),
    ],
)
def test_items_that_share_a_key_pair_up_by_their_other_fields(expected, produced):
    def build_rows(key, names):
        return {"rows": [{"key": key, "name": name} for name in names]}

    keyed_options = MatchOptions(fields={"rows": {"key": "key"}})
    assert match_output(build_rows(expected, "abc"), build_rows(produced, "cba"), keyed_options).f1 == 1


def test_a_long_list_pairs_a_local_midnight_with_its_instant_and_with_its_day():
    midnights = [f"2026-03-{day:02}T00:00+02:00" for day in range(2, 28)]
    assert match_output(midnights, [f"2026-03-{day:02}T22:00Z" for day in range(1, 27)]).f1 == 1
    assert match_output(midnights, [value[:10] for value in midnights]).f1 == 1


@pytest.mark.parametrize("weight", [1e-3, 1, 1e6])
def test_a_lists_pairing_does_not_depend_on_the_size_of_its_weight(weight):
    options = MatchOptions(fields={"letters": {"weight": weight}})
    assert match_output({"letters": ["a", "b"]}, {"letters": ["a", "b", "b"]}, options).f1 == pytest.approx(
        0.8
    )
