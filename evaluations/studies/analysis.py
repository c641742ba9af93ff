"""The results of a study, pooled from its runs' step summaries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from statistics import fmean
from typing import NamedTuple
from uuid import UUID

from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from evaluations.models import Member, Study
from evaluations.studies.pooled import MIN_PROJECTS
from evaluations.studies.steps import Recommendation, StudyStep, SummaryRow
from validations.billing.cost import Cost, compute_job_cost
from validations.judging.judges import get_judge
from validations.models import Status, StepSummary, Validation
from validations.steps.workflow import FINAL_LABEL

MIN_UNDONE_SHARE = 0.25  # the share of a step's edits that a later step must revert to be reported


class Reversal(NamedTuple):
    step: StudyStep  # the step whose edits are reverted
    edits: int
    projects: int


class StudyAnalysis:
    def __init__(self, study: Study) -> None:
        self.study, self.judge = study, get_judge(study.judge)

    @cached_property
    def any_run(self) -> Validation | None:
        """One counted run, or None. All counted runs use the same criteria for their edits."""
        return self.study.get_runs(counted=True).only("rubrics", "grounds").first()

    @cached_property
    def rows(self) -> list[SummaryRow]:
        summaries = StepSummary.objects.filter(run__in=self.study.get_runs(counted=True).values("uuid"))
        # Parsing a UUID is slow, so it is done once for a run rather than for each of its rows.
        parse_uuid = cache(UUID)
        rows = summaries.values_list(Cast("run", TextField()), "project__slug", *SummaryRow._fields[2:])
        return [SummaryRow(parse_uuid(run), *values) for run, *values in rows.order_by("position")]

    @cached_property
    def runs(self) -> int:
        """The number of counted runs."""
        return len({row.run for row in self.rows})

    @cached_property
    def projects(self) -> list[str]:
        return sorted({row.project for row in self.rows})

    @property
    def has_enough_projects(self) -> bool:
        return len(self.projects) >= MIN_PROJECTS

    @cached_property
    def gaps(self) -> list[Member]:
        """The members that lack a result for some step, and are therefore excluded from every step."""
        members = self.study.members.filter(counted=False).select_related("project", "validation")
        run_fields = ("uuid", "status", "reason", "detail")
        columns = ["study", "project__slug", *(f"validation__{name}" for name in run_fields)]
        return list(members.only(*columns).order_by("project__slug", "pk"))

    @property
    def failed_runs(self) -> list[Member]:
        """All `gaps` if the study has concluded; otherwise only those whose run failed."""
        if self.study.is_concluded:
            return self.gaps
        return [gap for gap in self.gaps if gap.validation and gap.validation.status == Status.FAILED]

    @cached_property
    def steps(self) -> list[StudyStep]:
        """The steps, pooled by name and ordered by the mean position at which they first run."""
        groups = defaultdict(list)
        for row in self.rows:
            if row.role:
                # Steps with the same name form a loop only in an external workflow.
                groups[_get_title(row), 0 if self.study.workflow.is_external else row.position].append(row)
        ordered = sorted(groups.values(), key=lambda rows: (_compute_mean_start(rows), _get_title(rows[0])))
        step_count = sum(any(row.edits and row.compared for row in rows) for rows in ordered)
        steps: list[StudyStep] = []
        for name, rows in zip(
            _number_duplicates(_get_title(rows[0]) for rows in ordered), ordered, strict=True
        ):
            position = max(rows[0].position, steps[-1].position + 1 if steps else 0)
            steps.append(StudyStep(position, name, rows, step_count))
        return steps

    @property
    def judged_steps(self) -> list[StudyStep]:
        """The steps that were checked against a predecessor or a source."""
        return [step for step in self.steps if step.is_judged and step.by_project]

    @cached_property
    def step_by_row(self) -> dict[tuple[UUID, int], StudyStep]:
        """The step for each run UUID and version position."""
        return {(row.run, row.position): step for step in self.steps for row in step.rows}

    @cached_property
    def unlogged_changes(self) -> dict[tuple[str, str], set[str]]:
        """The projects whose content changed between one step's output and the next one's input, by both names."""
        changed = {(row.run, row.position): row for row in self.rows if not row.role and row.changed}
        changes = defaultdict(set)
        for row in self.rows if changed else ():
            if row.role and (step_input := changed.get((row.run, row.derives_from or 0))):
                earlier = self.step_by_row.get((row.run, step_input.derives_from or 0))
                later = self.step_by_row[row.run, row.position]
                changes[earlier.name if earlier else _("Source"), later.name].add(row.project)
        return dict(changes)

    @property
    def to_fix(self) -> list[StudyStep]:
        return [step for step in self.steps if step.recommendation is Recommendation.FIX]

    def find_reversal(self, step: StudyStep) -> Reversal | None:
        """Return the earlier step of which `step` reverts the most edits, if that is at least MIN_UNDONE_SHARE of
        them.
        """
        rows_by_step = defaultdict(list)
        for row in step.rows:
            if row.undoes is not None and (earlier := self.step_by_row.get((row.run, row.undoes))):
                rows_by_step[earlier].append(row)
        reversals = (
            Reversal(earlier, sum(row.undone for row in rows), len({row.project for row in rows}))
            for earlier, rows in rows_by_step.items()
        )
        largest = max(reversals, key=lambda reversal: (reversal.edits, -reversal.step.position), default=None)
        return largest if largest and largest.edits >= max(1, MIN_UNDONE_SHARE * largest.step.edits) else None

    @cached_property
    def cost(self) -> Cost:
        return compute_job_cost(self.study)


def _compute_mean_start(rows: Sequence[SummaryRow]) -> float:
    """Return the mean position at which a step first runs. `rows` are in order of position."""
    return fmean({row.run: row.position for row in reversed(rows)}.values())


def _get_title(row: SummaryRow) -> str:
    return row.name or (_("Final") if row.label == FINAL_LABEL else row.label)


def _number_duplicates(names: Iterable[str]) -> list[str]:
    name_counts: Counter[str] = Counter()
    unique = []
    for name in names:
        name_counts[name] += 1
        unique.append(name if name_counts[name] == 1 else f"{name} ({name_counts[name]})")
    return unique
