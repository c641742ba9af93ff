"""One browser and one web server for each pytest worker. Each test gets a new context and an empty database."""

import os
import shutil

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connections
from playwright.sync_api import sync_playwright

from tests.conftest import PASSWORD
from tests.processes import Portal

BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")  # the lightest first


@pytest.fixture(scope="package")
def browser(django_db_setup, django_db_blocker):
    """Package-scoped, because Playwright runs an event loop in this thread, which breaks async code in other tests."""
    names = (os.environ.get("CHROMIUM", ""), *BROWSERS)
    if not (executable := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("the browser tests. Install Chromium, or set CHROMIUM to the path of Chrome.")
    with pytest.MonkeyPatch.context() as monkeypatch, sync_playwright() as playwright:
        monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-background-networking"])
        with django_db_blocker.unblock():
            connections.close_all()  # Django opens separate connections while the event loop runs


@pytest.fixture
def page(browser, transactional_db):
    """A Chromium page. The test fails on a script error, a CSP violation or a request to another host."""
    errors = []
    with browser.new_context(locale="en-GB") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        page.on(
            "request",
            lambda request: request.url.startswith("http://127.0.0.1:") or errors.append(request.url),
        )
        yield page
    assert not errors


@pytest.fixture(scope="package")
def web_server(browser, django_db_blocker):
    """The shared web server, with no worker and no provider key.

    A test that needs either starts its own `Portal`. So does one that saves a model in Django's admin: the server
    caches content type IDs, which change at each flush.
    """
    with Portal("--only", "web", VALIDATOR_EXAMPLES="false") as portal:
        portal.wait_for_address()
        with django_db_blocker.unblock():
            call_command("flush", interactive=False)  # removes the admin user that `start` creates
        yield portal


@pytest.fixture
def superuser(transactional_db):
    """The "admin" account, as `validator start` creates it."""
    return User.objects.create_superuser("admin", password=PASSWORD)
