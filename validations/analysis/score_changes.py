"""Computes the score change across each step of a run, or across several where the preset skipped versions."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from validations.analysis.scores import RunScores
from validations.analysis.steps import StepAnalysis
from validations.domain.edits.effects import Effect, ScoredVersion, compute_step_effect
from validations.domain.edits.pairing import Pairing
from validations.llm.providers import find_model_outside_families, get_model_family
from validations.models import Version

EMPTY_PAIRING = Pairing([], {}, [], [], [])


class ScoreChanges:
    def __init__(self, run: RunScores) -> None:
        self.run = run

    def build_spans(self) -> list[StepAnalysis]:
        return [
            self._build_span(first, last)
            for first, last in self._compared_pairs
            if len(self._get_path(first, last)) > 1
        ]

    def _get_path(self, first: int, last: int) -> list[Version]:
        """Return the versions after position `first` through which the one at `last` derives from it."""
        version = self.run.versions[last]
        return [
            *(
                path_version
                for path_version in self.run.lineage.get_ancestors(version)
                if path_version.position > first
            ),
            version,
        ]

    def _find_judged_equivalent(self, position: int) -> int | None:
        """Return `position` if it is judged, else that of a judged version with identical content, else None."""
        if position in self.run.judged_positions:
            return position
        identical_positions = [
            version.position
            for version in self.run.judged
            if self.run.scored_versions[version.position].identity
            == self.run.scored_versions[position].identity
        ]
        return next(iter(identical_positions), None)

    def _is_fully_answered(self, position: int) -> bool:
        answers = sum(cell_score.answer_count for cell_score in self.run.cell_scores[position].values())
        return answers >= self.run.count_expected_cells(position) * self.run.validation.repeats

    @cached_property
    def _compared_pairs(self) -> list[tuple[int, int]]:
        """The adjacent scored positions whose content differs. Each pair counts as one comparison."""
        scored = [
            version.position
            for version in self.run.lineage.main_line
            if self._find_judged_equivalent(version.position) is not None
        ]
        return [
            (a, b)
            for a, b in pairwise(scored)
            if self.run.scored_versions[a].identity != self.run.scored_versions[b].identity
        ]

    @cached_property
    def _remaining_step_count(self) -> int:
        """The number of steps still to run. They count as comparisons, so that a mid-run verdict is never
        retracted.
        """
        missing = self.run.validation.version_count - len(self.run.versions)
        return max(0, missing - 1)  # the final one is only a copy

    @cached_property
    def _tested_step_count(self) -> int:
        lineage, sides = self.run.lineage, self.run.scored_versions
        return sum(
            not (before := lineage.get_predecessor(version))
            or sides[before.position].identity != sides[version.position].identity
            for version in filter(lineage.is_compared, self.run.versions)
        )

    def _compose_pairing(self, first: int, last: int) -> Pairing:
        """Return the pairing from `first` to `last`. Across several steps, only its `source` mapping is set."""
        changes = self.run.changes
        pairings = [
            changes[version.position].pairing if version.position in changes else EMPTY_PAIRING
            for version in self._get_path(first, last)
        ]
        if len(pairings) == 1:
            return pairings[0]
        source = pairings[0].source
        for pairing in pairings[1:]:
            source = {key: source[earlier] for key, earlier in pairing.source.items() if earlier in source}
        return replace(EMPTY_PAIRING, source=source)

    def _build_span(self, first: int, last: int) -> StepAnalysis:
        path = self._get_path(first, last)
        version = Version(
            position=last,
            label=f"{path[0].label}–{path[-1].label}",
            name=" + ".join(version.title for version in path),
            usd=None,
        )
        return self.build_step(version, first)

    def build_step(self, version: Version, since: int | None) -> StepAnalysis:
        """Return an analysis of `version` with scores only. `since` is the predecessor's position, or None."""
        positions = () if since is None else (since, version.position)
        judged_positions = [
            judged_position
            for position in positions
            if (judged_position := self._find_judged_equivalent(position)) is not None
        ]
        skipped = len(judged_positions) < 2
        awaits_scores = not skipped and not all(map(self._is_fully_answered, judged_positions))
        if since is None:
            before, after = ScoredVersion({}), ScoredVersion(version.content if version.is_content else {})
        elif skipped or awaits_scores:
            before, after = (ScoredVersion(self.run.versions[position].content) for position in positions)
        else:
            before, after = (
                self.run.scored_versions[judged_position] for judged_position in judged_positions
            )
        writer_models = [
            path_version.model
            for path_version in ([version] if since is None else self._get_path(*positions))
        ]
        is_same_family = any(map(self.run.judge.has_self_preference_risk, writer_models))
        return StepAnalysis(
            version=version,
            before=before,
            after=after,
            effect=self._compute_effect(
                before, after, EMPTY_PAIRING if since is None else self._compose_pairing(*positions)
            ),
            changes=None,
            readings=None,
            comparison_count=self._tested_step_count + self._remaining_step_count,
            awaits_scores=awaits_scores,
            skipped=skipped,
            judged_by_own_family=is_same_family,
            other_judge=self._impartial_judge if is_same_family else None,
        )

    @cached_property
    def _impartial_judge(self) -> str | None:
        return find_model_outside_families(
            {get_model_family(version.model) for version in self.run.versions if version.model}
        )

    def _compute_effect(self, before: ScoredVersion, after: ScoredVersion, pairing: Pairing) -> Effect:
        comparison_count = len(self._compared_pairs) + self._remaining_step_count
        return compute_step_effect(
            before, after, weights=self.run.weights, step_count=comparison_count, pairing=pairing
        )
