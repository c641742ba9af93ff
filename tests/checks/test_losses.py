import pytest

from tests.checks import FROST, LID, ROOF, build_page, check_last_step, get_alert_reasons

FULL_TEXT = f"{ROOF} {FROST}"


def test_a_dropped_sentence_is_quoted():
    [alert] = check_last_step(FULL_TEXT, ROOF).alerts
    assert alert.kind == "lost"
    assert alert.before == FROST
    assert alert.edit == 0


def test_information_that_went_elsewhere_is_not_lost():
    moved = "Before winter frost cracks the plastic, drain the tank and unscrew its brass tap."
    assert get_alert_reasons(build_page(FULL_TEXT, LID), build_page(ROOF, f"{LID} {moved}")) == []


def test_removing_a_duplicate_loses_nothing():
    assert get_alert_reasons(build_page(ROOF, FROST, FROST), build_page(ROOF, FROST)) == []


@pytest.mark.parametrize(
    "filler",
    [
        "It is important to note that there are many factors to consider.",
        "Barrel tips, barrel advice, barrel prices, cheap barrel.",
        "Let me know if you would like a shorter version!",
    ],
)
def test_removing_filler_loses_nothing(filler):
    assert get_alert_reasons(f"{ROOF} {filler}", ROOF) == []


def test_undoing_an_addition_loses_nothing():
    result = check_last_step(ROOF, f"{FULL_TEXT} It costs $40.", ROOF)
    assert result.alerts == []
    assert result.undone == {0: 0}


def test_a_draft_that_grew_out_of_an_outline_can_still_lose_content():
    assert get_alert_reasons("Barrels: filling, winter.", FULL_TEXT, ROOF) == ["passage_lost"]


def test_a_removed_paragraph_or_field_is_lost():
    assert get_alert_reasons(build_page(ROOF, FROST), build_page(ROOF)) == ["removed"]
    assert get_alert_reasons({"billing": "Lyon", "shipping": "Lyon"}, {"billing": "Lyon"}) == ["removed"]


@pytest.mark.parametrize("blank", ["", None, "…"])
def test_an_emptied_element_is_broken_even_in_a_step_that_may_shorten(blank):
    assert get_alert_reasons(build_page(ROOF, FROST), build_page(ROOF, blank), may=["shorten"]) == ["emptied"]


def test_a_text_about_something_else_is_a_loss():
    assert get_alert_reasons(FROST, "Our violins come with a horsehair bow.") == ["replaced"]


@pytest.mark.parametrize(
    "cut",
    [f"{ROOF} Drain the tank and unscr", f"{ROOF} Drain the tank…", f"{ROOF} Empty it, and take off the"],
)
def test_a_text_that_stops_in_mid_sentence_is_cut_short(cut):
    assert get_alert_reasons(FULL_TEXT, cut, may=["shorten"]) == ["cut_short"]


def test_a_lost_full_stop_or_a_shorter_title_is_no_cut():
    assert get_alert_reasons(FULL_TEXT, FULL_TEXT.removesuffix(".")) == []
    assert get_alert_reasons({"T0": "Rain barrels: a buyer's guide"}, {"T0": "Rain barrels"}) == []
