"""The Measure and Scoreboard interfaces, which each kind of score implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils.functional import Promise
from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import STATUSES_WITH_OUTPUT, CellKey, CellResult, get_latest_runs
from evaluations.campaigns.expenses import Amounts
from evaluations.campaigns.inputs import find_outdated_runs
from evaluations.campaigns.measures.source_alerts import SourceAlerts
from evaluations.campaigns.options import CampaignOptions
from evaluations.campaigns.ranking import AlternativeScores, Scores
from evaluations.campaigns.scale import Scale
from evaluations.models import Campaign, Entry
from evaluations.models.campaign import save_entries
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.stored_json import load_stored
from validations.jobs.lease import Lease
from validations.judging.judges import LocalJudge
from validations.models import Project, Status, Validation, Version, Workflow
from validations.rendering.document import Table
from validations.reports.serializers import JsonObject
from validations.runs.estimate import Estimate, predict_final_content
from validations.runs.plan import RunOptions, RunPlan, plan_run

METRIC_FIELDS = ("score", "usd", "seconds")


class Breakdown(NamedTuple):
    """A table of the components of each workflow's score."""

    title: str
    table: Table


class Scoreboard:
    """The scores of the workflows in `names`. Subclasses add the details specific to their measure."""

    def __init__(self, campaign: Campaign, names: Mapping[int, str], entries: QuerySet[Entry]) -> None:
        self.campaign = campaign
        self.names = names
        self.all_entries = entries
        self.entries = entries.filter(workflow__in=names)

    @cached_property
    def _rows(self) -> list[tuple[int, int, float | None, float | None, float | None]]:
        return list(self.entries.order_by("project").values_list("workflow", "project", *METRIC_FIELDS))

    def _get_metric_values(self, field: str) -> dict[str, Scores]:
        column = 2 + METRIC_FIELDS.index(field)
        values: dict[int, dict[int, float]] = {workflow: {} for workflow in self.names}
        for row in self._rows:
            if (value := row[column]) is not None:
                values[row[0]][row[1]] = value
        return {name: values[workflow] for workflow, name in self.names.items()}

    @cached_property
    def full_scores(self) -> Mapping[str, Scores]:
        """Each workflow's scores on all the projects that it covers."""
        return self._get_metric_values("score")

    @cached_property
    def usd(self) -> Amounts:
        return self._get_metric_values("usd")

    @cached_property
    def seconds(self) -> Amounts:
        return self._get_metric_values("seconds")

    @cached_property
    def alerts(self) -> dict[str, dict[int, SourceAlerts]]:
        """Source alerts by workflow, then project. Empty if the measure does not count them."""
        alerts_by_workflow: dict[str, dict[int, SourceAlerts]] = {}
        checked_entries = self.entries.filter(alerts__isnull=False)
        for workflow, project, alerts in checked_entries.values_list("workflow", "project", "alerts"):
            alerts_by_workflow.setdefault(self.names[workflow], {})[project] = load_stored(
                SourceAlerts, alerts
            )
        return alerts_by_workflow

    def find_omissions(self, workflow: str, other: str) -> set[int]:
        """Return the projects on which `workflow` omitted more of its source than `other`."""
        workflow_alerts, other_alerts = self.alerts.get(workflow, {}), self.alerts.get(other, {})
        return {
            project
            for project in workflow_alerts.keys() & other_alerts.keys()
            if workflow_alerts[project].has_more_omissions_than(other_alerts[project])
        }

    @property
    def comparable_scores(self) -> Mapping[str, Scores]:
        """The scores to rank on. Within a project, they cover the same elements and criteria."""
        return self.full_scores

    @cached_property
    def scale(self) -> Scale:
        return Scale.infer([score for scores in self.comparable_scores.values() for score in scores.values()])

    @cached_property
    def alternative_scores(self) -> list[AlternativeScores]:
        """The scores under other values of the inferred match options."""
        return []

    @cached_property
    def covered_projects(self) -> dict[str, set[int]]:
        """The projects on which each workflow has a result."""
        return {name: set(scores) for name, scores in self.full_scores.items()}

    @property
    def no_verdict_reason(self) -> str:
        """The reason why the scores must give no verdict, or an empty string."""
        return ""

    @property
    def unscored_count(self) -> int:
        """The number of cells excluded from the comparison because they could not be scored."""
        return len(self._rows) - sum(map(len, self.full_scores.values()))

    def get_warnings(self) -> list[str]:
        return []

    def get_scope_notes(self) -> list[str]:
        """Return sentences for the report's scope section."""
        return []

    def get_extra_columns(self, workflow: str) -> dict[str, str]:
        """Return additional cells for the leaderboard row of `workflow`, by heading."""
        return {}

    def build_breakdown(self, workflows: Sequence[str], common: Collection[int]) -> Breakdown | None:
        return None

    def build_workflow_json(self, workflow: str, decimals: int) -> JsonObject:
        return {}

    def build_report_json(self, workflows: Sequence[str], common: Collection[int]) -> JsonObject:
        return {}


