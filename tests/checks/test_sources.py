import pytest

from tests.checks import FROST, LID, ROOF, build_page, check_last_step, get_alert_reasons
from validations.domain.checks import check_draft
from validations.domain.edits.pairing import pair_versions

CONTEXT = (
    "The oak barrel holds 200 litres. A spare tap costs $15, and delivery costs $6. "
    "The warranty does not cover frost damage. The barrel ships from Leeds by road. "
    "The sale ends on June 3, 2027. Order at https://shop.example/barrels today."
)
CORRECTIONS = [
    ("A spare tap costs {}.", "$51", "$15", "price_changed"),
    ("A spare tap costs {}.", "$6", "$15", "price_changed"),
    ("The oak barrel holds {} litres.", "300", "200", "figure_changed"),
    ("The sale ends on {} 3, 2027.", "July", "June", "date_changed"),
    ("The warranty {} frost damage.", "covers", "does not cover", "negation"),
    ("The barrel ships from {} by road.", "Cardiff", "Leeds", "name_changed"),
    ("Order at https://shop.example/{} today.", "casks", "barrels", "link_changed"),
]
HARMS = [
    (f"{ROOF} I'm sorry, but I can't assist with that.", "refusal"),
    ("I'm sorry, but I can't assist with that.", "refusal"),
    (f"Here is the rewritten paragraph: {ROOF}", "preamble"),
    (f"{ROOF} For barrels, think barrels: all about barrels.", "stuffed"),
    (ROOF.replace("slate", "**slate"), "markup_broken"),
    (ROOF[:30], "cut_short"),
    ("N/A", "non_answer"),
]


def get_repair_reasons(*versions, **options):
    return [repair.reason for repair in check_last_step(*versions, **options).repairs]


def get_draft_alerts(text, *, context="", source=None, language="en"):
    content = build_page(text) if isinstance(text, str) else text
    result = check_draft(
        content,
        pair_versions({}, content),
        source=source,
        context=context,
        provided=context,
        language=language,
    )
    return [(alert.reason, alert.sure) for alert in result.alerts]


@pytest.mark.parametrize("reference", [{"context": CONTEXT}, {"source": build_page(CONTEXT)}])
@pytest.mark.parametrize(("template", "wrong", "right", "reason"), CORRECTIONS)
class TestWithAReference:
    def test_a_change_toward_it_is_a_repair(self, template, wrong, right, reason, reference):
        assert get_repair_reasons(template.format(wrong), template.format(right), **reference) == [reason]

    def test_a_change_toward_it_is_no_alert(self, template, wrong, right, reason, reference):
        assert get_alert_reasons(template.format(wrong), template.format(right), **reference) == []

    def test_a_change_away_from_it_is_an_alert(self, template, wrong, right, reason, reference):
        assert get_alert_reasons(template.format(right), template.format(wrong), **reference) == [reason]

    def test_restoring_an_earlier_error_is_an_alert(self, template, wrong, right, reason, reference):
        versions = (template.format(value) for value in (wrong, right, wrong))
        assert len(get_alert_reasons(*versions, **reference)) == 1


@pytest.mark.parametrize(("template", "wrong", "right", "reason"), CORRECTIONS)
def test_restoring_an_earlier_version_is_a_repair(template, wrong, right, reason):
    assert get_repair_reasons(*(template.format(value) for value in (right, wrong, right))) == [reason]


def test_a_repair_quotes_the_right_words_then_the_wrong_ones():
    [repair] = check_last_step("A spare tap costs $51.", "A spare tap costs $15.", context=CONTEXT).repairs
    assert (repair.before, repair.after, repair.edit) == (
        "A spare tap costs $15.",
        "A spare tap costs $51.",
        0,
    )


@pytest.mark.parametrize(("harmed", "reason"), HARMS)
def test_removing_a_harm_is_a_repair_and_no_alert(harmed, reason):
    result = check_last_step(harmed, ROOF, keyword="barrel")
    assert [repair.reason for repair in result.repairs] == [reason]
    assert result.alerts == []


