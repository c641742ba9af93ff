"""The results of a variant, computed from its stored trials."""

from collections.abc import Callable, Iterable
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from evaluations.models import Trial, Variant
from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.comparison import JudgedDifference, OutputComparison, TrialEvidence
from evaluations.studies.variants.replays import get_final_version
from evaluations.studies.variants.verdict import RunMetrics, TrialMetrics, VariantStatistics
from validations.billing.cost import Cost, compute_job_cost
from validations.domain.content.tags import Json
from validations.domain.edits.alerts import Alert
from validations.domain.stored_json import dump_stored, load_stored
from validations.domain.text.diff import DiffSegment, compute_word_diff
from validations.judging.edits import load_edit_judgments
from validations.judging.judges import get_judge
from validations.steps.workflow import parse_steps
from validations.steps.writing import WritingStep

NEGLIGIBLE = "negligible"  # an outcome, beside the verdicts
MAX_QUOTED_PROJECTS = 3


class TrialResult(NamedTuple):
    trial: int
    project: str
    figures: TrialMetrics

    @property
    def net(self) -> float:
        return self.figures.tally.net_share


class MetricPair(NamedTuple):
    """A metric for the study and for the variant, over the same projects."""

    study: float
    variant: float

    @property
    def change(self) -> float:
        return self.variant - self.study


class VariantAnalysis:
    def __init__(self, variant: Variant) -> None:
        self.variant, self.study = variant, variant.baseline
        self.judge, self.change = get_judge(self.study.judge), VariantChange.model_validate(variant.change)

    @cached_property
    def results(self) -> list[TrialResult]:
        """The result of each trial, the worst first."""
        rows = self.variant.trials.exclude(figures=None).values_list("pk", "project__slug", "figures")
        results = [TrialResult(pk, slug, load_stored(TrialMetrics, stored)) for pk, slug, stored in rows]
        return sorted(
            results, key=lambda result: (result.net, -result.figures.variant.alerts, result.project)
        )

    @cached_property
    def statistics(self) -> VariantStatistics:
        return VariantStatistics([result.figures for result in self.results], max(1, self.variant.try_number))

    @property
    def outcome(self) -> str:
        return NEGLIGIBLE if self.statistics.negligible else self.statistics.verdict

    @cached_property
    def gaps(self) -> list[Trial]:
        """The trials without a result. They are excluded from every metric of the study and the variant."""
        trials = self.variant.trials.filter(figures=None).select_related("project", "challenger")
        shown = [f"challenger__{name}" for name in ("uuid", "status", "reason", "detail")]
        return list(trials.only("variant", "project__slug", *shown).order_by("project__slug"))

    @cached_property
    def unpaired_projects(self) -> list[str]:
        """The projects of either study that have no finished run in both."""
        studies = [study for study in (self.study, self.variant.rival) if study]
        slugs = {
            slug
            for compared_study in studies
            for slug in compared_study.members.values_list("project__slug", flat=True)
        }
        tried = self.variant.trials.values_list("project__slug", flat=True)
        return sorted(slugs.difference(tried, self.variant.written_from))

    @property
    def unread(self) -> int:
        return sum(result.figures.unread for result in self.results)

    @property
    def usd(self) -> MetricPair | None:
        """The mean cost per run."""
        return self._compute_means(lambda run_metrics: run_metrics.usd)

    @property
    def seconds(self) -> MetricPair | None:
        return self._compute_means(lambda run_metrics: run_metrics.seconds)

    @property
    def alerted(self) -> MetricPair:
        """The number of projects with alerts."""
        projects = self.statistics.projects
        return MetricPair(
            sum(bool(project.study.alerts) for project in projects),
            sum(bool(project.variant.alerts) for project in projects),
        )

    @property
    def best(self) -> list[tuple[TrialResult, JudgedDifference]]:
        evidence_pairs = self._load_evidence(
            trial_result for trial_result in reversed(self.results) if trial_result.figures.better
        )
        return [(result, evidence.best) for result, evidence in evidence_pairs if evidence.best]

    @property
    def worst(self) -> list[tuple[TrialResult, JudgedDifference]]:
        evidence_pairs = self._load_evidence(
            trial_result for trial_result in self.results if trial_result.figures.worse
        )
        return [(result, evidence.worst) for result, evidence in evidence_pairs if evidence.worst]

    @property
    def alerts(self) -> list[tuple[TrialResult, Alert]]:
        """The variant's alerts on up to MAX_QUOTED_PROJECTS projects, those with sure alerts first."""
        alerted = [trial_result for trial_result in self.results if trial_result.figures.variant.alerts]
        alerted.sort(key=lambda trial_result: not trial_result.figures.variant.sure_alerts)
        return [
            (result, alert) for result, evidence in self._load_evidence(alerted) for alert in evidence.alerts
        ]

    @cached_property
    def rewritten_step(self) -> tuple[WritingStep, WritingStep] | None:
        """The step whose prompt or model changes, before and after the change, or None."""
        if self.change.prompt or self.change.model:
            pairs = zip(parse_steps(self.study.workflow.steps), parse_steps(self.variant.steps), strict=True)
            for before, after in pairs:
                if before != after and isinstance(before, WritingStep) and isinstance(after, WritingStep):
                    return before, after
        return None

    @property
    def prompt_diff(self) -> list[DiffSegment]:
        if not (self.change.prompt and self.rewritten_step):
            return []
        before, after = self.rewritten_step
        return compute_word_diff(before.display_prompt, after.display_prompt)

    @cached_property
    def cost(self) -> Cost:
        return compute_job_cost(self.variant)

    def _compute_means(self, get_metric: Callable[[RunMetrics], float | None]) -> MetricPair | None:
        pairs = [
            (get_metric(trial_metrics.study), get_metric(trial_metrics.variant))
            for trial_metrics in self.statistics.projects
        ]
        known_pairs = [(before, after) for before, after in pairs if before is not None and after is not None]
        return MetricPair(*map(fmean, zip(*known_pairs, strict=True))) if known_pairs else None

    def _load_evidence(self, results: Iterable[TrialResult]) -> list[tuple[TrialResult, TrialEvidence]]:
        quoted_results = list(results)[:MAX_QUOTED_PROJECTS]
        stored = dict(
            Trial.objects.filter(pk__in=[result.trial for result in quoted_results]).values_list(
                "pk", "evidence"
            )
        )
        return [(result, load_stored(TrialEvidence, stored[result.trial])) for result in quoted_results]


def compare_trial(trial: Trial) -> OutputComparison | None:
    """Return the comparison of a trial's two runs, or None for a gap."""
    if not trial.challenger or trial.figures is None:
        return None
    first, second = get_final_version(trial.baseline), get_final_version(trial.challenger)
    judgments = load_edit_judgments(trial.variant, after=second)[first.pk, second.pk]
    return OutputComparison(trial.baseline, trial.challenger, judgments)


def list_differences(trial: Trial) -> list[JudgedDifference]:
    """Return every difference between the two runs of `trial`, the worst first."""
    differences = comparison.differences if (comparison := compare_trial(trial)) else []
    return sorted(
        differences,
        key=lambda difference: (difference.outcome is None, not difference.outcome, difference.outcome or 0),
    )


def build_trial_columns(comparison: OutputComparison) -> dict[str, Json]:
    """Return the `figures` and `evidence` columns of the trial for `comparison`."""
    if not (metrics := comparison.figures):
        return {"figures": None, "evidence": None}
    return {
        "figures": dump_stored(metrics),
        "evidence": dump_stored(comparison.evidence),
    }
