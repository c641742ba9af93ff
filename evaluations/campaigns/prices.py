"""Plans the runs that would fill coverage gaps, and estimates their cost and that of judging."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import CellKey, CellState, Coverage
from evaluations.campaigns.measures import get_measure
from evaluations.campaigns.selection import Selection
from evaluations.models import Campaign
from evaluations.runs.prices import estimate_from_sample
from validations.domain.errors import InputError
from validations.models import Project, Validation
from validations.runs.estimate import Estimate, estimate_run, estimate_run_remainder
from validations.runs.plan import RunPlan

MAX_RUNS = 500


@dataclass
class MissingRuns:
    plans: dict[CellKey, RunPlan] = field(default_factory=dict)
    in_progress: list[int] = field(default_factory=list)  # unfinished runs, paused ones included
    unfillable_count: int = 0  # gaps that no launched run can fill
    unfillable_reason: str = ""  # the error for the first unfillable gap of a runnable workflow

    @property
    def count(self) -> int:
        return len(self.plans) + len(self.in_progress)

    def estimate_cost(self) -> Estimate:
        """Return the estimate for the planned runs and for the remaining work of the unfinished ones."""
        new_runs_estimate = estimate_from_sample(
            [self.plans[cell_key] for cell_key in sorted(self.plans)], estimate_run
        )
        return new_runs_estimate + estimate_from_sample(
            self.in_progress, lambda pk: estimate_run_remainder(Validation.objects.get(pk=pk))
        )


def plan_missing_runs(selection: Selection, coverage: Coverage) -> MissingRuns:
    running = [result.validation for _workflow, _project, result in coverage.iter_cells(CellState.RUNNING)]
    missing = MissingRuns(in_progress=[pk for pk in running if pk])
    empty_cells = coverage.iter_cells(CellState.FAILED, CellState.NEVER, CellState.OUTDATED)
    runnable_cells = [
        (workflow, project) for workflow, project, _result in empty_cells if not workflow.is_external
    ]
    if len(runnable_cells) > MAX_RUNS:
        message = _("A campaign launches at most %(limit)d runs. Choose fewer projects or workflows.")
        missing.unfillable_reason = message % {"limit": MAX_RUNS}
    elif runnable_cells and selection.measure.reads_runs:
        projects = Project.objects.in_bulk({project for _workflow, project in runnable_cells})
        for workflow, project in runnable_cells:
            try:
                plan = selection.measure.plan_missing_run(
                    workflow, projects[project], selection.voice, selection.options
                )
            except InputError as error:
                missing.unfillable_reason = missing.unfillable_reason or str(error)
            else:
                plan.validation.workflow, plan.validation.project = workflow, projects[project]
                missing.plans[workflow.pk, project] = plan
    missing.unfillable_count = len(coverage.gaps) - missing.count
    return missing


def estimate_scoring_cost(
    selection: Selection, coverage: Coverage, missing: MissingRuns | None = None
) -> Estimate:
    """Return the estimate for scoring the existing outputs and, with `missing`, the pending ones."""
    if not selection.measure.uses_judge:
        return Estimate()
    run_ids_by_project: dict[int, list[int]] = defaultdict(list)
    states = (CellState.DONE, CellState.RUNNING) if missing else (CellState.DONE,)
    for _workflow, project, result in coverage.iter_cells(*states):
        if result.validation:
            run_ids_by_project[project].append(result.validation)
    plans_by_project: dict[int, list[RunPlan]] = defaultdict(list)
    for (_pk, project), plan in missing.plans.items() if missing else ():
        plans_by_project[project].append(plan)
    campaign = selection.build_campaign()

    def estimate_project_cost(project: int) -> Estimate:
        return selection.measure.estimate_cost(
            campaign, _load_runs(run_ids_by_project[project]), plans_by_project[project]
        )

    return estimate_from_sample(sorted({*run_ids_by_project, *plans_by_project}), estimate_project_cost)


def estimate_remaining_scoring(campaign: Campaign) -> Estimate:
    """Return the estimate for the scoring that the stopped `campaign` has left."""
    measure = get_measure(campaign.criterion)
    if not measure.uses_judge:
        return Estimate()
    pending_projects = {
        *campaign.entries.filter(score=None).values_list("project", flat=True),
        *campaign.evaluations.filter(score=None).values_list("version__validation__project", flat=True),
        *campaign.readings.exclude(error="").values_list("after__validation__project", flat=True),
    }

    def estimate_project_cost(project: int) -> Estimate:
        runs = campaign.entries.filter(project=project).values_list("validation", flat=True)
        return measure.estimate_cost(campaign, _load_runs(runs), [])

    return estimate_from_sample(sorted(pending_projects), estimate_project_cost)


def _load_runs(ids: Iterable[int]) -> list[Validation]:
    return list(Validation.objects.filter(pk__in=ids).order_by("pk"))
