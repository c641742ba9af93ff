"""Agreement with the reference: F1 over leaves, and which fields each workflow gets wrong."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from uuid import UUID

from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop, pgettext
from pydantic_core import from_json

from evaluations.campaigns.measures.base import (
    Breakdown,
    Measure,
    Scoreboard,
    get_final_versions,
    save_scores,
)
from evaluations.campaigns.measures.matching import (
    build_matching_warnings,
    compute_alternative_scores,
    get_or_create_matching,
    get_stored_matching,
    record_ambiguities,
    validate_output_shapes,
)
from evaluations.campaigns.options import CampaignOptions
from evaluations.campaigns.ranking import AlternativeScores
from evaluations.models import Campaign, Entry
from evaluations.models.matching import Matching
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.domain.matching import LeafRow, MatchOptions, compute_shifts, match_output
from validations.domain.stored_json import dump_stored, load_stored, stored_keys
from validations.jobs.lease import Lease
from validations.models import Project, Status
from validations.rendering.document import Table
from validations.rendering.numbers import format_quoted_names
from validations.reports.serializers import JsonObject

BATCH_SIZE = 200
CANCEL_CHECK_SECONDS = 0.2
MAX_LISTED_FIELDS = 3
NOTHING_TO_MATCH = gettext_noop("The match options leave nothing of this reference to compare.")

# An entry's breakdown: for each field, the counts that FieldCounts names.
Outcomes = dict[str, dict[str, int]]


@stored_keys("correct wrong missing extra")
@dataclass(frozen=True)
class FieldCounts:
    correct: int = 0
    wrong: int = 0
    missing: int = 0
    extra: int = 0

    @property
    def error_count(self) -> int:
        return self.wrong + self.missing + self.extra

    @property
    def total(self) -> int:
        return self.correct + self.error_count


class ReferenceScoreboard(Scoreboard):
    @cached_property
    def matching(self) -> Matching | None:
        return get_stored_matching(self.campaign)

    @property
    def no_verdict_reason(self) -> str:
        if self.matching and any(str(pk) in self.matching.misfits for pk in self.names):
            return _("No winner: a workflow’s outputs do not have the shape of the references.")
        return ""

    @cached_property
    def alternative_scores(self) -> list[AlternativeScores]:
        rows = self.entries.filter(shifts__isnull=False).values_list("workflow", "project", "shifts")
        shifts = {
            (self.names[workflow], project): entry_shifts or {} for workflow, project, entry_shifts in rows
        }
        return compute_alternative_scores(self.full_scores, shifts)

    def get_warnings(self) -> list[str]:
        warnings = build_matching_warnings(self.matching, self.names) if self.matching else []
        references = self.campaign.projects.values_list("reference", flat=True)
        if unknown := MatchOptions.model_validate(self.campaign.match).find_unknown_names(references):
            message = _(
                "The match options name fields that no reference has: %(names)s. Check their spelling."
            )
            warnings.append(message % {"names": format_quoted_names(unknown)})
        return warnings

    def build_breakdown(self, workflows: Sequence[str], common: Collection[int]) -> Breakdown | None:
        if not (counts_by_field := self.count_field_outcomes(workflows, common)):
            return None
        rows = []
        for workflow in workflows:
            error_counts = Counter(
                {
                    field: counts_by_workflow[workflow].error_count
                    for field, counts_by_workflow in counts_by_field.items()
                }
            )
            worst = [
                f"{field} ({count})" for field, count in error_counts.most_common(MAX_LISTED_FIELDS) if count
            ]
            rows.append([workflow, ", ".join(worst) or pgettext("field", "None")])
        header = [_("Workflow"), _("Fields, with their number of errors")]
        return Breakdown(_("Fields most often wrong"), Table(header, rows, "ll"))

    def build_report_json(self, workflows: Sequence[str], common: Collection[int]) -> JsonObject:
        fields = {
            field: {name: dump_stored(field_counts) for name, field_counts in counts_by_workflow.items()}
            for field, counts_by_workflow in self.count_field_outcomes(workflows, common).items()
        }
        return {"match": self.campaign.match or None, "fields": fields}

    def count_field_outcomes(
        self, workflows: Sequence[str], common: Collection[int]
    ) -> dict[str, dict[str, FieldCounts]]:
        """Return the counts by field, then workflow, on the `common` projects. Fields with more errors come first."""
        counts = {name: _sum_breakdowns(values) for name, values in self._load_breakdowns(common).items()}
        counts_by_field = {
            field: {name: load_stored(FieldCounts, counts[name][field]) for name in workflows}
            for field in set().union(*counts.values())
        }
        error_counts = {
            field: sum(field_counts.error_count for field_counts in values.values())
            for field, values in counts_by_field.items()
        }
        return {
            field: counts_by_field[field]
            for field in sorted(counts_by_field, key=lambda field: (-error_counts[field], field))
        }

    def _load_breakdowns(self, projects: Collection[int]) -> dict[str, list[str]]:
        """Return the breakdowns of `projects` by workflow, as undecoded JSON text."""
        texts_by_workflow: dict[int, list[str]] = {workflow: [] for workflow in self.names}
        project_ids = set(projects)
        for workflow, project, text in self.entries.values_list(
            "workflow", "project", Cast("breakdown", TextField())
        ):
            if text and project in project_ids:
                texts_by_workflow[workflow].append(text)
        return {name: texts_by_workflow[workflow] for workflow, name in self.names.items()}

    def find_entries_with_errors(self, workflow: int, field: str, common: Collection[int]) -> list[Entry]:
        compared = set(common)
        entries = self.entries.filter(workflow=workflow, breakdown__isnull=False).order_by("pk")
        return [
            entry
            for entry in entries
            if entry.project_id in compared
            and load_stored(FieldCounts, (entry.breakdown or {}).get(field, {})).error_count
        ]

    def build_leaf_rows(self, entries: Sequence[Entry]) -> list[tuple[Entry, LeafRow]]:
        """Return the expected and produced leaves of `entries`, using the references that the campaign stored."""
        options = MatchOptions.model_validate(self.campaign.match)
        project_snapshots = self.campaign.projects.filter(project__in=[entry.project_id for entry in entries])
        references = dict(project_snapshots.values_list("project", "reference"))
        outputs = _load_outputs(entries)
        return [
            (entry, row)
            for entry in entries
            if self.matching and not entry.error
            for row in match_output(
                references[entry.project_id],
                outputs[entry.validation_id],
                options,
                self.matching.get_conventions(entry.workflow_id),
            ).rows
        ]


class ReferenceMeasure(Measure):
    key = "reference"
    name = gettext_lazy("Agreement with the reference")
    supported_options = frozenset({"match", "judge"})
    scoreboard_class = ReferenceScoreboard
    reads_references = True
    decimals = 3
    min_heatmap_range = 0.2

    def get_scorable_projects(self) -> QuerySet[Project]:
        return Project.objects.filter(reference__isnull=False)

    def validate_projects(self, projects: Collection[int]) -> None:
        for pk, slug in Project.objects.filter(reference__isnull=True).values_list("pk", "slug"):
            if pk in projects:
                message = _("The project “%(name)s” has no reference. Import one, or leave the project out.")
                raise InputError(message % {"name": slug})

    def get_references(self, projects: Collection[int]) -> dict[int, Json]:
        self.validate_projects(projects)
        projects_by_id = Project.objects.only("reference").in_bulk(projects)
        return {pk: project.reference for pk, project in projects_by_id.items()}

    def get_entry_url(self, campaign: Campaign, entry: int, run: UUID) -> str:
        return reverse("campaign-entry", args=[campaign.uuid, entry])

    def configure_campaign(self, campaign: Campaign, options: CampaignOptions) -> None:
        campaign.match = (options.match or MatchOptions()).model_dump(exclude_defaults=True)
        validate_output_shapes(dict(campaign.workflows))

    def score_entries(self, lease: Lease[Campaign]) -> Status:
        campaign = lease.job
        options = MatchOptions.model_validate(campaign.match)
        references = dict(campaign.projects.values_list("project", "reference"))
        pending_entries = list(campaign.entries.filter(score=None).order_by("pk"))
        total = campaign.entries.count()
        lease.update(phase="scoring", done=total - len(pending_entries), total=total)
        matching = get_or_create_matching(lease, references)
        last_check_time = 0.0
        for entries in batched(pending_entries, BATCH_SIZE, strict=False):
            outputs = _load_outputs(entries)
            for entry in entries:
                if time.monotonic() > last_check_time + CANCEL_CHECK_SECONDS:
                    lease.check_active()
                    last_check_time = time.monotonic()
                _score_entry(
                    matching, entry, references[entry.project_id], outputs[entry.validation_id], options
                )
            with lease.write_transaction(done=F("done") + len(entries)):
                save_scores(entries)
                matching.save(update_fields=["reshaped", "doubts"])
        return Status.PARTIAL if any(entry.error for entry in pending_entries) else Status.COMPLETED

    def describe_scale(self, campaign: Campaign) -> str:
        return _("Agreement with the reference, from 0 to 1. Higher is better.")


def _sum_breakdowns(breakdowns: Iterable[str]) -> Outcomes:
    """Return the summed outcomes of `breakdowns`. Many are identical, so each distinct text is decoded once."""
    total: Outcomes = defaultdict(lambda: defaultdict(int))
    for text, repeat_count in Counter(breakdowns).items():
        for field, outcomes in from_json(text).items():
            field_totals = total[field]
            for outcome, count in outcomes.items():
                field_totals[outcome] += count * repeat_count
    return total


def _load_outputs(entries: Sequence[Entry]) -> dict[int | None, Json]:
    versions = get_final_versions([entry.validation_id for entry in entries])
    return dict(versions.values_list("validation", "content"))


def _score_entry(
    matching: Matching, entry: Entry, reference: Json, output: Json, options: MatchOptions
) -> None:
    conventions = matching.get_conventions(entry.workflow_id)
    try:
        agreement = match_output(reference, output, options, conventions)
        entry.shifts = compute_shifts(agreement, reference, output, options, conventions) or None
        record_ambiguities(matching, entry, agreement)
    except InputError as error:
        entry.error = str(error)
        return
    outcomes: Outcomes = defaultdict(lambda: defaultdict(int))
    for row in agreement.rows:
        outcomes[row.field][row.outcome] += 1
    entry.score = agreement.f1
    entry.error = NOTHING_TO_MATCH if agreement.f1 is None else ""
    entry.breakdown = outcomes
