"""Validates a request for a run and builds its plan. Nothing is stored or spent here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

from django.utils.translation import gettext as _
from pydantic import Field, StringConstraints

from validations.catalog.projects import would_overwrite_manual_edits
from validations.domain.content.tags import Json, extract_texts
from validations.domain.errors import InputError
from validations.domain.matching import MatchOptions
from validations.domain.model_names import normalize_model_name
from validations.domain.scoring.sampling import PRESETS
from validations.intake.recorded import RecordedRun
from validations.intake.recorded.lineage import WorkflowRoles, build_version_fields
from validations.intake.specs import ProjectSpec
from validations.judging.cells import build_materials, build_samples
from validations.judging.judges import get_default_judge_name, get_judge
from validations.llm.checks import check_model
from validations.models import Project, Validation, Version, Workflow
from validations.models.run import MAX_EVALUATIONS
from validations.rendering.numbers import format_names
from validations.runs.criteria import CriteriaChoice, check_materials
from validations.runs.roles import infer_run_roles
from validations.steps.workflow import (
    WorkflowSpec,
    format_version_label,
    get_first_position,
    list_step_models,
    parse_steps,
)

MAX_REPEATS = 10
MAX_WARNINGS = 20
# The fields of a validation that say what to run and how to judge it.
INPUT_FIELDS = (
    *("judge", "preset", "repeats", "batch", "budget", "brief", "personality", "steps"),
    *("rubrics", "grounds", "reference", "match", "is_from_text"),
)


class RunOptions(CriteriaChoice):
    judge: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)] = ""
    match: MatchOptions | None = None  # how versions are compared with the reference
    repeats: int = Field(1, ge=1, le=MAX_REPEATS)
    batch: bool = False
    budget: float | None = Field(None, ge=0)
    notify: bool = False


@dataclass(frozen=True)
class RunPlan:
    validation: Validation  # unsaved, like the versions
    versions: list[Version]  # those known before the run
    workflow: Workflow | WorkflowSpec | str  # a bare name is an external workflow
    project: Project | ProjectSpec
    warnings: Sequence[str] = ()  # about the file that it was read from


def plan_run(
    workflow: Workflow | WorkflowSpec, project: Project | ProjectSpec, personality: Json, options: RunOptions
) -> RunPlan:
    stored_steps = workflow.steps if isinstance(workflow, Workflow) else workflow.steps_json
    steps = parse_steps(stored_steps)
    source = project if isinstance(project, Project) else _build_unsaved_project(project)
    start = steps[0].get_initial_content(source)
    for index, step in enumerate(steps):
        step.check_runnable(start, project=source.slug, location=f"{workflow.name}, steps[{index}]")
    validation = _build_validation(source.brief, personality, source.reference, options)
    check_models(list_step_models(steps), options.budget)
    validation.steps, validation.version_count = stored_steps, get_first_position(steps) + len(steps) + 1
    versions = [Version(position=0, label=format_version_label(0), content=source.content or {})][
        : get_first_position(steps)
    ]
    _set_criteria(validation, versions, start, options)
    return RunPlan(validation, versions, workflow, project)


def plan_recorded_run(
    run: RecordedRun, personality: Json, options: RunOptions, roles: WorkflowRoles | None = None
) -> RunPlan:
    """Return the plan for `run`. `roles` defaults to those inferred from `run` and its workflow's stored runs."""
    roles = roles or infer_run_roles(run)
    project = Project.objects.filter(slug=run.project).first()
    reference = project.reference if project else None
    if reference is None and not any(map(extract_texts, run.versions.values())):
        message = _("“%(project)s” has no text to judge. Add its texts, or give the project a reference.")
        raise InputError(message % {"project": run.project})
    brief = run.brief | {"sector": run.config.sector or (project.sector if project else "")}
    if project and project.context:
        brief.setdefault("context", project.context)
    validation = _build_validation(brief, personality or run.personality, reference, options)
    versions = [Version(**fields) for fields in build_version_fields(run, roles)]
    validation.version_count, validation.dated_at = len(versions), run.config.date
    validation.is_from_text = run.is_from_text
    _set_criteria(validation, versions, versions[-1].content, options)
    # The context is stored only with the run, so the purge deletes it.
    project_fields = {name: brief[name] for name in ("keyword", "topic", "language", "sector")}
    return RunPlan(
        validation,
        versions,
        run.name,
        project or ProjectSpec.model_validate({"slug": run.project, **project_fields}),
        run.warnings,
    )


def plan_rerun(earlier: Validation, *, notify: bool = False) -> RunPlan:
    """Return a plan with the inputs of `earlier`. Steps run again; a recorded run's versions are copied."""
    if not earlier.judge:
        raise InputError(_("This output was imported, and has not been judged."))
    if earlier.is_replay:
        raise InputError(_("This run replays a variant. Try the variant again from its study."))
    writer_models = list_step_models(parse_steps(earlier.steps))
    check_models([*get_judge(earlier.judge).models, *writer_models], earlier.budget)
    validation = Validation(
        version_count=earlier.version_count,
        notify=notify,
        **{name: getattr(earlier, name) for name in INPUT_FIELDS},
    )
    copied_count = get_first_position(parse_steps(earlier.steps)) if earlier.steps else earlier.version_count
    versions = list(earlier.versions.filter(position__lt=copied_count))
    for version in versions:
        version.pk = None
    return RunPlan(validation, versions, earlier.workflow, earlier.project)


