import pytest
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone, translation
from pytest_django.asserts import assertContains, assertNotContains

from tests.conftest import create_session_client
from tests.intake.test_recorded import GERMAN
from tests.runs import run_queued_jobs
from tests.traces.sending import (
    POLISHED_TEXT,
    SOURCE,
    WRONG_TEXT,
    build_pipeline_span,
    build_span,
    build_step_span,
    flatten_spans,
    get_version_texts,
    process_traces,
    send_and_process,
    send_spans,
)
from validations.models import Budget, Spend, Trace, TraceSetting, Validation, Workflow
from validations.traces import llm_sampling

SETTINGS_URL = "/traces/workflow/?name=bakery"


def set_judged_share(user, percent, judge="claude-sonnet-5-6"):
    return create_session_client(user).post(
        SETTINGS_URL, {"form": "share", "percent": percent, "judge": judge}
    )


def judge_pending_traces():
    Trace.objects.exclude(judge_at=None).update(judge_at=timezone.now())
    llm_sampling.judge_due_traces()
    run_queued_jobs()


def select_steps(portal, *labels):
    form = portal.get(SETTINGS_URL).context["steps"]
    checkboxes = {field.name: "on" for field in form if field.label in labels}
    return portal.post(SETTINGS_URL, {"form": "steps", "seen": form["seen"].value(), **checkboxes})


def test_a_trace_spends_nothing_by_default_even_with_a_key(api, claude):
    assert send_and_process(api, build_pipeline_span()).run.judge == "local"
    judge_pending_traces()
    assert claude.requests == []
    assert not Spend.objects.exists()


def test_only_an_admin_sets_a_share(api, claude, member):
    send_and_process(api, build_pipeline_span())
    assert set_judged_share(member, 100).status_code == 403
    assert not TraceSetting.objects.exists()


def test_a_share_needs_a_judge(api, claude, admin):
    send_and_process(api, build_pipeline_span())
    assert "Choose a judge" in set_judged_share(admin, 100, judge="").text


def test_a_shared_trace_is_judged_once_and_earlier_ones_never(api, portal, claude, admin):
    earlier = send_and_process(api, build_pipeline_span())
    assert "for a trace like the latest" in create_session_client(admin).get(SETTINGS_URL).text
    set_judged_share(admin, 100)
    later = send_and_process(api, build_pipeline_span(), "ab" * 16)
    judge_pending_traces()
    request_count = len(claude.requests)
    select_steps(portal, "Timing · Is a step")
    process_traces()
    judge_pending_traces()
    assert Trace.objects.get(pk=later.pk).judged_run.status == "completed"
    assert Trace.objects.get(pk=earlier.pk).judged_run is None
    assert len(claude.requests) == request_count > 0


def test_a_german_trace_gets_its_verdicts_from_another_provider(api, chat, admin):
    chat("openai")
    llm_sampling.set_sampling_rate("bakery", percent=100, judge="openai:gpt-4o", payer=admin)
    changed = build_step_span("Kürzen", f"{GERMAN} [[fact=fold:twice]]")
    trace = send_and_process(
        api, build_span("bakery", {"input.value": f"{GERMAN} [[fact=fold:often]]"}, changed)
    )
    assert trace.run.status == "completed"
    judge_pending_traces()
    judged = Trace.objects.get().judged_run
    assert judged.brief["language"] == "de"
    assert judged.alerts == 1


def test_the_price_of_a_trace_is_not_zero_once_the_latest_is_paid_for(api, claude, admin):
    llm_sampling.set_sampling_rate("bakery", percent=100, judge="claude-sonnet-5-6", payer=admin)
    send_and_process(api, build_pipeline_span())
    judge_pending_traces()
    prices = dict(create_session_client(admin).get(SETTINGS_URL).context["share"].fields["judge"].choices)
    assert claude.requests
    assert float(prices["claude-sonnet-5-6"].split("$")[1].split()[0]) > 0


def test_the_sampled_fraction_matches_the_share(admin):
    llm_sampling.set_sampling_rate("bakery", percent=20, judge="a-model", payer=admin)
    sampled = [
        llm_sampling.compute_judging_time(Trace(id=f"{number:032x}", workflow="bakery"))
        for number in range(200)
    ]
    assert 25 < sum(map(bool, sampled)) < 55


