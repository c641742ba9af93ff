"""Ranks a run's final score among the other results of its sector."""

from dataclasses import dataclass
from statistics import fmean

from validations.models import ScoreSummary, Validation

MIN_RESULTS = 20
MIN_PROJECTS = 5
MAX_RUNS = 2_000


@dataclass(frozen=True)
class SectorRank:
    sector: str
    score: float
    mean: float
    percentile: int  # a tie counts as half, so 50 if all scores are equal
    result_count: int


def compute_sector_rank(validation: Validation) -> SectorRank | None:
    """Return the rank of `validation`, or None unless it completed and enough runs share its judge and rubric."""
    if not (summary := ScoreSummary.objects.filter(run=validation.uuid, kind="").first()):
        return None
    results = _load_latest_scores(summary)
    results.pop((validation.workflow.name, validation.project_id), None)
    if len(results) < MIN_RESULTS or len({project for _workflow, project in results}) < MIN_PROJECTS:
        return None
    differences = [round(summary.score - other, 6) for other in results.values()]
    lower_count = sum(difference > 0 for difference in differences) + differences.count(0) / 2
    return SectorRank(
        summary.sector,
        summary.score,
        fmean(results.values()),
        round(100 * lower_count / len(differences)),
        len(differences),
    )


def _load_latest_scores(summary: ScoreSummary) -> dict[tuple[str, int], float]:
    """Return the latest score by workflow and project, so that reruns and revisions are counted once."""
    comparable = ScoreSummary.objects.filter(
        judge=summary.judge, sector=summary.sector, kind="", criterion="", rubric=summary.rubric
    )
    newest = comparable.order_by("-created_at", "-pk").values_list("workflow__name", "project", "score")[
        :MAX_RUNS
    ]
    return {(workflow, project): score for workflow, project, score in reversed(list(newest))}
