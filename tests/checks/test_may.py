import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checks import FROST, LID, ROOF, build_page, check_last_step, get_alert_reasons
from validations.domain import checks
from validations.reports.alerts import ALERT_MESSAGES, describe_alert

ENGLISH = "The tank holds 1,200 litres and it is sold with a lid for $45. See [the guide](/guide) before you buy it."
FRENCH = "La cuve contient 1 200 litres et elle est vendue avec un couvercle pour 45 $. Lisez [le guide](/guide) avant."
GERMAN = (
    "Der Tank fasst 1.200 Liter und kostet mit Deckel 45 $. Lesen Sie vor dem Kauf [die Anleitung](/guide)."
)


def test_what_a_step_may_do_is_listed_and_not_raised():
    result = check_last_step(f"{ROOF} {FROST}", ROOF, may=["shorten"])
    assert result.alerts == []
    assert [alert.reason for alert in result.allowed] == ["passage_lost"]


def test_each_permission_covers_its_own_kind():
    assert get_alert_reasons(ROOF, f"{ROOF} It costs $40.", may=["add"]) == []
    assert get_alert_reasons(ROOF, f"{ROOF} It costs $40.", may=["shorten"]) == ["price_invented"]
    assert get_alert_reasons("It costs $4.", "It costs $40.", may=["add", "shorten", "translate"]) == [
        "price_changed"
    ]


def test_a_shorter_text_may_lose_a_link_only_with_its_sentence():
    before = f"{ROOF} Our [winter guide](/winter) explains draining."
    assert get_alert_reasons(before, ROOF, may=["shorten"]) == []
    assert get_alert_reasons(before, f"{ROOF} Our winter guide explains draining.", may=["shorten"]) == [
        "link_lost"
    ]


def test_a_change_of_language_is_an_alert_unless_the_step_may_translate():
    assert get_alert_reasons(ENGLISH, FRENCH) == ["language_changed"]
    assert get_alert_reasons(ENGLISH, FRENCH, may=["translate"]) == []
    assert get_alert_reasons(ENGLISH, GERMAN, may=["translate"]) == []


def test_a_translation_is_still_checked_for_its_metrics_and_links():
    assert get_alert_reasons(ENGLISH, GERMAN.replace("45", "54"), may=["translate"]) == ["price_changed"]
    assert get_alert_reasons(ENGLISH, GERMAN.replace("/guide", "/hilfe"), may=["translate"]) == [
        "link_changed"
    ]


def test_a_replace_step_may_do_what_its_rules_say():
    result = check_last_step("It costs $45.", "It costs $49.", rules=[("$45", "$49")])
    assert result.alerts == []
    assert [alert.reason for alert in result.allowed] == ["price_changed"]


FRAGMENTS = [
    ROOF,
    LID,
    FROST,
    FRENCH,
    "not ",
    "ne ",
    "45 €",
    "3",
    " à ",
    "[a](/b)",
    "{x}",
    "**",
    "\n",
    "…",
    "İ",
    "²",
    "\ud800",
]
PAGE_STRATEGY = st.lists(
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=5).map("".join), max_size=4
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(PAGE_STRATEGY, min_size=2, max_size=3), st.sampled_from(["fr", "en", "ja"]))
def test_any_step_gives_alerts_that_can_be_formatted(versions, language):
    for alert in check_last_step(*(build_page(*texts) for texts in versions), language=language).alerts:
        assert 0 < len(describe_alert(alert)) < 500


@settings(derandomize=True, deadline=None)
@given(PAGE_STRATEGY)
def test_reordering_a_page_raises_nothing(texts):
    assert get_alert_reasons(build_page(*texts), build_page(*reversed(texts))) == []


def test_every_reason_has_a_sentence():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(checks.__file__).parent.glob("*.py"))
    reason_codes = set(re.findall(r'AlertKind\.\w+,\s+"(\w+)"', source))
    assert len(reason_codes) > 10
    assert reason_codes <= ALERT_MESSAGES.keys()