class Measure(ABC):
    """By default a measure scores the final versions of runs, so that new runs can fill its gaps."""

    key: str  # what `Campaign.criterion` holds
    name: str | Promise
    supported_options: frozenset[str]  # among the options "match", "weights" and "judge"
    scoreboard_class: type[Scoreboard] = Scoreboard
    reads_runs = True
    uses_judge = False  # whether a judge does the scoring, which can cost money
    reads_references = False  # then it has a view by field, and can be scored again
    zero_sum = False  # whether one workflow's loss is another's gain
    decimals: int | None = None  # None where the scale is unknown
    min_heatmap_range = 0.0  # so that a tiny gap does not look like a large one

    def get_attempts(self) -> QuerySet[Any]:
        """Return one row, with a workflow and a project, for each attempt at a cell."""
        return Validation.objects.all()

    def get_scorable_projects(self) -> QuerySet[Project]:
        return Project.objects.all()

    def get_results(
        self, workflows: Collection[Workflow], voice: Json, *, fresh: bool
    ) -> dict[CellKey, CellResult]:
        """Return the latest result of each cell. A later failure does not replace an earlier output."""
        return get_latest_runs(workflows, find_outdated_runs(workflows, voice, fresh=fresh))

    def find_unscorable_runs(self, runs: QuerySet[Validation]) -> set[int]:
        """Return the ids of the `runs` whose output has nothing for this measure to score."""
        return set()

    def validate_options(self, options: CampaignOptions) -> None:
        if (options.match and "match" not in self.supported_options) or (
            options.weights and "weights" not in self.supported_options
        ):
            raise InputError(
                _("Match options go with a reference, and weights with a judge. Remove the others.")
            )
        if options.judge and "judge" not in self.supported_options:
            raise InputError(_("Imported scores are not judged again. Remove the judge."))

    def validate_projects(self, projects: Collection[int]) -> None:  # noqa: B027
        """Raise InputError if one of `projects` cannot be scored."""

    def get_references(self, projects: Collection[int]) -> dict[int, Json]:
        """Return the references that the campaign stores for `projects`, by project id."""
        return {}

    def plan_missing_run(
        self, workflow: Workflow, project: Project, voice: Json, options: CampaignOptions
    ) -> RunPlan:
        """Return the plan of a run that fills a gap. Its scores are unused, so it defaults to the free judge."""
        shared_options = options.model_dump(include={"preset", "batch", "budget"})
        return plan_run(
            workflow, project, voice, RunOptions(judge=options.judge or LocalJudge.name, **shared_options)
        )

    def estimate_cost(
        self, campaign: Campaign, runs: Sequence[Validation], plans: Sequence[RunPlan]
    ) -> Estimate:
        """Return the estimate for scoring one project's outputs: those of `runs`, finished or not, and of `plans`."""
        return Estimate()

    def get_entry_url(self, campaign: Campaign, entry: int, run: UUID) -> str:
        """Return the URL of the page that explains the score of `entry`."""
        return reverse("report", args=[run])

    @abstractmethod
    def configure_campaign(self, campaign: Campaign, options: CampaignOptions) -> None:
        """Copy the scoring settings from `options` to `campaign`. Raise InputError for unusable ones."""

    def validate_runs(self, campaign: Campaign, runs: Collection[int]) -> None:  # noqa: B027  (most measures need nothing)
        """Raise InputError if one of `runs` lacks data that scoring needs."""

    @abstractmethod
    def score_entries(self, lease: Lease[Campaign]) -> Status:
        """Compute and store the missing scores of the campaign's entries."""

    @abstractmethod
    def describe_scale(self, campaign: Campaign) -> str:
        """Return one sentence that gives the scale and its direction."""


def get_final_versions(validations: Json) -> QuerySet[Version]:
    """Return the final version of each of `validations`, which is a list of ids or a subquery."""
    versions = Version.objects.filter(validation__in=validations, position=F("validation__version_count") - 1)
    return versions.select_related("validation").defer("validation__rubrics", "validation__steps")


def build_expected_versions(runs: Sequence[Validation], plans: Sequence[RunPlan]) -> list[Version]:
    """Return the final versions of `runs`, with a placeholder for each unfinished run and each of `plans`."""
    finished_ids = [run.pk for run in runs if run.status in STATUSES_WITH_OUTPUT]
    pending_runs = [(run, list(run.versions.all())) for run in runs if run.pk not in finished_ids]
    pending_runs += [(plan.validation, plan.versions) for plan in plans]
    placeholders = [
        Version(validation=run, content=predict_final_content(run, versions))
        for run, versions in pending_runs
    ]
    return [*get_final_versions(finished_ids), *placeholders]


def save_scores(entries: Sequence[Entry]) -> None:
    save_entries(entries, ["score", "error", "breakdown", "shifts"])
