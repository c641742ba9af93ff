"""Judging a step's edits, from the request to the report."""

import csv
import io
import json
import re

import pytest
from django.urls import reverse

from evaluations.reviews.alert_marks import compute_alert_reliabilities
from tests.conftest import create_session_client, create_user
from tests.exports import render_job
from tests.pages import extract_quote
from tests.runs import (
    CONFIG,
    build_standard_versions,
    judge_versions,
    queue_recorded,
    queue_workflow,
    run_queued_jobs,
)
from validations.analysis.results import RunAnalysis
from validations.domain.edits import changes
from validations.domain.errors import InputError
from validations.jobs import control
from validations.models import Inspection, ScoreSummary, StepSummary, Validation
from validations.reports.messages import list_gate_failures
from validations.reports.serializers import serialize_report
from validations.reports.side_by_side import SideBySide
from validations.runs import retention
from validations.runs.reanalysis import apply_current_rules
from validations.runs.unjudged_edits import resume_to_judge_edits

pytestmark = pytest.mark.usefixtures("claude")

GUTTER = "A diverter cut into the gutter pipe sends the rain to the barrel."
WINTER = "Drain the tap before winter, since frost splits its plastic thread."
TEXTS = [f"Barrel number {name} stands by the shed." for name in "abcdefghijkl"]


def build_report_json(validation):
    return serialize_report(RunAnalysis(validation))


def judge_one_edit(before, after, *, may=(), **options):
    """Judge a run with one edit. Only the double reads the markers: the free checks ignore them."""
    config = CONFIG | {"steps": [{"name": "Polish", "may": list(may)}]}
    versions = {"v1.0": {"MC0": f"{GUTTER} {before}"}, "v1.1": {"MC0": f"{GUTTER} {after}"}}
    return judge_versions(versions, config=config, **{"preset": "edits"} | options)


def list_judge_alert_kinds(alerts):
    return [alert["kind"] for alert in alerts if alert["reason"] == "judge"]


def build_scored_content(texts, score):
    return {f"L{n}": f"{text} [[score={score}]]" for n, text in enumerate(texts)}


def test_each_edit_is_judged_blind_in_both_orders(claude):
    judge_versions({"v1.0": {"MC0": GUTTER}, "v1.1": {"MC0": f"{GUTTER} Really."}}, preset="edits")
    messages = [json.loads(body["messages"][0]["content"]) for body in claude.requests]
    assert sorted(message["A"] for message in messages) == [GUTTER, f"{GUTTER} Really."]
    assert messages[0] | {"A": messages[0]["B"], "B": messages[0]["A"]} == messages[1]
    assert "SEO" not in json.dumps(claude.requests)
    assert "v1." not in json.dumps(claude.requests)


def test_a_judge_that_favours_the_first_text_gives_equal_texts_no_verdict(claude):
    claude.position_bias = 2
    reworded = [text.replace("stands", "sits") for text in TEXTS]
    [step] = build_report_json(
        judge_versions(
            {"v1.0": build_scored_content(TEXTS, 7), "v1.1": build_scored_content(reworded, 7)},
            preset="edits",
        )
    )["steps"]
    assert [step["edits"][count] for count in ("total", "judged", "better", "worse")] == [12, 12, 0, 0]
    assert step["verdict"] == "unclear"
    assert step["negligible"] is True


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("[[fact=lid]]", "", "lost"),
        ("", "[[fact=lid]]", "invented"),
        ("[[fact=lid:open]]", "[[fact=lid:shut]]", "contradicted"),
    ],
)
def test_a_serious_difference_is_an_alert_that_leads_the_headline_and_fails_the_gate(before, after, kind):
    validation = judge_one_edit(before, after)
    report = build_report_json(validation)
    assert list_judge_alert_kinds(report["steps"][0]["alerts"]) == [kind]
    assert report["steps"][0]["edits"]["worse"] == 1
    assert report["headline"].startswith("“Polish” raised")
    assert list_gate_failures(RunAnalysis(validation))


def test_a_difference_that_is_not_serious_is_a_note_on_the_edit(portal):
    validation = judge_one_edit("[[minor=yes]] [[fact=lid]]", "[[minor=yes]]")
    assert list_judge_alert_kinds(build_report_json(validation)["steps"][0]["alerts"]) == []
    assert "A detail is gone." in portal.get(reverse("edits", args=[validation.uuid, 1])).text


