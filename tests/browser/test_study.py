from playwright.sync_api import expect

from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in
from tests.runs import run_queued_jobs
from validations.examples import load_examples


def test_the_first_screen_leads_to_a_recommendation_and_the_edits_behind_it(page, web_server, superuser):
    load_examples()
    log_in(page, web_server)
    page.get_by_role("button", name="See the example study").click()
    expect(page.locator("#progress")).to_be_visible()
    run_queued_jobs()
    expect(page.locator(".headline")).to_contain_text("Fix “SEO boost”.", timeout=60_000)
    assert_accessible(page)
    assert_fits_mobile_viewport(page)

    page.locator("#map a.poor").first.click()
    expect(page.locator(".diff ins").first).to_contain_text("bike repair")