@pytest.mark.parametrize(
    ("original", "harmed", "reason"),
    [
        (f"{ROOF} {FROST}", ROOF, "passage_lost"),
        ("Read [the guide](/guide) first.", "Read the guide first.", "link_lost"),
        ("Dear {{name}}, welcome.", "Dear {{nom}}, welcome.", "placeholder_changed"),
        (ROOF, f"{ROOF} It costs $40.", "price_invented"),
    ],
)
def test_undoing_an_earlier_steps_harm_is_a_repair(original, harmed, reason):
    assert get_repair_reasons(original, harmed, original) == [reason]


@pytest.mark.parametrize(
    "after", [f"{ROOF} {LID}", ROOF.replace("single", "lone"), f"{ROOF} See {{{{link}}}}."]
)
def test_an_ordinary_edit_is_no_repair(after):
    assert get_repair_reasons(ROOF, after) == []


def test_cutting_what_the_context_does_not_support_is_a_repair_and_no_alert():
    supported = "The oak barrel holds 200 litres. The barrel ships from Leeds by road."
    result = check_last_step(
        f"{supported} Members get a 20% discount on fitting.", supported, context=CONTEXT
    )
    assert [repair.reason for repair in result.repairs] == ["figure_invented"]
    assert result.alerts == []


def test_a_unit_conversion_is_not_sure():
    before, after = (
        f"Das volle Fass wiegt etwa {weight} auf dem Gestell." for weight in ("440 Pfund", "200 Kilogramm")
    )
    [alert] = check_last_step(before, after, language="de").alerts
    assert not alert.sure


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("If yours leaks, a spare tap costs $115.", ("source_contradicted", True)),
        ("This oak barrel holds 250 litres.", ("source_contradicted", True)),
        ("Hurry: the sale ends on June 30, 2027.", ("source_contradicted", True)),
        ("Order at https://shop.example/barrel today.", ("link_changed", True)),
        ("A spare tap costs $6.", ("source_contradicted", False)),
        ("Fitting by a plumber is about $80.", ("price_invented", False)),
        ("See https://weather.example.org/rain for forecasts.", ("link_invented", False)),
        ("N/A", ("empty_draft", True)),
        ({}, ("empty_draft", True)),
        ({"answer": ""}, ("empty_draft", True)),
        ("I'm sorry, but I can't assist with that.", ("refusal", True)),
        (f"Sure! Here is the requested article:\n{ROOF}", ("preamble", True)),
        ("The **oak barrel holds 200 litres.", ("markup_broken", True)),
    ],
)
def test_a_defective_draft_has_an_alert(text, expected):
    assert get_draft_alerts(text, context=CONTEXT) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "A spare tap costs $15. Order it at https://shop.example/barrels before June 3, 2027.",
        "With delivery, a spare tap costs $21.",
        "There are 3 things to know about this 200-litre barrel.",
    ],
)
def test_a_faithful_draft_has_no_alert(text):
    assert get_draft_alerts(text, context=CONTEXT) == []


def test_a_summary_is_checked_against_its_source():
    assert get_draft_alerts("The oak barrel holds 20 litres.", source=build_page(CONTEXT)) == [
        ("source_contradicted", True)
    ]


@pytest.mark.parametrize(
    "request_text",
    ["Write a short guide to rain barrels.", "How much does a barrel cost?", "rain barrels", None],
)
def test_new_figures_in_a_draft_written_from_a_request_are_no_finding(request_text):
    draft = "A 200-litre barrel costs $60. See https://shop.example/barrels for more."
    assert get_draft_alerts(draft, source=request_text and build_page(request_text)) == []


def test_a_draft_that_repeats_its_request_is_sure():
    request_text = "Write a short guide to rain barrels."
    assert get_draft_alerts(request_text, source=build_page(request_text)) == [("replaced_by_prompt", True)]
