"""Executes a variant: obtains its prompt, replays the runs, then judges the final versions as blind pairs."""

from django.db.models import QuerySet
from django.utils import translation

from evaluations.models import Study, Trial, Variant
from evaluations.runs.head_to_head import VersionPair, judge_head_to_head
from evaluations.runs.waits import await_runs, build_failure, pause_if_child_paused
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.variants.analysis import VariantAnalysis, build_trial_columns
from evaluations.studies.variants.changes import WorkflowOutline, count_shared_versions
from evaluations.studies.variants.comparison import OutputComparison, can_judge_pair
from evaluations.studies.variants.estimate import estimate_variant_remainder
from evaluations.studies.variants.launch import next_try_number
from evaluations.studies.variants.replays import get_final_version, plan_replay
from evaluations.studies.variants.suggestion import PromptSuggester
from validations.jobs.lease import JobStopped, Lease
from validations.judging.edits import load_edit_judgments
from validations.models import Hold, Reason, Status, Validation
from validations.runs.launch import launch_run
from validations.steps.workflow import parse_steps


def run_variant(lease: Lease[Variant]) -> Status:
    variant = lease.job
    if not variant.rival_id:
        with translation.override(variant.reader_language):
            if variant.steps is None:
                PromptSuggester(lease, WorkflowOutline(StudyAnalysis(variant.baseline))).suggest_prompt()
            _launch_replays(lease)
        await_runs(
            lease, Validation.with_replays.filter(parent=variant), lambda: estimate_variant_remainder(variant)
        )
        pause_if_child_paused(variant)
    _compare_trials(lease, variant.trials.filter(challenger__status__in=(Status.COMPLETED, Status.PARTIAL)))
    return _conclude_variant(lease)


def _launch_replays(lease: Lease[Variant]) -> None:
    variant = lease.job
    reused_count = count_shared_versions(
        parse_steps(variant.baseline.workflow.steps), parse_steps(variant.steps)
    )
    for trial in variant.trials.filter(challenger=None).order_by("pk"):
        lease.check_active()
        plan = plan_replay(trial.baseline, variant.steps or [], reused_count)
        with lease.write_transaction():
            trial.challenger = launch_run(plan, variant.owner, parent=variant)
            trial.save(update_fields=["challenger"])
            Hold.objects.create(validation=trial.challenger, reason=Hold.Why.STUDY, holder=variant)


def _compare_trials(lease: Lease[Variant], trials: QuerySet[Trial]) -> None:
    judge = lease.job.baseline.judge
    pairs_by_trial: dict[int, VersionPair] = {
        trial.pk: (get_final_version(trial.baseline), get_final_version(trial.challenger))
        for trial in trials.select_related("baseline", "challenger")
        if trial.challenger
    }
    judgeable_pairs = [
        version_pair for version_pair in pairs_by_trial.values() if can_judge_pair(judge, *version_pair)
    ]
    judge_head_to_head(lease, judgeable_pairs, judge, use_run_criteria=True)
    judgments = load_edit_judgments(lease.job)
    for pk, (first, second) in pairs_by_trial.items():
        lease.check_active()
        result = build_trial_columns(
            OutputComparison(first.validation, second.validation, judgments[first.pk, second.pk])
        )
        with lease.write_transaction():
            Trial.objects.filter(pk=pk).update(**result)


def _conclude_variant(lease: Lease[Variant]) -> Status:
    variant = lease.job
    analysis = VariantAnalysis(variant)
    if not analysis.results:
        raise build_failure(Validation.with_replays.filter(parent=variant))
    with lease.write_transaction():
        # Two variants that end together must not take the same number.
        list(
            Study.objects.filter(pk=variant.baseline_id)
            .select_for_update(of=["self"], no_key=True)
            .values("judge")
        )
        runs = Validation.objects.filter(pk__in=variant.trials.values("baseline"))
        variant.try_number = variant.try_number or next_try_number(runs)
        Variant.objects.filter(pk=variant.pk).update(try_number=variant.try_number, outcome=analysis.outcome)
    if analysis.gaps or analysis.unread or variant.children.filter(status=Status.PARTIAL).exists():
        raise JobStopped(Status.PARTIAL, Reason.GAPS)
    return Status.COMPLETED
