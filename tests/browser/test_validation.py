from playwright.sync_api import expect

from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in_by_form
from tests.processes import Portal


def test_a_newcomer_goes_from_login_to_the_step_that_hurt(page):
    fragments = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: fragments.append(frame)))
    with Portal("--only", "web") as portal:
        portal.wait_for_address()
        log_in_by_form(page, portal)
        assert_accessible(page)
        page.get_by_role("link", name="New validation").click()
        expect(page.locator("#preview")).to_contain_text("This run costs nothing")
        page.get_by_label("Preset").select_option("economy")
        expect(page.locator("#preview dd").first).to_have_text("63")
        page.get_by_label("Preset").select_option("standard")
        assert_accessible(page)
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.locator("#progress")).to_contain_text("No worker is running")

        with Portal("--only", "worker"):
            expect(page.locator(".headline")).to_contain_text("“SEO pass” hurt the most", timeout=60_000)
            expect(page.locator("#progress")).to_have_attribute("data-status", "completed")
        assert any('data-status="completed"' in fragment for fragment in fragments)
        expect(page.locator(".headline")).to_contain_text("“Copy edit” helped the most")

        page.locator("#sample-1").click()
        expect(page.locator("#explorer section h2")).to_have_text("|MC0|")
        page.locator("#cell-concision-1").focus()
        expect(page.locator("#cell-concision-1 .why")).to_be_visible()
        page.get_by_role("link", name="Comparison").click()
        page.get_by_label("After").select_option("1")
        expect(page.locator("#explorer .diff")).to_contain_text("game-changing")
        assert_accessible(page)
        page.reload()
        expect(page.locator("#explorer .diff")).to_contain_text("game-changing")
        for _ in range(2):
            with page.expect_event("load"):  # Back reloads the page, so that it is never stale
                page.go_back()
        expect(page.locator("#tab-scores")).to_have_attribute("aria-current", "true")
        assert_accessible(page)
        assert_fits_mobile_viewport(page)
