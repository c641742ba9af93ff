"""Runs a campaign: waits for the runs that it needs, then scores its entries."""

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.coverage import STATUSES_WITH_OUTPUT
from evaluations.campaigns.expenses import compute_run_expenses
from evaluations.campaigns.measures import get_measure
from evaluations.campaigns.prices import estimate_remaining_scoring
from evaluations.models import Campaign, Entry
from evaluations.models.bulk import update_rows
from evaluations.runs.waits import await_runs
from validations.jobs.lease import JobStopped, Lease
from validations.models import Reason, Status, Validation

MAX_LISTED_RUNS = 5


def run_campaign(lease: Lease[Campaign]) -> Status:
    campaign = lease.job
    if not campaign.whole:
        raise JobStopped(Status.FAILED, Reason.HALF_STORED)
    _await_outputs(lease)
    status = get_measure(campaign.criterion).score_entries(lease)
    _copy_expenses(lease)
    ranking = CampaignAnalysis(campaign, is_finishing=True).ranking
    lease.check_active()
    with lease.write_transaction():
        summary = {"common_count": len(ranking.common_projects), "winner": ranking.winner or ""}
        Campaign.objects.filter(pk=campaign.pk).update(**summary)
    return status


def refresh_stored_winners() -> None:
    """Apply the current rules to the winner that lists show for each scored campaign."""
    for campaign in Campaign.objects.all():
        if campaign.is_scored:
            Campaign.objects.filter(pk=campaign.pk).update(winner=CampaignAnalysis(campaign).winner or "")


def _await_outputs(lease: Lease[Campaign]) -> None:
    """Wait for the awaited runs. Pause at the gate if one gives no output, since nobody accepted that gap."""
    campaign = lease.job
    runs = campaign.get_awaited_runs()
    if not runs.exists():
        return
    try:
        await_runs(lease, runs, lambda: estimate_remaining_scoring(campaign))
    finally:
        _mark_received_outputs(
            lease
        )  # also on a pause, so that the page lists only the runs that are missing
    if missing_runs := list(runs.select_related("workflow", "project")[: MAX_LISTED_RUNS + 1]):
        descriptions = [f"{run} ({run.get_status_display()})" for run in missing_runs[:MAX_LISTED_RUNS]]
        ellipsis = "…" if len(missing_runs) > MAX_LISTED_RUNS else ""
        raise JobStopped(Status.PAUSED, Reason.OTHER_JOBS, "; ".join(descriptions) + ellipsis)


def _mark_received_outputs(lease: Lease[Campaign]) -> None:
    campaign = lease.job
    finished_runs = campaign.get_awaited_runs().filter(status__in=STATUSES_WITH_OUTPUT)
    usable_run_ids = set(finished_runs.values_list("pk", flat=True)) - get_measure(
        campaign.criterion
    ).find_unscorable_runs(finished_runs)
    with lease.write_transaction():
        campaign.entries.filter(validation__in=usable_run_ids).update(awaited=False)


def _copy_expenses(lease: Lease[Campaign]) -> None:
    entries = lease.job.entries.filter(validation__isnull=False)
    expenses = compute_run_expenses(Validation.objects.filter(pk__in=entries.values("validation")))
    known_expenses = {
        run: expense
        for run, expense in expenses.items()
        if expense.usd is not None or expense.seconds is not None
    }
    if not known_expenses:
        return
    runs = entries.values_list("pk", "validation")
    rows = [
        (known_expenses[run].usd, known_expenses[run].seconds, pk)
        for pk, run in runs
        if run in known_expenses
    ]
    with lease.write_transaction():
        update_rows(Entry, ["usd", "seconds"], rows)
