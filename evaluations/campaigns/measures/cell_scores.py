"""A judged campaign's scores, restricted to the cells that every compared workflow has."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from django.db.models import QuerySet
from django.utils.formats import number_format
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import CellKey
from evaluations.campaigns.measures.base import Breakdown, Scoreboard
from evaluations.campaigns.ranking import Scores
from evaluations.models import Campaign, Entry
from validations.domain.content.prose import find_prose_keys
from validations.domain.content.tags import extract_texts
from validations.domain.digest import compute_digest
from validations.domain.edits.effects import compute_cell_mean
from validations.domain.scoring.sampling import PRESETS, sample_keys
from validations.domain.statistics.comparison import compute_mean, find_common_units
from validations.domain.stored_json import load_stored, stored_keys
from validations.judging.cells import format_personality
from validations.judging.rubrics import Rubric
from validations.models import Version
from validations.rendering.document import Table
from validations.rendering.numbers import format_number
from validations.reports.serializers import JsonObject, round_optional

CellScores = dict[tuple[str, str], float | None]  # by element and criterion


@stored_keys("elements cells brief personality score criteria prose")
@dataclass(frozen=True)
class ScoreSummary:
    """An entry's breakdown. If a project's entries have the same `cells`, a report loads no individual score."""

    elements: list[str]
    # Digests. `cells` is None if any of them is unscored.
    cells: str | None
    brief: str
    personality: str
    score: float | None = None
    criteria: Mapping[str, float | None] | None = None
    prose: Sequence[str] = ()  # those of the elements that are running text

    @classmethod
    def from_cell_scores(cls, campaign: Campaign, version: Version, cell_scores: CellScores) -> Self:
        run = version.validation
        summary = cls(
            elements=list(extract_texts(version.content)),
            prose=find_prose_keys(version.content),
            cells=None if None in cell_scores.values() else compute_digest(sorted(cell_scores))[:16],
            brief=compute_digest(
                [run.brief["keyword"], run.brief["topic"], run.get_version_language(version)]
            )[:16],
            personality=compute_digest(format_personality(run.personality))[:16],
        )
        return summary.compute_means(cell_scores, get_criterion_weights(campaign))

    def compute_means(self, cell_scores: CellScores, weights: Mapping[str, float]) -> Self:
        scored = {cell: score for cell, score in cell_scores.items() if score is not None}
        return replace(
            self,
            score=compute_cell_mean(scored, weights),
            criteria={
                key: compute_mean(
                    score for (_element, criterion), score in scored.items() if criterion == key
                )
                for key in weights
            },
        )


SummariesByWorkflow = dict[
    int, ScoreSummary
]  # a project's, by workflow, in the order in which the versions were sampled


class JudgedScoreboard(Scoreboard):
    """Scores on the projects that every workflow in `names` has."""

    def __init__(self, campaign: Campaign, names: Mapping[int, str], entries: QuerySet[Entry]) -> None:
        super().__init__(campaign, names, entries)
        self.weights = get_criterion_weights(campaign)
        self.reads_elements = any(rubric.get("reads") != "page" for rubric in campaign.rubrics["en"])
        self.summaries: dict[str, dict[int, ScoreSummary]] = {name: {} for name in names.values()}
        self.element_counts: Counter[str] = Counter()
        self.total_element_count = 0
        self.unscored_cell_count = 0
        # Counts of projects.
        self.different_sample_count = 0
        self.no_shared_cell_count = 0
        self.different_brief_count = 0
        self.different_personality_count = 0

        complete_projects = {}
        for project, all_summaries in self._load_summaries_by_project().items():
            visible = {
                workflow: workflow_summary
                for workflow, workflow_summary in all_summaries.items()
                if workflow in names
            }
            if len(visible) == len(names):
                complete_projects[project] = visible
                self._update_counts(visible, all_summaries)
        unequal_projects = {
            project for project, summaries in complete_projects.items() if not _has_same_cells(summaries)
        }
        cell_scores = load_cell_scores(campaign, unequal_projects)
        for project, summaries in complete_projects.items():
            comparable = (
                self._restrict_to_shared_cells(project, summaries, cell_scores)
                if project in unequal_projects
                else summaries
            )
            self.no_shared_cell_count += any(
                workflow_summary.score is None for workflow_summary in comparable.values()
            )
            for workflow, name in names.items():
                self.summaries[name][project] = comparable[workflow]

    @cached_property
    def comparable_scores(self) -> Mapping[str, Scores]:
        return {
            name: {
                project: summary.score for project, summary in summaries.items() if summary.score is not None
            }
            for name, summaries in self.summaries.items()
        }

    @property
    def no_verdict_reason(self) -> str:
        if self.different_sample_count:
            return _("No winner: the judged elements were chosen with a workflow that is now unticked.")
        return ""

    @property
    def unscored_count(self) -> int:
        return self.unscored_cell_count

    def compute_criterion_means(self, workflow: str) -> dict[str, float | None]:
        """Return each criterion's mean over the projects of `workflow`."""
        rows = [summary.criteria or {} for summary in self.summaries[workflow].values()]
        return {
            key: compute_mean(score for row in rows if (score := row[key]) is not None)
            for key in self.weights
        }

    def get_warnings(self) -> list[str]:
        counts_by_message = {
            _(
                "Projects on which these workflows alone would be judged on other elements: %(n)d. "
                "For a verdict, create a campaign with only these workflows."
            ): self.different_sample_count,
            _(
                "Projects left out because no element was scored for every workflow: %(n)d."
            ): self.no_shared_cell_count,
            _(
                "Projects on which the runs had different briefs: %(n)d. The gap may come from that."
            ): self.different_brief_count,
            _(
                "Projects on which the runs had different personalities: %(n)d. The gap may come from that."
            ): self.different_personality_count,
        }
        warnings = [message % {"n": count} for message, count in counts_by_message.items() if count]
        if self.reads_elements and any(
            self.element_counts[name] < self.total_element_count for name in self.summaries
        ):
            warnings.append(
                _(
                    "The workflows did not produce the same elements. Only those that all of them have are compared, "
                    "so leaving one out costs nothing here: check each workflow’s element coverage."
                )
            )
        return warnings

    def get_scope_notes(self) -> list[str]:
        return [_("Weights: %(weights)s.") % {"weights": ", ".join(self._format_weighted_criteria())}]

    def get_extra_columns(self, workflow: str) -> dict[str, str]:
        return {_("Element coverage"): f"{self.element_counts[workflow]}/{self.total_element_count}"}

    def build_breakdown(self, workflows: Sequence[str], common: Collection[int]) -> Breakdown:
        rows = [
            [name, *(format_number(score, 2) for score in self.compute_criterion_means(name).values())]
            for name in workflows
        ]
        return Breakdown(_("By criterion"), Table([_("Workflow"), *self._format_weighted_criteria()], rows))

    def build_workflow_json(self, workflow: str, decimals: int) -> JsonObject:
        return {
            "breakdown": {
                key: round_optional(score, decimals)
                for key, score in self.compute_criterion_means(workflow).items()
            },
            "elementCoverage": {"elements": self.element_counts[workflow], "of": self.total_element_count},
        }

    def build_report_json(self, workflows: Sequence[str], common: Collection[int]) -> JsonObject:
        return {"weights": self.weights}

    def _format_weighted_criteria(self) -> list[str]:
        names = []
        for rubric in map(Rubric.from_json, self.campaign.rubrics["en"]):
            weight = number_format(f"{rubric.weight:g}")
            names.append(f"{rubric.localize(get_language()).name} × {weight}")
        return names

    def _load_summaries_by_project(self) -> dict[int, SummariesByWorkflow]:
        """Return the summaries by project. Hidden workflows are included, because they affected the sample."""
        projects: dict[int, SummariesByWorkflow] = defaultdict(dict)
        rows = self.all_entries.order_by("validation").values_list("workflow", "project", "breakdown")
        for workflow, project, breakdown in rows:
            projects[project][workflow] = load_stored(ScoreSummary, breakdown)
        return projects

    def _update_counts(self, visible: SummariesByWorkflow, all_summaries: SummariesByWorkflow) -> None:
        self.total_element_count += len(
            {key for workflow_summary in visible.values() for key in workflow_summary.elements}
        )
        for workflow, workflow_summary in visible.items():
            self.element_counts[self.names[workflow]] += len(workflow_summary.elements)
        self.different_brief_count += (
            len({workflow_summary.brief for workflow_summary in visible.values()}) > 1
        )
        self.different_personality_count += (
            len({workflow_summary.personality for workflow_summary in visible.values()}) > 1
        )
        self.different_sample_count += self._has_different_sample(visible, all_summaries)

    def _has_different_sample(self, visible: SummariesByWorkflow, all_summaries: SummariesByWorkflow) -> bool:
        """Return True if a campaign on only the `visible` workflows would compare other elements."""
        if len(visible) == len(all_summaries) or not self.reads_elements:
            return False
        shared = set.intersection(*(set(workflow_summary.elements) for workflow_summary in visible.values()))
        visible_sample = select_shared_sample(
            self.campaign,
            [(workflow_summary.elements, workflow_summary.prose) for workflow_summary in visible.values()],
        )
        judged_sample = select_shared_sample(
            self.campaign,
            [
                (workflow_summary.elements, workflow_summary.prose)
                for workflow_summary in all_summaries.values()
            ],
        )
        return shared.intersection(visible_sample) != shared.intersection(judged_sample)

    def _restrict_to_shared_cells(
        self, project: int, summaries: SummariesByWorkflow, stored_scores: dict[CellKey, CellScores]
    ) -> SummariesByWorkflow:
        cell_scores = {workflow: stored_scores[workflow, project] for workflow in summaries}
        shared = find_common_units(cell_scores.values())
        self.unscored_cell_count += len(set.intersection(*map(set, cell_scores.values()))) - len(shared)
        return {
            workflow: summaries[workflow].compute_means(
                {cell: workflow_scores[cell] for cell in shared}, self.weights
            )
            for workflow, workflow_scores in cell_scores.items()
        }


