"""Validates a request for a study and builds its plan. Nothing is stored or spent here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Literal
from uuid import UUID

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from evaluations.studies.launch import StudyPlan
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.roles import SIDE_ROLES, Role
from validations.intake.recorded import RecordedRun
from validations.intake.recorded.lineage import infer_roles
from validations.intake.recorded.run_loaders import MAX_RUNS
from validations.intake.specs import ProjectSpec
from validations.judging.judges import get_default_judge_name, get_judge
from validations.models import Project, Status, StepSummary, Validation, Version, Workflow
from validations.rendering.numbers import format_names
from validations.runs.plan import RunOptions, RunPlan, plan_recorded_run, plan_rejudging, plan_run
from validations.runs.roles import load_corrections, relink_stored_runs
from validations.steps.workflow import FINAL_LABEL, WorkflowSpec, parse_steps

StepSequence = tuple[tuple[str, str], ...]  # the name and the role of each step that ran, in order

# If more than this share of the runs end on a step, the steps after it are optional.
MAX_TRUNCATED_SHARE = 0.25


class StudyOptions(RunOptions):
    """The options of a study. `budget` covers all its runs together."""

    preset: Literal["standard", "economy", "full", "edits"] = "edits"


def plan_study(
    workflow: Workflow | WorkflowSpec,
    projects: Sequence[Project | ProjectSpec],
    personality: Json,
    options: RunOptions,
) -> StudyPlan:
    """Return a plan that runs `workflow` on each of `projects`."""
    _check_run_count(len(projects))
    options = _resolve_judge(options)
    planners = [
        (project.slug, partial(plan_run, workflow, project, personality, _build_run_options(options)))
        for project in projects
    ]
    runs = _build_plans(planners)
    names = [step.name or step.type for step in parse_steps(runs[0].validation.steps)]
    return StudyPlan(workflow, options, names, runs)


def plan_recorded_study(runs: Sequence[RecordedRun], personality: Json, options: RunOptions) -> StudyPlan:
    _check_run_count(len(runs))
    _check_same_workflow([(run.project, run.name) for run in runs])
    options = _resolve_judge(options)
    roles = infer_roles(runs, load_corrections(runs[0].name))
    plans = _build_plans(
        [
            (run.project, partial(plan_recorded_run, run, personality, _build_run_options(options), roles))
            for run in runs
        ]
    )
    sequences = [_list_steps((row.label, row.name, row.role) for row in plan.versions) for plan in plans]
    truncated = _find_truncated(sequences)
    complete_runs = [plan for plan, steps in zip(plans, sequences, strict=True) if steps not in truncated]
    unfinished = [plan for plan, steps in zip(plans, sequences, strict=True) if steps in truncated]
    return StudyPlan(runs[0].name, options, _list_names(sequences), complete_runs, [], unfinished)


def plan_stored_study(runs: QuerySet[Validation], options: RunOptions) -> StudyPlan:
    """Return a plan for stored `runs`. Those already judged under `options` are reused; the others are judged
    again.
    """
    _check_run_count(runs.count())
    run_list = list(
        runs.select_related("workflow", "project").defer("project__content", "project__reference")
    )
    _check_same_workflow([(run.project.slug, run.workflow) for run in run_list])
    steps = _load_step_sequences(runs)
    complete_runs = [run for run in run_list if run.pk in steps]
    relinked = relink_stored_runs(runs, load_corrections(run_list[0].workflow.name))
    summarised = set(StepSummary.objects.filter(run__in=runs.values("uuid")).values_list("run", flat=True))
    judges = Counter(
        run.judge for run in run_list if run.judge and (run.uuid in summarised or run.is_unfinished)
    )
    options = _resolve_criteria(_resolve_judge(options, judges), complete_runs)
    expected_keys = get_pairwise_criterion_keys(options)
    outdated_reference_ids = _find_runs_with_outdated_reference(runs)
    runs_to_judge = {
        run.pk: run
        for run in complete_runs
        if not _is_judged(run, options.judge, run.uuid in summarised)
        or run.pairwise_criterion_keys != expected_keys
        or run.pk in outdated_reference_ids
        or run.pk in relinked
        or (options.match and run.match != options.match.model_dump(exclude_defaults=True))
    }
    planners = [
        (
            run.project.slug,
            partial(plan_rejudging, run, _build_run_options(options), relinked.get(pk)),
        )
        for pk, run in runs_to_judge.items()
    ]
    stored = [run for run in run_list if run.pk not in runs_to_judge]
    return StudyPlan(
        run_list[0].workflow, options, _list_names(list(steps.values())), _build_plans(planners), stored
    )


def _find_runs_with_outdated_reference(runs: QuerySet[Validation]) -> set[int]:
    """Return the ids of the recorded `runs` whose project's reference was added or changed after they were judged."""
    recorded = runs.filter(steps=[], project__reference__isnull=False)
    current = recorded.filter(reference=F("project__reference"))
    return set(recorded.values_list("pk", flat=True)) - set(current.values_list("pk", flat=True))


def find_runs(uuids: Sequence[UUID]) -> QuerySet[Validation]:
    _check_run_count(len(uuids))
    runs = Validation.objects.filter(uuid__in=uuids)
    if missing := {*uuids} - {*runs.values_list("uuid", flat=True)}:
        message = _("These runs do not exist, or were purged: %(runs)s.")
        raise InputError(message % {"runs": format_names(sorted(map(str, missing)))})
    return runs