def test_what_a_step_may_do_is_listed_and_not_held_against_it():
    [step] = build_report_json(judge_one_edit("[[fact=lid]] [[score=8]]", "[[score=8]]", may=["shorten"]))[
        "steps"
    ]
    assert list_judge_alert_kinds(step["alerts"]) == []
    assert list_judge_alert_kinds(step["allowed"]) == ["lost"]


@pytest.mark.parametrize("cut", [WINTER, "[[minor=yes]]"], ids=["seen by a free check too", "not serious"])
def test_a_judge_that_prefers_the_longer_text_cannot_blame_a_step_that_may_shorten(cut):
    [step] = build_report_json(
        judge_one_edit(f"{cut} [[fact=tap]] [[score=8]]", "[[score=6]]", may=["shorten"])
    )["steps"]
    assert step["edits"]["worse"] == 0


def test_a_step_that_may_shorten_is_still_worse_for_its_style():
    [step] = build_report_json(
        judge_one_edit("Quite so. [[score=8]]", "Just so. [[score=6]]", may=["shorten"])
    )["steps"]
    assert step["edits"]["worse"] == 1


def test_a_step_with_an_alert_and_no_verdict_is_not_called_unclear():
    report = RunAnalysis(judge_one_edit("It costs 45 €.", "It costs 450 €."))
    assert report.steps[0].verdict == "unclear"
    assert "v1.1 Polish  Harm found" in render_job(report.validation)


def test_the_terminal_lists_alerts_in_the_order_of_the_page():
    before = {"L+5": f"{GUTTER} It costs 45 €.", "L+10": f"{WINTER} It costs 9 €."}
    after = {"L+5": f"{GUTTER} It costs 46 €.", "L+10": f"{WINTER} It costs 9000 €."}
    text = render_job(judge_versions({"v1.0": before, "v1.1": after}, judge="local"))
    assert text.index("Contradicted, L+5") < text.index("Contradicted, L+10")


def test_a_step_that_may_shorten_may_not_contradict():
    [step] = build_report_json(judge_one_edit("[[fact=lid:open]]", "[[fact=lid:shut]]", may=["shorten"]))[
        "steps"
    ]
    assert list_judge_alert_kinds(step["alerts"]) == ["contradicted"]


def test_a_replace_step_may_do_what_its_rules_say():
    step = {"type": "replace", "rules": [{"find": "old", "with": "[[fact=brand]] new"}]}
    report = build_report_json(
        run_queued_jobs(queue_workflow([step], {"MC0": "The old barrel."}, preset="edits"))
    )
    assert report["steps"][0]["alerts"] == []


def test_undoing_an_earlier_step_loses_nothing():
    versions = {"v1.0": {"MC0": GUTTER}, "v1.1": {"MC0": f"{GUTTER} It won a prize [[fact=prize]]."}}
    first, second = build_report_json(judge_versions(versions | {"v1.2": versions["v1.0"]}, preset="edits"))[
        "steps"
    ]
    assert list_judge_alert_kinds(first["alerts"]) == ["invented"]
    assert second["alerts"] == []


def test_a_step_that_helped_is_never_named_without_its_alerts():
    after = build_scored_content([text.replace("stands", "sits") for text in TEXTS], 8)
    before = build_scored_content(TEXTS, 6) | {"NOTE": f"{WINTER} [[fact=winter]]"}
    report = build_report_json(judge_versions({"v1.0": before, "v1.1": after}, preset="edits"))
    assert report["steps"][0]["verdict"] == "improved"
    assert report["headline"].startswith("“SEO” raised 1 alert (lost). “SEO” helped the most")


def test_insufficient_evidence_says_what_to_do_next():
    assert (
        "run a study"
        in build_report_json(judge_one_edit("Quite so. [[score=7]]", "Just so. [[score=7]]"))["headline"]
    )


def test_an_edit_that_cannot_be_judged_makes_the_run_partial_until_it_is_resumed(claude):
    claude.next_faults = ["too_long"]
    validation = judge_one_edit("Quite so.", "Just so.")
    assert validation.status == "partial"
    assert build_report_json(validation)["steps"][0]["edits"]["judged"] == 0
    control.resume_job(validation)
    assert run_queued_jobs(validation).status == "completed"
    assert len(claude.billed) == 2


