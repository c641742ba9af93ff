"""Validates a request for a variant and builds its plan. Nothing is stored or spent here."""

from collections.abc import Sequence
from itertools import permutations

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from evaluations.models import Study, Trial, Variant
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.variants import suggestion
from evaluations.studies.variants.changes import VariantChange, WorkflowOutline, count_shared_versions
from evaluations.studies.variants.launch import VariantPlan
from evaluations.studies.variants.replays import get_final_version, get_latest_counted_runs
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.judging.judges import get_judge
from validations.llm.request import Request
from validations.models import Budget, Validation
from validations.runs.plan import check_models
from validations.steps.workflow import get_first_position, list_step_models, parse_steps


def plan_variant(
    study: Study, change: VariantChange, *, budget: float | None = None, held_out: Sequence[str] = ()
) -> VariantPlan:
    """`held_out` has the slugs of projects to exclude, beside those that a similar prompt was suggested from."""
    _check_concluded(study)
    analysis = StudyAnalysis(study)
    outline = WorkflowOutline(analysis)
    change = outline.resolve_change(change)
    variant = _build_variant(study, budget, change=change.model_dump(exclude_defaults=True))
    if change.suggest:
        request = _plan_suggestion(variant, analysis, outline, change.step)
        steps, reused_count = outline.stored, outline.get_position(change.step)
    else:
        request = None
        steps = variant.steps = outline.apply_change(change)
        reused_count = count_shared_versions(outline.steps, parse_steps(steps))
        variant.written_from = sorted({*held_out, *suggestion.find_source_projects(steps, study)})
    runs = list(get_latest_counted_runs(study).exclude(project__slug__in=variant.written_from))
    if not runs:
        raise InputError(
            _("This prompt was suggested from all these projects, so none is left to try it on.")
        )
    _check_steps(study, runs[0], steps, reused_count, variant.budget)
    trials = [Trial(variant=variant, project=run.project, baseline=run) for run in runs]
    return VariantPlan(variant, trials if change.trial else [], steps, reused_count, request)


def plan_suggestion_trial(
    source: Variant, change: VariantChange, *, budget: float | None = None
) -> VariantPlan:
    """Plan the trial of the prompt that `source` suggested, or of `change.prompt`, an edit of it.

    The projects that `source` was written from stay excluded, whatever the size of the edit.
    """
    step, prompt = source.change["step"], change.prompt or source.suggested_prompt
    if change.kinds not in ([], ["prompt"]):
        raise InputError(_("The only change that goes with a suggestion is an edited prompt."))
    change = change.model_copy(update={"step": change.step or step, "prompt": prompt})
    plan = plan_variant(source.baseline, change, budget=budget, held_out=source.written_from)
    if plan.variant.change["step"] != step:
        raise InputError(
            _("This prompt was suggested for “%(name)s”, not for another step.") % {"name": step}
        )
    if prompt == source.suggested_prompt:
        plan.variant.change["suggest"], plan.variant.rationale = True, source.rationale
    return plan


def plan_comparison(study: Study, rival: Study, *, budget: float | None = None) -> VariantPlan:
    """Return a plan that compares `rival`, as the variant, with `study`, whose judge is used."""
    _check_concluded(study)
    _check_concluded(rival)
    variant = _build_variant(study, budget, rival=rival)
    for newer, older in permutations([study, rival]):
        variant.written_from += suggestion.find_source_projects(newer.workflow.steps or [], older)
    rival_runs = {run.project_id: run for run in get_latest_counted_runs(rival)}
    trials = [
        Trial(variant=variant, project=run.project, baseline=run, challenger=rival_runs[run.project_id])
        for run in get_latest_counted_runs(study).exclude(project__slug__in=variant.written_from)
        if run.project_id in rival_runs
    ]
    if not trials:
        raise InputError(_("These two studies have no project in common."))
    if all(trial.baseline == trial.challenger for trial in trials):
        raise InputError(_("These two studies read the same runs. Choose another."))
    return VariantPlan(variant, trials)


def _build_variant(study: Study, budget: float | None, **fields: object) -> Variant:
    """Return an unsaved variant. `budget` covers all its replays; the team's default would otherwise apply to each."""
    budget = Budget.get_current().per_run if budget is None else budget
    check_models(get_judge(study.judge).models, budget)
    return Variant(baseline=study, budget=budget, reader_language=get_language() or "en", **fields)


def _plan_suggestion(
    variant: Variant, analysis: StudyAnalysis, outline: WorkflowOutline, name: str
) -> Request:
    study = variant.baseline
    if outline.get_writing_step(name).writes_first_version:
        raise InputError(_("“%(name)s” made no edit to learn from.") % {"name": name})
    if not outline.get_writing_step(name).prompt:
        raise InputError(
            _(
                "“%(name)s” has no prompt to improve. Give it one in the workflow, or try a prompt of your own."
            )
            % {"name": name}
        )
    if not analysis.judge.is_llm:
        raise InputError(
            _(
                "The local judge is not an LLM, so it cannot suggest a prompt. "
                "Study these runs with an LLM judge, or try a prompt of your own."
            )
        )
    step = next(study_step for study_step in analysis.steps if study_step.name == name)
    variant.written_from = suggestion.select_source_projects(step)
    return suggestion.build_suggestion_request(
        study, outline, name, variant.written_from, variant.reader_language
    )


def _check_steps(
    study: Study, run: Validation, stored: list[Json], reused_count: int, budget: float | None
) -> None:
    """Validate the steps to replay against `run` only. A project whose content does not suit them becomes a gap."""
    steps = parse_steps(stored)
    replayed_steps = steps[reused_count - get_first_position(steps) :] if steps else []
    check_models(list_step_models(replayed_steps), budget)
    content = get_final_version(run).content
    for step in replayed_steps:
        step.check_runnable(content, project=run.project.slug, location=f"{study}, {step.name or step.type}")


def _check_concluded(study: Study) -> None:
    if not study.is_concluded:
        raise InputError(_("The study of “%(workflow)s” has no result yet.") % {"workflow": study})
