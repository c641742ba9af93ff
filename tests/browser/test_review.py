from playwright.sync_api import expect

from evaluations.models import AlertMark
from evaluations.models.review import Review
from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in
from tests.conftest import create_user
from tests.runs import judge_versions


def test_a_member_reviews_with_the_keyboard_alone(page, web_server):
    create_user("member")
    validation = judge_versions()
    log_in(page, web_server, "member")
    page.goto(web_server.url + validation.get_absolute_url())
    page.get_by_role("link", name="Review this run").click()
    page.wait_for_url("**/reviews/*")
    expect(page.locator("#id_score")).to_be_focused()
    page.keyboard.press("s")
    page.wait_for_url("**after=*")
    assert_accessible(page)
    assert_fits_mobile_viewport(page)
    text = page.locator(".reviewed").inner_text()

    for key in ("7", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="Next text")).to_be_focused()
    expect(page.locator(".stats")).to_contain_text("Local judge")
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.locator(".turn-bar")).to_contain_text("139 scores left")
    expect(page.locator("#id_score")).to_be_focused()
    assert (Review.objects.get().score, Review.objects.get().subject.text) == (7.5, text)


def test_a_member_marks_an_alert_and_takes_the_mark_back(page, web_server):
    create_user("member")
    validation = judge_versions(
        {"v1.0": {"MC0": "The kit costs 45 €."}, "v1.1": {"MC0": "The kit costs 450 €."}}
    )
    log_in(page, web_server, "member")
    page.goto(web_server.url + validation.get_absolute_url())
    wrong_button = page.get_by_role("button", name="Wrong").first
    wrong_button.click()
    expect(wrong_button).to_have_attribute("aria-pressed", "true")
    page.reload()
    expect(wrong_button).to_have_attribute("aria-pressed", "true")
    wrong_button.click()
    expect(wrong_button).to_have_attribute("aria-pressed", "false")
    assert not AlertMark.objects.exists()


def test_on_a_phone_a_review_opens_on_its_text(page, web_server):
    create_user("member")
    judge_versions({"v1.0": {"MC0": "A rain barrel keeps the water that falls on a roof. " * 30}})
    log_in(page, web_server, "member")
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{web_server.url}/reviews/")
    expect(page.locator("#id_score")).to_be_focused()
    assert page.evaluate("scrollY") == 0
