"""Errors are judged against the source, and each is attributed to the step that introduced it."""

import json

import pytest

from tests.rows import build_row, get_run_steps, run_rows
from validations.analysis.results import RunAnalysis
from validations.reports.headline import build_headline
from validations.reports.messages import list_gate_failures, list_warnings

ORIGINAL = "Le four doit rester fermé pendant la cuisson, et la porte est chaude. [[fact=kiln:shut]] [[fact=door:hot]]"
CONTEXT = "Workshop rules: the kiln stays shut, and its door is hot. [[fact=kiln:shut]] [[fact=door:hot]]"


def build_text(kiln="shut", door="hot", verb="stay"):
    markers = f"[[fact=kiln:{kiln}]] [[fact=door:{door}]] [[score=7]]"
    return f"Mind how the kiln must {verb} while firing, and mind its door. {markers}"


def run_translation(first, *revisions):
    rows = [build_row("Translate", first, role="draft", input=ORIGINAL, may=["translate"])]
    return run_rows(rows + [build_row(f"Revise {number}", text) for number, text in enumerate(revisions, 1)])


def list_messages(claude):
    return [json.loads(request["messages"][0]["content"]) for request in claude.requests]


def test_a_revision_of_a_translation_is_judged_against_the_original(claude):
    run_translation(build_text(), build_text(verb="remain"))
    assert [message["source"] for message in list_messages(claude) if "source" in message] == [ORIGINAL] * 2


def test_an_earlier_draft_is_never_sent_as_the_source(claude):
    run_rows(
        [
            build_row("Edit", build_text(verb="remain"), input=build_text()),
            build_row("Trim", build_text(verb="be")),
        ]
    )
    assert [{"source", "context"} & message.keys() for message in list_messages(claude)] == [set()] * 4


def test_a_step_that_corrects_an_error_is_credited_with_a_repair(claude):
    steps = get_run_steps(run_translation(build_text(kiln="open"), build_text()))
    assert steps["Revise 1"]["alerts"] == []
    assert steps["Revise 1"]["edits"]["repairs"] == steps["Revise 1"]["edits"]["better"] == 1
    assert [alert["survives"] for alert in steps["Translate"]["alerts"]] == [False]


def test_an_inherited_error_is_blamed_on_the_step_that_brought_it(claude):
    validation = run_translation(build_text(kiln="open"), build_text(kiln="open", verb="remain"))
    steps = get_run_steps(validation)
    assert steps["Revise 1"]["alerts"] == []
    assert [alert["survives"] for alert in steps["Translate"]["alerts"]] == [True]
    assert "that “Translate” brought is still in the final version" in build_headline(RunAnalysis(validation))


def test_an_inherited_error_hides_no_new_one(claude):
    steps = get_run_steps(run_translation(build_text(kiln="open"), build_text(kiln="open", door="cold")))
    assert [alert["kind"] for alert in steps["Revise 1"]["alerts"]] == ["contradicted"]


def test_repairing_one_of_two_errors_leaves_the_other_with_its_step(claude):
    steps = get_run_steps(run_translation(build_text("open", "cold"), build_text("open", "hot")))
    assert steps["Revise 1"]["edits"]["repairs"] == 1
    assert [alert["survives"] for alert in steps["Translate"]["alerts"]] == [True]


def test_what_the_source_does_not_cover_is_judged_as_if_there_were_none(claude):
    before, after = (f"{build_text()} [[fact=glaze:{colour}]]" for colour in ("blue", "green"))
    [alert] = get_run_steps(run_rows([build_row("Edit", after, input=before, context=CONTEXT)]))["Edit"][
        "alerts"
    ]
    assert alert["kind"] == "contradicted"


