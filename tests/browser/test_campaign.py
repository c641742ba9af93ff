from playwright.sync_api import expect

from evaluations.campaigns.importing import import_scores, parse_score_rows
from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in
from tests.processes import Portal
from tests.runs import run_queued_jobs

WORKFLOWS = ["example-two-pass", "example-single-prompt", "example-small-model", "example-quick-rules"]


def test_the_admin_warns_of_gaps_then_the_campaign_ranks_at_equal_scope(page):
    with Portal() as portal:
        portal.wait_for_address()
        log_in(page, portal)
        page.goto(f"{portal.url}/admin/evaluations/campaign/add/")
        page.get_by_label(WORKFLOWS[0]).check()
        expect(page.locator("#gate")).to_contain_text("No gap")
        for name in WORKFLOWS[1:]:
            page.get_by_label(name).check()
        expect(page.locator("#gate")).to_contain_text("“example-quick-rules” shrinks the common set most")

        page.get_by_role("button", name="Create the campaign").click()
        expect(page.get_by_role("alert")).to_contain_text("The campaign was not created")
        page.get_by_role("button", name="Accept the gaps").click()
        expect(page.locator(".headline")).to_contain_text("“example-two-pass” wins", timeout=60_000)
        expect(page.locator("#live")).to_contain_text("A plain mean would put “example-quick-rules” first")
        expect(page.locator("#live")).to_contain_text("Gaps accepted by admin")

        page.get_by_role("checkbox", name="example-quick-rules").uncheck()
        expect(page.locator(".headline")).to_contain_text("19 common projects")
        page.get_by_label("Against", exact=True).select_option("example-small-model")
        expect(page.locator("#live")).to_contain_text("against “example-small-model”")
        page.reload()
        expect(page.locator(".headline")).to_contain_text("19 common projects")
        assert_accessible(page)
        assert_fits_mobile_viewport(page)


def test_the_form_picks_by_label_keeps_every_click_and_follows_back(page, web_server, superuser):
    table = [
        {
            "project": f"café-{n}",
            "workflow": name,
            "score": score + n % 3 / 100,
            "usd": usd,
            "kind": f"type-{n % 2}",
        }
        for n in range(16)
        for name, score, usd in (("large", 0.81, 0.2), ("small", 0.8, 0.01))
        if (n, name) != (0, "small")
    ]
    imported = import_scores(parse_score_rows(table, "scores"), "scores", criterion="f1")
    log_in(page, web_server)
    page.goto(f"{web_server.url}/campaigns/new/?" + "&".join(f"workflows={w.pk}" for w in imported.workflows))
    page.get_by_label("Search in the list").fill("CAFE")
    page.get_by_label("kind", exact=True).select_option("type-0")
    page.get_by_role("button", name="Tick those shown").click()
    expect(page.locator("#gate")).to_contain_text("7 of 8")
    assert_accessible(page)

    page.get_by_label("Name", exact=True).press_sequentially("First")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Accept the gaps").click(delay=500)
    expect(page.locator("h1")).to_have_text("First")

    page.go_back()
    page.get_by_role("button", name="Untick all").click()
    expect(page.locator("#gate")).to_contain_text("15 of 16")
    page.get_by_label("Name", exact=True).fill("Second")
    page.get_by_text("Runs and budget").click()
    page.get_by_label("Budget in dollars").fill("3")
    page.get_by_role("button", name="Accept the gaps").click(delay=800)
    expect(page.locator("h1")).to_have_text("Second")
    run_queued_jobs()

    page.get_by_label("Margin").fill("0.05", timeout=60_000)
    page.keyboard.press("Enter")
    expect(page.locator("#live")).to_contain_text("within 0.05 of the best on most projects is “small”")
    page.get_by_label("Break down by").select_option("kind")
    expect(page.get_by_role("region", name="Slices")).to_contain_text("type-1")
    assert_accessible(page)
    assert_fits_mobile_viewport(page)
