"""The analysis of one step of a run: its edits, alerts, scores and verdict."""

from dataclasses import dataclass
from functools import cached_property

from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.edits.changes import StepChanges
from validations.domain.edits.effects import Effect, ScoredVersion
from validations.domain.edits.facts import FactChange
from validations.domain.edits.judged_edits import JudgedEdit, count_outcomes, drop_duplicates, judge_edits
from validations.domain.edits.reference import ReferenceScore
from validations.domain.edits.verdicts import (
    MIN_CRITERION_REGRESSION,
    Tally,
    Verdict,
    compute_verdict,
    is_negligible,
)
from validations.domain.roles import SIDE_ROLES, Role
from validations.domain.scoring.pairwise import Outcome
from validations.judging.edits import EditJudgments
from validations.models import Version
from validations.models.run import PAGE_TAG


@dataclass(frozen=True)
class StepAnalysis:
    version: Version
    before: ScoredVersion
    after: ScoredVersion
    effect: Effect  # computed from the sample's scores
    changes: StepChanges | None  # None until the worker has inspected the step
    readings: EditJudgments | None  # None for a span of several steps, whose verdict comes from the scores
    comparison_count: int  # the number of tested steps, for the multiple-comparison correction
    awaits_scores: bool
    skipped: bool  # the preset did not score `before` or `after`
    judged_by_own_family: bool
    other_judge: str | None  # a configured judge of another family, if `judged_by_own_family`
    refusal: str = ""  # why the judge cannot judge the edits, if it cannot
    reference: ReferenceScore | None = None  # the score of `version`
    is_paired: bool = True  # False for a side step, an unreadable one, and the rewrite that follows that
    is_compared: bool = True  # False also for a draft with no source
    is_llm_judge: bool = False  # the judge is an LLM
    dismissed_keys: frozenset[str] = frozenset()  # of the run's alerts that members marked wrong

    @property
    def is_draft(self) -> bool:
        return self.version.role == Role.DRAFT

    @property
    def is_side_step(self) -> bool:
        return self.version.role in SIDE_ROLES

    @property
    def changed(self) -> bool:
        return self.is_paired and self.before.identity != self.after.identity

    @cached_property
    def edits(self) -> list[JudgedEdit]:
        if not self.changes:
            return []
        consensus_by_edit = self.readings.consensus_by_edit if self.readings else {}
        edits = judge_edits(
            self.changes, consensus_by_edit, self.effect.regressions, is_llm_judge=self.is_llm_judge
        )
        if self.reference:
            edits = list(map(self.reference.override_outcome, edits))
        return [edit.dismiss_alerts(self._is_dismissed) for edit in edits]

    @cached_property
    def edits_by_harm(self) -> list[JudgedEdit]:
        return sorted(self.edits, key=lambda edit: edit.severity_key, reverse=True)

    @property
    def worst_edit(self) -> JudgedEdit | None:
        """The most harmful edit, or None if it is not worse and has no alert."""
        return next(
            (edit for edit in self.edits_by_harm[:1] if edit.outcome is Outcome.WORSE or edit.alerts), None
        )

    @cached_property
    def tally(self) -> Tally:
        return count_outcomes(self._examined_edits)

    @cached_property
    def evidence(self) -> Tally:
        return count_outcomes(drop_duplicates(self._examined_edits))

    @property
    def _examined_edits(self) -> list[JudgedEdit]:
        """The edits that were sampled for the judge, or that a free check decided."""
        if not (self.changes and self.readings):
            return []
        sampled = set(self.changes.to_read)
        return [
            edit for edit in self.edits if not sampled or edit.index in sampled or edit.outcome is not None
        ]

    @property
    def abstentions(self) -> int:
        if self.is_draft:
            return 0
        return sum(bool(edit.reading) and edit.outcome is None for edit in self.edits)

    @property
    def unreadable(self) -> dict[int, str]:
        """The judge's error for each edit that it failed to judge, by edit index."""
        return self.readings.errors if self.readings else {}

    @property
    def pending(self) -> bool:
        """True if some judgments are outstanding, in which case the step has no verdict yet."""
        if not self.readings or not self.changed:
            return self.awaits_scores
        answered = self.readings.consensus_by_edit.keys() | self.readings.errors.keys()
        return self.awaits_scores or not self.changes or not answered >= {*self.changes.to_read}

    @cached_property
    def verdict(self) -> Verdict | None:
        """The step's verdict, or None for a context or auxiliary step."""
        if self.is_side_step:
            return None
        if not self.changed:
            return Verdict.UNCHANGED if self.is_paired else Verdict.UNCLEAR
        if not self.readings:
            return self.effect.verdict
        if self.pending:
            return Verdict.UNCLEAR
        edit_verdict = compute_verdict(self.evidence, step_count=self.comparison_count)
        reference_verdict = self.reference.verdict if self.reference else None
        if reference_verdict is Verdict.DEGRADED and not self.alerts:  # members dismissed them all
            reference_verdict = None
        return (
            reference_verdict if reference_verdict and edit_verdict is not Verdict.DEGRADED else edit_verdict
        )

    @property
    def negligible(self) -> bool:
        if self.verdict is not Verdict.UNCLEAR or self.pending or self.alerts or self.unreadable:
            return False
        is_translation = bool(self.changes and self.changes.is_translation)
        return not (self.is_draft or is_translation) and is_negligible(self.evidence)

    @cached_property
    def alerts(self) -> list[Alert]:
        """The page-level alerts, then those of the edits by decreasing harm."""
        page_alerts = [alert for alert in self._page_alerts if not self._is_dismissed(alert)]
        edit_alerts = [alert for edit in self.edits_by_harm for alert in edit.alerts]
        return page_alerts + edit_alerts if self.readings else page_alerts

    @property
    def dismissed(self) -> list[Alert]:
        """The alerts that members marked wrong. They are excluded from every count."""
        edit_alerts = [alert for edit in self.edits for alert in edit.dismissed]
        return [*filter(self._is_dismissed, self._page_alerts), *edit_alerts]

    @property
    def repairs(self) -> list[JudgedEdit]:
        return [edit for edit in self.edits if edit.repairs] if self.readings else []

    def _is_dismissed(self, alert: Alert) -> bool:
        return bool(self.dismissed_keys) and alert.get_key(self.version.position) in self.dismissed_keys

    @cached_property
    def _page_alerts(self) -> list[Alert]:
        """The alerts that belong to no edit."""
        if not self.readings:
            return self.effect.alerts
        alerts = [
            *(self.changes.findings.alerts if self.changes else ()),
            *(self.reference.alerts if self.reference else ()),
        ]
        return [alert for alert in alerts if alert.edit is None] + self._page_regression_alerts

    @property
    def _page_regression_alerts(self) -> list[Alert]:
        """An alert for a large drop in a whole-page score, unless the step's edits are better on balance."""
        min_delta = min(self.effect.whole_page.values(), default=0)
        if min_delta > -MIN_CRITERION_REGRESSION or self.pending or self.evidence.net_share > 0:
            return []
        return [Alert(AlertKind.FELL, "page_fell", PAGE_TAG, delta=min_delta, confirmed=self.is_llm_judge)]

    @cached_property
    def allowed(self) -> list[Alert]:
        """The findings that would be alerts if the step were not permitted to make them."""
        if not (self.readings and self.changes):
            return []
        page_alerts = [alert for alert in self.changes.findings.allowed if alert.edit is None]
        return page_alerts + [alert for edit in self.edits for alert in edit.allowed]

    @property
    def facts(self) -> list[FactChange]:
        return self.changes.findings.facts if self.changes else []

    @property
    def word_change(self) -> int | None:
        return self.after.word_count - self.before.word_count if self.is_paired else None
