import re

import pytest
from django.urls import reverse

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.coverage import CellState
from evaluations.campaigns.gap_options import GapChoice
from evaluations.campaigns.gate import CoverageGapError
from evaluations.campaigns.importing import WorkflowOutputs, import_outputs, import_references
from evaluations.campaigns.reports import findings
from evaluations.campaigns.selection import build_coverage_selection
from evaluations.models import Campaign
from tests.campaigns import (
    compute_coverage,
    get_mean_scores,
    post_json,
    queue_campaign,
    read_hidden_fields,
    run_campaign,
    run_compare_command,
)
from tests.campaigns.runs import (
    RUN_MISSING,
    SLUGS,
    build_replace_steps,
    create_recorded_run,
    create_runnable_workflows,
    queue_run,
)
from tests.runs import CONFIG, run_queued_jobs
from validations.jobs.control import resume_job
from validations.jobs.execution import execute_job
from validations.jobs.lease import Lease
from validations.models import Project, Reason, Status, Validation

pytestmark = pytest.mark.django_db


def test_scores_that_were_paid_for_are_reused_whatever_the_weights(claude):
    create_recorded_run("a", {"|T0|": "One [[score=8]]"})
    create_recorded_run("b", {"|T0|": "Two [[score=0]]"})
    request_count = len(claude.requests)
    report = run_campaign("a", "b", weights={"seo": 3, "quality": 0})
    assert (get_mean_scores(report), len(claude.requests)) == ({"a": 8, "b": 0}, request_count)
    assert "quality" not in report.scoreboard.compute_criterion_means("a")


def test_weights_decide_the_score():
    create_recorded_run("a", {"|MC0|": "Rain barrel, rain barrel, rain barrel: a game-changing rain barrel."})
    report = run_campaign("a", weights={"seo": 3, "concision": 0, "repetition": 0, "naturalness": 0})
    criterion_scores = report.scoreboard.compute_criterion_means("a")
    assert criterion_scores["seo"] != criterion_scores["quality"]
    assert report.leaderboard_rows[0].score == pytest.approx(
        (3 * criterion_scores["seo"] + criterion_scores["quality"]) / 4
    )


def test_leaving_out_a_hard_element_earns_nothing_and_is_shown(claude):
    create_recorded_run("whole", {"|T0|": "One [[score=8]]", "|MC0|": "Hard [[score=2]]"})
    create_recorded_run("lazy", {"t0": "Two [[score=7]]"})
    report = run_campaign("whole", "lazy")
    assert get_mean_scores(report) == {"whole": 8, "lazy": 7}
    assert (report.scoreboard.element_counts["lazy"], report.scoreboard.total_element_count) == (1, 2)
    assert "element coverage" in findings.list_warnings(report)[0]


def test_an_unscored_cell_leaves_the_comparison_for_all_until_its_workflow_is_deselected(claude, portal):
    create_recorded_run("a", {"|T0|": "One [[score=8]]", "|MC0|": "Low [[score=2]]"})
    create_recorded_run("b", {"|T0|": "Two [[score=6]]", "|MC0|": "Lost [[fault=too_long]]"})
    report = run_campaign("a", "b")
    assert (report.campaign.status, report.scoreboard.unscored_count, get_mean_scores(report)) == (
        Status.PARTIAL,
        5,
        {"a": 8, "b": 6},
    )
    assert "left out for every workflow: 5" in portal.get(report.campaign.get_absolute_url()).text
    assert get_mean_scores(CampaignAnalysis(report.campaign, visible_workflows=["a"])) == {"a": 5}


def test_different_briefs_that_the_project_does_not_determine_are_flagged():
    Project.objects.create(slug="p0")
    create_recorded_run("a", {"|T0|": "A title"})
    create_recorded_run("b", {"|T0|": "A title"}, config=CONFIG | {"keyword": "water tank"})
    assert "different briefs: 1" in " ".join(findings.list_warnings(run_campaign("a", "b")))


def test_a_campaign_reads_the_latest_completed_run_and_keeps_to_it(claude):
    create_recorded_run("a", {"|T0|": "Old [[score=3]]"})
    create_recorded_run("a", {"|T0|": "New [[score=6]]"})
    campaign = queue_campaign("a")
    create_recorded_run("a", {"|T0|": "Newer [[score=9]]"})
    assert get_mean_scores(CampaignAnalysis(run_queued_jobs(campaign))) == {"a": 6}


