import pytest

from tests.catalog import get_invalid_fields, submit_form, upload_and_confirm
from validations.models import Personality

NEW_URL, IMPORT_URL = "/personalities/new/", "/personalities/import/"


def build_trait_fields(*pairs):
    return {"traits-left": [name for name, _ in pairs], "traits-right": [text for _, text in pairs]}


def test_traits_are_typed_as_rows_and_survive_an_edit(portal):
    submit_form(
        portal,
        NEW_URL,
        build_trait_fields(("style", "Short\r\nand plain"), ("", ""), ("items", "<b>lists</b>")),
        name="Coach",
    )
    submit_form(portal, f"/personalities/{Personality.objects.get().pk}/edit/", name="Guide")
    assert Personality.objects.get().voice == {
        "nom": "Guide",
        "style": "Short\nand plain",
        "items": "<b>lists</b>",
    }
    assert "items</span> &lt;b&gt;lists" in portal.get("/personalities/").text


def test_every_trait_can_be_removed(portal):
    personality = Personality.objects.create(name="Coach", traits={"style": "plain"})
    submit_form(portal, f"/personalities/{personality.pk}/edit/", build_trait_fields())
    assert Personality.objects.get().traits == {}


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": "ÉLÉGANTE"},
        build_trait_fields(("Nom", "x")),
        build_trait_fields(("a", "x"), ("A", "y")),
        build_trait_fields(("", "x")),
        build_trait_fields(("a", "\0")),
    ],
)
def test_an_invalid_field_is_marked(portal, wrong):
    Personality.objects.create(name="élégante")
    assert get_invalid_fields(submit_form(portal, NEW_URL, {"name": "New"} | wrong)) == set(wrong)
    assert Personality.objects.count() == 1


def test_a_personality_too_long_for_a_run_is_rejected(portal):
    assert (
        "too long"
        in submit_form(portal, NEW_URL, build_trait_fields(("style", "x" * 20_000)), name="Long").text
    )


def test_an_upload_updates_only_when_asked_and_removes_nobody(portal):
    Personality.objects.bulk_create(
        [Personality(name="Coach", traits={"old": "x"}), Personality(name="Other")]
    )
    table = "\ufeffNom;Évite;\r\ncoach;le jargon;\r\n007;;\r\n"
    assert "Already in the portal: coach" in upload_and_confirm(portal, IMPORT_URL, "p.csv", table).text
    upload_and_confirm(portal, IMPORT_URL, "p.csv", table, update="on")
    stored = dict(Personality.objects.values_list("name", "traits"))
    assert stored == {"007": {}, "coach": {"Évite": "le jargon"}, "Other": {}}
