import re

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.test import Client

from tests.conftest import PASSWORD, create_api_client, create_session_client, create_user
from validator_project.models import Token

API_URL = "/api/coverage"


@pytest.mark.parametrize("address", ["/accounts/login/", "/admin/login/"])
def test_failed_logins_are_throttled(client, admin, member, address):
    for _ in range(5):
        client.post(address, {"username": "admin", "password": "guess"})
    assert client.post(address, {"username": "admin", "password": PASSWORD}).status_code == 429
    assert client.post("/accounts/login/", {"username": "member", "password": PASSWORD}).status_code == 302


@pytest.mark.parametrize("username", ["a\0b", "x" * 5000])
def test_a_username_that_cannot_exist_is_just_refused(client, db, username):
    assert client.post("/accounts/login/", {"username": username, "password": "x"}).status_code == 200


def test_a_post_needs_its_csrf_token(member):
    client = Client(enforce_csrf_checks=True)
    client.force_login(member, backend="django.contrib.auth.backends.ModelBackend")
    assert client.post("/accounts/", {"name": "forged"}).status_code == 403


def test_pages_carry_a_strict_policy(portal):
    policy = portal.get("/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_a_password_is_changed_or_reset_by_email(client, viewer, mailoutbox):
    new_password = {"new_password1": "a second horse", "new_password2": "a second horse"}
    create_session_client(viewer).post("/accounts/password/", new_password | {"old_password": PASSWORD})
    assert User.objects.get().check_password("a second horse")
    client.post("/accounts/reset/", {"email": viewer.email})
    link = client.get(re.search(r"/accounts/reset/\S+", mailoutbox[0].body)[0]).url
    client.post(link, dict.fromkeys(new_password, "a third horse"))
    assert User.objects.get().check_password("a third horse")


def test_a_token_is_shown_once_stored_hashed_and_revoked_by_its_owner(portal, viewer):
    viewer_client = create_session_client(viewer)
    secret = viewer_client.post("/accounts/", {"name": "CI"}).context["secret"]
    api_client, revoke_url = (
        Client(headers={"Authorization": f"Bearer {secret}"}),
        f"/accounts/tokens/{Token.objects.get().pk}/revoke/",
    )
    assert secret not in viewer_client.get("/accounts/").text + str(Token.objects.values().get())
    portal.post(revoke_url)
    assert api_client.get(API_URL).status_code == 200
    viewer_client.post(revoke_url)
    assert api_client.get(API_URL).status_code == 401


def test_a_deactivated_users_token_stops_working(api):
    User.objects.update(is_active=False)
    assert api.get(API_URL).status_code == 401


def test_giving_the_admin_role_opens_the_admin(admin):
    form = {
        "username": "new",
        "password1": PASSWORD,
        "password2": PASSWORD,
        "groups": Group.objects.get(name="admin").pk,
    }
    create_session_client(admin).post("/admin/auth/user/add/", form)
    assert create_session_client(User.objects.get(username="new")).get("/admin/").status_code == 200


def test_reloading_after_creating_a_token_makes_no_other(portal):
    form = {"name": "CI", "csrfmiddlewaretoken": "as drawn"}
    portal.post("/accounts/", form)
    assert "already created" in portal.post("/accounts/", form, follow=True).text
    assert Token.objects.count() == 1
    portal.post("/accounts/", form | {"csrfmiddlewaretoken": "drawn again"})
    assert Token.objects.count() == 2


def test_a_reset_by_email_revokes_the_users_tokens(api, client, member, mailoutbox):
    client.post("/accounts/reset/", {"email": member.email})
    assert api.get(API_URL).status_code == 200
    link = client.get(re.search(r"/accounts/reset/\S+", mailoutbox[0].body)[0]).url
    client.post(link, {"new_password1": "a second horse", "new_password2": "a second horse"})
    assert api.get(API_URL).status_code == 401


def test_a_reset_by_an_admin_revokes_that_users_tokens_alone(api, member, admin):
    admin_api_client = create_api_client(admin)
    form = {"password1": "a second horse", "password2": "a second horse", "usable_password": "true"}
    create_session_client(admin).post(f"/admin/auth/user/{member.pk}/password/", form)
    assert api.get(API_URL).status_code == 401
    assert admin_api_client.get(API_URL).status_code == 200


def test_a_reset_on_the_command_line_revokes_the_users_tokens(api, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: "a second horse")
    assert "revoked: 1" in call_command("changepassword", "member")
    assert api.get(API_URL).status_code == 401


def remove_admin(admin, method):
    admin_url = f"/admin/auth/user/{admin.pk}/"
    role = Group.objects.get(name="admin").pk
    user = {"username": "admin", "is_staff": "on", "date_joined_0": "2027-01-01", "date_joined_1": "10:00"}
    requests = {
        "deactivate": (f"{admin_url}change/", user | {"groups": role}),
        "demote": (f"{admin_url}change/", user | {"is_active": "on"}),
        "disable the password": (
            f"{admin_url}password/",
            {"usable_password": "false", "unset-password": "1"},
        ),
        "delete": (f"{admin_url}delete/", {"post": "yes"}),
        "delete from the list": (
            "/admin/auth/user/",
            {"action": "delete_selected", "_selected_action": admin.pk, "post": "yes"},
        ),
    }
    return create_session_client(admin).post(*requests[method])


@pytest.mark.parametrize(
    "how", ["deactivate", "demote", "disable the password", "delete", "delete from the list"]
)
def test_the_last_admin_cannot_be_removed(admin, member, how):
    assert "Give the admin role to another user first" in remove_admin(admin, how).text
    assert User.objects.get(is_active=True, groups__name="admin").has_usable_password()


@pytest.mark.parametrize("how", ["deactivate", "demote", "delete from the list"])
def test_an_admin_can_be_removed_once_there_is_another(admin, how):
    other = create_user("admin", "other")
    remove_admin(admin, how)
    assert User.objects.get(is_active=True, groups__name="admin") == other


def test_the_admin_role_cannot_be_emptied_or_deleted(admin):
    admin_url = f"/admin/auth/group/{Group.objects.get(name='admin').pk}/"
    assert create_session_client(admin).post(f"{admin_url}change/", {"name": "admin"}).status_code == 403
    assert create_session_client(admin).post(f"{admin_url}delete/", {"post": "yes"}).status_code == 403
