import pytest

from validations.intake import languages

PROSE = {
    "en": "Put the barrel under the gutter and check that it is level. You can draw from it with a can, "
    "which is all that your garden needs.",
    "fr": "Placez le tonneau sous la gouttière et vérifiez les joints. Une cuve est utile pour arroser dans "
    "votre jardin avec des réserves du printemps.",
    "es": "Coloque el barril debajo del canalón y compruebe que está nivelado. Un depósito es útil para regar "
    "las plantas de su jardín con el agua de la primavera.",
}


@pytest.mark.parametrize("code", ["en", "fr"])
def test_plain_french_or_english_prose_is_detected_without_loading_the_identifier(monkeypatch, code):
    monkeypatch.delattr(languages, "_load_identifier")
    assert languages.detect_language([PROSE[code]]) == code


def test_an_english_quotation_does_not_make_a_page_english():
    assert languages.detect_language([PROSE["en"], *[PROSE["es"]] * 5]) == "es"
