"""Estimates a stopped variant's remaining work, excluding the completion of replays that it already launched."""

from evaluations.models import Trial, Variant
from evaluations.runs.head_to_head import estimate_head_to_head
from evaluations.runs.prices import estimate_from_sample
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.variants.changes import WorkflowOutline, count_shared_versions
from evaluations.studies.variants.launch import VariantPlan
from evaluations.studies.variants.replays import get_final_version
from evaluations.studies.variants.suggestion import build_suggestion_request
from validations.models import Validation, Version
from validations.runs.estimate import Estimate, predict_final_content
from validations.steps.workflow import parse_steps


def estimate_variant_remainder(variant: Variant) -> Estimate:
    trials = list(variant.trials.order_by("pk"))
    launched = [trial for trial in trials if trial.challenger_id]
    to_launch = [trial for trial in trials if not trial.challenger_id]

    def estimate_comparison(trial: Trial) -> Estimate:
        assert trial.challenger
        version_pair = (get_final_version(trial.baseline), _predict_final_version(trial.challenger))
        return estimate_head_to_head([version_pair], variant.baseline.judge, use_run_criteria=True)

    needs_plan = to_launch or variant.is_suggestion_only
    launch_estimate = _build_remaining_plan(variant, to_launch).estimate if needs_plan else Estimate()
    return launch_estimate + estimate_from_sample(launched, estimate_comparison)


def _build_remaining_plan(variant: Variant, trials: list[Trial]) -> VariantPlan:
    study = variant.baseline
    if variant.steps is not None:
        reused_count = count_shared_versions(parse_steps(study.workflow.steps), parse_steps(variant.steps))
        return VariantPlan(variant, trials, variant.steps, reused_count)
    outline, name = WorkflowOutline(StudyAnalysis(study)), variant.change["step"]
    request = build_suggestion_request(study, outline, name, variant.written_from, variant.reader_language)
    return VariantPlan(variant, trials, outline.stored, outline.get_position(name), request)


def _predict_final_version(run: Validation) -> Version:
    """Return the final version of `run`, or a placeholder if it stopped before its last step."""
    versions = list(run.versions.all())
    if len(versions) == run.version_count:
        return versions[-1]
    return Version(validation=run, content=predict_final_content(run, versions))
