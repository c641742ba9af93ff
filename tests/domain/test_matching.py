from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from validations.domain.errors import InputError
from validations.domain.matching import MatchOptions, match_output


def compute_f1(reference, output, **options):
    return match_output(reference, output, MatchOptions(**options)).f1


def test_each_leaf_gets_a_row_and_a_wrong_one_counts_on_both_sides():
    reference = {"author": {"name": "Roy"}, "items": [{"price": 0}], "year": 1933}
    agreement = match_output(reference, {"author": {"name": "ROY"}, "items": [{"price": 2}], "note": "x"})
    assert list(map(astuple, agreement.rows)) == [
        ("author.name", "author.name", "Roy", "ROY", "correct", 1),
        ("items[0].price", "items.price", 0, 2, "wrong", 1),
        ("year", "year", 1933, None, "missing", 1),
        ("note", "note", None, "x", "extra", 1),
    ]
    assert agreement.f1 == pytest.approx(1 / 3)


def test_null_empty_and_absent_are_the_same_but_zero_and_false_are_values():
    assert compute_f1({"a": 1, "b": None, "c": [], "d": " "}, {"a": 1, "b": "", "c": {"x": [None]}}) == 1
    assert compute_f1({"a": 0, "b": False}, {}) == 0
    assert compute_f1({"a": 1}, {"a": 1}, ignore=["a"]) is None


@pytest.mark.parametrize(
    ("expected", "produced"),
    [
        ("Été  à Genève", " e\u0301te\u0301 À\u00a0genève\n"),
        ("Diss. 1972", "Diss.1972"),
        (1890, "1890"),
        (1234.5, "1 234,50"),
        (1234, "1,234"),
        (1.234, "1.234"),
        (2, 2.0),
        (True, "True"),
        ("2024-03-01", "1er mars 2024"),
        ("2024-03-25T00:00:00", "25/03/2024"),
        ("March 25, 2024", "03/25/2024"),
    ],
)
def test_two_spellings_of_a_value_agree(expected, produced):
    assert compute_f1(expected, produced) == compute_f1(produced, expected) == 1


@pytest.mark.parametrize(
    ("expected", "produced"),
    [
        ("007", 7),
        ("12E3", 12000),
        ("1 2", "12"),
        ("été", "ete"),
        (True, 1),
        ("12345678901234567890123456789012", "12345678901234567890123456789013"),
        ({"x": "a"}, {"x": ["a"]}),
    ],
)
def test_different_values_do_not_agree(expected, produced):
    assert compute_f1(expected, produced) == compute_f1(produced, expected) == 0


def test_similarity_tolerates_a_typo_in_text_but_not_in_a_number_or_date():
    assert compute_f1("Spaltbildungen des Gesichts", "Spaltbildungen des Gesichtes", similarity=0.92) == 1
    assert compute_f1("Marburg", "Marburg [Lahn]", similarity=0.92) == 0
    assert compute_f1([1000001, "2024-03-01"], ["1000002", "2024-03-02"], similarity=0.8) == 0


@pytest.mark.parametrize(
    ("expected", "produced"),
    [
        ("0012345678901", "0012345678902"),
        ("2024-03-04T10:00", "2025-03-04T10:00"),
        ("1 250 000,00 €", "7 250 000,00 €"),
        ("1 250 000,00 €", "-1 250 000,00 €"),
        ("Total 12,50 euros", "Total 125,0 euros"),
    ],
)
def test_similarity_tolerates_no_figure_within_a_text(expected, produced):
    assert compute_f1(expected, produced, similarity=0.8) == 0
    assert compute_f1(expected, produced, similarity=0.8, normalise=False) == 1


def test_similarity_tolerates_the_words_around_equal_figures():
    assert compute_f1("Total : 1 250,50 euros", "Totl : 1250.50 euros", similarity=0.8) == 1


def test_without_normalising_text_is_compared_as_written():
    assert compute_f1(["Roy", "1.0", "2024-03-25"], ["roy", "1", "25/03/2024"], normalise=False) == 0
    assert compute_f1([1890, 2], ["1890", 2.0], normalise=False) == 1


def test_list_items_pair_up_in_any_order_unless_told():
    assert compute_f1(["a", "b", "c"], ["c", "b", "a"]) == 1
    assert compute_f1(["a", "b", "c"], ["c", "b", "a"], lists="position") == pytest.approx(1 / 3)
    assert compute_f1([None, "b"], ["a", "b"], lists="position") == pytest.approx(2 / 3)


def test_repeating_an_item_earns_nothing():
    assert compute_f1(["a"], ["a", "a", "a"]) == 0.5


