"""Browser tests of the real server and worker in Chromium, and their shared helpers."""

from axe_playwright_python.base import AXE_SCRIPT, AxeResults
from django.contrib.auth.models import User

from tests.conftest import PASSWORD, create_session_client

# Only the violations: the rest of axe's result is large and slow to serialize.
FIND_VIOLATIONS = "axe.run({resultTypes: ['violations']}).then(({violations}) => ({violations}))"


def log_in(page, portal, username="admin"):
    """Log in by setting a session cookie, which avoids the server's deliberately slow password hashing."""
    session = create_session_client(User.objects.get(username=username)).cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": portal.url}])
    page.goto(portal.url)


def log_in_by_form(page, portal):
    page.goto(portal.url)
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", PASSWORD)
    page.click("main button.primary")
    page.wait_for_url(f"{portal.url}/")


def assert_accessible(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    results = AxeResults(page.evaluate(FIND_VIOLATIONS))
    assert not results.violations_count, f"{page.url}\n{results.generate_report()}"


def assert_fits_mobile_viewport(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375, page.url
    page.set_viewport_size(size)
