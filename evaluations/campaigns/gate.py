"""Creates campaigns. Every creation passes the coverage gate, checked inside the creating transaction."""

import math
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import CellResult, CellState, Coverage
from evaluations.campaigns.gap_options import GapChoice, GapOptions
from evaluations.campaigns.importing.caveats import get_import_caveats
from evaluations.campaigns.measures import get_measure
from evaluations.campaigns.prices import MissingRuns, plan_missing_runs
from evaluations.campaigns.selection import Selection
from evaluations.campaigns.snapshot import NewEntry, create_in_batches, store_snapshot
from evaluations.models import Campaign
from validations.domain.errors import InputError
from validations.jobs import control
from validations.jobs.plan import LaunchPlan
from validations.jobs.queue import create_idempotently, submit_job
from validations.models import Validation, Workflow
from validations.models.job import UNFINISHED_STATUSES
from validations.runs.estimate import Estimate, list_launch_warnings
from validations.runs.launch import launch_run


class CoverageGapError(Exception):
    """The coverage gate rejected the campaign. Nothing was stored."""


@dataclass(frozen=True)
class CampaignPlan(LaunchPlan[Campaign]):
    """`create_job` raises CoverageGapError if `selection` has gaps that `choice` does not resolve."""

    selection: Selection
    choice: GapChoice

    @cached_property
    def gap_options(self) -> GapOptions:
        return GapOptions(self.selection)

    def estimate_cost(self) -> Estimate:
        return self.gap_options.estimate_cost(self.choice)

    def get_warnings(self) -> list[str]:
        campaign = self.selection.build_campaign()
        if campaign.budget is None:  # the team's default budget applies to each run, not to the campaign
            campaign.budget = math.inf
        return list_launch_warnings(campaign, self.estimate)

    def create_job(
        self, owner: User | None, idempotency_key: UUID | None = None, *, foreground: bool = False
    ) -> Campaign:
        return create_campaign(
            self.selection, self.choice, owner, uuid=idempotency_key, foreground=foreground
        )


def create_campaign(
    selection: Selection,
    choice: GapChoice,
    owner: User | None,
    *,
    uuid: UUID | None = None,
    foreground: bool = False,
) -> Campaign:
    """Create and submit a campaign. `uuid` is an idempotency key, so that a double click creates only one."""

    def prepare_campaign() -> tuple[Campaign, Coverage, MissingRuns, list[NewEntry]]:
        campaign = selection.build_campaign()
        campaign.owner = owner
        coverage, missing = _apply_coverage_gate(campaign, selection, choice)
        campaign.project_count = len(coverage.projects)
        if selection.included_cells is None:  # otherwise it reads just some files, and has their warnings
            campaign.import_warnings = get_import_caveats(
                coverage, with_references=selection.measure.reads_references
            )
        stored_entries = _build_stored_entries(coverage, missing)
        selection.measure.validate_runs(
            campaign, [entry.validation for entry in stored_entries if entry.validation]
        )
        return campaign, coverage, missing, stored_entries

    def create_under_lock(uuid: UUID) -> Campaign:
        # The purge takes the same lock, so what is read next still exists when its holds are placed.
        runs = Validation.objects.filter(workflow__in=selection.workflows).order_by("pk")
        list(runs.select_for_update(of=["self"], no_key=True).values_list("pk", "judge"))
        campaign, coverage, missing, stored_entries = prepare_campaign()
        campaign.uuid = uuid
        submit_job(campaign, foreground=foreground)
        store_snapshot(
            campaign, coverage.projects, stored_entries + _launch_missing_runs(campaign, missing, foreground)
        )
        return campaign

    if selection.measure.reads_runs or (uuid and Campaign.objects.filter(uuid=uuid).exists()):
        return create_idempotently(Campaign, uuid, create_under_lock)
    # No purge touches imported scores, so they need no lock, and a large table keeps no writer waiting.
    campaign, coverage, _missing, stored_entries = prepare_campaign()
    return create_in_batches(campaign, coverage.projects, stored_entries, uuid=uuid, foreground=foreground)


def _apply_coverage_gate(
    campaign: Campaign, selection: Selection, choice: GapChoice
) -> tuple[Coverage, MissingRuns]:
    coverage = selection.compute_coverage()
    if not coverage.projects:
        raise InputError(
            _("These workflows have no result on this criterion yet. Choose the projects to run.")
        )
    if choice.restrict and choice.run_missing:
        raise InputError(_("Either run the missing cells or restrict to the common projects, not both."))
    if coverage.gaps and choice.seen_fingerprint not in (None, coverage.fingerprint):
        raise CoverageGapError(_("The coverage has changed since it was shown. Check it, and choose again."))
    if choice.restrict:
        if not coverage.common_projects:
            raise CoverageGapError(_("There is no common project to restrict to."))
        campaign.set_aside = len(coverage.projects) - len(coverage.common_projects)
        coverage = coverage.restrict_to_common()
    missing = plan_missing_runs(selection, coverage) if choice.run_missing else MissingRuns()
    if len(coverage.gaps) > missing.count:
        if settings.BLOCK_GAPS or not choice.accept_gaps:
            raise CoverageGapError(f"{_get_gap_error_message()} {missing.unfillable_reason}".strip())
        _record_acceptance(campaign, campaign.owner)
    return coverage, missing


