"""A study as one job: its runs, gaps, budget and retention holds."""

from datetime import timedelta

import pytest
from django.core import mail
from django.utils import timezone

from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.highlights import load_highlights
from evaluations.studies.plan import StudyOptions, plan_stored_study, plan_study
from evaluations.studies.selection import select_stored_runs
from evaluations.templatetags.studies import list_recorded_steps
from tests.runs import judge_versions, run_queued_jobs
from tests.studies.studies import (
    STEPS,
    TREES,
    build_config,
    build_page,
    build_tree_run,
    build_versions,
    queue_study,
    run_recorded_study,
)
from validations.domain.errors import InputError
from validations.intake.specs import ProjectSpec
from validations.jobs import control
from validations.models import Budget, Status, StepSummary, Validation, WeekArchive
from validations.runs import retention
from validations.steps.workflow import WorkflowSpec

pytestmark = pytest.mark.django_db

NEXT_YEAR = timezone.now() + timedelta(days=365)


def test_a_study_gives_each_step_a_verdict_and_keeps_its_worst_edits():
    study = run_recorded_study()

    assert study.status == Status.COMPLETED
    advice = {step.name: step.recommendation for step in StudyAnalysis(study).steps}
    assert advice == {"Trim": "keep", "SEO": "fix", "Terms": "drop"}
    assert study.to_fix == ["SEO"]
    assert len({highlight.project for highlight in load_highlights(study)[2].worst}) == 3


def test_the_highlights_do_not_depend_on_which_run_ended_first():
    runs = [build_tree_run(tree) for tree in TREES[:6]]

    forward, other = (load_highlights(run_recorded_study(order)) for order in (runs, runs[::-1]))

    assert (
        [highlight.project for highlight in forward[2].worst]
        == [highlight.project for highlight in other[2].worst]
        != []
    )
    assert (
        [highlight.project for highlight in forward[1].best]
        == [highlight.project for highlight in other[1].best]
        != []
    )


def test_many_runs_of_few_projects_give_no_verdict():
    report = StudyAnalysis(run_recorded_study([build_tree_run(tree) for tree in TREES[:3] * 3]))

    assert report.runs == 9
    assert {step.verdict for step in report.steps} == {"unclear"}


def test_a_failed_run_is_a_gap_for_every_step_until_it_is_resumed(claude):
    steps = [
        {"name": "Terms", "type": "replace", "rules": [{"find": "soil", "with": "ground"}]},
        {"name": "Style", "type": "rewrite", "prompt": "Polish it."},
    ]
    projects = [ProjectSpec(slug=tree, language="en", content=build_page(tree)) for tree in TREES[:3]]
    projects[0].content["|MC0|"] += " [[fault=too_long]]"
    plan = plan_study(WorkflowSpec(name="flow", steps=steps), projects, None, StudyOptions(judge="local"))

    study = run_queued_jobs(plan.create_job(None))

    report = StudyAnalysis(study)
    assert study.status == Status.PARTIAL
    assert [gap.project.slug for gap in report.gaps] == ["ash"]
    assert study.can_resume
    assert report.steps[0].changed == 2

    source = report.gaps[0].validation.versions.filter(position=1)
    source.update(content=build_page("ash"))
    control.resume_job(study)
    assert run_queued_jobs(study).status == Status.COMPLETED
    assert StudyAnalysis(study).steps[0].changed == 3


def test_a_truncated_recorded_run_is_a_gap_and_costs_nothing():
    study = run_recorded_study(
        [build_tree_run("ash"), build_tree_run("elm"), build_tree_run("oak", {"Trim": STEPS["Trim"]})]
    )

    assert [gap.project.slug for gap in StudyAnalysis(study).gaps] == ["oak"]
    assert not study.can_resume
    assert Validation.objects.count() == 2


def test_runs_of_different_workflows_are_named_and_never_pooled():
    with pytest.raises(InputError, match=r"different workflows(.|\n)*shrubs \(1\): oak"):
        queue_study([build_tree_run("ash"), build_tree_run("oak", name="shrubs"), build_tree_run("elm")])
    assert not Validation.objects.exists()


def test_one_budget_pauses_all_the_runs_and_resuming_pays_nothing_twice(claude):
    study = run_recorded_study(budget=0.1)

    assert study.status == Status.PAUSED
    assert 0 < claude.usd <= 0.1

    control.resume_job(study, budget=5)
    assert run_queued_jobs(study).status == Status.COMPLETED
    assert len(claude.billed) == 8 * 6 * 2
    assert StudyAnalysis(study).cost.usd == pytest.approx(claude.usd)


def test_the_teams_budget_covers_the_study_as_a_whole():
    Budget.objects.update_or_create(pk=1, defaults={"per_run": 3})

    assert queue_study().budget == 3


def test_cancelling_stops_every_run_and_resuming_starts_them_again():
    study = queue_study([build_tree_run("ash"), build_tree_run("elm")])

    control.cancel_job(study)
    assert {run.status for run in study.get_runs()} == {Status.CANCELLED}

    control.resume_job(study)
    assert run_queued_jobs(study).status == Status.COMPLETED


def test_a_study_holds_its_runs_and_their_metrics_outlive_them():
    study = run_recorded_study([build_tree_run("ash"), build_tree_run("elm")])
    assert retention.purge_expired_runs(NEXT_YEAR) == 0

    control.delete_job(study)

    assert retention.purge_expired_runs(NEXT_YEAR) == 2
    assert (
        StepSummary.objects.filter(name="SEO", worse=2, usd=0.02, seconds=4).count() == 1
    )  # the latest run's
    assert WeekArchive.objects.exists()
    assert [step.name for step in list_recorded_steps(study.workflow)] == list(STEPS)


def test_stored_runs_are_reused_unless_their_edits_were_never_judged():
    judged_run, unjudged_run = (
        judge_versions(build_versions(tree), config=build_config(tree), preset="edits") for tree in TREES[:2]
    )
    unjudged_run.readings.all().delete()
    StepSummary.objects.filter(run=unjudged_run.uuid).delete()

    study = run_queued_jobs(
        plan_stored_study(select_stored_runs(judged_run.workflow), StudyOptions()).create_job(None)
    )

    assert judged_run in study.get_runs()
    assert study.children.count() == 1
    assert StudyAnalysis(study).steps[1].tally.worse == 4


def test_a_study_whose_runs_all_fail_gives_their_reason(claude, settings):
    study = queue_study([build_tree_run("ash"), build_tree_run("elm")])
    settings.ANTHROPIC_API_KEY = ""

    assert run_queued_jobs(study).status == Status.FAILED
    assert study.load_subclass_instance().reason == "no_key"


def test_one_email_tells_of_the_whole_study(member):
    run_recorded_study(owner=member, notify=True)

    [message] = mail.outbox
    assert "Fix “SEO”." in message.body
