"""Head to head: a judge compares the final versions as blind pairs, element by element and in both orders."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from evaluations.campaigns.measures.base import (
    Scoreboard,
    build_expected_versions,
    get_final_versions,
    save_scores,
)
from evaluations.campaigns.measures.judged import JudgeBasedMeasure
from evaluations.campaigns.measures.source_alerts import store_source_alerts
from evaluations.campaigns.options import CampaignOptions
from evaluations.campaigns.ranking import Scores
from evaluations.models import Campaign
from evaluations.runs.head_to_head import estimate_head_to_head, judge_head_to_head
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.statistics.comparison import compute_mean
from validations.domain.stored_json import dump_stored, load_stored, stored_keys
from validations.jobs.lease import Lease
from validations.judging.edits import EditJudgments, load_edit_judgments
from validations.judging.judges import LocalJudge, get_judge
from validations.models import Project, Status, Validation, Version, Workflow
from validations.runs.estimate import Estimate
from validations.runs.plan import RunOptions, RunPlan, plan_run

MAX_WORKFLOWS = 6  # every pair is judged, so the cost is quadratic
TIE_SCORE = 0.5


@stored_keys("rival share unread")
@dataclass(frozen=True)
class PairResult:
    """The result of an output against that of another workflow. An entry's breakdown is a list of these."""

    rival: int  # a workflow's id
    share: float | None  # of the differences, with a tie as a half; None if none of them could be judged
    unread: int = 0


class PairsScoreboard(Scoreboard):
    @cached_property
    def pair_results(self) -> dict[str, dict[int, list[PairResult]]]:
        """The results by workflow, then project, against the visible workflows only."""
        results_by_workflow: dict[str, dict[int, list[PairResult]]] = {
            name: {} for name in self.names.values()
        }
        for workflow, project, breakdown in self.entries.values_list("workflow", "project", "breakdown"):
            results = load_stored(list[PairResult], breakdown or [])
            results_by_workflow[self.names[workflow]][project] = [
                result for result in results if result.rival in self.names
            ]
        return results_by_workflow

    @cached_property
    def full_scores(self) -> Mapping[str, Scores]:
        return {
            name: {
                project: score
                for project, results in results_by_project.items()
                if (score := _compute_mean_share(results)) is not None
            }
            for name, results_by_project in self.pair_results.items()
        }

    @cached_property
    def covered_projects(self) -> dict[str, set[int]]:
        """The projects on which each workflow has an output, including unpaired outputs, which have no score."""
        return {name: set(results_by_project) for name, results_by_project in self.pair_results.items()}

    @property
    def unscored_count(self) -> int:
        counted_twice = sum(
            result.unread
            for results_by_project in self.pair_results.values()
            for results in results_by_project.values()
            for result in results
        )
        return counted_twice // 2


class PairwiseMeasure(JudgeBasedMeasure):
    key = "pairs"
    name = gettext_lazy("Head to head, by a judge")
    supported_options = frozenset({"judge"})
    scoreboard_class = PairsScoreboard
    zero_sum = True
    decimals = 3
    min_heatmap_range = 0.5

    def plan_missing_run(
        self, workflow: Workflow, project: Project, voice: Json, options: CampaignOptions
    ) -> RunPlan:
        """Return a plan that uses the free judge, since only the campaign's pairwise judgments are scored."""
        return plan_run(workflow, project, voice, RunOptions(judge=LocalJudge.name, budget=options.budget))

    def estimate_cost(
        self, campaign: Campaign, runs: Sequence[Validation], plans: Sequence[RunPlan]
    ) -> Estimate:
        version_pairs = _iter_version_pairs(build_expected_versions(runs, plans))
        return estimate_head_to_head(version_pairs, campaign.judge, batch=campaign.batch)

    def configure_campaign(self, campaign: Campaign, options: CampaignOptions) -> None:
        super().configure_campaign(campaign, options)
        if not 2 <= len(campaign.workflows) <= MAX_WORKFLOWS:
            message = _(
                "A judge compares 2 to %(limit)d workflows head to head. Change their number, or use its scores."
            )
            raise InputError(message % {"limit": MAX_WORKFLOWS})

    def score_entries(self, lease: Lease[Campaign]) -> Status:
        campaign = lease.job
        version_pairs = list(_iter_version_pairs(get_final_versions(campaign.entries.values("validation"))))
        status = judge_head_to_head(lease, version_pairs, campaign.judge)
        _store_pair_results(lease, version_pairs)
        store_source_alerts(lease)
        return status

    def describe_scale(self, campaign: Campaign) -> str:
        message = _(
            "Share of the differences won as blind pairs, from 0 to 1, where 0.5 is even. Read by: %(judge)s."
        )
        return message % {"judge": get_judge(campaign.judge).label}


def _iter_version_pairs(versions: Iterable[Version]) -> Iterator[tuple[Version, Version]]:
    """Yield each pair of `versions` within a project, in a stable order so that judgments can be reused."""
    by_project = defaultdict(list)
    for version in sorted(versions, key=lambda version: version.validation.workflow_id):
        by_project[version.validation.project_id].append(version)
    for project_versions in by_project.values():
        yield from combinations(project_versions, 2)


def _store_pair_results(lease: Lease[Campaign], version_pairs: Sequence[tuple[Version, Version]]) -> None:
    judgments = load_edit_judgments(lease.job)
    by_run: dict[int | None, list[PairResult]] = defaultdict(list)
    for first, second in version_pairs:
        pair_judgments = judgments[first.pk, second.pk]
        share, error_count = _compute_second_share(pair_judgments), len(pair_judgments.errors)
        by_run[second.validation_id].append(PairResult(first.validation.workflow_id, share, error_count))
        first_share = None if share is None else 1 - share
        by_run[first.validation_id].append(
            PairResult(second.validation.workflow_id, first_share, error_count)
        )
    entries = list(lease.job.entries.all())
    for entry in entries:
        entry.score = _compute_mean_share(by_run[entry.validation_id])
        entry.breakdown = [dump_stored(result) for result in by_run[entry.validation_id]]
    with lease.write_transaction():
        save_scores(entries)


def _compute_second_share(judgments: EditJudgments) -> float | None:
    """Return the share of differences won by the second output. Identical outputs tie."""
    if not judgments.consensus_by_edit:
        return None if judgments.errors else TIE_SCORE
    outcomes = [
        consensus.outcome
        for consensus in judgments.consensus_by_edit.values()
        if consensus.outcome is not None
    ]
    if 2 * len(outcomes) < len(judgments.consensus_by_edit):  # an abstention is not a tie
        return None
    return compute_mean(TIE_SCORE + outcome / 2 for outcome in outcomes)


def _compute_mean_share(results: Sequence[PairResult]) -> float | None:
    shares = [result.share for result in results if result.share is not None]
    return compute_mean(shares) if len(shares) == len(results) else None
