"""Stores a campaign's snapshot of its projects and of the results that it reads."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import batched
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from evaluations.campaigns.measures import get_measure
from evaluations.models import Campaign, Entry, FrozenProject
from evaluations.models.bulk import insert_rows
from validations.catalog.labels import get_project_labels
from validations.jobs.queue import create_idempotently, submit_job
from validations.models import Hold, Project

# A campaign still incomplete after this timeout was left by a killed process. A worker then fails it.
CREATION_TIMEOUT = timedelta(minutes=10)
BATCH_SIZE = 2000


class NewEntry(NamedTuple):
    workflow: int
    project: int
    validation: int | None
    score: float | None = None
    usd: float | None = None
    seconds: float | None = None
    awaited: bool = False


def store_snapshot(campaign: Campaign, projects: Mapping[int, str], entries: Sequence[NewEntry]) -> None:
    """Insert `projects` and `entries` in batches. Outside a transaction, other writers can run between batches."""
    labels = get_project_labels(Project.objects.all())
    references = get_measure(campaign.criterion).get_references(projects)
    for slugs in batched(projects.items(), BATCH_SIZE, strict=False):
        rows = ((pk, slug, references.get(pk), labels[pk]) for pk, slug in slugs)
        insert_rows(FrozenProject, ["project", "slug", "reference", "labels"], rows, campaign=campaign)
    for batch in batched(entries, BATCH_SIZE, strict=False):
        _insert_entries(campaign, batch)
    held_runs = ([entry.validation] for entry in entries if entry.validation)
    insert_rows(Hold, ["validation"], held_runs, reason=Hold.Why.CAMPAIGN, holder_id=campaign.pk)


def create_in_batches(
    campaign: Campaign,
    projects: Mapping[int, str],
    entries: Sequence[NewEntry],
    *,
    uuid: UUID | None,
    foreground: bool,
) -> Campaign:
    """Store and submit `campaign` without one long transaction. No worker claims it until it is complete."""

    def save_incomplete(uuid: UUID) -> Campaign:
        campaign.uuid, campaign.whole, campaign.held_until = uuid, False, timezone.now() + CREATION_TIMEOUT
        campaign.save()
        return campaign

    if (stored := create_idempotently(Campaign, uuid, save_incomplete)) is not campaign:
        return stored
    try:
        store_snapshot(campaign, projects, entries)
    except BaseException:
        campaign.delete()
        raise
    with transaction.atomic():
        # Someone may have cancelled it meanwhile.
        campaign = Campaign.objects.select_for_update().get(pk=campaign.pk)
        campaign.whole, campaign.held_until = True, timezone.now()
        submit_job(campaign, foreground=foreground)
    return campaign


def _insert_entries(campaign: Campaign, entries: Sequence[NewEntry]) -> None:
    insert_rows(Entry, NewEntry._fields, entries, campaign=campaign)
