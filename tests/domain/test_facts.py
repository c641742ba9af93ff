from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from validations.domain.edits.facts import FactChange, find_fact_changes


def list_fact_changes(before, after, language="fr"):
    actual_changes = find_fact_changes({"L+1": before}, {"L+1": after}, language)
    return [(change.change, change.kind, change.before, change.after) for change in actual_changes]


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        ("figure", "80 m²"),
        ("figure", "1\u202f000 litres"),
        ("figure", "-5 °C"),
        ("figure", "12,5 %"),
        ("figure", "8 h 30"),
        ("figure", "01 23 45 67 89"),
        ("figure", "3.2.1"),
        ("figure", "L. 2315-64"),
        ("price", "200 euros"),
        ("price", "1,5 million d'euros"),
        ("price", "$1,200.50"),
        ("date", "1er mars 2024"),
        ("date", "2024"),
        ("link", "https://example.org/a_(b)?page=2"),
        ("link", "contact@example.org"),
    ],
)
def test_a_fact_that_is_removed_or_added_is_shown_as_written(kind, written):
    assert list_fact_changes(f"Retenez {written}.", "Rien.") == [("vanished", kind, written, "")]
    assert list_fact_changes("Rien.", f"Retenez ({written}), merci.") == [("appeared", kind, "", written)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("1 000 litres", "1000 L"),
        ("1.000 visiteurs", "1000 visiteurs"),
        ("2000 visiteurs", "2 000 visiteurs"),
        ("200 €", "200,00 euros"),
        ("2 M€", "2 millions d’euros"),
        ("15k€", "15 000 EUR"),
        ("80 m2", "80 mètres carrés"),
        ("1,5 km", "1500 m"),
        ("20%", "20 pour cent"),
        ("9 tCO2e", "9 tonnes de CO2"),
        ("entre 40 et 70 m³", "de 40 m³ à 70 m³"),
        ("40-70 m³", "40 à 70 m3"),
        ("3 jours", "trois jours"),
        ("225 euros", "deux cent vingt-cinq euros"),
        ("article L.1132-1", "art. L. 1132–1"),
        ("14h", "14:00"),
        ("220V", "220 volts"),
        ("16A", "16 A"),
        ("120x60cm", "120 × 60 cm"),
        ("120cmx60cm", "120 x 60 cm"),
        ("120x60x40 cm", "120 x 60 x 40 cm"),
        ("20 €/mois", "20 euros par mois"),
        ("20 €/mois", "un loyer mensuel de 20 €"),
        ("la 3e dose, le 2nd jour", "la troisième dose, le second jour"),
        ("le 3 avril 2024", "le 03/04/2024"),
        ("le 2024-04-03", "le 3 avr. 2024"),
        ("01.23.45.67.89", "+33 1 23 45 67 89"),
        ("http://www.Example.org/a/.", "[ici](https://example.org/a)"),
        ("Sur 12 l'eau monte", "L'eau monte sur 12"),
        ("1. Percez\n2. Posez", "Percez, posez"),
        ("Le CO2 et la Covid-19", "Une autre phrase"),
        ("300 litres, oui, 300 litres", "300 litres"),
    ],
)
def test_a_respelling_raises_no_alert(before, after):
    assert list_fact_changes(before, after) == list_fact_changes(after, before) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [("$1,000", "1000 dollars"), ("March 4th, 2024", "03/04/2024"), ("$2m", "2 million dollars")],
)
def test_english_has_its_own_spellings(before, after):
    assert list_fact_changes(before, after, "en") == []


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("price", "200 €", "250 euros"),
        ("price", "200 €", "200 $"),
        ("figure", "80 m²", "80 m³"),
        ("figure", "1,5 kg", "15 kg"),
        ("figure", "5 °C", "-5 °C"),
        ("figure", "3 jours", "cinq jours"),
        ("figure", "deux ans", "cinq ans"),
        ("figure", "220V", "110V"),
        ("figure", "16A", "32A"),
        ("price", "20 €/mois", "20 €/an"),
        ("price", "20 € HT par mois", "20 € HT par an"),
        ("date", "3 mars 2024", "3 mai 2024"),
        ("link", "https://example.org/a", "https://example.org/b"),
    ],
)
def test_a_fact_replaced_by_one_of_its_kind_has_changed(kind, before, after):
    assert list_fact_changes(f"Soit {before} ici", f"Donc {after} là") == [("changed", kind, before, after)]


def test_each_side_of_a_size_is_a_fact():
    assert list_fact_changes("120x60 cm", "120x80 cm") == [("changed", "figure", "60 cm", "80 cm")]
    assert list_fact_changes("120x60 cm", "140x60 cm") == [("changed", "figure", "120 cm", "140 cm")]


def test_elements_that_swap_their_prices_have_changed_but_not_those_that_swap_positions():
    before = {"A": "L’offre Solo coûte 10 €.", "B": "L’offre Duo coûte 20 €."}
    actual_changes = find_fact_changes(
        before, {"A": "L’offre Solo coûte 20 €.", "B": "L’offre Duo vaut 10 €."}, "fr"
    )
    assert [astuple(change)[2:] for change in actual_changes] == [
        ("A", "10 €", "20 €"),
        ("B", "20 €", "10 €"),
    ]
    assert find_fact_changes(before, {"A": "L’offre Duo vaut 20 €.", "B": before["A"]}, "fr") == []


def test_no_successor_is_guessed_among_several():
    assert [change[0] for change in list_fact_changes("10 € ou 20 €", "30 €")] == [
        "vanished",
        "vanished",
        "appeared",
    ]


def test_a_link_within_the_site_is_a_fact():
    assert list_fact_changes("Voir le guide (/guide/2).", "Voir le guide.") == [
        ("vanished", "link", "/guide/2", "")
    ]


def test_a_fact_that_moved_to_another_element_is_not_lost():
    before = {"MC0": "Pour 200 €.", "L+1": "Rien."}
    assert find_fact_changes(before, {"MC0": "Rien.", "L+2": "200 euros"}, "fr") == []


def test_a_change_shows_even_if_the_old_value_stays_elsewhere():
    actual_changes = find_fact_changes(
        {"|T0|": "200 €", "|L+1|": "200 €"}, {"t0": "200 €", "l+1": "250 €"}, "fr"
    )
    assert list(map(astuple, actual_changes)) == [("changed", "price", "l+1", "200 €", "250 €")]


def test_a_removed_element_loses_its_facts():
    assert find_fact_changes({"MC0": "80 m²"}, {}, "fr") == [
        FactChange("vanished", "figure", "MC0", "80 m²", "")
    ]


WORDS = [
    "1",
    "000",
    "2024",
    "31",
    "mars",
    "€",
    "M",
    "m²",
    "et",
    "un",
    "h",
    "-",
    ",",
    ".",
    "/",
    "www.a",
    "İ",
    "٣",
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from([*WORDS, *" " * 8]), max_size=15).map("".join), max_size=4))
def test_reordering_the_elements_changes_no_fact(texts):
    before, after = dict(zip("ABCD", texts, strict=False)), dict(zip("ABCD", texts[::-1], strict=False))
    assert find_fact_changes(before, after, "fr") == []
