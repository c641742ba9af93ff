"""Typed work survives an ended session, a network failure and a colleague's save."""

import pytest
from playwright.sync_api import expect

from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in
from tests.catalog.test_workflow_merge import FACTS, TONE
from tests.catalog.test_workflows import save_steps
from tests.conftest import PASSWORD
from validations.models import Personality, Project, Workflow


@pytest.fixture
def url(page, web_server, superuser):
    log_in(page, web_server)
    return web_server.url


def test_a_form_is_sent_after_a_new_login_with_all_that_was_typed(page, url):
    page.goto(f"{url}/projects/new/")
    page.fill("#id_slug", "barrel")
    page.fill("#id_context", "It holds\n200 litres.")
    page.context.clear_cookies(name="sessionid")

    page.get_by_role("button", name="Save").click()
    with page.expect_popup() as popup:
        page.locator("#request-failure").get_by_role("link", name="Log in").click()
    popup.value.fill("[name=username]", "admin")
    popup.value.fill("[name=password]", PASSWORD)
    popup.value.click("main button.primary")
    popup.value.wait_for_url(f"{url}/")
    page.get_by_role("button", name="Try again").click()

    expect(page.get_by_role("status")).to_contain_text("“barrel” was saved")
    assert Project.objects.get(slug="barrel").context == "It holds\n200 litres."


def test_no_form_leaves_its_page_once_the_session_has_ended(page, url):
    project = Project.objects.create(slug="barrel", content={"T0": "Rain"})
    paths = [f"/projects/{project.pk}/edit/", f"/projects/{project.pk}/elements/", "/personalities/new/"]
    paths += ["/criteria/new/", "/spending/", "/validations/new/", "/studies/new/", "/accounts/"]
    paths += ["/admin/validations/project/add/", "/admin/auth/user/add/"]
    cookies = page.context.cookies()
    for path in paths:
        page.context.add_cookies(cookies)
        page.goto(url + path)
        form = page.locator(
            ":is(main, #content) form[method=post]:has(textarea, select, input:not([type=hidden]))"
        )
        page.context.clear_cookies(name="sessionid")

        form.first.evaluate("form => { form.noValidate = true; form.requestSubmit() }")

        expect(page.locator("#request-failure"), path).to_contain_text("Your session has ended")
        assert page.url == url + path


def test_a_form_survives_a_network_failure(page, url):
    page.goto(f"{url}/personalities/new/")
    page.fill("#id_name", "Mentor")
    page.context.set_offline(True)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#request-failure")).to_contain_text("cannot be reached")

    page.context.set_offline(False)
    page.get_by_role("button", name="Save").dblclick()

    expect(page.get_by_role("status")).to_contain_text("“Mentor” was saved")
    assert Personality.objects.filter(name="Mentor").count() == 1


def test_a_colleagues_edit_is_merged_and_its_warning_outlasts_redraws(page, url):
    page.goto(f"{url}/workflows/{save_steps([TONE, FACTS]).pk}/edit/")
    page.fill("#id_s0-prompt", "Mine")
    colleague_revision = save_steps([TONE | {"prompt": "Theirs"}, FACTS | {"prompt": "Check each date."}])
    conflict = page.locator("[data-resolution=replaced]")

    page.get_by_role("button", name="Save").first.click()
    expect(conflict).to_contain_text("Theirs")
    expect(page.locator("#id_s1-prompt")).to_have_value("Check each date.")
    assert_accessible(page)
    assert_fits_mobile_viewport(page)

    page.click("#add-rewrite")
    page.fill("#id_s2-prompt", "Added")
    expect(conflict).to_be_visible()

    page.get_by_role("link", name="Projects").click()
    page.goto(f"{url}/workflows/{colleague_revision.pk}/edit/")
    expect(page.locator("#id_s2-prompt")).to_have_value("Added")
    expect(conflict).to_be_visible()

    page.get_by_role("button", name="Save").first.click()
    expect(page.get_by_role("status")).to_contain_text("revision 3")
    prompts = [step["prompt"] for step in Workflow.objects.get(name="flow", revision=3).steps]
    assert prompts == ["Mine", "Check each date.", "Added"]


def test_an_import_preview_fills_the_width_of_a_phone(page, url):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{url}/projects/import/")
    table = b"slug,keyword,topic,content,context,golden\nbarrel,rain,Rain barrels,Choose a shaded spot.,It is big.,no"

    page.set_input_files("#id_file", {"name": "p.csv", "mimeType": "text/csv", "buffer": table})

    for text in ("Choose a shaded spot.", "It is big."):
        box = page.get_by_role("cell", name=text).bounding_box()
        assert box["width"] > 280
        assert box["x"] + box["width"] <= 390
    assert_accessible(page)
