import pytest
from django.contrib.auth.models import Group

from tests.catalog import post_file
from tests.conftest import create_session_client


@pytest.mark.parametrize(
    ("text", "french", "english"),
    [
        ('{slug: "a"}', "guillemets", "Expecting"),
        ('{"slug": "a"} x', "ligne 1, colonne 15", "Extra"),
        ('{"slug": "a", "language": "elvish"}', "Indiquez son code", "Give its code"),
        ('{"slug": "a", "golden": []}', "true ou false", "Input should"),
    ],
)
def test_a_files_errors_are_in_french(portal, text, french, english):
    portal.cookies["django_language"] = "fr"
    page = post_file(portal, "/projects/import/", "p.json", text).text
    assert french in page
    assert english not in page


def test_roles_are_named_in_french(admin):
    for path in ("", "add/"):
        page = (
            create_session_client(admin)
            .get(f"/admin/auth/user/{path}", headers={"Accept-Language": "fr"})
            .text
        )
        assert ">lecteur<" in page
        assert ">viewer<" not in page


def test_permissions_are_not_named_in_english(admin):
    role = Group.objects.get(name="member")
    for path in (f"user/{admin.pk}/change/", f"group/{role.pk}/change/", "group/add/"):
        page = create_session_client(admin).get(f"/admin/auth/{path}", headers={"Accept-Language": "fr"}).text
        assert "validation | " in page
        assert "Can add" not in page
