"""A campaign, and its snapshot of the projects and results that it compares."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from evaluations.models.bulk import update_rows
from validations.models import Job, Project, Status, Validation, Workflow
from validations.models.catalog import MAX_NAME_LENGTH
from validations.models.fields import OrderedJSONField
from validations.models.job import JobQuerySet


class CampaignQuerySet(JobQuerySet["Campaign"]):
    def for_lists(self) -> Self:
        return self.select_related("owner").defer("rubrics", "match").order_by("-pk")


class Campaign(Job):
    progress_template = "campaigns/progress.html"

    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH)
    criterion = models.CharField(_("criterion"), max_length=MAX_NAME_LENGTH)  # the key of its measure
    lower_is_better = models.BooleanField(_("lower is better"), default=False)
    judge = models.CharField(_("judge"), max_length=100, blank=True)
    preset = models.CharField(_("preset"), max_length=10, blank=True)
    rubrics = OrderedJSONField(default=dict, editable=False)  # by language, with the campaign's weights
    match = OrderedJSONField(default=dict, editable=False)
    workflows = OrderedJSONField(default=list, editable=False)  # [id, name] pairs
    project_count = models.PositiveIntegerField(_("projects"), default=0)
    whole = models.BooleanField(default=True, editable=False)  # False while its entries are being stored
    import_warnings = OrderedJSONField(default=list, editable=False)  # about the files that it was made from
    # How the coverage gaps were resolved.
    set_aside = models.PositiveIntegerField(default=0, editable=False)  # by restricting to common projects
    gaps_accepted_at = models.DateTimeField(_("gaps accepted"), null=True, blank=True)
    gaps_accepted_by = models.CharField(_("gaps accepted by"), max_length=150, blank=True)
    # The report's defaults, which a reader can override.
    margin = models.FloatField(_("margin"), null=True, blank=True)
    sliced_by = models.CharField(_("broken down by"), max_length=MAX_NAME_LENGTH, blank=True)
    # The campaign that this one scores again.
    earlier = models.ForeignKey("self", models.SET_NULL, null=True, editable=False, related_name="later")
    # Taken from the report when the campaign ends, for lists.
    common_count = models.PositiveIntegerField(_("common projects"), null=True, blank=True)
    winner = models.TextField(_("winner"), blank=True)

    objects = CampaignQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        verbose_name = _("campaign")
        verbose_name_plural = _("campaigns")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.uuid])

    @property
    def is_scored(self) -> bool:
        return self.status in (Status.COMPLETED, Status.PARTIAL)

    @property
    def is_paused_at_gate(self) -> bool:
        """True if the campaign is paused for a user's choice because some awaited runs gave no output."""
        return self.status == Status.PAUSED and self.entries.filter(awaited=True).exists()

    def get_awaited_runs(self) -> models.QuerySet[Validation]:
        awaited = self.entries.filter(awaited=True)
        return Validation.objects.filter(pk__in=awaited.values("validation")).order_by("pk")


class FrozenProject(models.Model):
    """A project's slug, reference and labels as they were when the campaign was created."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="projects")
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    slug = models.CharField(max_length=MAX_NAME_LENGTH)
    reference = OrderedJSONField(null=True)
    labels = OrderedJSONField(default=dict)
    sample = OrderedJSONField(null=True)  # the keys of the elements to judge, fixed when scoring starts

    def __str__(self) -> str:
        return self.slug


class Entry(models.Model):
    """The result of one workflow on one project in a campaign. A gap has no entry."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="entries", db_index=False)
    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="+")
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    validation = models.ForeignKey(Validation, models.PROTECT, null=True, related_name="+")
    awaited = models.BooleanField(default=False)  # its run has given no output yet
    score = models.FloatField(null=True)
    error = models.TextField(blank=True)
    breakdown = OrderedJSONField(null=True)  # each measure has its own type for this
    alerts = OrderedJSONField(null=True)  # against its run's source: see measures.source_alerts
    shifts = OrderedJSONField(null=True)  # if its score depends on inferred options: see matching.Shifts
    # The cost and duration of producing this output. None means unknown.
    usd = models.FloatField(null=True)
    seconds = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "project", "workflow"], name="one_entry")]

    def __str__(self) -> str:
        return f"{self.workflow} · {self.project}"


def save_entries(entries: Sequence[Entry], fields: list[str]) -> None:
    update_rows(Entry, fields, map(attrgetter(*fields, "pk"), entries))