def test_above_the_limit_a_stratified_sample_is_judged_and_the_page_says_so(claude, portal, monkeypatch):
    monkeypatch.setattr(changes, "MAX_JUDGED_EDITS", 4)
    versions = {
        "v1.0": build_scored_content(TEXTS, 7),
        "v1.1": build_scored_content([f"{text} Yes." for text in TEXTS], 7),
    }
    validation, _again = judge_versions(versions, preset="edits"), judge_versions(versions, preset="edits")
    judged_indexes = [edit.index for edit in RunAnalysis(validation).steps[0].edits if edit.reading]
    assert [index // 3 for index in judged_indexes] == [0, 1, 2, 3]
    assert len(claude.billed) == 8
    assert "read 4 of its 12 edits" in portal.get(validation.get_absolute_url()).text


def test_a_sample_is_followed_to_another_tag():
    good, poor = f"{GUTTER} [[score=9]]", f"{WINTER} [[score=3]]"
    report = build_report_json(
        judge_versions({"v1.0": {"L1": good, "L2": poor}, "v1.1": {"L1": poor, "L2": good}})
    )
    assert [cell["score"] for cell in report["evaluations"]["L1"]["quality"].values()] == [3, 3]
    assert report["steps"][0]["edits"]["total"] == 0
    assert report["steps"][0]["pageDelta"] == 0


def test_compare_pairs_paragraphs_that_swapped_positions():
    good, poor = f"{GUTTER} [[score=9]]", f"{WINTER} [[score=3]]"
    a, b = (
        judge_versions({"v1.0": content}) for content in ({"L1": good, "L2": poor}, {"L1": poor, "L2": good})
    )
    assert SideBySide(a, b).by_element == []
    assert SideBySide(a, b).effect.page_delta == 0


def test_intervals_are_clamped_to_the_scale():
    before, after = (
        build_scored_content([GUTTER, WINTER], 5),
        {"L0": f"{GUTTER} [[score=9]]", "L1": f"{WINTER} [[score=1]]"},
    )
    [step] = build_report_json(judge_versions({"v1.0": before, "v1.1": after}))["steps"]
    assert (step["low"], step["high"]) == (-10, 10)


def test_the_page_opens_the_worst_edit_and_leaves_out_a_final_copy(portal):
    validation = judge_versions()
    page = portal.get(validation.get_absolute_url())
    assert [step.version.label for step in page.context["report"].rows] == ["v1.1", "v1.2"]
    assert len(build_report_json(validation)["steps"]) == 3
    assert "<ins>Stuffed</ins>" in page.text.partition("The worst edit")[2]
    assert not page.context["explorer"].identical


def test_the_csv_has_a_row_for_each_alert(portal):
    csv_bytes = portal.get(
        reverse("run-export", args=[judge_one_edit("[[fact=lid]]", "").uuid, "csv"])
    ).getvalue()
    assert "Lost" in [row["Alert"] for row in csv.DictReader(io.StringIO(csv_bytes.decode("utf-8-sig")))]


def create_run_with_unjudged_edits(owner, **options):
    """Return a completed run with scores and no inspection or reading, analysed as after a migration."""
    validation = run_queued_jobs(queue_recorded(build_standard_versions(), owner=owner, **options))
    validation.readings.all().delete()
    Inspection.objects.all().delete()
    apply_current_rules(validation)
    return validation


def test_a_run_with_unjudged_edits_has_no_verdict_and_offers_to_judge_them(claude, portal, member):
    validation = create_run_with_unjudged_edits(member)
    assert reverse("read-edits", args=[validation.uuid]) in portal.get(validation.get_absolute_url()).text
    assert [step["verdict"] for step in build_report_json(validation)["steps"]] == [
        "unclear",
        "unclear",
        "unchanged",
    ]
    assert build_report_json(validation)["editsRead"] is False
    assert not StepSummary.objects.exists()


def test_judging_the_edits_of_a_completed_run_pays_for_no_score_again(claude, portal, member):
    validation = create_run_with_unjudged_edits(member)
    billed_count = len(claude.billed)
    url = reverse("read-edits", args=[validation.uuid])
    confirmation_page = portal.get(url)
    assert confirmation_page.context["estimate"].calls == 30
    portal.post(url, {"quote": extract_quote(confirmation_page)})
    report = build_report_json(run_queued_jobs(validation))
    assert report["steps"][0]["edits"]["judged"] == 8
    assert report["editsRead"] is True
    assert len(claude.billed) == billed_count + 30
    with pytest.raises(InputError):
        resume_to_judge_edits(Validation.objects.get())


def test_reanalysis_judges_the_edits_of_a_run_whose_judge_is_local(member):
    validation = create_run_with_unjudged_edits(member, judge="local")
    assert validation.readings.count() == 30


def test_a_completed_run_stays_in_its_workflows_history_when_an_edit_cannot_be_judged(claude, member):
    validation = create_run_with_unjudged_edits(member)
    claude.next_faults = ["too_long"]
    resume_to_judge_edits(validation)
    assert run_queued_jobs(validation).status == "partial"
    assert ScoreSummary.objects.filter(run=validation.uuid).exists()


def test_a_run_cancelled_while_its_edits_are_judged_keeps_its_scores_and_resumes(claude, member):
    validation = create_run_with_unjudged_edits(member)
    expected_scores = build_report_json(validation)["evaluations"]
    resume_to_judge_edits(validation)
    control.cancel_job(validation)
    assert build_report_json(Validation.objects.get())["evaluations"] == expected_scores
    control.resume_job(validation)
    assert run_queued_jobs(validation).status == "completed"


def test_scores_stored_under_untraced_keys_stay_in_the_report_when_tags_move():
    versions = {"v1.0": {"L0": WINTER, "L1": GUTTER}, "v1.1": {"L0": GUTTER}}
    validation = judge_versions(versions)
    expected_count = build_report_json(validation)["scored"]
    assert validation.evaluations.filter(element="L1").update(element="L0")
    assert build_report_json(validation)["scored"] == expected_count


def test_opening_a_report_stores_no_inspection(claude, portal):
    validation = run_queued_jobs(queue_recorded(build_standard_versions()))
    Inspection.objects.all().delete()
    assert portal.get(validation.get_absolute_url()).status_code == 200
    assert not Inspection.objects.exists()


def test_a_run_that_has_not_ended_shows_no_final_score_over_a_part_of_its_cells(claude, portal):
    validation = run_queued_jobs(queue_recorded(build_standard_versions()))
    Validation.objects.update(status="paused")
    assert "Final score" in portal.get(validation.get_absolute_url()).text

    validation.evaluations.filter(criterion="seo").delete()
    assert "Final score" not in portal.get(validation.get_absolute_url()).text
    assert "No final score yet" in render_job(Validation.objects.get())


def test_a_token_count_that_was_not_recorded_is_not_shown_as_zero(claude, admin):
    validation = run_queued_jobs(queue_recorded(build_standard_versions()))
    validation.versions.update(input_tokens=120, output_tokens=0)
    portal = create_session_client(admin)
    assert "120 tokens in, ? out" in portal.get(reverse("version", args=[validation.uuid, 1])).text
    page = portal.get(reverse("admin:validations_version_change", args=[validation.versions.last().pk])).text
    assert re.findall(r'(?s)field-\w+_token_count.*?class="readonly">(.*?)<', page) == ["120", "-"]
    assert portal.get(reverse("admin:validations_validation_change", args=[validation.pk])).status_code == 200


def test_members_mark_alerts_and_the_agreement_page_counts_each_once(portal):
    validation = judge_one_edit("[[fact=lid:open]]", "[[fact=lid:shut]]")
    [alert] = [alert for alert in RunAnalysis(validation).steps[0].alerts if alert.reason == "judge"]
    url, key = reverse("mark-alert", args=[validation.uuid]), alert.get_key(1)
    assert key in portal.get(validation.get_absolute_url()).text
    portal.post(url, {"alert": key, "mark": "wrong"})
    portal.post(url, {"alert": key, "mark": "right"})
    create_session_client(create_user("member", "second")).post(url, {"alert": key, "mark": "right"})
    assert (
        create_session_client(create_user("viewer")).post(url, {"alert": key, "mark": "wrong"}).status_code
        == 403
    )
    retention.delete_validation(validation)
    assert [(row.kind, row.right, row.marked) for row in compute_alert_reliabilities()] == [
        ("Contradicted", 1, 1)
    ]
    assert "100% (21 to 100)" in portal.get(reverse("agreements")).text


def test_a_rule_does_not_excuse_the_stuffing_that_it_writes():
    rule = {
        "find": "barrel",
        "with": "barrel, the best rain barrel of all rain barrel shops for rain barrel fans",
    }
    steps = [{"name": "SEO", "type": "replace", "rules": [rule]}]
    run = run_queued_jobs(
        queue_workflow(steps, {"|MC0|": "Stand the barrel on two bricks, under the gutter."}, judge="local")
    )
    step = RunAnalysis(run).steps[0]
    assert "repeated" in [alert.kind.value for alert in step.alerts]
    assert not step.allowed