def test_a_budget_pauses_the_judging_and_shows_no_ranking(claude):
    create_recorded_run("a", {"|T0|": "One [[score=8]]"}, judge="local")
    report = run_campaign("a", budget=0)
    assert (report.campaign.status, report.ranking.standings, claude.requests) == (Status.PAUSED, [], [])
    resume_job(report.campaign, budget=5)
    assert get_mean_scores(CampaignAnalysis(run_queued_jobs(report.campaign))) == {"a": 8}


def test_an_ab_test_gives_the_price_then_runs_only_what_is_missing(claude, portal):
    workflows = create_runnable_workflows()
    run_queued_jobs(queue_run("a", "p0"))
    projects = Project.objects.values_list("pk", flat=True)
    form = {
        "workflows": [workflow.pk for workflow in workflows],
        "projects": list(projects),
        "criterion": "judge",
    }
    preview = portal.post("/campaigns/ab-test/?preview", form).text
    assert re.search(r"3 runs to launch, for about \$0\.\d*[1-9]", preview)
    url = portal.post("/campaigns/ab-test/", form | read_hidden_fields(preview) | {"way": "run"}).url
    run_queued_jobs()
    assert Validation.objects.filter(status=Status.COMPLETED).count() == 4
    assert "only 2 projects are common" in portal.get(url).text


def test_the_command_runs_the_missing_cells_with_no_worker():
    create_runnable_workflows()
    arguments = ["--workflows", "a", "b", "--projects", *SLUGS]
    code, _, error = run_compare_command(*arguments)
    assert (code, "--run-missing (4 runs" in error, Validation.objects.count()) == (3, True, 0)
    code, report, _ = run_compare_command(*arguments, "--run-missing", "--weight", "seo=2", "--json")
    assert (code, report["commonProjects"], report["weights"]["seo"]) == (0, 2, 2)


def test_a_run_in_progress_is_awaited_and_not_launched_twice():
    create_runnable_workflows()
    queue_run("a", "p0")
    with pytest.raises(CoverageGapError):
        queue_campaign("a", choice=GapChoice())
    assert run_campaign("a", choice=RUN_MISSING).ranking.common_projects
    assert Validation.objects.count() == 1


@pytest.fixture
def stopped(claude, member):
    create_runnable_workflows(b=[{"type": "rewrite", "prompt": "Shorten. [[fault=too_long]]"}])
    return run_queued_jobs(
        queue_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING, owner=member, judge="local")
    )


def test_a_failed_run_stops_the_campaign_at_the_gate(stopped, portal, claude):
    assert stopped.is_paused_at_gate
    assert "2 runs gave no output" in portal.get(stopped.get_absolute_url()).text
    request_count = len(claude.requests)
    resume_job(stopped)
    assert run_queued_jobs(stopped).is_paused_at_gate
    assert len(claude.requests) > request_count


def test_continuing_without_failed_runs_is_recorded_unless_forbidden(stopped, api, settings):
    settings.BLOCK_GAPS = True
    assert post_json(api, f"campaigns/{stopped.uuid}/accept-gaps").status_code == 400
    settings.BLOCK_GAPS = False
    post_json(api, f"campaigns/{stopped.uuid}/accept-gaps")
    campaign = run_queued_jobs(stopped)
    assert (campaign.status, campaign.gaps_accepted_by, campaign.common_count) == (
        Status.COMPLETED,
        "member",
        0,
    )


def test_cancelling_stops_the_runs_that_it_launched_and_resuming_restarts_them(member, portal):
    create_runnable_workflows()
    campaign = queue_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING, owner=member)
    portal.post(reverse("cancel", args=[campaign.uuid]))
    assert set(Validation.objects.values_list("status", flat=True)) == {Status.CANCELLED}
    resume_job(campaign)
    assert run_queued_jobs(campaign).common_count == 2


def test_a_project_that_cannot_run_is_named_and_nothing_is_launched():
    create_runnable_workflows()
    Project.objects.filter(slug="p1").update(content=None)
    with pytest.raises(CoverageGapError, match="p1: it has no content"):
        queue_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING)
    assert Campaign.objects.count() == Validation.objects.count() == 0