def _build_stored_entries(coverage: Coverage, missing: MissingRuns) -> list[NewEntry]:
    states = (CellState.DONE, CellState.RUNNING) if missing.in_progress else (CellState.DONE,)
    running = CellState.RUNNING  # read once: this loop runs for every cell
    return [
        NewEntry(
            workflow.pk,
            project,
            result.validation,
            result.score,
            result.usd,
            result.seconds,
            result.state is running,
        )
        for workflow, project, result in coverage.iter_cells(*states)
    ]


def _launch_missing_runs(campaign: Campaign, missing: MissingRuns, foreground: bool) -> list[NewEntry]:
    entries = []
    for (workflow, project), plan in missing.plans.items():
        plan.validation.budget = None  # the campaign's budget covers its runs
        run = launch_run(plan, campaign.owner, parent=campaign, foreground=foreground)
        entries.append(NewEntry(workflow, project, run.pk, awaited=True))
    return entries


def _get_gap_error_message() -> str:
    if settings.BLOCK_GAPS:
        return _("The workflows do not cover the same projects, and the operator does not allow gaps.")
    return _("The workflows do not cover the same projects. Choose what to do about the gaps.")


def _record_acceptance(campaign: Campaign, user: User | None) -> None:
    """Record who accepted the gaps. The username is copied to outlive the account; it is blank without `user`."""
    campaign.gaps_accepted_at, campaign.gaps_accepted_by = timezone.now(), user.username if user else ""


def rescore_campaign(previous: Campaign, owner: User | None, *, uuid: UUID | None = None) -> Campaign:
    """Create a campaign on the same versions as `previous`, scored against the current references."""
    if not get_measure(previous.criterion).reads_references or not previous.is_scored:
        raise InputError(_("Only a finished campaign on references can be scored again."))
    return create_idempotently(Campaign, uuid, lambda uuid: _copy_campaign(previous, owner, uuid))


def _copy_campaign(previous: Campaign, owner: User | None, uuid: UUID) -> Campaign:
    copied_fields = (
        "name",
        "criterion",
        "match",
        "workflows",
        "project_count",
        "set_aside",
        "margin",
        "sliced_by",
    )
    campaign = Campaign(
        owner=owner, uuid=uuid, earlier=previous, **{name: getattr(previous, name) for name in copied_fields}
    )
    projects = dict(previous.projects.order_by("pk").values_list("project", "slug"))
    entries = [NewEntry(*row) for row in previous.entries.values_list("workflow", "project", "validation")]
    if len(entries) < len(projects) * len(campaign.workflows):
        _accept_gaps(campaign, owner)
    campaign.import_warnings = get_import_caveats(
        _build_coverage(campaign, projects, entries), with_references=True
    )
    submit_job(campaign)
    store_snapshot(campaign, projects, entries)
    return campaign


def _build_coverage(campaign: Campaign, projects: dict[int, str], entries: list[NewEntry]) -> Coverage:
    workflows = list(Workflow.objects.filter(pk__in=dict(campaign.workflows)))
    results = {
        (entry.workflow, entry.project): CellResult(CellState.DONE, entry.validation) for entry in entries
    }
    return Coverage(workflows, projects, results)


@transaction.atomic
def accept_stopped_runs(campaign: Campaign, user: User | None) -> None:
    """Resume `campaign` without the runs that gave no output."""
    campaign = Campaign.objects.select_for_update().get(pk=campaign.pk)
    if campaign.is_paused_at_gate:
        _accept_gaps(campaign, user)
        campaign.save(update_fields=["gaps_accepted_at", "gaps_accepted_by"])
        for run in campaign.get_awaited_runs().filter(parent=campaign, status__in=UNFINISHED_STATUSES):
            control.cancel_job(run)  # or a raised budget would pay for a run that nothing reads
        stopped_entries = campaign.entries.filter(awaited=True)
        campaign.holding.filter(validation__in=stopped_entries.values("validation")).delete()
        stopped_entries.delete()
        control.resume_job(campaign)


def _accept_gaps(campaign: Campaign, user: User | None) -> None:
    if settings.BLOCK_GAPS:
        raise InputError(_get_gap_error_message())
    _record_acceptance(campaign, user)
