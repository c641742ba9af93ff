"""Pages never keep showing stale state. These tests run the queued jobs themselves, with no worker."""

import re
from urllib.parse import urlencode

import pytest
from django.db.models import F
from playwright.sync_api import expect

from tests.browser import assert_accessible, log_in, log_in_by_form
from tests.processes import Portal
from tests.runs import queue_recorded, run_queued_jobs
from validations.examples import get_example_form_defaults, load_examples
from validations.models import Job

VERSIONS = {"v1.0": {"T0": "A barrel"}, "v2.0": {"T0": "A rain barrel"}}


@pytest.fixture
def site(page, web_server, superuser):
    log_in(page, web_server)
    return web_server


@pytest.fixture
def site_with_claude(claude, page):
    with Portal("--only", "web") as portal:
        portal.wait_for_address()
        log_in(page, portal)
        yield portal


def test_a_finished_run_is_shown_after_a_slow_redraw_and_its_menu_stays_open(page, site):
    run, intercepted = queue_recorded(VERSIONS), []
    url = site.url + run.get_absolute_url()
    page.goto(url)
    page.get_by_text("Actions", exact=True).click()
    page.route(url, lambda route: intercepted.append((route, route.fetch())), times=1)
    Job.objects.update(done=1, writes=F("writes") + 1)
    while not intercepted:
        page.wait_for_timeout(20)

    run_queued_jobs()
    expect(page.locator("#progress")).to_have_attribute("data-status", "completed")
    route, old_page = intercepted[0]
    route.fulfill(response=old_page)
    expect(page.locator("#live .pill.completed")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    expect(page.get_by_role("button", name="Pin", exact=True)).to_be_visible()


def test_a_failed_request_is_explained_and_can_be_tried_again(page, site):
    load_examples()
    queue_recorded(VERSIONS)
    banner, results = page.locator("#request-failure"), page.locator("#results")
    page.goto(f"{site.url}/validations/")

    page.route("**/validations/?*", lambda route: route.abort(), times=1)
    page.get_by_label("Status").select_option("failed")
    expect(banner).to_contain_text("cannot be reached")
    expect(results).to_have_class("stale")
    assert_accessible(page)
    banner.get_by_role("button", name="Try again").click()
    expect(results).to_contain_text("Nothing matches")
    expect(banner).to_have_count(0)
    expect(page).to_have_url(re.compile("status=failed"))

    page.goto(f"{site.url}/validations/new/")
    page.context.clear_cookies(name="sessionid")
    page.get_by_label("Preset").select_option("economy")
    expect(banner).to_contain_text("Your session has ended")
    expect(page.locator("[name=password]")).to_have_count(0)
    with page.context.expect_page() as new_page:
        banner.get_by_role("link", name="Log in").click()
    log_in_by_form(new_page.value, site)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#preview dd").first).to_have_text("63")
    expect(banner).to_have_count(0)


def test_the_price_follows_the_form_after_back_and_enter_launches_nothing(page, site_with_claude):
    preview, launch_url = page.locator("#preview"), f"{site_with_claude.url}/validations/new/"
    jobs_before = Job.objects.count()
    load_examples()
    page.goto(f"{launch_url}?{urlencode(get_example_form_defaults('en'))}&judge=local")
    page.get_by_label("Judge", exact=True).select_option("claude-sonnet-5-6")
    expect(preview).to_contain_text("It pauses at its budget")
    page.get_by_role("link", name="Projects", exact=True).click()
    page.go_back()
    expect(page.get_by_label("Judge", exact=True)).to_have_value("claude-sonnet-5-6")
    expect(preview).to_contain_text("It pauses at its budget")

    more, repeats = page.get_by_text("More options"), page.get_by_label("Repeats")
    more.click()
    page.get_by_label("Budget in dollars").fill("7")
    expect(preview).to_contain_text("budget of $7.00")
    page.keyboard.press("Enter")
    repeats.fill("99")
    more.click()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(repeats).to_be_visible()
    assert Job.objects.count() == jobs_before


def test_a_page_that_cannot_be_redrawn_says_so_and_catches_up(page, site):
    run = queue_recorded(VERSIONS)
    url, banner = site.url + run.get_absolute_url(), page.locator("#request-failure")
    page.goto(url)
    page.route(url, lambda route: route.abort())
    run_queued_jobs()
    expect(banner).to_contain_text("cannot be reached")
    page.unroute(url)
    expect(page.locator("#live .pill.completed")).to_be_visible()
    expect(banner).to_have_count(0)
