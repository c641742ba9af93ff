"""A study's launch plan: its cost, its warnings, and the atomic creation of the study and its runs."""

from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from django.contrib.auth.models import User
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from evaluations.models import Member, Study
from evaluations.runs.prices import estimate_from_sample
from evaluations.studies.pooled import MIN_PROJECTS
from validations.domain.errors import InputError
from validations.jobs.plan import LaunchPlan
from validations.jobs.queue import create_idempotently, submit_job
from validations.judging.judges import get_judge
from validations.models import Budget, Hold, Validation, Workflow
from validations.rendering.numbers import format_names
from validations.runs.estimate import Estimate, estimate_run, list_launch_warnings
from validations.runs.launch import get_input_warnings, launch_children, store_projects, store_workflow
from validations.runs.plan import RunOptions, RunPlan
from validations.steps.workflow import WorkflowSpec, list_step_models, parse_steps


@dataclass(frozen=True)
class StudyPlan(LaunchPlan[Study]):
    workflow: Workflow | WorkflowSpec | str  # a bare name is an external workflow
    options: RunOptions  # `judge` is always set
    steps: list[str]  # the step names, for a preview
    runs: list[RunPlan] = field(default_factory=list)  # to launch
    stored: list[Validation] = field(default_factory=list)  # reused unchanged
    unfinished: list[RunPlan] = field(default_factory=list)  # truncated recorded runs, which become gaps
    gate: str = ""  # serialized criteria of the CI gate; empty for none

    @cached_property
    def projects(self) -> set[str]:
        planned = {plan.project.slug for plan in [*self.runs, *self.unfinished]}
        return planned | {run.project.slug for run in self.stored}

    @cached_property
    def budget(self) -> float | None:
        """The budget for all runs together. The team's default would otherwise apply to each run separately."""
        return Budget.get_current().per_run if self.options.budget is None else self.options.budget

    @property
    def may_cost(self) -> bool:
        writer_models = [list_step_models(parse_steps(plan.validation.steps)) for plan in self.runs[:1]]
        return get_judge(self.options.judge).is_llm or any(writer_models)

    def estimate_cost(self) -> Estimate:
        return estimate_from_sample(self.runs, estimate_run)

    def get_warnings(self) -> list[str]:
        warnings = list_launch_warnings(_build_study(self), self.estimate) if self.may_cost else []
        stored = [RunPlan(run, [], run.workflow, run.project) for run in self.stored]
        warnings += get_input_warnings([*self.runs, *stored], self.workflow)
        if len(self.projects) < MIN_PROJECTS:
            message = _(
                "With fewer than %(least)d projects, a study shows the edits and alerts but gives no verdict."
            )
            warnings.append(message % {"least": MIN_PROJECTS})
        stopped = [run.project.slug for run in self.stored if run.is_resumable]
        if gaps := stopped + [plan.project.slug for plan in self.unfinished]:
            warnings.append(
                _("These runs stop before the last step, and will be gaps: %(projects)s.")
                % {"projects": format_names(gaps)}
            )
        return warnings

    def create_job(
        self, owner: User | None, idempotency_key: UUID | None = None, *, foreground: bool = False
    ) -> Study:
        def create_study(uuid: UUID) -> Study:
            study = _build_study(self)
            study.uuid, study.owner, study.gate = uuid, owner, self.gate
            study.workflow = store_workflow(self.workflow)
            _lock_runs(self.stored)
            submit_job(study, foreground=foreground)
            _add_members(study, self)
            return study

        return create_idempotently(Study, idempotency_key, create_study)


def _build_study(plan: StudyPlan) -> Study:
    options = plan.options
    return Study(
        judge=options.judge,
        preset=options.preset,
        project_count=len(plan.projects),
        batch=options.batch and get_judge(options.judge).is_llm,
        budget=plan.budget,
        notify=options.notify,
        reader_language=get_language() or "en",
    )


def _lock_runs(runs: list[Validation]) -> None:
    """Lock `runs`. The purge takes the same lock, so they still exist when their holds are created."""
    rows = Validation.objects.filter(pk__in=[run.pk for run in runs]).order_by("pk")
    if len(rows.select_for_update(of=["self"], no_key=True).values_list("pk", "judge")) < len(runs):
        raise InputError(_("Some of these runs have just been deleted. Choose again."))


def _add_members(study: Study, plan: StudyPlan) -> None:
    runs = [*plan.stored, *launch_children(plan.runs, study, study.workflow)]
    members = [Member(study=study, project_id=run.project_id, validation_id=run.pk) for run in runs]
    gaps = store_projects([run_plan.project for run_plan in plan.unfinished])
    Member.objects.bulk_create([*members, *(Member(study=study, project=project) for project in gaps)])
    Hold.objects.bulk_create(Hold(validation_id=run.pk, reason=Hold.Why.STUDY, holder=study) for run in runs)
