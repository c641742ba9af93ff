import gettext
import re
from pathlib import Path

import django
import pytest
from selectolax.lexbor import LexborHTMLParser

from tests import catalogue
from tests.conftest import create_session_client

PLACEHOLDER = re.compile(r"%\(\w+\)[.\d]*[sdgf]|%s|%d|%%")
TEMPLATE_SYNTAX = re.compile(
    r"{% blocktranslate.*?{% endblocktranslate %}|{% block (?:width|bodyclass) %}[\w -]*|{%.*?%}|{{.*?}}|{#.*?#}",
    re.DOTALL,
)
SAME_IN_FRENCH = {"Pipeline", "Validator", "API", "JSON", "CSV", "PDF", "Google", "Sheets"}
SYNONYM_OVERRIDES = {("Remove", "Retirer")}


def list_plural_forms(value):
    return list(value) if isinstance(value, tuple | list) else [value]


def test_every_string_is_translated_and_compiled():
    with catalogue.PO_PATH.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)._catalog
    invalid_messages = []
    for message in filter(lambda message: message.id, catalogue.extract_catalogue()):
        english, french = list_plural_forms(message.id), list_plural_forms(message.string)
        key = f"{message.context}\x04{english[0]}" if message.context else english[0]
        compiled_forms = (
            [compiled.get((key, n)) for n in (0, 1)] if message.pluralizable else [compiled.get(key)]
        )
        placeholders = [set(PLACEHOLDER.findall(form[-1] or "")) for form in (english, french)]
        if not all(french) or compiled_forms != french or placeholders[0] != placeholders[1]:
            invalid_messages.append(english[0])
    assert invalid_messages == [], "Run `make translations`, fill in the French, and run it again."


def test_the_french_follows_french_typography():
    typography_error = re.compile(r"'|[“”]| [:;?!»$]|\w[;?!»]|« |«\w")
    french = [
        form
        for message in catalogue.read_catalogue()
        if message.id
        for form in list_plural_forms(message.string)
    ]
    assert [form for form in french if typography_error.search(form)] == []


@pytest.mark.parametrize("folder", sorted(path.name for path in (catalogue.ROOT / "templates").iterdir()))
def test_no_template_has_unmarked_words(folder):
    root = catalogue.ROOT / "templates" / folder
    for path in [root] if root.is_file() else root.rglob("*.html"):
        page = LexborHTMLParser(TEMPLATE_SYNTAX.sub(" ", path.read_text()))
        page.strip_tags(["code", "pre", "kbd"])
        attribute_texts = [
            node.attributes.get(name)
            for node in page.css("*")
            for name in ("title", "aria-label", "placeholder")
        ]
        words = re.findall(
            r"[A-Za-z]{3,}", " ".join(filter(None, [page.root.text(separator=" "), *attribute_texts]))
        )
        assert set(words) <= SAME_IN_FRENCH, path


def test_the_language_follows_the_browser_until_it_is_switched(portal):
    french = {"Accept-Language": "fr-FR,fr;q=0.9"}
    assert "Nouvelle validation" in portal.get("/", headers=french).text
    portal.post("/language/", {"language": "en"})
    assert "New validation" in portal.get("/", headers=french).text


@pytest.mark.parametrize(
    "app", ["conf", "contrib/admin", "contrib/auth", "contrib/contenttypes", "contrib/sessions"]
)
def test_no_message_overrides_one_of_djangos_with_another_meaning(app):
    """Our catalogue comes first, so a shared msgid changes Django's own pages. Give such a message a context."""
    with (Path(django.__file__).parent / app / "locale/fr/LC_MESSAGES/django.mo").open("rb") as file:
        django_messages = gettext.GNUTranslations(file)._catalog
    overrides = {
        (message.id, message.string)
        for message in catalogue.read_catalogue()
        if message.id
        and not message.context
        and django_messages.get(message.id, message.string) != message.string
    }
    assert overrides - SYNONYM_OVERRIDES == set()


def test_the_admins_change_links_keep_djangos_french(admin):
    page = create_session_client(admin).get("/admin/", headers={"Accept-Language": "fr"})
    assert LexborHTMLParser(page.text).css_first("a.changelink").text() in ("Modifier", "Modification")
