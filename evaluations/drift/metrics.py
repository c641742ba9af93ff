"""The weekly metrics, each with a confidence interval and a significance test. The project is the unit."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from validations.domain.edits.effects import MAX_SCORE
from validations.domain.statistics import ALPHA
from validations.domain.statistics.comparison import compute_mean
from validations.domain.statistics.contingency import ContingencyTable, compute_fisher_test
from validations.domain.statistics.counts import compute_clopper_pearson_bounds
from validations.domain.statistics.ranks import compute_mann_whitney_test
from validations.domain.statistics.student import compute_standard_deviation, compute_t_bounds
from validations.rendering.numbers import format_number, format_signed
from validations.runs.weekly import FINAL_SCORE, Observation

MIN_PROJECTS = 6
DECIMALS = 6  # absorbs floating-point error, so that equal means tie

ProjectHistory = Mapping[str, Sequence[Sequence[Observation]]]  # by project: the runs of each of its weeks


class Metric:
    """The mean of the observations' values, in which higher is better."""

    key: str
    title: Any
    bounds: tuple[float, float]
    min_change: float  # a smaller change is not reported, however significant
    chart_factor = 100  # shares are drawn as percentages
    sign = 1

    def compute_value(self, runs: Sequence[Observation]) -> float | None:
        return compute_mean(run.value for run in runs if run.value is not None)

    def compute_values(self, history: ProjectHistory) -> dict[str, float]:
        values = {project: self.compute_value([*chain(*weeks)]) for project, weeks in history.items()}
        return {project: value for project, value in values.items() if value is not None}

    def compute_interval(self, values: Sequence[float]) -> tuple[float, float]:
        deviation = max(compute_standard_deviation(values), self.min_change)
        low, high = compute_t_bounds(fmean(values), deviation, len(values), ALPHA / 2)
        return max(low, self.bounds[0]), min(high, self.bounds[1])

    def compute_decline(self, before: float, after: float) -> float:
        return self.sign * (before - after)

    def is_worse(self, baseline: ProjectHistory, recent: ProjectHistory, level: float) -> bool:
        """Apply the paired t-test if both have the same projects, and the Mann-Whitney test otherwise.

        The standard deviation is floored at `min_change`, since a few projects can agree by chance.
        """
        before, after = self.compute_values(baseline), self.compute_values(recent)
        if before.keys() != after.keys():
            sample, control = (
                [round(value, DECIMALS) for value in side.values()] for side in (after, before)
            )
            return compute_mann_whitney_test(sample, control) <= level
        changes = [after[project] - before[project] for project in after]
        deviation = max(compute_standard_deviation(changes), self.min_change)
        return compute_t_bounds(fmean(changes), deviation, len(changes), level)[1] < 0

    def format_value(self, value: float) -> str:
        return _("%(n)s%%") % {"n": format_signed(100 * value, 0)}


class FinalScore(Metric):
    key, title = "score", gettext_lazy("Final score")
    bounds, chart_factor, min_change = (0, MAX_SCORE), 1, 0.3

    def format_value(self, value: float) -> str:
        return format_number(value)


class StepEffect(Metric):
    key, title = "effect", gettext_lazy("Effect")
    bounds, min_change = (-1, 1), 0.1


class AlertRate(Metric):
    key, title = "alerts", gettext_lazy("Projects with an alert")
    bounds, min_change, sign = (0, 1), 0.05, -1

    def compute_value(self, runs: Sequence[Observation]) -> float | None:
        return compute_mean(run.has_alert for run in runs)

    def compute_interval(self, values: Sequence[float]) -> tuple[float, float]:
        """Return Clopper-Pearson's interval. A fractional count of projects is rounded outward."""
        count = round(math.fsum(values), DECIMALS)
        return (
            compute_clopper_pearson_bounds(math.floor(count), len(values), ALPHA / 2)[0],
            compute_clopper_pearson_bounds(math.ceil(count), len(values), ALPHA / 2)[1],
        )

    def is_worse(self, baseline: ProjectHistory, recent: ProjectHistory, level: float) -> bool:
        """Apply Fisher's exact test, stratified by project if the same projects have several baseline weeks.

        A project's week is represented by its first run, because reruns are not independent trials.
        """
        before, after = (
            {project: [runs[0].has_alert for runs in weeks] for project, weeks in history.items()}
            for history in (baseline, recent)
        )
        if before.keys() == after.keys() and fmean(map(len, before.values())) >= 2:
            strata = [(after[project], before[project]) for project in after]
        else:
            strata = [([weeks[0] for weeks in after.values()], [weeks[0] for weeks in before.values()])]
        tables = (
            ContingencyTable(
                sum(recent_alerts), len(recent_alerts), sum(baseline_alerts), len(baseline_alerts)
            )
            for recent_alerts, baseline_alerts in strata
        )
        return compute_fisher_test(tables) <= level

    def format_value(self, value: float) -> str:
        return super().format_value(value).removeprefix("+")


SCORE, EFFECT, ALERTS = FinalScore(), StepEffect(), AlertRate()
METRICS = {metric.key: metric for metric in (SCORE, EFFECT, ALERTS)}


def get_metrics(step: str) -> Sequence[Metric]:
    return (SCORE,) if step == FINAL_SCORE else (ALERTS, EFFECT)