def test_the_output_of_a_context_step_is_the_source_of_the_draft(claude):
    rows = [
        build_row("Fetch", CONTEXT, role="context"),
        build_row("Outline", "Mention the kiln, then the door.", role="auxiliary"),
        build_row("Write", build_text(door="cold"), role="draft"),
    ]
    steps = get_run_steps(run_rows(rows))
    assert [step["verdict"] for step in steps.values()] == [None, None, "unclear"]
    assert [alert["confirmed"] for alert in steps["Write"]["alerts"]] == [True]
    assert {message["context"] for message in list_messages(claude)} == {CONTEXT}


def test_a_critique_is_not_a_version_of_the_content(claude):
    rows = [
        build_row("Write", build_text(), role="draft"),
        build_row(
            "Review", "The verb is weak. Use a stronger one, and keep both warnings.", role="auxiliary"
        ),
        build_row("Revise", build_text(verb="remain")),
    ]
    assert get_run_steps(run_rows(rows))["Revise"]["derivesFrom"] == "v1.0"
    assert {message["A"] for message in list_messages(claude)} == {build_text(), build_text(verb="remain")}


def test_a_goal_reaches_the_judge_and_excuses_no_error(claude):
    row = build_row("Edit", build_text(door="cold"), input=build_text(), goal="Reassure the reader.")
    assert len(get_run_steps(run_rows([row]))["Edit"]["alerts"]) == 1
    assert {message["goal"] for message in list_messages(claude)} == {"Reassure the reader."}


LONG_TEXT = (
    "Wedge the clay before throwing, until it is even. Stoneware shrinks by 12% while it dries. [[score=7]]"
)
# A new figure may come from the writer's own knowledge, so the free checks only suspect it.
EXTENDED_TEXT = LONG_TEXT.replace("even.", "even. Most potters give it about 40 turns.")


def test_a_suspicion_stays_to_check_with_no_key_and_counts_toward_no_verdict(db):
    step = get_run_steps(run_rows([build_row("Edit", EXTENDED_TEXT, input=LONG_TEXT)]))["Edit"]
    assert {(alert["sure"], alert["confirmed"]) for alert in step["alerts"]} == {(False, False)}
    assert step["edits"]["worse"] == 0


def test_an_llm_judge_dismisses_a_suspicion(claude):
    assert (
        get_run_steps(run_rows([build_row("Edit", EXTENDED_TEXT, input=LONG_TEXT)]))["Edit"]["alerts"] == []
    )


def test_an_llm_judge_confirms_a_suspicion(claude):
    step = get_run_steps(run_rows([build_row("Edit", f"{EXTENDED_TEXT} [[fact=turns]]", input=LONG_TEXT)]))[
        "Edit"
    ]
    assert {(alert["sure"], alert["confirmed"]) for alert in step["alerts"]} == {(False, True)}
    assert step["edits"]["worse"] == 1


def test_a_sure_finding_is_an_alert_whatever_the_judge_prefers(claude):
    changed = LONG_TEXT.replace("12%", "21%").replace("score=7", "score=9")
    step = get_run_steps(run_rows([build_row("Edit", changed, input=LONG_TEXT)]))["Edit"]
    assert [alert["sure"] for alert in step["alerts"]] == [True]
    assert step["edits"]["worse"] == 1


@pytest.mark.parametrize(("fields", "failure_count"), [({}, 1), ({"context": LONG_TEXT}, 0)])
def test_a_gate_that_compared_nothing_fails(db, fields, failure_count):
    assert (
        len(
            list_gate_failures(RunAnalysis(run_rows([build_row("Write", LONG_TEXT, role="draft", **fields)])))
        )
        == failure_count
    )


def test_a_change_between_two_steps_is_blamed_on_neither(db):
    changed = LONG_TEXT.replace("12%", "21%")
    report = RunAnalysis(
        run_rows([build_row("Tidy", LONG_TEXT, input=LONG_TEXT), build_row("Link", changed, input=changed)])
    )
    assert list_gate_failures(report) == []
    assert list_warnings(report) == [
        "The content changed between “Tidy” and “Link”. Neither is blamed for it."
    ]