def test_the_monthly_budget_stops_it_and_the_backlog_is_bounded(api, claude, admin, monkeypatch):
    monkeypatch.setattr(llm_sampling, "MAX_UNFINISHED_RUNS", 1)
    Budget.objects.update_or_create(pk=Budget.get_current().pk, defaults={"per_month": 0})
    llm_sampling.set_sampling_rate("bakery", percent=100, judge="claude-sonnet-5-6", payer=admin)
    send_spans(api, flatten_spans(build_pipeline_span()) + flatten_spans(build_pipeline_span(), "ab" * 16))
    process_traces()
    judge_pending_traces()
    assert claude.requests == []
    assert Validation.objects.exclude(judge="local").get().status == "paused"


def test_the_team_chooses_the_steps_and_what_they_may_do(api, portal):
    review = build_step_span("Review", "This text reads well and needs no further change.")
    send_and_process(
        api,
        build_pipeline_span(
            review,
            build_step_span(
                "Edit",
                WRONG_TEXT,
                build_step_span("Polish", POLISHED_TEXT),
                build_step_span("Log", "Saved it to the page store."),
            ),
        ),
    )
    assert "Tick only one" in select_steps(portal, "Edit · Is a step", "Edit › Polish · Is a step").text
    select_steps(portal, "Edit › Polish · Is a step", "Edit › Polish · May shorten")
    trace = process_traces()
    assert get_version_texts(trace) == [("", SOURCE), ("Edit › Polish", POLISHED_TEXT)]
    assert trace.run.versions.last().may == ["shorten"]


def test_an_unnamed_project_is_in_no_list_and_has_no_brief(api, portal):
    project = send_and_process(
        api, build_pipeline_span(source=f"# A loaf for Sunday\n\n{SOURCE}")
    ).run.project
    assert (project.keyword, project.topic) == ("", "")
    for url in ("/api/projects", reverse("projects"), reverse("launch"), reverse("new-study")):
        client = api if url.startswith("/api") else portal
        assertNotContains(client.get(url), project.slug)


def test_a_project_that_a_trace_names_is_listed(api, portal):
    root = build_pipeline_span()
    root["attributes"]["validator.project"] = "sunday-loaf"
    send_and_process(api, root)
    assertContains(portal.get(reverse("projects")), "sunday-loaf")


def test_a_traced_workflow_leads_to_a_study_of_its_runs(api, portal):
    workflow = send_and_process(api, build_pipeline_span()).run.workflow
    assertContains(portal.get(SETTINGS_URL), f"{reverse('new-stored-study')}?workflow={workflow.pk}")


def test_choosing_steps_again_keeps_the_source(api, portal):
    log = build_span("Log", {"input.value": "Job started by the scheduler", "output.value": "Job logged."})
    send_and_process(
        api,
        build_span(
            "bakery", {}, log, build_span("Polish", {"input.value": SOURCE, "output.value": POLISHED_TEXT})
        ),
    )
    select_steps(portal, "Polish · Is a step")
    assert get_version_texts(process_traces()) == [("", SOURCE), ("Polish", POLISHED_TEXT)]


@pytest.mark.parametrize("revocation", ["deactivated", "demoted", "deleted"])
def test_share_stops_when_its_payer_is_no_longer_an_active_admin(api, portal, claude, admin, revocation):
    llm_sampling.set_sampling_rate("bakery", percent=100, judge="claude-sonnet-5-6", payer=admin)
    send_and_process(api, build_pipeline_span())
    users = User.objects.filter(pk=admin.pk)
    if revocation == "deleted":
        users.delete()
    elif revocation == "demoted":
        admin.groups.clear()
        users.update(is_superuser=False)
    else:
        users.update(is_active=False)
    judge_pending_traces()
    assert claude.requests == []
    assertContains(portal.get(SETTINGS_URL), "The share is stopped")


def test_trace_named_like_a_portal_workflow_adds_no_revision_to_it(api):
    workflow = Workflow.objects.create(name="bakery", steps=[{"type": "replace", "rules": []}])
    assert send_and_process(api, build_pipeline_span()).run.workflow.name == "bakery (traces)"
    assert Workflow.objects.named("bakery") == workflow


def test_flag_is_shown_in_the_list_of_traces(api, portal):
    Validation.objects.filter(pk=send_and_process(api, build_pipeline_span()).run_id).update(
        flag="The source was stale."
    )
    assertContains(portal.get("/traces/"), "Flagged")


def test_error_is_in_the_language_of_the_reader(api):
    trace = send_and_process(
        api, build_span("bakery", {"validator.language": "elvish"}, build_step_span("Polish", POLISHED_TEXT))
    )
    english = trace.detail
    with translation.override("fr"):
        assert trace.detail not in ("", english)


def test_unnamed_project_is_named_after_its_input(api):
    assert send_and_process(
        api, build_pipeline_span(source="Write about rye bread")
    ).run.project.slug.startswith("write-about-rye-bread-")
