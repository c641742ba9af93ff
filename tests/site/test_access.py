"""Requests every route anonymously and with each role."""

import re

import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.conftest import create_api_client, create_session_client, create_user
from tests.team import list_routes, populate_database

PUBLIC_PATH = re.compile(r"/(healthz|favicon\.ico|language/|accounts/(login|reset)/.*|admin/log(in|out)/)")
ACCOUNT_PATH = re.compile(r"/accounts/.*")
WRITE_QUERY = re.compile(
    r'(INSERT INTO|UPDATE|DELETE FROM) "(?!validator_project_session|axes_|validator_project_token)'
)
SECRETS = {
    "ANTHROPIC_API_KEY": "sk-never-shown",
    "WEBHOOK_SECRET": "hook-never-shown",
    "HTTP_STEP_SECRET": "never-shown",
}


@pytest.fixture(scope="module")
def populated(django_db_setup, django_db_blocker):
    """Yield the admin and the routes, created once in a transaction that encloses each test's transaction."""
    with django_db_blocker.unblock(), transaction.atomic():
        admin = create_user("admin")
        yield admin, list(dict.fromkeys(list_routes(populate_database(admin))))
        transaction.set_rollback(True)


@pytest.fixture
def admin(populated, db):
    return User.objects.get(pk=populated[0].pk)


@pytest.fixture
def site(populated, db, settings):
    _admin, routes = populated
    for name, secret in SECRETS.items():
        setattr(settings, name, secret)
    assert len(routes) > 150
    return routes


def send_request(client, method, route):
    """Return the response and the write queries that the request made, which are rolled back."""
    with transaction.atomic(), CaptureQueriesContext(connection) as queries:
        response = client.generic(method, route.path, "{}" if route.is_api else "", "application/json")
        body = response.getvalue()  # a streaming response is generated as it is read
        writes = [query["sql"] for query in queries if WRITE_QUERY.match(query["sql"])]
        transaction.set_rollback(True)
    assert response.status_code < 500 or route.name == "healthz", (method, route)
    assert b"never-shown" not in body, route
    return response, writes


def is_access_denied(response):
    if response.status_code == 302:
        return "/login/" in response.url
    return response.status_code in (401, 403)


def request_every_route(routes, user, methods):
    api_client, session_client = create_api_client(user), create_session_client(user)
    session = session_client.cookies["sessionid"].value
    for route in routes:
        for method in methods:
            session_client.cookies["sessionid"] = session  # logging out clears it
            yield method, route, *send_request(api_client if route.is_api else session_client, method, route)


def test_an_anonymous_user_is_denied_on_every_private_route(site):
    anonymous_clients = [Client(), Client(headers={"Authorization": "Bearer pv_made_up"})]
    for route in (route for route in site if not PUBLIC_PATH.fullmatch(route.path)):
        for method in ("GET", "POST", "DELETE"):
            for client in anonymous_clients[: 1 + route.is_api]:
                response, writes = send_request(client, method, route)
                no_such_route = route.is_api and (
                    response.status_code == 405 or route.name in ("", "api-root")
                )
                assert (is_access_denied(response) or no_such_route, writes) == (True, []), (method, route)


def test_a_session_does_not_authenticate_the_api(site, admin):
    session_client = create_session_client(admin)
    for route in (route for route in site if route.is_api and "openapi" not in route.name):
        assert send_request(session_client, "GET", route)[0].status_code in (401, 404, 405), route


def test_a_viewer_reads_and_changes_nothing(site, viewer):
    readable_names = set()
    for method, route, response, writes in request_every_route(site, viewer, ("GET", "POST", "DELETE")):
        assert not writes, (method, route)
        if PUBLIC_PATH.fullmatch(route.path) or ACCOUNT_PATH.fullmatch(route.path):
            continue
        if route.is_admin or method != "GET":
            assert (
                is_access_denied(response) or response.status_code == 405 or route.name in ("", "api-root")
            ), (
                method,
                route,
            )
        elif response.status_code == 200:
            readable_names.add(route.name)
    assert readable_names >= {"home", "report", "campaign", "run-export", "results", "spending"}


def test_a_member_runs_but_neither_administers_nor_removes_what_is_anothers(site, member):
    for method, route, response, writes in request_every_route(site, member, ("GET", "POST", "DELETE")):
        is_destructive = method != "GET" and (
            re.search("delete|cancel|resume|sign-off", route.path) or method == "DELETE"
        )
        if not PUBLIC_PATH.fullmatch(route.path) and (route.is_admin or is_destructive):
            assert not writes, (method, route)
            assert response.status_code != 200 or not (route.is_admin or "delete" in route.path), (
                method,
                route,
            )
        if route.name in ("launch", "new-campaign", "project-new", "workflow-new") and method == "GET":
            assert response.status_code == 200


def test_an_admin_opens_every_page_and_reading_changes_nothing(site, admin):
    for _, route, response, writes in request_every_route(site, admin, ("GET",)):
        assert not writes, route
        assert route.is_admin or not is_access_denied(response), route
        assert response.status_code == 200 or not route.name.endswith("_changelist"), route