def test_a_raised_budget_reaches_the_runs_that_paused_at_it(claude):
    create_runnable_workflows()
    campaign = run_queued_jobs(queue_campaign("a", projects=SLUGS, choice=RUN_MISSING, budget=0))
    assert campaign.is_paused_at_gate
    resume_job(campaign, budget=5)
    assert run_queued_jobs(campaign).common_count == 2


def test_the_campaign_waits_for_a_run_that_another_worker_holds():
    create_runnable_workflows()
    campaign = queue_campaign("a", projects=SLUGS, choice=RUN_MISSING)
    other_lease = Lease.claim(Validation.objects.first().pk)
    execute_job(Lease.claim(campaign.pk))
    assert (campaign.load_subclass_instance().is_active, campaign.load_subclass_instance().reason) == (
        True,
        Reason.OTHER_JOBS,
    )
    execute_job(other_lease)
    assert run_queued_jobs(campaign).common_count == 2


def test_deselecting_the_workflow_that_narrowed_the_sample_names_no_winner(claude):
    for name, title, body in (("a", 8, 2), ("b", 7, 9), ("short", 6, None), ("twin", 5, 5)):
        for index in range(6):
            paragraph = {"MC0": f"{name} {index} body [[score={body}]]"} if body else {}
            create_recorded_run(
                name, {"T0": f"{name} {index} [[score={title}]]"} | paragraph, f"p{index}", judge="local"
            )
    options = {"weights": dict.fromkeys(("concision", "seo", "repetition", "naturalness"), 0)}
    campaign = run_campaign("a", "b", "short", "twin", **options).campaign
    filtered_report = CampaignAnalysis(campaign, visible_workflows=["a", "b"])
    assert (filtered_report.winner, filtered_report.ranking.contenders) == (None, ["a", "b"])
    assert "now unticked" in findings.build_headline(filtered_report)
    assert "judged on other elements: 6" in findings.list_warnings(filtered_report)[0]
    assert run_campaign("a", "b", **options).winner == "b"
    assert CampaignAnalysis(campaign, visible_workflows=["a", "b", "short"]).winner == "a"


@pytest.mark.parametrize("blank", [{"T0": ""}, {}, {"price": 10}])
def test_an_output_without_text_is_a_failed_cell_for_a_judge_only(blank):
    import_references({"p0": {"T0": "A title", "price": 9}}, "golden")
    import_outputs(
        [
            WorkflowOutputs("a", {"p0": {"T0": "A title", "price": 9}}, "a"),
            WorkflowOutputs("b", {"p0": blank}, "b"),
        ]
    )
    with pytest.raises(CoverageGapError):
        queue_campaign("a", "b", criterion="judge", choice=GapChoice())
    failed = compute_coverage("a", "b", criterion="judge").iter_cells(CellState.FAILED)
    assert [workflow.name for workflow, *_ in failed] == ["b"]
    assert get_mean_scores(run_campaign("a", "b", criterion="reference", choice=GapChoice())) == {
        "a": 1,
        "b": 0,
    }
    assert not build_coverage_selection("", []).compute_coverage().gaps


def test_a_launched_run_that_leaves_no_text_stops_the_campaign_at_the_gate():
    create_runnable_workflows(b=build_replace_steps(""))
    Project.objects.update(content={"|MC0|": "barrel", "price": 10})
    assert run_queued_jobs(queue_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING)).is_paused_at_gate


@pytest.mark.parametrize(("stored", "judged"), [(None, [1, 3, 5, 7]), (["L+0", "L+1"], [0, 1])])
def test_a_campaign_samples_prose_across_the_page_unless_it_has_a_stored_sample(stored, judged):
    body = {f"L+{index}": f"This paragraph is about part {index} of the barrel." for index in range(1, 9)}
    create_recorded_run("a", {"L+0": "By A. Writer"} | body)
    campaign = queue_campaign("a")
    campaign.projects.update(sample=stored)
    run_queued_jobs()
    assert set(campaign.evaluations.values_list("element", flat=True)) == {f"L+{index}" for index in judged}
    assert campaign.projects.get().sample == [f"L+{index}" for index in judged]