def find_any_workflow(reference: str) -> Workflow:
    """Return the workflow that `reference` names, which may be external. Raise InputError if there is none."""
    if workflow := Workflow.objects.named(reference):
        return workflow
    raise InputError(_("There is no workflow named “%(name)s”.") % {"name": reference})


def _is_judged(run: Validation, judge: str, is_summarised: bool) -> bool:
    """Return True if `judge` has judged the edits of `run`, or is judging them."""
    if run.judge != judge:
        return False
    is_current_revision = run.judge_revision == get_judge(judge).revision
    return run.is_active or (run.status == Status.COMPLETED and is_summarised and is_current_revision)


def _resolve_judge(options: RunOptions, judge_counts: Counter[str] | None = None) -> RunOptions:
    """Return `options` with a judge: the requested one, else the most frequent in `judge_counts`, else the default."""
    most_frequent = judge_counts.most_common(1)[0][0] if judge_counts else ""
    return options.model_copy(update={"judge": options.judge or most_frequent or get_default_judge_name()})


def _resolve_criteria(options: RunOptions, runs: Sequence[Validation]) -> RunOptions:
    """Return `options` with the requested criteria, or else those on which most of `runs` were judged."""
    criteria_counts = Counter(run.pairwise_criterion_keys for run in runs if run.judge == options.judge)
    if (
        options.has_custom_criteria
        or not criteria_counts
        or not (most_frequent := criteria_counts.most_common(1)[0][0])
    ):
        return options
    return options.model_copy(update={"criteria_set": "none", "criteria": list(most_frequent)})


def get_pairwise_criterion_keys(options: RunOptions) -> tuple[str, ...]:
    """Return the keys of the criteria on which a run's edits would be judged under `options`."""
    return Validation(
        grounds=options.build_pairwise_criteria(options.build_rubrics("en", options.judge))
    ).pairwise_criterion_keys


def _build_run_options(options: RunOptions) -> RunOptions:
    """Return `options` without notification, since the study sends a single e-mail."""
    return options.model_copy(update={"notify": False})


def _check_run_count(count: int) -> None:
    if not count:
        raise InputError(_("There is no run to study."))
    if count > MAX_RUNS:
        raise InputError(_("There are more than %(limit)d runs. Give fewer at a time.") % {"limit": MAX_RUNS})


def _build_plans(planners: Sequence[tuple[str, Callable[[], RunPlan]]]) -> list[RunPlan]:
    """Call each of `planners`. Raise one InputError that lists every project that cannot run."""
    plans, slugs_by_error = [], defaultdict(list)
    for slug, planner in planners:
        try:
            plans.append(planner())
        except InputError as error:
            slugs_by_error[str(error)].append(slug)
    if slugs_by_error:
        lines = [
            message
            if len(slugs) == len(planners) or slugs[0] in message
            else f"{format_names(slugs)}: {message}"
            for message, slugs in slugs_by_error.items()
        ]
        raise InputError("\n".join(lines[:20]))
    return plans


def _load_step_sequences(runs: QuerySet[Validation]) -> dict[int, StepSequence]:
    """Return the step sequence, by run id, of each of `runs` that has all its versions."""
    versions = defaultdict(list)
    rows = Version.objects.filter(validation__in=runs.values("pk"))
    for run, label, name, role in rows.values_list("validation", "label", "name", "role"):
        versions[run].append((label, name, role))
    counts = dict(runs.values_list("pk", "version_count"))
    return {run: _list_steps(rows) for run, rows in versions.items() if len(rows) == counts[run]}


def _list_steps(versions: Iterable[tuple[str, str, str]]) -> StepSequence:
    """`versions` has each version's label, name and role. An unnamed final version is not a step of its own."""
    return tuple(
        (name or label, role) for label, name, role in versions if role and (name or label != FINAL_LABEL)
    )


def _list_names(sequences: Sequence[StepSequence]) -> list[str]:
    """Return each step name once, in the order of the longest run."""
    longest_first = sorted(sequences, key=len, reverse=True)
    return list(dict.fromkeys(name for steps in longest_first for name, _role in steps))


def _find_truncated(sequences: Sequence[StepSequence]) -> set[StepSequence]:
    """Return the truncated `sequences`: those that stop before a step on which other runs end."""
    endings = Counter(steps[-1][0] for steps in sequences if steps)
    max_count = max(1, MAX_TRUNCATED_SHARE * len(sequences))
    distinct = {steps: [name for name, _role in steps] for steps in sequences}
    truncated = set()
    for steps, names in distinct.items():
        roles = {role for _name, role in steps}
        # A critique or a router that follows the content may end the run.
        if not roles <= SIDE_ROLES and (steps[-1][1] == Role.AUXILIARY or endings[names[-1]] > max_count):
            continue
        later_endings = {
            other[-1]
            for other in distinct.values()
            if other and other[-1] not in names and {*names} <= {*other}
        }
        if sum(endings[name] for name in later_endings) >= max(1, endings[names[-1]] if names else 0) or (
            later_endings and roles <= SIDE_ROLES
        ):
            truncated.add(steps)
    return truncated


def _check_same_workflow(runs: Iterable[tuple[str, Workflow | str]]) -> None:
    """`runs` has each run's project and workflow."""
    projects = defaultdict(list)
    for slug, workflow in runs:
        projects[workflow].append(slug)
    if len(projects) > 1:
        groups = sorted(projects.items(), key=lambda group: -len(group[1]))
        lines = [f"{workflow} ({len(slugs)}): {format_names(slugs)}" for workflow, slugs in groups[:20]]
        error = _("These runs are of different workflows or revisions. Make a study of each.")
        raise InputError("\n".join([error, *lines]))
