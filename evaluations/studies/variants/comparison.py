"""Compares the final versions of two runs on one project, difference by difference.

Neither version is the other's source, so missing content is not a loss in itself: each run is responsible only
for its own steps. At each difference, a text with an error loses to one without. Otherwise the judge's
preference decides, unless the preferred text omits a needed fact.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from evaluations.studies.variants.element_history import trace_history, trace_removal
from evaluations.studies.variants.verdict import RunMetrics, TrialMetrics
from validations.analysis.results import RunAnalysis
from validations.analysis.steps import StepAnalysis
from validations.domain.edits.alerts import JUDGE_REASON, Alert, AlertKind
from validations.domain.edits.changes import sample_edit_indexes
from validations.domain.edits.pairing import Edit, pair_versions
from validations.domain.scoring.pairwise import Consensus, Outcome
from validations.domain.stored_json import stored_keys
from validations.judging.edits import EditJudgments
from validations.judging.judges import get_judge
from validations.models import Validation, Version

MAX_EVIDENCE_ALERTS = 3


@stored_keys("edit outcome justification study_alerts variant_alerts says_less is_unread")
@dataclass(frozen=True)
class JudgedDifference:
    """A difference between the two final versions. `edit` goes from the study's text to the variant's."""

    edit: Edit
    outcome: Outcome | None  # None if the judge abstained or gave no answer
    justification: str
    study_alerts: list[Alert]
    variant_alerts: list[Alert]
    says_less: bool = False
    is_unread: bool = False


@stored_keys("best worst alerts")
@dataclass(frozen=True)
class TrialEvidence:
    """The examples stored with a trial, so that a page can show them without loading its runs."""

    best: JudgedDifference | None
    worst: JudgedDifference | None
    alerts: list[Alert]  # the variant's first alerts, the sure ones first


class OutputComparison:
    def __init__(self, baseline: Validation, challenger: Validation, readings: EditJudgments) -> None:
        self.study, self.variant, self.readings = RunAnalysis(baseline), RunAnalysis(challenger), readings

    @cached_property
    def differences(self) -> list[JudgedDifference]:
        """The distinct differences. Identical ones share one judgment, so they count once."""
        edits = pair_versions(self.study.versions[-1].content, self.variant.versions[-1].content).edits
        distinct = {(edits[index].before, edits[index].after): index for index in sample_edit_indexes(edits)}
        return [
            self._judge_difference(edits[index], self.readings.consensus_by_edit.get(index))
            for index in distinct.values()
        ]

    @cached_property
    def figures(self) -> TrialMetrics | None:
        """The trial's metrics, or None if the judge failed on every difference."""
        outcomes = Counter(difference.outcome for difference in self.differences)
        unread = sum(difference.is_unread for difference in self.differences)
        if unread and unread == len(self.differences):
            return None
        if by_reference := self._compare_by_reference():
            outcomes = Counter({by_reference: max(1, outcomes.total() - unread), None: unread})
        return TrialMetrics(
            better=outcomes[Outcome.BETTER],
            same=outcomes[Outcome.SAME],
            worse=outcomes[Outcome.WORSE],
            study=self._compute_run_metrics(self.study),
            variant=self._compute_run_metrics(self.variant),
            says_less=sum(difference.says_less for difference in self.differences),
            unread=unread,
            undecided=outcomes[None] - unread,
            read=self._is_judgeable or bool(by_reference),
            identical=self.study.scored_versions[-1].identity == self.variant.scored_versions[-1].identity,
            same_start=self._shared_version_count > 0,
            sees_losses=self._shared_version_count > 0 or self.study.judge.is_llm,
        )

    @property
    def evidence(self) -> TrialEvidence:
        alerts = sorted(self._list_alerts(self.variant), key=lambda alert: not alert.sure)
        return TrialEvidence(
            self._find_clearest_difference(Outcome.BETTER),
            self._find_clearest_difference(Outcome.WORSE),
            alerts[:MAX_EVIDENCE_ALERTS],
        )

    def _judge_difference(self, edit: Edit, consensus: Consensus | None) -> JudgedDifference:
        if self._is_judgeable and not consensus:
            return JudgedDifference(edit, None, "", [], [], is_unread=True)
        consensus = consensus or Consensus(None, "")
        study_errors, variant_errors = self._find_errors(edit, consensus)
        if bool(study_errors) != bool(variant_errors):
            outcome = Outcome.BETTER if study_errors else Outcome.WORSE
            justification = consensus.justification if consensus.outcome is outcome else ""
            return JudgedDifference(edit, outcome, justification, study_errors, variant_errors)
        if consensus.new_error != consensus.repair:
            outcome = Outcome.BETTER if consensus.repair else Outcome.WORSE
            return JudgedDifference(edit, outcome, consensus.justification, study_errors, variant_errors)
        is_omission_preferred = _is_omission_preferred(consensus)
        preference = Outcome.SAME if is_omission_preferred else consensus.outcome
        return JudgedDifference(
            edit, preference, consensus.justification, study_errors, variant_errors, is_omission_preferred
        )

    def _find_errors(self, edit: Edit, consensus: Consensus) -> tuple[list[Alert], list[Alert]]:
        """Return the errors that the study's steps, and the variant's, left in the two texts of `edit`."""
        study_steps, variant_steps = (
            self._list_unshared_steps(self.study),
            self._list_unshared_steps(self.variant),
        )
        study_history, variant_history = (
            trace_history(edit.before_keys, study_steps),
            trace_history(edit.after_keys, variant_steps),
        )
        if not edit.before:
            study_history = trace_removal(variant_history.keys, study_steps)
        if not edit.after:
            variant_history = trace_removal(study_history.keys, variant_steps)
        # An error that the judge found tells the two apart only if they differ in information.
        differs = consensus.lost or consensus.added or consensus.conflict
        study_errors, variant_errors = (
            [
                alert
                for alert in history.alerts
                if alert in surviving
                and alert.kind is not AlertKind.FELL
                and (differs or alert.reason != JUDGE_REASON)
            ]
            for history, surviving in zip(
                (study_history, variant_history), self._surviving_errors, strict=True
            )
        )
        return study_errors, variant_errors

    @cached_property
    def _surviving_errors(self) -> tuple[set[Alert], set[Alert]]:
        """The errors that remain in the study's final version, and those in the variant's."""
        return set(self._list_surviving_errors(self.study)), set(self._list_surviving_errors(self.variant))

    def _list_surviving_errors(self, analysis: RunAnalysis) -> list[Alert]:
        unshared_alerts = (
            alerts
            for position, alerts in analysis.surviving_alerts.items()
            if position >= self._shared_version_count
        )
        return self._filter_comparable_alerts(
            alert for alerts in unshared_alerts for alert in alerts if alert.is_error
        )

    def _compare_by_reference(self) -> Outcome | None:
        """Return the outcome by agreement with the reference, which overrides the judge, or None if it does not
        decide.
        """
        scores = (self.study.final_reference, self.variant.final_reference)
        before, after = (score.f1 if score else None for score in scores)
        if (
            before is None
            or after is None
            or before == after
            or not self._have_equal_fields("reference", "match")
        ):
            return None
        return Outcome.BETTER if after > before else Outcome.WORSE

    def _find_clearest_difference(self, outcome: Outcome) -> JudgedDifference | None:
        def compute_sort_key(difference: JudgedDifference) -> tuple[int, int]:
            return len(difference.study_alerts + difference.variant_alerts), abs(
                len(difference.edit.after) - len(difference.edit.before)
            )

        return max(
            (difference for difference in self.differences if difference.outcome is outcome),
            key=compute_sort_key,
            default=None,
        )

    def _compute_run_metrics(self, analysis: RunAnalysis) -> RunMetrics:
        alerts, step_versions = (
            self._list_alerts(analysis),
            [version for version in analysis.versions if version.name],
        )
        if not step_versions and analysis.validation.is_replay:  # the only step was skipped
            return RunMetrics(usd=0.0, seconds=0.0)
        return RunMetrics(
            alerts=len(alerts),
            sure_alerts=sum(alert.sure for alert in alerts),
            usd=_sum_if_all_known([version.usd for version in step_versions]),
            seconds=_sum_if_all_known([version.duration for version in step_versions]),
            errors=len(self._list_surviving_errors(analysis)),
        )

    def _list_alerts(self, analysis: RunAnalysis) -> list[Alert]:
        return self._filter_comparable_alerts(
            alert for step in self._list_unshared_steps(analysis) for alert in step.alerts
        )

    def _filter_comparable_alerts(self, alerts: Iterable[Alert]) -> list[Alert]:
        """Return those of `alerts` that both runs were checked for."""
        comparable_alerts = list(alerts)
        if not self._have_equal_fields("judge"):
            comparable_alerts = [alert for alert in comparable_alerts if alert.reason != JUDGE_REASON]
        if not self._have_equal_fields("judge", "preset", "rubrics"):  # scores raise some of these
            comparable_alerts = [alert for alert in comparable_alerts if alert.kind is not AlertKind.FELL]
        return comparable_alerts

    def _have_equal_fields(self, *fields: str) -> bool:
        first, second = self.study.validation, self.variant.validation
        return all(getattr(first, name) == getattr(second, name) for name in fields)

    def _list_unshared_steps(self, analysis: RunAnalysis) -> list[StepAnalysis]:
        main_line = {version.position for version in analysis.lineage.main_line}
        return [
            step
            for step in analysis.steps
            if self._shared_version_count <= step.version.position and step.version.position in main_line
        ]

    @cached_property
    def _shared_version_count(self) -> int:
        """The number of leading versions that are identical in both runs."""
        pairs = list(zip(self.study.versions, self.variant.versions, strict=False))
        return next(
            (
                index
                for index, (study_version, variant_version) in enumerate(pairs)
                if study_version.content != variant_version.content
            ),
            len(pairs),
        )

    @cached_property
    def _is_judgeable(self) -> bool:
        return can_judge_pair(self.study.validation.judge, self.study.versions[-1], self.variant.versions[-1])


def can_judge_pair(judge: str, first: Version, second: Version) -> bool:
    languages = (version.validation.get_version_language(version) for version in (first, second))
    return not get_judge(judge).get_language_pair_error(*languages)


def _is_omission_preferred(consensus: Consensus) -> bool:
    """Return True if the preferred text lacks a fact that the reader needs, and adds none."""
    if not (consensus.outcome and consensus.serious) or consensus.lost == consensus.added:
        return False
    return consensus.lost == (consensus.outcome is Outcome.BETTER)


def _sum_if_all_known(values: Sequence[float | None]) -> float | None:
    """Return the sum of `values`, or None if it is empty or any value is None."""
    known_values = [value for value in values if value is not None]
    return sum(known_values) if known_values and len(known_values) == len(values) else None
