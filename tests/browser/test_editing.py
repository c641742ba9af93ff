from playwright.sync_api import expect

from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in
from tests.conftest import PASSWORD
from validations.models import Personality, Workflow


def test_a_workflow_is_built_and_reordered_by_keyboard(page, web_server, superuser):
    def type_keys(sequence):
        for word in sequence.split():
            (page.keyboard.press if word in ("Tab", "Enter") else page.keyboard.type)(word)

    log_in(page, web_server)
    page.goto(f"{web_server.url}/workflows/new/")
    page.get_by_label("Name").fill("house-style")

    page.get_by_role("button", name="Rewrite").press("Enter")
    expect(page.locator("#id_s0-name")).to_be_focused()
    type_keys("Search Tab SEO")
    expect(page.get_by_text("Help the page answer a search")).to_be_visible()
    expect(page.get_by_label("Your prompt")).to_be_hidden()

    page.get_by_role("button", name="Replace words").press("Enter")
    expect(page.locator("#id_s1-name")).to_be_focused()
    type_keys("Terms Tab e-mail Tab courriel Tab Tab Enter")  # adds a row
    type_keys("typo Tab gone Tab Enter Enter web Tab toile")  # removes it, and adds another
    page.get_by_role("button", name="Move step 2 up").press("Enter")
    expect(page.get_by_role("heading", name="1. Replace words")).to_be_focused()
    assert_accessible(page)
    assert_fits_mobile_viewport(page)

    page.locator("#id_s0-name").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("“house-style” was saved")
    page.get_by_role("link", name="Run", exact=True).click()
    expect(page.get_by_label("Workflow", exact=True).locator(":checked")).to_have_text("house-style")

    rules = [{"find": "e-mail", "with": "courriel"}, {"find": "web", "with": "toile"}]
    assert Workflow.objects.get(name="house-style").steps == [
        {"type": "replace", "name": "Terms", "rules": rules},
        {"type": "rewrite", "name": "Search", "prompt": "seo"},
    ]


def test_the_editor_loses_no_step_and_an_import_is_shown_first(page, web_server, superuser):
    steps = page.locator(".step")

    def assert_draft_restored():
        expect(page.locator("#id_s2-name")).to_have_value("Typed")
        expect(steps).to_have_count(3)

    log_in(page, web_server)
    editor_url = f"{web_server.url}/workflows/new/"
    page.goto(editor_url)
    page.fill("#id_name", "draft")
    for index in range(3):
        page.click("#add-rewrite")
        page.fill(f"#id_s{index}-prompt", f"Prompt {index}")
    page.fill("#id_s2-name", "Typed")

    for language in ("Français", "English"):
        page.get_by_role("button", name=language).click()
        expect(page.get_by_role("button", name=language)).to_be_hidden()
        assert_draft_restored()

    page.get_by_role("link", name="Projects").click()
    page.go_back()
    assert_draft_restored()

    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Save").first.click()
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", PASSWORD)
    page.click("main button.primary")
    assert_draft_restored()

    # The second click of a double click occurs after the re-render, on the next step's button.
    remove = page.get_by_role("button", name="Remove step 1")
    remove.click()
    expect(steps).to_have_count(2)
    remove.dispatch_event("click", {"detail": 2})
    page.get_by_role("button", name="Save").first.click()
    expect(page.get_by_role("status")).to_contain_text("“draft” was saved")
    assert [step["prompt"] for step in Workflow.objects.get(name="draft").steps] == [
        "Prompt 1",
        "Prompt 2",
    ]
    page.goto(editor_url, wait_until="networkidle")
    expect(steps).to_have_count(0)

    page.goto(f"{web_server.url}/personalities/import/")
    table = "nom;style\nCoach;précis, posé".encode("cp1252")
    page.set_input_files("#id_file", {"name": "p.csv", "mimeType": "text/csv", "buffer": table})
    expect(page.get_by_role("cell", name="précis, posé")).to_be_visible()
    assert not Personality.objects.filter(name="Coach").exists()
    assert_accessible(page)
    assert_fits_mobile_viewport(page)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("status")).to_contain_text("Personalities imported: 1.")
