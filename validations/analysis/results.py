"""The results of a run, computed from its stored rows. Execution stores them, and reports present them."""

from dataclasses import replace
from functools import cached_property

from validations.analysis.score_changes import ScoreChanges
from validations.analysis.scores import RunScores
from validations.analysis.steps import StepAnalysis
from validations.analysis.survival import find_surviving_alerts
from validations.billing.cost import Cost, compute_job_cost
from validations.domain.edits.alerts import Alert
from validations.domain.edits.reference import ReferenceScore
from validations.judging.reference import load_reference_scores
from validations.models import Version


class RunAnalysis(RunScores):
    @cached_property
    def reference(self) -> dict[int, ReferenceScore]:
        """The reference scores by version position. Empty without a reference, or if no version has any of its
        fields.
        """
        scores = {} if self.validation.reference is None else load_reference_scores(self.validation)
        return scores if any(score.has_fields or score.f1 for score in scores.values()) else {}

    @property
    def final_reference(self) -> ReferenceScore | None:
        return self.reference.get(self.final.position) if self.final else None

    @cached_property
    def steps(self) -> list[StepAnalysis]:
        """Each step, then the final copy. A first version without a source is included only if it has alerts."""
        if not self.validation.judge:
            return []
        copies = [version for version in self.versions[1:][-1:] if not version.is_step]
        steps = self._build_steps([*(version for version in self.versions if version.is_step), *copies])
        return [
            step
            for step in steps
            if step.version.position or not step.is_draft or step.is_compared or step.alerts or step.dismissed
        ]

    def build_step(self, position: int) -> StepAnalysis:
        """Return the analysis of the step that produced the version at `position`, without analysing the others."""
        return self._build_steps([self.versions[position]])[0]

    def _build_steps(self, versions: list[Version]) -> list[StepAnalysis]:
        validation, lineage, score_changes = self.validation, self.lineage, ScoreChanges(self)
        steps = []
        for version in versions:
            predecessor = lineage.get_predecessor(version)
            before = predecessor or version
            step = replace(
                score_changes.build_step(version, predecessor.position if predecessor else None),
                changes=self.changes.get(version.position),
                readings=self.readings[before.pk, version.pk],
                refusal=self.judge.get_language_pair_error(
                    *map(validation.get_version_language, (before, version))
                )
                if predecessor
                else "",
                reference=self.reference.get(version.position),
                is_paired=lineage.is_paired(version),
                is_compared=lineage.is_compared(version),
                is_llm_judge=self.judge.is_llm,
                dismissed_keys=frozenset(validation.dismissed_alerts),
            )
            steps.append(step)
        return steps

    @cached_property
    def surviving_alerts(self) -> dict[int, list[Alert]]:
        """The alerts whose harm remains in the final version, by the position of the step that raised them."""
        positions = {version.position for version in self.lineage.main_line} if self.final else set()
        reported = {step.version.position: step for step in self.steps}
        return find_surviving_alerts(
            [reported.get(position) or self.build_step(position) for position in sorted(positions)]
        )

    def is_surviving_alert(self, step: StepAnalysis, alert: Alert) -> bool:
        return alert in self.surviving_alerts.get(step.version.position, ())

    @cached_property
    def unlogged_changes(self) -> list[Version]:
        """The step inputs that differ from the preceding output. These changes are attributed to no step."""
        return [
            version
            for version in self.versions[:-1]
            if not version.is_step
            and version.derives_from is not None
            and self.scored_versions[version.position].identity
            != self.scored_versions[version.derives_from].identity
        ]

    @cached_property
    def spans(self) -> list[StepAnalysis]:
        """The score changes between two judged versions, where the preset skipped the versions between them."""
        return ScoreChanges(self).build_spans()

    @property
    def shown_versions(self) -> list[Version]:
        """The versions to display. A final copy is omitted if its parent has scores."""
        is_copy = (
            self.final
            and self._is_final_copy(self.final)
            and self.lineage.get_parent(self.final) in self.judged
        )
        return self.versions[:-1] if is_copy else self.versions

    @property
    def versions_with_edits(self) -> list[Version]:
        return [version for version in self.versions if version.is_step and version.position in self.changes]

    @cached_property
    def rows(self) -> list[StepAnalysis]:
        """The steps, without the final copy."""
        return [step for step in self.steps if step.version.is_step]

    @property
    def edits_total(self) -> int:
        """The number of edits, excluding the elements of a draft that the judge does not check."""
        return sum(
            len(step.edits)
            for step in self.steps
            if not step.is_draft or (step.changes and step.changes.to_read)
        )

    @property
    def edits_due(self) -> int:
        return sum(len(step.changes.to_read) for step in self.steps if step.changes and step.readings)

    @property
    def edits_read(self) -> int:
        return sum(len(step.readings.consensus_by_edit) for step in self.steps if step.readings)

    @cached_property
    def cost(self) -> Cost:
        return compute_job_cost(self.validation)

    def _is_final_copy(self, version: Version) -> bool:
        return not version.is_step and version.derives_from is not None
