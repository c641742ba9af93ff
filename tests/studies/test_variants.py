"""Variants: what they replay, what they cost, how their outputs are compared, and what they leave unchanged."""

from datetime import timedelta

import pytest
from django.utils import timezone

from evaluations.campaigns.coverage import get_latest_runs as campaign_runs
from evaluations.models import Variant
from evaluations.studies.plan import StudyOptions, plan_stored_study, plan_study
from evaluations.studies.selection import select_stored_runs
from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.plan import plan_comparison, plan_variant
from tests.runs import run_queued_jobs
from tests.studies.studies import (
    STEPS,
    TREES,
    build_config,
    build_tree_run,
    build_versions,
    run_recorded_study,
)
from tests.studies.variants import (
    RULE_STEPS,
    build_marked_page,
    build_prompt,
    build_replace_step,
    build_rewrite_step,
    build_variant_report,
    queue_workflow_study,
    run_claude_study,
    try_variant,
)
from validations.domain.errors import InputError
from validations.intake.recorded import build_recorded_run
from validations.intake.specs import ProjectSpec
from validations.jobs import control
from validations.models import Reading, Status, StepSummary, Validation, Workflow
from validations.runs import retention
from validations.runs.plan import plan_rerun
from validations.steps.workflow import WorkflowSpec

pytestmark = pytest.mark.django_db

NEXT_YEAR = timezone.now() + timedelta(days=365)
DEGRADING_STEP = build_rewrite_step("Style", "[[score=6]]", "[[score=3]]")
TWO_TREES = TREES[:2]


def test_skipping_a_harmful_step_is_better_and_skipping_a_helpful_one_is_worse():
    study = run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TREES))

    assert build_variant_report(try_variant(study, step="seo", skip=True))["verdict"] == "improved"
    assert build_variant_report(try_variant(study, step="Trim", skip=True))["verdict"] == "degraded"
    assert build_variant_report(try_variant(study, step="Terms", skip=True))["verdict"] == "unclear"


@pytest.mark.parametrize(
    ("change", "order"),
    [
        ({"step": "Trim", "after": "Terms"}, ["SEO", "Terms", "Trim"]),
        ({"step": "Terms", "after": "Trim"}, ["Trim", "Terms", "SEO"]),
        ({"step": "Terms", "before": "Trim"}, ["Terms", "Trim", "SEO"]),
    ],
)
def test_a_moved_step_runs_at_its_new_position(change, order):
    variant = try_variant(run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TWO_TREES)), **change)

    replay = variant.trials.first().challenger
    assert [version.name for version in replay.versions.exclude(name="")] == order
    assert build_variant_report(variant)["verdict"] == "unchanged"


def test_a_free_variant_counts_the_edits_that_it_will_judge():
    study = run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TWO_TREES))
    plan = plan_variant(study, VariantChange(step="SEO", skip=True))
    expected, judgment_count_before = plan.estimate, Reading.objects.count()

    run_queued_jobs(plan.create_job(None))

    assert (
        (expected.calls, 2 * expected.edits) == (0, Reading.objects.count() - judgment_count_before) != (0, 0)
    )


def test_the_draft_and_its_judgments_are_not_paid_for_again(claude):
    steps = [
        {"name": "Draft", "type": "generate", "outline": ["|MC0|"]},
        build_rewrite_step("Tone", "Draft", "Tone"),
    ]
    study = run_claude_study([*steps, build_rewrite_step("Style", "Tone", "Style")], trees=TWO_TREES)
    billed_count_before = len(claude.billed)
    plan = plan_variant(study, VariantChange(step="Style", prompt=build_prompt("Tone", "Flair")))
    expected = plan.estimate.calls

    variant = run_queued_jobs(plan.create_job(None))

    for trial in variant.trials.all():
        first_two = [
            [v.content for v in run.versions.all()[:2]] for run in (trial.baseline, trial.challenger)
        ]
        assert first_two[0] == first_two[1]
    billed_requests = claude.billed[billed_count_before:]
    assert [body["system"].endswith("Flair>>") for body in billed_requests if "<<" in body["system"]] == [
        True,
        True,
    ]
    assert build_variant_report(variant)["cost"]["calls"] == len(billed_requests) <= expected
    assert build_variant_report(variant)["cost"]["reused"] >= 2 * len(TWO_TREES)


def test_skipping_the_last_step_needs_no_call_and_shows_what_it_saves(claude):
    study = run_claude_study([DEGRADING_STEP])

    report = build_variant_report(try_variant(study, step="Style", skip=True))

    assert report["verdict"] == "improved"
    assert report["cost"]["calls"] == 0
    assert report["usd"]["variant"] == 0
    assert report["usd"]["change"] < 0


