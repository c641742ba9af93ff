"""Deactivating a user permanently revokes their sessions and tokens, and a stale admin form reverts nothing."""

from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.contrib.sessions.backends.db import SessionStore as StockSessionStore
from django.db import connection
from django.test import Client
from selectolax.lexbor import LexborHTMLParser

from tests.conftest import PASSWORD, create_api_client, create_session_client, create_user
from validator_project.models import Session, Token

API_URL = "/api/coverage"


def read_form(response):
    """Return the fields that a browser would post from the admin's form."""
    form, fields = LexborHTMLParser(response.text).css_first("#content form"), {}
    for node in form.css("input[name]:not([type=submit]):not([type=checkbox]), input[checked]"):
        fields[node.attributes["name"]] = node.attributes.get("value", "on") or ""
    for node in form.css("select[name]"):
        fields[node.attributes["name"]] = [option.attributes["value"] for option in node.css("[selected]")]
    return fields


def get_change_url(row):
    return f"/admin/auth/{row._meta.model_name}/{row.pk}/change/"


def deactivate_in_admin(user):
    client = create_session_client(create_user("admin", "second-admin"))
    fields = read_form(client.get(get_change_url(user)))
    del fields["is_active"]
    assert client.post(get_change_url(user), fields).status_code == 302


def deactivate_by_save(user):
    user.is_active = False
    user.save()


def deactivate_by_update(user):
    User.objects.filter(pk=user.pk).update(is_active=False)


def deactivate_by_sql(user):
    with connection.cursor() as cursor:
        cursor.execute("UPDATE auth_user SET is_active = false WHERE id = %s", [user.pk])


@pytest.mark.parametrize(
    "deactivate", [deactivate_in_admin, deactivate_by_save, deactivate_by_update, deactivate_by_sql]
)
def test_reactivation_restores_no_session_and_no_token(member, deactivate):
    session_client, api_client = create_session_client(member), create_api_client(member)
    deactivate(member)
    User.objects.update(is_active=True)
    assert session_client.get("/").status_code == 302
    assert api_client.get(API_URL).status_code == 401
    session_client.post("/accounts/login/", {"username": "member", "password": PASSWORD})
    assert session_client.get("/").status_code == 200


def test_other_changes_and_other_users_keep_their_credentials(member, viewer):
    session_client, api_client = create_session_client(member), create_api_client(member)
    member.save()
    deactivate_by_update(viewer)
    assert session_client.get("/").status_code == 200
    assert api_client.get(API_URL).status_code == 200


def test_the_upgrade_keeps_the_credentials_of_active_users_only(member, viewer):
    deactivate_by_update(viewer)
    session_clients = {}
    for user in (member, viewer):
        Token.objects.issue_token(user, "test")
        stock_session = StockSessionStore()
        stock_session.update(create_session_client(user).session.load())
        stock_session.create()
        session_clients[user] = Client()
        session_clients[user].cookies["sessionid"] = stock_session.session_key
    Session.objects.all().delete()
    migration = import_module("validator_project.migrations.0002_revoke_credentials_on_deactivation")
    migration.keep_credentials_of_active_users(apps, None)
    assert Token.objects.get().user == member
    assert Session.objects.get().user_id == member.pk
    assert session_clients[member].get("/").status_code == 200


def test_a_stale_form_keeps_a_deactivation_and_a_demotion(admin, member):
    client, url = create_session_client(admin), get_change_url(member)
    fields = read_form(client.get(url)) | {"email": "new@example.org"}
    deactivate_by_update(member)
    member.groups.set(Group.objects.filter(name="viewer"))
    conflict = client.post(url, fields)
    assert conflict.text.count('data-resolution="merged"') == 2
    assert client.post(url, read_form(conflict)).status_code == 302
    member.refresh_from_db()
    assert (member.is_active, member.groups.get().name, member.email) == (False, "viewer", "new@example.org")


def test_a_login_is_no_conflict_and_the_form_holds_no_password_hash(admin, member):
    client, url = create_session_client(admin), get_change_url(member)
    fields = read_form(client.get(url))
    create_session_client(member)
    assert member.password not in fields["seen"]
    assert client.post(url, fields).status_code == 302
    assert User.objects.get(pk=member.pk).last_login is not None


def test_a_stale_form_restores_no_permission_of_a_group(admin):
    group = Group.objects.create(name="editors")
    group.permissions.set(Group.objects.get(name="member").permissions.all())
    client, url = create_session_client(admin), get_change_url(group)
    fields = read_form(client.get(url))
    group.permissions.clear()
    assert client.post(url, read_form(client.post(url, fields))).status_code == 302
    assert not group.permissions.exists()