def get_criterion_weights(campaign: Campaign) -> dict[str, float]:
    return {rubric["key"]: rubric["weight"] for rubric in campaign.rubrics["en"]}


def load_cell_scores(campaign: Campaign, projects: Collection[int]) -> dict[CellKey, CellScores]:
    rows = campaign.evaluations.filter(version__validation__project__in=projects).values_list(
        "version__validation__workflow", "version__validation__project", "element", "criterion", "score"
    )
    cell_scores: dict[CellKey, CellScores] = defaultdict(dict)
    for workflow, project, element, criterion, score in rows:
        cell_scores[workflow, project][element, criterion] = score
    return cell_scores


def select_shared_sample(
    campaign: Campaign, outputs: Collection[tuple[Iterable[str], Iterable[str]]]
) -> list[str]:
    """Return a sample of the keys that all `outputs` have or, if there is none, that the most have.

    Each output is a pair: all its keys, and its prose keys.
    """
    key_counts = Counter(key for keys, _prose in outputs for key in keys)
    max_count = max(key_counts.values(), default=0)
    shared = [key for key, count in key_counts.items() if count == max_count]
    return sample_keys(shared, {key for _keys, prose in outputs for key in prose}, PRESETS[campaign.preset])


def _has_same_cells(summaries: SummariesByWorkflow) -> bool:
    cells = {workflow_summary.cells for workflow_summary in summaries.values()}
    return len(cells) == 1 and None not in cells