@pytest.mark.parametrize(
    "invention",
    ["[[fact=prize]]", "It costs $49 and comes with a 12-year guarantee."],
    ids=["judge", "free check"],
)
def test_dropping_an_invention_is_better_even_if_the_judge_prefers_it(claude, invention):
    inventing_step = build_rewrite_step("SEO", "[[score=6]]", f"{invention} [[score=9]]")
    study = run_claude_study([inventing_step, build_replace_step("Terms", "the", "your")])

    report = build_variant_report(try_variant(study, step="SEO", skip=True))

    assert report["verdict"] == "improved"
    assert report["alerted"] == {"study": 8, "variant": 0, "change": -8}


@pytest.mark.parametrize(("may", "verdict"), [([], "degraded"), (["shorten"], "unclear")])
def test_saying_less_is_never_better_even_if_the_judge_prefers_it(claude, may, verdict):
    study = run_claude_study([build_rewrite_step("Style", "the", "your", may=may)])

    report = build_variant_report(
        try_variant(study, step="Style", prompt=build_prompt("[[fact=water]] [[score=6]]", "[[score=9]]"))
    )

    assert report["verdict"] == verdict
    assert not report["negligible"]


def test_a_harm_that_a_later_step_took_back_is_not_held_against_the_study(claude):
    steps = [
        build_rewrite_step("SEO", "[[score=6]]", "[[fact=prize]] It costs $49. [[score=6]]"),
        build_rewrite_step("Check", "[[fact=prize]] It costs $49. ", ""),
        build_rewrite_step("Style", "[[score=6]]", "[[score=9]]"),
    ]
    study = run_claude_study(steps)
    rival = run_claude_study([build_rewrite_step("Style", "the", "your")])

    assert (
        build_variant_report(run_queued_jobs(plan_comparison(study, rival).create_job(None)))["verdict"]
        == "degraded"
    )


def test_a_judge_that_favours_the_first_text_decides_nothing(claude):
    study = run_claude_study([build_rewrite_step("Style", "the", "your")])
    claude.position_bias = 3

    report = build_variant_report(try_variant(study, step="Style", prompt=build_prompt("the", "each")))

    assert report["effect"] == 0


def test_a_failed_replay_is_a_gap_until_it_is_resumed(claude):
    study = run_claude_study([DEGRADING_STEP], trees=TREES[:3])
    claude.next_faults = ["too_long"]

    variant = try_variant(study, step="Style", model="claude-haiku-5-5")

    report = build_variant_report(variant)
    assert report["status"] == "partial"
    assert report["projects"] == 2
    assert len(report["gaps"]) == 1
    assert report["gaps"][0]["project"] in report["warnings"][0]
    control.resume_job(variant)
    resumed = build_variant_report(run_queued_jobs(variant))
    assert resumed["projects"] == 3
    assert resumed["tries"] == 1


def test_one_budget_pauses_all_its_replays(claude):
    study = run_claude_study([DEGRADING_STEP], trees=TWO_TREES)
    billed_count_before = len(claude.billed)

    variant = try_variant(study, step="Style", prompt=build_prompt("the", "your"), budget=0.0001)

    assert variant.status == Status.PAUSED
    assert len(claude.billed) == billed_count_before
    control.resume_job(variant, budget=5)
    assert run_queued_jobs(variant).status == Status.COMPLETED


def test_replays_are_excluded_from_the_workflows_runs(portal, api):
    study = run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TWO_TREES))
    study_run_uuids = set(study.get_runs().values_list("uuid", flat=True))

    replay = try_variant(study, step="SEO", skip=True).trials.first().challenger

    assert Workflow.objects.count() == 1
    campaign_run_ids = {campaign_run.validation for campaign_run in campaign_runs([study.workflow]).values()}
    assert campaign_run_ids == {run.pk for run in study.get_runs()}
    assert {run.uuid for run in select_stored_runs(study.workflow)} == study_run_uuids
    assert set(StepSummary.objects.values_list("run", flat=True)) == study_run_uuids
    assert api.get("/api/validations").json()["count"] == len(study_run_uuids)
    assert str(replay.uuid) not in portal.get("/validations/").text
    assert "This run replays a variant" in portal.get(replay.get_absolute_url()).text
    with pytest.raises(InputError, match="replays a variant"):
        plan_rerun(replay)


def test_it_holds_its_runs_until_its_study_is_deleted():
    study = run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TWO_TREES))
    try_variant(study, step="SEO", skip=True)

    assert retention.purge_expired_runs(NEXT_YEAR) == 0
    control.delete_job(study)
    assert not Variant.objects.exists()
    retention.purge_expired_runs(NEXT_YEAR)
    assert not Validation.with_replays.exists()


