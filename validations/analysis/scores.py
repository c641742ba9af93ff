"""The stored scores of a run, traced across its versions, and their means."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from django.utils.translation import get_language

from validations.analysis.cell_scores import CellScore, compute_repeat_noise, load_cell_scores
from validations.domain.digest import compute_digest
from validations.domain.edits.changes import StepChanges, trace_keys
from validations.domain.edits.effects import ScoredVersion, Scores, compute_cell_mean
from validations.domain.statistics.comparison import compute_mean, compute_weighted_mean, find_common_units
from validations.judging.cells import select_scored_versions
from validations.judging.edits import EditJudgments, load_edit_judgments
from validations.judging.judges import get_judge
from validations.judging.lineage import Lineage
from validations.judging.rubrics import Rubric
from validations.models import Sample, Status, Validation, Version
from validations.steps.inspection import load_changes


@dataclass(frozen=True)
class MeanScore:
    score: float | None
    breakdown: dict[str, float | None]
    scored: int
    expected: int


class RunScores:
    def __init__(self, validation: Validation) -> None:
        self.validation, self.judge = validation, get_judge(validation.judge)
        self.versions: list[Version] = list(validation.versions.all())
        self.samples: list[Sample] = list(validation.samples.all())
        self.rubrics = [Rubric.from_json(rubric).localize(get_language()) for rubric in validation.rubrics]
        self.weights = {rubric.key: rubric.weight for rubric in self.rubrics}
        self.lineage = Lineage(validation, self.versions)
        self.judged = select_scored_versions(self.lineage)

    def get_rubrics(self, sample: str) -> list[Rubric]:
        """Return the rubrics that apply to `sample`, which is an element or the whole page."""
        return [rubric for rubric in self.rubrics if rubric.applies_to(sample)]

    @cached_property
    def changes(self) -> dict[int, StepChanges]:
        """Each step's changes, by the position of the version that it produced."""
        return load_changes(self.validation)

    @cached_property
    def readings(self) -> dict[tuple[int, int], EditJudgments]:
        """The judgments of edits, by the ids of the versions before and after."""
        return load_edit_judgments(self.validation)

    @cached_property
    def has_unjudged_edits(self) -> bool:
        """True if the run has ended with edits to judge, and its judge was asked about none of them."""
        has_due_edits = any(changes.to_read for changes in self.changes.values())
        return self.has_ended and has_due_edits and not self.validation.readings.exists()

    @property
    def has_ended(self) -> bool:
        return self.validation.status in (Status.COMPLETED, Status.PARTIAL)

    @cached_property
    def sample_keys(self) -> list[dict[str, str]]:
        """Each sample's key in each version, by position, since tags can change. Empty off the main line."""
        identity_keys = {sample.element: sample.element for sample in self.samples}
        main_line = self.lineage.main_line
        positions = takewhile(self.changes.__contains__, (version.position for version in main_line[1:]))
        pairings = [self.changes[position].pairing for position in positions]
        untraced = {version.pk: identity_keys for version in main_line}
        traced = untraced | dict(zip(untraced, trace_keys(identity_keys, pairings), strict=False))
        # A run that was scored before its versions were paired has its scores under the untraced keys.
        keys = max(traced, untraced, key=self._count_evaluated)
        return [keys.get(version.pk, {}) for version in self.versions]

    def _count_evaluated(self, keys_by_version: dict[int, dict[str, str]]) -> int:
        """Return how many of the elements in `keys_by_version`, by version id, have a stored evaluation."""
        elements = {(pk, key) for pk, keys in keys_by_version.items() for key in keys.values()}
        return len(elements & {(pk, key) for pk, key, _criterion in self._stored_marks})

    @cached_property
    def _stored_marks(self) -> dict[tuple[int, str, str], CellScore]:
        return load_cell_scores(self.validation)

    @cached_property
    def cell_scores(self) -> list[dict[tuple[str, str], CellScore]]:
        """The cell scores by version position, then by sample and criterion."""
        return [
            {
                (sample, criterion): cell_score
                for sample, key in self.sample_keys[version.position].items()
                for criterion in self.weights
                if (cell_score := self._stored_marks.get((version.pk, key, criterion)))
            }
            for version in self.versions
        ]

    @cached_property
    def scores(self) -> list[Scores]:
        """The mean scores by version position, then by sample and criterion."""
        return [
            {
                cell: score
                for cell, cell_score in cell_scores.items()
                if (score := cell_score.score) is not None
            }
            for cell_scores in self.cell_scores
        ]

    @cached_property
    def scored_versions(self) -> list[ScoredVersion]:
        """Each version with its scores, by position. The scores use that version's element keys."""
        return [
            ScoredVersion(
                version.content,
                {(sample_keys[sample], name): score for (sample, name), score in scores.items()},
            )
            for version, sample_keys, scores in zip(
                self.versions, self.sample_keys, self.scores, strict=False
            )
        ]

    def get_text(self, sample: str, position: int) -> str:
        return self.scored_versions[position].get_text(self.sample_keys[position].get(sample))

    @property
    def scored(self) -> int:
        return sum(map(len, self.scores))

    @property
    def expected(self) -> int:
        return sum(self.count_expected_cells(version.position) for version in self.judged)

    @property
    def final(self) -> Version | None:
        return self.versions[-1] if len(self.versions) == self.validation.version_count else None

    @cached_property
    def by_version(self) -> dict[str, MeanScore]:
        """The mean of each judged version, by label, over the cells that are scored in all of them."""
        scope = find_common_units(self.scores[version.position] for version in self.judged)
        return {version.label: self.compute_mean(version.position, scope) for version in self.judged}

    @cached_property
    def overall(self) -> MeanScore:
        if not self.final:
            return MeanScore(None, dict.fromkeys(self.weights), 0, 0)
        return self.compute_mean(self.final.position, list(self.scores[-1]))

    @property
    def awaits_final_score(self) -> bool:
        """True while the run is unfinished and its final version is partly scored, since that mean would be biased."""
        return not self.has_ended and not (self.final and self.overall.scored == self.overall.expected)

    def compute_element_score(self, element: str, position: int) -> float | None:
        scores = self.scores[position]
        return compute_weighted_mean(
            (scores[element, criterion], weight)
            for criterion, weight in self.weights.items()
            if (element, criterion) in scores
        )

    def compute_mean(self, position: int, cells: Iterable[tuple[str, str]]) -> MeanScore:
        scores = {cell: self.scores[position][cell] for cell in cells}
        return MeanScore(
            score=compute_cell_mean(scores, self.weights),
            breakdown={
                name: compute_mean(score for (_key, criterion), score in scores.items() if criterion == name)
                for name in self.weights
            },
            scored=len(scores),
            expected=self.count_expected_cells(position),
        )

    @cached_property
    def noise(self) -> dict[str, float]:
        return compute_repeat_noise(self.cell_scores)

    def compute_rubric_digest(self) -> str:
        """Return a digest of the judge's revision, the criteria and their weights."""
        definitions = [
            (rubric.key, rubric.questions, rubric.bands, rubric.weight, *rubric.scope_digest_parts)
            for rubric in map(Rubric.from_json, self.validation.rubrics)
        ]
        return compute_digest(self.validation.judge_revision, definitions)[:16]

    def count_expected_cells(self, position: int) -> int:
        if position not in self.judged_positions:
            return 0
        return sum(
            len(self.get_rubrics(row.element)) for row in self.samples if self.get_text(row.element, position)
        )

    @cached_property
    def judged_positions(self) -> set[int]:
        return {version.position for version in self.judged}
