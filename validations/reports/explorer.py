"""One sample of a report, arranged for the page's sidebar and tabs."""

from dataclasses import dataclass
from functools import cached_property

from validations.analysis.cell_scores import CellScore
from validations.analysis.results import RunAnalysis
from validations.domain.text.diff import DiffSegment, compute_word_diff
from validations.judging.rubrics import Rubric
from validations.models import Sample, Version
from validations.models.run import SAMPLE_KIND_NAMES


@dataclass(frozen=True)
class GridCell:
    """A cell of the criteria × versions table."""

    version: Version
    cell_score: CellScore | None
    absent: bool
    same_as_before: bool


@dataclass(frozen=True)
class SidebarItem:
    sample: Sample
    text: str
    score: float | None


def build_sidebar(analysis: RunAnalysis) -> dict[str, list[SidebarItem]]:
    last = analysis.versions[-1].position if analysis.versions else 0
    groups: dict[str, list[SidebarItem]] = {str(name): [] for name in SAMPLE_KIND_NAMES.values()}
    for sample in analysis.samples:
        item = SidebarItem(
            sample,
            analysis.get_text(sample.element, last),
            analysis.compute_element_score(sample.element, last),
        )
        groups[str(SAMPLE_KIND_NAMES[sample.kind])].append(item)
    return {name: items for name, items in groups.items() if items}


def select_default_sample(analysis: RunAnalysis) -> int:
    """Return the position of the sample with the largest score range, among those whose text changed."""

    def measure_change(sample: Sample) -> tuple[bool, float]:
        positions = [version.position for version in analysis.versions]
        texts = {analysis.get_text(sample.element, position) for position in positions}
        scores = [analysis.compute_element_score(sample.element, position) for position in positions]
        known_scores = [score for score in scores if score is not None]
        return len(texts) > 1, max(known_scores, default=0) - min(known_scores, default=0)

    return max(analysis.samples, key=measure_change).position


def select_default_versions(analysis: RunAnalysis, sample: Sample) -> tuple[int, int]:
    """Return the positions of the first version and of the last one whose text of `sample` differs, or -1."""
    texts = [analysis.get_text(sample.element, version.position) for version in analysis.versions]
    changed_positions = [position for position, text in enumerate(texts) if text != texts[0]]
    return 0, changed_positions[-1] if changed_positions else -1


@dataclass(frozen=True)
class SampleExplorer:
    report: RunAnalysis
    sample: Sample
    before: Version
    after: Version

    @cached_property
    def rows(self) -> list[tuple[Rubric, list[GridCell]]]:
        return [
            (rubric, self._build_cells(rubric)) for rubric in self.report.get_rubrics(self.sample.element)
        ]

    @property
    def latest_text(self) -> str:
        return self._get_text(self.report.versions[-1])

    @property
    def diff(self) -> list[DiffSegment]:
        return compute_word_diff(self._get_text(self.before), self._get_text(self.after))

    @property
    def identical(self) -> bool:
        return self._get_text(self.before) == self._get_text(self.after)

    @property
    def sides(self) -> list[tuple[Version, str, float | None]]:
        return [
            (
                version,
                self._get_text(version),
                self.report.compute_element_score(self.sample.element, version.position),
            )
            for version in (self.before, self.after)
        ]

    @property
    def steps_between(self) -> list[Version]:
        first, last = sorted((self.before.position, self.after.position))
        return self.report.versions[first + 1 : last + 1]

    def _get_text(self, version: Version) -> str:
        return self.report.get_text(self.sample.element, version.position)

    def _build_cells(self, rubric: Rubric) -> list[GridCell]:
        cells: list[GridCell] = []
        for version in self.report.judged:
            cell_score = self.report.cell_scores[version.position].get((self.sample.element, rubric.key))
            previous = cells[-1].cell_score if cells else None
            is_same_request = bool(cell_score and previous and cell_score.request == previous.request)
            cells.append(GridCell(version, cell_score, not self._get_text(version), is_same_request))
        return cells