def test_tries_are_counted_across_studies_of_the_same_runs():
    study = run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TWO_TREES))
    first = try_variant(study, step="SEO", skip=True)
    second_study = run_queued_jobs(
        plan_stored_study(select_stored_runs(study.workflow), StudyOptions()).create_job(None)
    )

    second = try_variant(second_study, step="Trim", skip=True)

    assert build_variant_report(second)["tries"] == 2
    assert build_variant_report(first.load_subclass_instance())["tries"] == 1


def test_two_recorded_studies_are_compared_on_their_common_projects():
    fixed = {name: step for name, step in STEPS.items() if name != "SEO"}
    before, after = (
        run_recorded_study([build_tree_run(tree) for tree in TREES[:10]]),
        run_recorded_study([build_tree_run(t, fixed) for t in TREES[1:]]),
    )

    report = build_variant_report(run_queued_jobs(plan_comparison(before, after).create_job(None)))

    assert report["verdict"] == "improved"
    assert report["projects"] == 9
    assert report["usd"]["change"] == -0.02
    assert report["seconds"]["change"] == -4
    assert "ash, rowan, willow" in report["warnings"][0]
    with pytest.raises(InputError, match="compare the two studies"):
        plan_variant(before, VariantChange(step="SEO", skip=True))
    with pytest.raises(InputError, match="the same runs"):
        plan_comparison(before, before)


def test_a_change_that_cannot_be_tried_is_refused_with_its_cause(claude):
    steps = [
        {"name": "Draft", "type": "generate"},
        DEGRADING_STEP,
        build_replace_step("Terms", "the", "your"),
    ]
    study = run_claude_study(steps, trees=TREES[:1], page=build_marked_page, judge="local")
    invalid_changes = [
        ("Its steps are: Draft, Style, Terms", {"step": "Stile", "skip": True}),
        ("Choose one change", {"step": "Style"}),
        ("Choose one change", {"step": "Style", "skip": True, "prompt": "Shorter."}),
        ("cannot be skipped or moved", {"step": "Draft", "skip": True}),
        ("Move it to the top", {"step": "Style", "before": "Draft"}),
        ("changes nothing", {"step": "Style", "after": "Draft"}),
        ("changes nothing", {"step": "Style", "prompt": DEGRADING_STEP["prompt"]}),
        ("has no prompt", {"step": "Terms", "prompt": "Shorter."}),
        ("has no prompt", {"step": "Terms", "suggest": True}),
        ("local judge is not an LLM", {"step": "Style", "suggest": True}),
        ("OPENAI_API_KEY", {"step": "Style", "model": "openai:gpt-6-luna"}),
    ]

    for message, change in invalid_changes:
        with pytest.raises(InputError, match=message):
            plan_variant(study, VariantChange(**change))


def test_the_price_counts_what_a_rule_does_to_a_text_that_is_yet_to_be_rewritten(claude):
    study = run_claude_study([DEGRADING_STEP, build_replace_step("Terms", "the", "your")], trees=TWO_TREES)
    plan = plan_variant(study, VariantChange(step="Style", prompt=build_prompt("[[score=6]]", "[[score=8]]")))
    expected = plan.estimate.calls

    assert build_variant_report(run_queued_jobs(plan.create_job(None)))["cost"]["calls"] == expected


def test_a_removed_element_is_held_against_the_side_that_removed_it():
    def build_run_with_emptied_element(tree):
        versions = build_versions(tree, {"Terms": STEPS["Terms"]})
        versions["v1.1"]["|MC+1|"] = ""
        return build_recorded_run(versions, build_config(tree, ["Terms"]))

    complete_study = run_recorded_study([build_tree_run(tree, {"Terms": STEPS["Terms"]}) for tree in TREES])
    emptied_study = run_recorded_study([build_run_with_emptied_element(tree) for tree in TREES])

    assert (
        build_variant_report(
            run_queued_jobs(plan_comparison(complete_study, emptied_study).create_job(None))
        )["verdict"]
        == "degraded"
    )
    assert (
        build_variant_report(
            run_queued_jobs(plan_comparison(emptied_study, complete_study).create_job(None))
        )["verdict"]
        == "improved"
    )


def test_agreement_with_a_reference_decides_a_project():
    spec = WorkflowSpec(name="invoices", steps=[build_replace_step("Tidy", "Lyon", "Lyons")])
    answer = {"town": "Lyon", "item": "Compost bin"}
    project = ProjectSpec(slug="invoice", language="en", content=answer, reference=answer)
    study = run_queued_jobs(plan_study(spec, [project], None, StudyOptions()).create_job(None))

    assert build_variant_report(try_variant(study, step="Tidy", skip=True))["helped"] == 1
