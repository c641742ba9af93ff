from playwright.sync_api import expect

from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in
from tests.processes import Portal


def test_a_newcomer_with_no_key_goes_from_the_first_screen_to_a_revision_proven_better(page):
    with Portal() as portal:
        portal.wait_until_ready()
        log_in(page, portal)
        page.get_by_role("button", name="See the example study").first.click()
        expect(page.locator(".headline")).to_contain_text("SEO boost", timeout=90_000)

        page.get_by_role("link", name="Try without it").click()
        expect(page.locator("#preview")).to_contain_text("It costs nothing")
        page.get_by_role("button", name="Try it").click()
        expect(page.locator(".headline")).to_contain_text("The variant is better", timeout=90_000)
        assert_accessible(page)
        assert_fits_mobile_viewport(page)

        page.get_by_role("button", name="Save as a new revision").click()
        expect(page.locator("main")).to_contain_text("Saved as revision 2")
        expect(page.locator("ol.steps")).to_contain_text("House terms")
        expect(page.locator("ol.steps")).not_to_contain_text("SEO boost")
