from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.db import connection

from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in
from tests.conftest import create_user
from tests.team import list_routes, populate_database


@pytest.fixture
def ours(transactional_db):
    """Built in another thread, since Playwright's event loop prevents calling an async view in this one."""

    def list_page_paths():
        with closing(connection):
            return [
                a.path
                for a in list_routes(populate_database(create_user("admin")))
                if not (a.is_admin or a.is_api)
            ]

    with ThreadPoolExecutor() as executor:
        return executor.submit(list_page_paths).result()


@pytest.mark.long
def test_every_page_is_accessible_and_fits_a_phone_in_french(ours, page, web_server):
    """Use French, whose labels are longer."""
    log_in(page, web_server)
    page.get_by_role("button", name="Français").click()
    page.wait_for_selector("html[lang=fr]")
    responses = [page.request.get(web_server.url + path, max_redirects=0) for path in ours]
    html_responses = [
        response for response in responses if response.ok and "html" in response.headers["content-type"]
    ]
    pages = [
        response.url for response in html_responses if "<html" in response.text()
    ]  # the others are HTML fragments
    assert len(pages) > 40
    page.add_init_script(AXE_SCRIPT)  # compiled once, rather than on each page
    for url in pages:
        page.goto(url)
        assert_accessible(page)
        assert_fits_mobile_viewport(page)
    page.goto(f"{web_server.url}/api/docs")
    page.get_by_text("/api/validation/run").wait_for()
