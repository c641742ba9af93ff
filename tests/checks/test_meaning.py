import pytest

from tests.checks import ROOF, build_page, check_last_step, get_alert_reasons


@pytest.mark.parametrize(
    ("language", "one", "other", "reason"),
    [
        ("en", "The warranty covers frost damage.", "The warranty doesn't cover frost damage.", "negation"),
        ("en", "The plan has hidden fees.", "The plan has no hidden fees.", "negation"),
        ("fr", "Il peut obtenir un congé non payé.", "Il ne peut pas obtenir un congé non payé.", "negation"),
        ("fr", "Vous pouvez résilier en ligne.", "Vous ne pouvez plus résilier en ligne.", "negation"),
        ("fr", "Le permis est obligatoire ici.", "Le permis est facultatif ici.", "opposite"),
        ("en", "The ladder is suitable for roofs.", "The ladder is unsuitable for roofs.", "opposite"),
        ("fr", "Le salarié doit prévenir son chef.", "Le salarié n’a pas à prévenir son chef.", "negation"),
        ("en", "You must boil the water first.", "You need not boil the water first.", "negation"),
        ("en", "The cabin has a wood stove.", "The cabin lacks a wood stove.", "opposite"),
        ("en", "Yes. Boil it first.", "No. Boil it first.", "opposite"),
        ("en", "It ships from Leeds by road.", "It ships from Cardiff by road.", "name_changed"),
        ("fr", "Le kit coûte 45 €.", "Le kit coûte 450 €.", "price_changed"),
        ("en", "It ends on June 3, 2025.", "It ends on July 3, 2025.", "date_changed"),
        (
            "en",
            "Wait 3 days. Rinse for 3 days, or 5 days.",
            "Wait 5 days. Rinse for 3 days, or 5 days.",
            "figure_changed",
        ),
        ("de", "Das Fass fasst 200 Liter.", "Das Fass fasst 300 Liter.", "figure_changed"),
    ],
)
def test_a_contradiction_is_found_in_both_directions(language, one, other, reason):
    assert get_alert_reasons(one, other, language=language) == [reason]
    assert get_alert_reasons(other, one, language=language) == [reason]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("en", "The cabin has no heating.", "The cabin lacks heating."),
        ("en", "Dogs are only allowed on a lead here.", "Dogs are not permitted off a lead here."),
        ("en", "No dogs are allowed on the beach.", "Dogs are not allowed on the beach."),
        ("en", "The hut has neither water nor power.", "The hut has no water and no power."),
        ("en", "Half of the tenants signed.", "50% of the tenants signed."),
        ("en", "One in four pupils walks.", "25% of pupils walk."),
        ("en", "Power rose by 20% and 16%.", "Power rose by 20 and 16 percent."),
        (
            "fr",
            "Sans accord, ce travail est interdit.",
            "Sans accord, ce travail n'est pas autorisé.",
        ),
        ("fr", "La caution n'est pas obligatoire.", "La caution est facultative."),
        ("fr", "Le bailleur ne peut refuser ce dossier.", "Le bailleur ne peut pas refuser ce dossier."),
        ("fr", "Le délai est de 15 jours.", "Le délai est de deux semaines."),
        ("fr", "À porter à l'intérieur et à l'extérieur.", "À porter à l'extérieur et à l'intérieur."),
    ],
)
def test_a_reworded_negation_or_figure_is_no_change(language, one, other):
    assert get_alert_reasons(one, other, language=language) == []
    assert get_alert_reasons(other, one, language=language) == []


def test_the_words_at_issue_are_quoted():
    [alert] = check_last_step(f"{ROOF} It holds 200 litres.", f"{ROOF} It holds 300 litres.").alerts
    assert alert.before == "It holds 200 litres."
    assert alert.after == "It holds 300 litres."


def test_a_number_in_json_can_be_contradicted():
    assert get_alert_reasons({"total": 45}, {"total": 450}) == ["figure_changed"]


def test_a_figure_is_invented_unless_the_step_could_have_read_it():
    text_with_price = f"{ROOF} It costs $40."
    assert get_alert_reasons(ROOF, text_with_price) == ["price_invented"]
    assert get_alert_reasons(ROOF, text_with_price, given="Price: 40 dollars") == []
    assert get_alert_reasons("Sold at $40.", ROOF, text_with_price) == []


def test_putting_back_what_an_earlier_step_falsified_is_no_contradiction():
    assert get_alert_reasons("It costs $45.", "It costs $450.", "It costs $45.") == []


def test_facts_follow_a_paragraph_that_was_renumbered():
    [fact] = check_last_step(build_page("The tap costs $5."), build_page(ROOF, "The tap costs $8.")).facts
    assert (fact.change, fact.tag) == ("changed", "|L+1|")
    assert (fact.before, fact.after) == ("$5", "$8")


def test_a_step_that_repairs_a_text_is_still_checked_for_a_figure_that_it_changes():
    source = f"{ROOF} It costs $45, and it is delivered with a lid and a tap."
    stuffed = f"{source} For barrels, think barrels: all about barrels, and the best barrels for barrel fans."
    result = check_last_step(source, stuffed, source.replace("45", "450"))
    assert result.undone == {0: 0}
    assert [alert.reason for alert in result.alerts] == ["price_changed"]
