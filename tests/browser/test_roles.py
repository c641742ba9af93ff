from playwright.sync_api import expect

from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in
from tests.studies.studies import run_recorded_study
from tests.studies.test_roles import build_run


def test_a_role_is_corrected_from_the_study_and_its_runs_are_read_again(page, web_server, superuser):
    study = run_recorded_study(
        [build_run(f"p{index}", "retrieve draft revise review") for index in range(3)], judge="local"
    )
    log_in(page, web_server)
    page.goto(web_server.url + study.get_absolute_url())
    page.get_by_text("Correct the roles").click()
    page.get_by_label("review", exact=True).select_option("auxiliary")
    with page.expect_navigation():
        page.get_by_role("button", name="Save the roles").click()
    expect(page.get_by_label("review", exact=True)).to_have_value("auxiliary")
    assert_accessible(page)
    assert_fits_mobile_viewport(page)
    page.get_by_role("button", name="Read again").click()
    expect(page.get_by_text("Study of 3 projects")).to_be_visible()
    assert str(study.uuid) not in page.url