def test_the_best_pairing_is_found_where_the_first_fit_is_not_it():
    assert compute_f1({"n": [2, 1]}, {"n": [2, 3]}, fields={"n": {"tolerance": 1}}) == 1


def test_values_do_not_cross_between_items():
    assert compute_f1([{"a": 1, "b": 1}, {"a": 2, "b": 2}], [{"a": 1, "b": 2}, {"a": 2, "b": 1}]) == 0.5


def test_a_list_key_decides_which_items_are_compared():
    reference = {"items": [{"id": "A", "n": 1, "tags": ["x", "y"]}, {"id": "B", "n": 2}]}
    output = {"items": [{"id": "C", "n": 2}, {"id": "a", "n": 1, "tags": ["x", "y"]}]}
    assert compute_f1(reference, output) == pytest.approx(5 / 6)
    assert compute_f1(reference, output, lists="position", fields={"items": {"key": "id"}}) == pytest.approx(
        4 / 6
    )


@pytest.mark.parametrize("name", ["exam", "exam.*", "*.place", "exam[].place", "exam[*].place"])
def test_ignored_fields_count_on_neither_side(name):
    reference = {"example": 1, "exam": [{"place": "Bâle"}]}
    assert compute_f1(reference, {"example": 1, "exam": [{"place": "Berne"}]}, ignore=[name]) == 1


def test_the_most_precise_name_sets_each_option():
    fields = {"sum.net": {"weight": 3}, "sum": {"weight": 1, "tolerance": 0.1}}
    assert (
        compute_f1({"sum": {"net": 1.0, "tax": 1}}, {"sum": {"net": "1,1", "tax": 1.11}}, fields=fields)
        == 0.75
    )


def test_long_lists_pair_up_and_oversized_ones_require_a_key():
    items = [{"id": number, "name": f"n{number}"} for number in range(2000)]
    assert compute_f1(items, [*items[:0:-1], {"id": 0, "name": "other"}]) == 3999 / 4000
    with pytest.raises(InputError, match='Give it a "key"'):
        compute_f1({"n": list(range(3001))}, {"n": list(range(4000, 7001))})


@pytest.mark.parametrize(
    "options",
    [
        {"normalize": False},
        {"similarity": 92},
        {"lists": "sorted"},
        {"ignore": "a"},
        {"fields": {"a": {"wieght": 2}}},
        {"fields": {"a": {"weight": -1}}},
        {"fields": {"a": {"tolerance": float("nan")}}},
    ],
)
def test_unknown_or_invalid_options_are_rejected(options):
    with pytest.raises(ValidationError):
        MatchOptions.model_validate(options)


SEEDED_SETTINGS = settings(derandomize=True, deadline=None, max_examples=80)
DOCUMENT_STRATEGY = st.recursive(
    st.sampled_from(
        [None, "", 0, 1, 1.5, "1,5", "1,500", True, "a", "A ", "abc", "abd", "007", "2024-03-01"]
    ),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=12,
)
UNORDERED_OPTIONS_STRATEGY = st.builds(
    MatchOptions,
    similarity=st.sampled_from([1, 0.6]),
    normalise=st.booleans(),
    lists=st.just("any"),
    fields=st.sampled_from([{}, {"x": {"weight": 3, "tolerance": 0.5}}, {"*": {"key": "x"}}]),
    ignore=st.just([]),
)


def reverse_lists(value):
    if isinstance(value, list):
        return [reverse_lists(item) for item in reversed(value)]
    return {name: reverse_lists(child) for name, child in value.items()} if isinstance(value, dict) else value


@SEEDED_SETTINGS
@given(DOCUMENT_STRATEGY, UNORDERED_OPTIONS_STRATEGY)
def test_a_document_agrees_with_itself_in_any_order(document, options):
    assert all(
        row.outcome == "correct" for row in match_output(document, reverse_lists(document), options).rows
    )


@SEEDED_SETTINGS
@given(DOCUMENT_STRATEGY, DOCUMENT_STRATEGY, UNORDERED_OPTIONS_STRATEGY)
def test_f1_is_bounded_symmetric_and_order_independent(first, second, options):
    score = match_output(first, second, options).f1
    assert score is None or 0 <= score <= 1
    assert match_output(second, reverse_lists(first), options).f1 == pytest.approx(score)


@SEEDED_SETTINGS
@given(DOCUMENT_STRATEGY, DOCUMENT_STRATEGY)
def test_any_order_never_scores_below_position(first, second):
    assert (compute_f1(first, second) or 0) >= (compute_f1(first, second, lists="position") or 0)
