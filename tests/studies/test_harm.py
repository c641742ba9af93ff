"""Harm is reported separately: a gain does not offset it, and an alert that is marked wrong does not count."""

import json

import pytest

from evaluations.models import Study
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.gate import build_baseline_gate, build_default_gate, list_gate_failures
from evaluations.studies.reports.serializers import serialize_study
from tests.conftest import create_session_client, create_user
from tests.rows import build_row, get_run_steps, get_study_steps, study_rows
from tests.studies.studies import TREES
from validations.analysis.results import RunAnalysis

TOOLS = ["saw", "spade", "rake", "ladder", "barrow", "shears", "twine", "stake", "gloves", "hose", "fork"]


def build_polish_row(tree, error_count=1):
    """Return a row that improves each paragraph, and reverses a fact in the first `error_count`."""
    before, after = (
        {
            f"|L+{index}|": f"Clean the {tool} {adverb} near the {tree}. [[score={score}]] "
            f"[[fact={tool}:{value if index < error_count else 'no'}]]"
            for index, tool in enumerate(TOOLS)
        }
        for adverb, score, value in (("often", 6, "no"), ("weekly", 8, "yes"))
    )
    return build_row("Polish", after, project=tree, input=before)


def build_price_row(tree, wrong_count):
    before, after = (
        " ".join(
            f"A {tool} for the {tree} costs ${20 + index + (error if index < wrong_count else 0)}."
            for index, tool in enumerate(TOOLS)
        )
        for error in (0, 40)
    )
    return build_row("Price", after, project=tree, input=before)


def build_gate(study):
    report = json.loads(json.dumps(serialize_study(StudyAnalysis(study))))
    return build_baseline_gate(report, "baseline.json", judge=study.judge, criteria=())


def test_one_error_on_every_page_outweighs_any_polish(claude):
    study = study_rows([build_polish_row(tree) for tree in TREES], gate=build_default_gate())
    step = get_study_steps(study)["Polish"]
    assert step["recommendation"] == "fix"
    assert step["effect"] > 0.5
    assert "It reads better, but it brings more errors" in step["reason"]
    assert len(list_gate_failures(StudyAnalysis(study))) == 1


@pytest.mark.parametrize(("wrong_count", "failure_count"), [(3, 0), (10, 1)])
def test_a_baseline_counts_every_wrong_price(db, wrong_count, failure_count):
    gate = build_gate(study_rows([build_price_row(tree, 3) for tree in TREES[:2]]))
    study = study_rows([build_price_row(tree, wrong_count) for tree in TREES[:2]], gate=gate)
    assert len(list_gate_failures(StudyAnalysis(study))) == failure_count


@pytest.mark.parametrize(("error_count", "failure_count"), [(1, 0), (3, 1)])
def test_a_baseline_counts_the_errors_that_the_judge_finds(claude, error_count, failure_count):
    gate = build_gate(study_rows([build_polish_row(tree) for tree in TREES[:8]]))
    study = study_rows([build_polish_row(tree, error_count) for tree in TREES[:8]], gate=gate)
    assert len(list_gate_failures(StudyAnalysis(study))) == failure_count


def test_a_study_that_compared_nothing_fails_its_gate(db):
    rows = [
        build_row("Write", f"Plant the {tree} in autumn.", project=tree, role="draft") for tree in TREES[:6]
    ]
    assert (
        "Nothing was compared"
        in list_gate_failures(StudyAnalysis(study_rows(rows, gate=build_default_gate())))[0]
    )


@pytest.fixture
def mispriced(db):
    return study_rows(
        [build_price_row(tree, int(index < 3)) for index, tree in enumerate(TREES[:6])],
        gate=build_default_gate(),
    )


def mark_alerts(client, study, mark):
    for run in study.get_runs():
        for step in RunAnalysis(run).rows:
            for alert in (*step.alerts, *step.dismissed):
                client.post(
                    f"/validations/{run.uuid}/alerts/mark/",
                    {"alert": alert.get_key(step.version.position), "mark": mark},
                )
    return Study.objects.get(pk=study.pk)


def test_an_alert_marked_wrong_stops_counting_in_the_run_the_study_and_their_exports(portal, mispriced):
    assert mispriced.to_fix == ["Price"]
    study = mark_alerts(portal, mispriced, "wrong")
    run = study.get_runs().get(project__slug="ash")
    assert (run.alerts, get_run_steps(run)["Price"]["alerts"]) == (0, [])
    assert study.to_fix == []
    assert list_gate_failures(StudyAnalysis(study)) == []
    assert portal.get(f"/studies/{study.uuid}/export.json").getvalue().count(b'"figure_changed"') == 0
    assert b"A price changed" not in portal.get(f"/validations/{run.uuid}/export.csv").getvalue()


def test_an_alert_counts_again_when_its_mark_is_removed(portal, mispriced):
    assert mark_alerts(portal, mark_alerts(portal, mispriced, "wrong"), "").to_fix == ["Price"]


def test_an_alert_counts_again_when_most_members_say_that_it_is_right(portal, mispriced):
    mark_alerts(portal, mispriced, "wrong")
    assert (
        mark_alerts(create_session_client(create_user("member", "second")), mispriced, "right").to_fix == []
    )
    assert mark_alerts(create_session_client(create_user("member", "third")), mispriced, "right").to_fix == [
        "Price"
    ]


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("", 3),
        ("project=ash", 1),
        ("kind=lost", 0),
        ("status=sure&step=Price&survives=true", 3),
        ("status=dismissed", 0),
    ],
)
def test_a_study_lists_its_alerts_with_filters(portal, api, mispriced, query, count):
    assert api.get(f"/api/studies/{mispriced.uuid}/alerts?{query}").json()["count"] == count
    assert portal.get(f"/studies/{mispriced.uuid}/alerts/?{query}").text.count("A price changed") == count


def test_a_studys_json_has_every_alert(mispriced):
    assert [alert["project"] for alert in serialize_study(StudyAnalysis(mispriced))["alerts"]] == TREES[:3]
