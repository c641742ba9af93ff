from evaluations.drift.monitoring import check_drift
from tests.browser import assert_accessible, assert_fits_mobile_viewport, log_in
from tests.drift.weeks import store_week
from validations.models import Workflow


def test_a_regression_is_named_above_the_charts_of_every_step(page, admin, web_server):
    first, second = (Workflow.objects.create(name="blog", revision=number) for number in (1, 2))
    steps = ["Polish", "SEO"]
    for weeks_ago in range(2, 10):
        store_week(first, weeks_ago, steps=steps)
    for weeks_ago in range(2):
        store_week(second, weeks_ago, score=5, steps=steps, tally={"worse": 3, "same": 1})
    check_drift()
    log_in(page, web_server)
    page.goto(web_server.url + second.get_absolute_url())
    page.get_by_text("The effect of “SEO” fell from +50% to −75%").wait_for()
    assert page.locator("#drift h3").all_inner_texts() == ["Whole workflow", "Polish", "SEO"]
    page.get_by_text("Figures by week").first.click()
    assert_accessible(page)
    assert_fits_mobile_viewport(page)
