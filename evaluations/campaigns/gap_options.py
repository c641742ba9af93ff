"""The options for resolving coverage gaps, and the cost of each."""

from dataclasses import dataclass
from functools import cached_property

from django.conf import settings

from evaluations.campaigns.coverage import WorkflowCoverage
from evaluations.campaigns.missing import find_external_gaps
from evaluations.campaigns.prices import estimate_scoring_cost, plan_missing_runs
from evaluations.campaigns.selection import Selection
from validations.runs.estimate import Estimate


@dataclass(frozen=True)
class GapChoice:
    """The chosen resolution of the gaps. If `seen_fingerprint` is set, it applies only to those gaps."""

    accept_gaps: bool = False
    restrict: bool = False
    run_missing: bool = False
    seen_fingerprint: str | None = None


class GapOptions:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.coverage = selection.compute_coverage()
        self.missing = plan_missing_runs(selection, self.coverage)

    def estimate_cost(self, choice: GapChoice) -> Estimate:
        """Return the estimate for all the runs and scoring that `choice` implies."""
        if choice.run_missing:
            return self.run_missing_total_estimate
        return self.restrict_estimate if choice.restrict else self.accept_gaps_estimate

    @cached_property
    def accept_gaps_estimate(self) -> Estimate:
        return estimate_scoring_cost(self.selection, self.coverage)

    @cached_property
    def restrict_estimate(self) -> Estimate:
        return estimate_scoring_cost(self.selection, self.coverage.restrict_to_common())

    @cached_property
    def missing_runs_estimate(self) -> Estimate:
        return self.missing.estimate_cost()

    @cached_property
    def run_missing_total_estimate(self) -> Estimate:
        if not self.missing.count:
            return self.accept_gaps_estimate
        return self.missing_runs_estimate + estimate_scoring_cost(self.selection, self.coverage, self.missing)

    @property
    def can_accept_gaps(self) -> bool:
        return not settings.BLOCK_GAPS

    @property
    def can_run_missing(self) -> bool:
        return bool(self.missing.count) and (self.can_accept_gaps or not self.missing.unfillable_count)

    @property
    def column_to_drop(self) -> WorkflowCoverage | None:
        """The workflow whose removal would add the most common projects, if at least two others would remain."""
        column = self.coverage.most_limiting_column
        if (
            column
            and column.common_count_without > len(self.coverage.common_projects)
            and len(self.coverage.workflows) > 2
        ):
            return column
        return None

    @cached_property
    def exportable_gap_count(self) -> int:
        return len(find_external_gaps(self.coverage))
