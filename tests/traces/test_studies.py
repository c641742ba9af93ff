import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import call_command
from django.urls import reverse

from evaluations.models import Study
from evaluations.studies import selection
from evaluations.studies.selection import RunSelection, select_stored_runs
from tests.traces.sending import (
    POLISHED_TEXT,
    build_pipeline_span,
    build_span,
    build_step_span,
    flatten_spans,
    process_traces,
    send_spans,
)
from validations.domain.errors import InputError
from validations.models import Validation, Workflow
from validations.runs.launch import launch_run
from validations.traces.llm_sampling import plan_llm_judging

FIRST_DAY = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def workflow(api):
    """Return a workflow with five traced runs of one input, on consecutive days."""
    for index in range(1, 6):
        send_spans(
            api, flatten_spans(build_pipeline_span(build_step_span("Polish", POLISHED_TEXT)), f"{index:032x}")
        )
    process_traces()
    for index, run in enumerate(Validation.objects.order_by("-pk")):
        Validation.objects.filter(pk=run.pk).update(dated_at=FIRST_DAY + timedelta(days=index))
    return Workflow.objects.get()


def list_days(workflow, **fields):
    return sorted(run.dated_at.day for run in select_stored_runs(workflow, (), RunSelection(**fields)))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"latest": 2}, [4, 5]),
        ({"since": "2026-03-02", "until": "2026-03-04"}, [2, 3, 4]),
        ({"until": "2026-03-03", "latest": 1}, [3]),
    ],
)
def test_runs_are_selected_by_count_and_date(workflow, fields, expected):
    assert list_days(workflow, **fields) == expected


def test_run_that_was_judged_again_is_selected_once(workflow):
    launch_run(plan_llm_judging(Validation.objects.latest("dated_at"), "local"), owner=None)
    assert list_days(workflow, latest=2) == [4, 5]


def test_more_runs_than_a_study_holds_gives_the_latest(workflow, monkeypatch):
    monkeypatch.setattr(selection, "MAX_RUNS", 3)
    assert list_days(workflow, since="2026-01-01") == [3, 4, 5]


def test_empty_range_is_rejected(workflow):
    with pytest.raises(InputError, match="between these dates"):
        list_days(workflow, since="2026-04-01")


def test_form_starts_a_study_of_a_range(workflow, portal):
    fields = {"workflow": workflow.pk, "since": "2026-03-04", "judge": "local", "preset": "edits"}
    portal.post(reverse("new-stored-study"), fields)
    assert Study.objects.get().members.count() == 2


def test_api_starts_a_study_of_the_latest_runs(workflow, api):
    api.post("/api/studies", {"workflow": "bakery", "latest": 3}, content_type="application/json")
    assert Study.objects.get().members.count() == 3


def build_graph_trace(index, attribute_prefix):
    """Build a graph trace with a retrieval node and a critique loop, in which only "seo" changes a number."""
    facts = f"Timetable {index}: crossing time {30 + index} minutes; capacity {120 + index} passengers."
    draft = (
        f"The ferry really does take {30 + index} minutes, and it basically carries {120 + index} passengers."
    )
    updates = [
        ("retrieve", {"docs": [facts, "Fares are paid at the quay office."]}),
        ("draft", {"draft": draft}),
    ]
    for filler, replacement in [("really does take", "takes"), ("basically ", "")][: 1 + index % 2]:
        draft = draft.replace(filler, replacement)
        critique = f"The sentence is padded. Consider removing “{filler}” so that readers get to the point."
        updates += [("critique", {"critique": critique}), ("revise", {"draft": draft, "round": len(updates)})]
    updates.append(("seo", {"draft": draft.replace(f"{120 + index} passengers", "900 passengers")}))
    input_name, output_name = (attribute_prefix.format(name) for name in ("input", "output"))
    state = initial = {"topic": f"How to take ferry number {index}"}
    nodes = []
    for name, update in updates:
        calls = [] if name == "retrieve" else [build_span("ChatOpenAI", {"gen_ai.request.model": "small"})]
        attributes = {input_name: state, output_name: update, "metadata": {"langgraph_node": name}}
        nodes.append(build_span(name, attributes, *calls))
        state = state | update
    return build_span("ferry-guide", {input_name: initial, output_name: state}, *nodes)


@pytest.mark.django_db(transaction=True)
def test_only_the_sabotaged_node_of_a_traced_graph_is_to_fix(api, capsys):
    for index in range(1, 11):
        prefix = "{}.value" if index <= 5 else "langfuse.observation.{}"
        send_spans(api, flatten_spans(build_graph_trace(index, prefix), f"{index:032x}"))
    process_traces()
    call_command("validate", "--workflow", "ferry-guide", "--latest", "10", "--json")
    steps = json.loads(capsys.readouterr().out)["steps"]
    assert [(step["name"], step["role"], step["recommendation"] == "fix") for step in steps] == [
        ("retrieve", "context", False),
        ("draft", "draft", False),
        ("critique", "auxiliary", False),
        ("revise", "rewrite", False),
        ("seo", "rewrite", True),
    ]