def plan_rejudging(
    earlier: Validation, options: RunOptions, relinked: list[Version] | None = None
) -> RunPlan:
    """Return a plan that judges the versions of `earlier` under `options`, without running any step.

    `relinked` replaces those versions with the same outputs under other roles.
    """
    validation = _build_validation(earlier.brief, earlier.personality, earlier.project.reference, options)
    validation.steps, validation.steps_done = earlier.steps, len(earlier.steps)
    validation.dated_at, validation.is_from_text = (
        earlier.dated_at or earlier.created_at,
        earlier.is_from_text,
    )
    versions = relinked or list(earlier.versions.all())
    validation.version_count = len(versions)
    for version in versions:
        version.pk = None
    _set_criteria(validation, versions, versions[-1].content, options)
    return RunPlan(validation, versions, earlier.workflow, earlier.project)


def list_language_warnings(plans: Iterable[RunPlan]) -> list[str]:
    """Return a warning for each language of `plans` that the judge does not support."""
    warnings = [
        get_judge(plan.validation.judge).get_language_error(language)
        for plan in plans
        for language in _list_languages(plan.validation, plan.versions)
    ]
    return list(dict.fromkeys(filter(None, warnings)))


def list_project_warnings(plans: Sequence[RunPlan]) -> list[str]:
    """Return the file warnings of `plans`, and a warning about the stored projects that they will not update."""
    warnings = list(dict.fromkeys(warning for plan in plans for warning in plan.warnings))[:MAX_WARNINGS]
    specs = {plan.project.slug: plan.project for plan in plans if isinstance(plan.project, ProjectSpec)}
    stored = Project.objects.in_bulk(specs, field_name="slug")
    if not (
        protected_slugs := [
            slug for slug, project in stored.items() if would_overwrite_manual_edits(project, specs[slug])
        ]
    ):
        return warnings
    warning = _(
        "Written or edited in the portal, so left as stored: %(projects)s. The run reads what you gave. "
        "To replace a stored project, import its file on the Projects page."
    )
    return [*warnings, warning % {"projects": format_names(protected_slugs)}]


def check_models(models: Iterable[str], budget: float | None, *, batch: bool = False) -> None:
    for model in dict.fromkeys(models):
        check_model(model, budget=budget, batch=batch)


def _build_validation(
    brief: dict[str, str], personality: Json, reference: Json, options: RunOptions
) -> Validation:
    judge = normalize_model_name(options.judge) or get_default_judge_name()
    check_models(get_judge(judge).models, options.budget, batch=options.batch)
    if options.match and reference is None:
        raise InputError(_("“match” says how to compare with the reference, and this project has none."))
    return Validation(
        judge=judge,
        preset=options.preset,
        repeats=options.repeats,
        batch=options.batch and get_judge(judge).is_llm,
        budget=options.budget,
        notify=options.notify,
        brief=brief,
        personality=personality or {},
        reference=reference,
        match=options.match.model_dump(exclude_defaults=True) if options.match else {},
    )


def _build_unsaved_project(spec: ProjectSpec) -> Project:
    """Return a project with the values of `spec`, rather than those stored under the same slug.

    A stored reference still applies if the content is unchanged.
    """
    project = Project(**spec.model_dump())
    if stored := Project.objects.filter(slug=spec.slug).first():
        project.sector = project.sector or stored.sector
        if project.reference is None and stored.content in (None, project.content):
            project.reference = stored.reference
    return project


def _set_criteria(
    validation: Validation, versions: Sequence[Version], content: Json, options: RunOptions
) -> None:
    """Set the criteria of `validation`. `versions` are those known so far; `content` approximates the final one."""
    selected = options.build_rubrics(validation.brief["language"], validation.judge)
    validation.grounds = options.build_pairwise_criteria(selected)
    scored = [rubric for rubric in selected if PRESETS[options.preset].criteria or rubric.reads == "page"]
    if any(rubric.scope_digest_parts for rubric in selected):
        contents = [content, *(version.content for version in versions)]
        check_materials(selected, build_materials(validation, versions[0] if versions else None), contents)
    # A judge that knows none of the run's languages scores nothing, so only the free checks apply.
    if not all(map(get_judge(validation.judge).get_language_error, _list_languages(validation, versions))):
        validation.rubrics = [rubric.to_json() for rubric in scored]
    _check_size(validation, content)


def _list_languages(validation: Validation, versions: Sequence[Version]) -> list[str]:
    """Return the languages that are known before the run starts."""
    declared = [step["language"] for step in validation.steps if step.get("language")]
    return [*map(validation.get_version_language, versions or [Version()]), *declared]


def _check_size(validation: Validation, content: Json) -> None:
    count = validation.compute_max_evaluations(
        [row.element for row in build_samples(validation, content or {})]
    )
    if count > MAX_EVALUATIONS:
        message = _(
            "This run would need %(count)d evaluations, and the limit is %(limit)d. Choose a smaller preset."
        )
        raise InputError(message % {"count": count, "limit": MAX_EVALUATIONS})
