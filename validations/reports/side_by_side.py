"""Compares two validations on the same elements, criteria and judge."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from validations.analysis.results import RunAnalysis
from validations.analysis.scores import MeanScore
from validations.domain.content.tags import PAGE
from validations.domain.edits.effects import Effect, Scores, compute_element_scores, compute_step_effect
from validations.domain.edits.pairing import Pairing, pair_versions
from validations.domain.edits.verdicts import Verdict
from validations.domain.statistics.comparison import Difference, find_common_units
from validations.judging.cells import build_materials
from validations.judging.rubrics import Rubric
from validations.models import Status, Validation, Version
from validations.rendering.numbers import format_names, format_signed
from validations.reports.elements import describe_element
from validations.reports.messages import format_alert_count

CellKey = tuple[str, str]  # an element and a criterion


@dataclass(frozen=True)
class ComparedRun:
    """One of the two runs, with its means over the shared scope."""

    letter: str
    report: RunAnalysis
    final: MeanScore
    by_version: list[tuple[Version, MeanScore]]

    @property
    def elements_judged(self) -> int:
        return (
            len({key for key, _criterion in self.report.scored_versions[-1].scores} - {PAGE})
            if self.report.final
            else 0
        )

    @property
    def elements(self) -> int:
        return (
            sum(bool(element.text) for element in self.report.scored_versions[-1].elements.values())
            if self.report.final
            else 0
        )


@dataclass(frozen=True)
class ComparedRow:
    """A criterion or an element in both final versions."""

    name: str
    a: float | None
    b: float | None
    difference: Difference
    texts: tuple[str, str] = ("", "")


class SideBySide:
    """The comparison of runs `a` and `b`. Every difference is B minus A."""

    def __init__(self, a: Validation, b: Validation) -> None:
        self.a, self.b = self.reports = RunAnalysis(a), RunAnalysis(b)

    @cached_property
    def rubrics(self) -> list[Rubric]:
        """The criteria that have the same definition and weight in both runs."""
        definitions_a, definitions_b = (
            {
                (rubric.key, rubric.questions, rubric.bands, rubric.weight, rubric.scope_digest_parts)
                for rubric in map(Rubric.from_json, analysis.validation.rubrics)
            }
            for analysis in self.reports
        )
        shared = {key for key, *_definition in definitions_a & definitions_b}
        return [rubric for rubric in self.a.rubrics if rubric.key in shared]

    @cached_property
    def pairing(self) -> Pairing:
        """The pairing of elements from A's final version to B's."""
        return pair_versions(self.a.scored_versions[-1].content, self.b.scored_versions[-1].content)

    @cached_property
    def scope(self) -> list[CellKey]:
        """The cells scored in both final versions, under B's keys."""
        judges = {
            (analysis.validation.judge, analysis.validation.judge_revision) for analysis in self.reports
        }
        unfinished = any(not analysis.final or analysis.awaits_final_score for analysis in self.reports)
        if len(judges) > 1 or unfinished:
            return []
        return find_common_units([self._map_to_b_keys(self.a.scores[-1]), self.b.scores[-1]])

    @cached_property
    def version_scope(self) -> list[CellKey]:
        """The cells of `scope` that are scored in every judged version of both runs."""
        if not self.scope:
            return []
        scores_a = [self._map_to_b_keys(self.a.scores[version.position]) for version in self.a.judged]
        scores_b = [self.b.scores[version.position] for version in self.b.judged]
        return find_common_units([dict.fromkeys(self.scope, 0.0), *scores_a, *scores_b])

    @cached_property
    def runs(self) -> list[ComparedRun]:
        return [
            self._build_compared_run(letter, analysis)
            for letter, analysis in zip("AB", self.reports, strict=True)
        ]

    @property
    def incomparability_reason(self) -> str:
        """Why the scores cannot be compared, or an empty string if they can."""
        a, b = self.a.validation, self.b.validation
        if not (a.judge and b.judge):
            return _("One of them was imported, and has not been judged.")
        if a.judge != b.judge:
            return _("They have different judges. Run one of them again with the other’s judge.")
        if not (self.a.final and self.b.final):
            return _("One of them has no final version. Let it finish, or run it again.")
        if any(analysis.awaits_final_score for analysis in self.reports):
            return _("One of them has no final score yet. Let it finish, or resume it.")
        if a.judge_revision != b.judge_revision:
            return _("The local judge was updated between the two. Run the older one again.")
        if not self.rubrics:
            return _("They share no criterion with the same wording. Their languages may differ.")
        return "" if self.scope else _("No element was scored in both final versions.")

    @property
    def same_subject(self) -> bool:
        """True if the runs share a project or a first version. Only then does a tag identify the same element in
        both.
        """
        same_project = self.a.validation.project_id == self.b.validation.project_id
        return same_project or self._has_same_first_version

    @cached_property
    def caveats(self) -> list[str]:
        """The confounders that could explain a difference. Any of them withholds the verdict."""
        a, b = self.a.validation, self.b.validation
        brief_fields = ("keyword", "topic", "language")
        languages = {
            analysis.validation.get_version_language(analysis.final)
            for analysis in self.reports
            if analysis.final
        }
        caveats = {
            _(
                "The projects differ: the elements share their tags, not their subject."
            ): not self.same_subject,
            _("The briefs differ, so the judge was given another keyword or topic."): any(
                a.brief.get(name) != b.brief.get(name) for name in brief_fields
            ),
            _("The final versions are in different languages."): len(languages) > 1,
            _("A criterion read another source, context or reference in each."): self._materials_differ,
            _("The personalities differ, so the judge expected another voice."): a.personality
            != b.personality,
            _("One of the runs was not carried to its end."): bool(
                {a.status, b.status} - {Status.COMPLETED, Status.PARTIAL}
            ),
        }
        return [caveat for caveat, applies in caveats.items() if applies]

    @cached_property
    def effect(self) -> Effect | None:
        """The effect of B's final version treated as a step after A's, so that the same test applies as in a run."""
        if self.incomparability_reason or not self.same_subject:
            return None
        return compute_step_effect(
            self.a.scored_versions[-1],
            self.b.scored_versions[-1],
            weights=self._weights,
            step_count=1,
            pairing=self.pairing,
        )

    @property
    def headline(self) -> str:
        if not self.effect:
            return _("These validations are not comparable.")
        if self.effect.verdict is Verdict.UNCHANGED:
            return _("The two final versions are identical.")
        if self.caveats:
            return _("No verdict: these validations were not scored under the same conditions.")
        templates = {
            Verdict.IMPROVED: _("B scores higher than A: %(delta)s points where their final texts differ."),
            Verdict.DEGRADED: _("B scores lower than A: %(delta)s points where their final texts differ."),
            Verdict.UNCLEAR: _("Neither is clearly better."),
        }
        sentence = templates[self.effect.verdict] % {"delta": format_signed(self.effect.difference.delta)}
        if alerts := len(self.effect.alerts):
            sentence += " " + ngettext("%(n)d alert to check.", "%(n)d alerts to check.", alerts) % {
                "n": alerts
            }
        return " ".join([*self._describe_run_alerts(), sentence])

    @property
    def notes(self) -> list[str]:
        """Notes on what the scores exclude."""
        if not (effect := self.effect):
            return []
        excluded_criteria = {
            rubric.name: None
            for analysis in self.reports
            for rubric in analysis.rubrics
            if rubric.key not in self._weights
        }
        names_by_message = {
            _("Only B has these elements, which are left out: %(names)s."): [
                *map(self._describe_element, effect.added)
            ],
            _("Different, but not sampled or not scored in both: %(names)s."): [
                *map(self._describe_element, effect.not_compared)
            ],
            _("Left out, as not in both or with another wording or weight: %(names)s."): list(
                excluded_criteria
            ),
        }
        return [
            *(note % {"names": format_names(names)} for note, names in names_by_message.items() if names),
            *self._iter_remarks(effect),
        ]

    @property
    def by_criterion(self) -> list[ComparedRow]:
        a, b = (run.final.breakdown for run in self.runs)
        differences = self.effect.by_criterion if self.effect else {}
        return [
            ComparedRow(rubric.name, a[rubric.key], b[rubric.key], differences[rubric.key])
            for rubric in self.rubrics
            if rubric.key in differences
        ]

    @property
    def by_element(self) -> list[ComparedRow]:
        """The elements whose final texts differ, by decreasing absolute score difference."""
        if not self.effect:
            return []
        first, second = (analysis.scored_versions[-1] for analysis in self.reports)
        source = self.pairing.source
        a, b = compute_element_scores([self._map_to_b_keys(first.scores), second.scores], self._weights)
        return [
            ComparedRow(
                self._describe_element(second.elements[key].tag),
                a[key],
                b[key],
                Difference(1, b[key] - a[key]),
                (first.get_text(source[key]), second.get_text(key)),
            )
            for key in sorted(a, key=lambda key: -abs(b[key] - a[key]))
            if key != PAGE and first.get_judge_input(source[key]) != second.get_judge_input(key)
        ]

    @property
    def is_from_text(self) -> bool:
        return all(analysis.validation.is_from_text for analysis in self.reports)

    def _describe_element(self, tag: str) -> str:
        return describe_element(tag, self.is_from_text)

    def _describe_run_alerts(self) -> Iterator[str]:
        """Yield a sentence on each run's alerts. These precede the scores, since a text can score higher by
        omitting content.
        """
        for letter, analysis in zip("AB", self.reports, strict=True):
            if alerts := [alert for step in analysis.rows for alert in step.alerts]:
                sentence = _("The steps of %(letter)s raised %(alerts)s.")
                yield sentence % {"letter": letter, "alerts": format_alert_count(alerts)}

    @cached_property
    def _keys_in_a(self) -> dict[str, str]:
        """A's key for each key in B. Runs on different subjects are matched by tag only."""
        same_tags = {key: key for key in self.b.scored_versions[-1].elements}
        return (self.pairing.source if self.same_subject else same_tags) | {PAGE: PAGE}

    def _map_to_b_keys(self, scores: Scores) -> Scores:
        return {
            (key, name): scores[key_in_a, name]
            for key, key_in_a in self._keys_in_a.items()
            for name in self._weights
            if (key_in_a, name) in scores
        }

    @cached_property
    def _weights(self) -> dict[str, float]:
        return {rubric.key: rubric.weight for rubric in self.rubrics}

    @property
    def _materials_differ(self) -> bool:
        if not (material_kinds := {rubric.against for rubric in self.rubrics if rubric.against}):
            return False
        materials_a, materials_b = (
            build_materials(analysis.validation, analysis.versions[0]) for analysis in self.reports
        )
        return any(
            materials_a.select_texts(against) != materials_b.select_texts(against)
            for against in material_kinds
        )

    @property
    def _has_same_first_version(self) -> bool:
        return self.a.scored_versions[0].identity == self.b.scored_versions[0].identity and bool(
            self.a.scored_versions[0].word_count
        )

    def _iter_remarks(self, effect: Effect) -> Iterator[str]:
        a, b = self.a.validation, self.b.validation
        first, second = (analysis.scored_versions[-1] for analysis in self.reports)
        if a.project_id != b.project_id:
            yield _("The projects differ, but both runs start from the same text.")
        if not self._has_same_first_version:
            yield _("The first versions already differ: the gap may not come from the steps.")
        if effect.difference.count == 1:
            yield _("One changed element cannot give an interval.")
        if Status.PARTIAL in (a.status, b.status):
            yield _("Some cells could not be scored. They are left out for both.")
        source, earlier = self._keys_in_a, self._map_to_b_keys(first.scores)
        same_texts = [
            cell
            for cell in self.scope
            if first.get_judge_input(source[cell[0]]) == second.get_judge_input(cell[0])
        ]
        if any(earlier[cell] != second.scores[cell] for cell in same_texts):
            yield _("Some identical texts got different scores: that part of the gap comes from the judge.")
        if effect.tracks_length:
            yield _("The gain tracks the change in length: check that the judge is not just rewarding that.")

    def _build_compared_run(self, letter: str, analysis: RunAnalysis) -> ComparedRun:
        def compute_mean(position: int, cells: list[CellKey]) -> MeanScore:
            run_cells = [(self._keys_in_a[key], name) for key, name in cells] if analysis is self.a else cells
            return analysis.compute_mean(position, run_cells)

        final = (
            compute_mean(len(analysis.versions) - 1, self.scope) if self.scope else MeanScore(None, {}, 0, 0)
        )
        return ComparedRun(
            letter,
            analysis,
            final,
            [(version, compute_mean(version.position, self.version_scope)) for version in analysis.judged],
        )
