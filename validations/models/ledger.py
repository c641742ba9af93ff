"""Budgets, prices, cost reservations and recorded spending."""

from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from validations.models.catalog import MAX_NAME_LENGTH
from validations.models.fields import OrderedJSONField
from validations.models.job import Job

MAX_BATCH_REQUESTS = 10_000
NON_NEGATIVE_VALIDATORS = [MinValueValidator(0)]

PURPOSES = {"judge": _("Judge"), "edits": _("Edits"), "step": _("Step"), "suggestion": _("Suggestion")}


class Budget(models.Model):
    """The team's limits in dollars, in one row. Blank means no limit."""

    per_run = models.FloatField(
        _("per run"), null=True, blank=True, default=25, validators=NON_NEGATIVE_VALIDATORS
    )
    per_month = models.FloatField(
        _("per month"), null=True, blank=True, default=200, validators=NON_NEGATIVE_VALIDATORS
    )

    class Meta:
        verbose_name = _("budget")
        verbose_name_plural = _("budget")

    def __str__(self) -> str:
        return str(self._meta.verbose_name)

    @classmethod
    def get_current(cls) -> Budget:
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    def get_run_limit(self, job: Job) -> float | None:
        return self.per_run if job.budget is None else job.budget


class Price(models.Model):
    """A price set by the team, which overrides the published one."""

    model = models.CharField(_("model"), max_length=100, unique=True)
    input = models.FloatField(_("dollars per million input tokens"), validators=NON_NEGATIVE_VALIDATORS)
    output = models.FloatField(_("dollars per million output tokens"), validators=NON_NEGATIVE_VALIDATORS)

    class Meta:
        verbose_name = _("price")
        verbose_name_plural = _("prices")

    def __str__(self) -> str:
        return self.model


class Spend(models.Model):
    """The cost of one job on one model in one month. It refers to the job by UUID, and outlives it."""

    job = models.UUIDField(_("identifier"))
    parent = models.UUIDField(null=True, editable=False, db_index=True)  # the job that launched it
    month = models.DateField(_("month"))
    model = models.CharField(_("model"), max_length=100)
    purpose = models.CharField(_("purpose"), max_length=10, choices=PURPOSES)
    user = models.CharField(_("user"), max_length=150, blank=True)
    workflow = models.CharField(_("workflow"), max_length=MAX_NAME_LENGTH, blank=True)
    calls = models.PositiveIntegerField(_("calls"), default=0)
    unpriced_calls = models.PositiveIntegerField(_("calls with no known price"), default=0)
    characters = models.PositiveBigIntegerField(default=0, editable=False)  # of the prompts, for estimates
    input_tokens = models.PositiveBigIntegerField(_("input tokens"), default=0)
    output_tokens = models.PositiveBigIntegerField(_("output tokens"), default=0)
    usd = models.FloatField(_("cost"), default=0)
    # The estimated cost of sent calls whose reply never came. Budgets count it, as it may have been billed.
    unconfirmed_usd = models.FloatField(_("unconfirmed cost"), default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "month", "model", "purpose"], name="one_spend")]
        indexes = [models.Index(fields=["month", "usd", "unconfirmed_usd"])]
        verbose_name = _("spending")
        verbose_name_plural = _("spending")

    def __str__(self) -> str:
        return f"{self.month:%Y-%m} · {self.model}"


class Batch(models.Model):
    """A Message Batch. The row is written before it is sent, so that a restart knows to look for it."""

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="batches")  # it may still be billed
    model = models.CharField(max_length=100)
    remote_id = models.CharField(max_length=100, blank=True)
    requests = OrderedJSONField(
        default=dict
    )  # by key: its reservation's id, spend and amount, and its length
    faults = OrderedJSONField(null=True)  # by key, once the results are collected
    settled = models.BooleanField(default=False, db_index=True)  # the ledger has its real cost
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.remote_id


class Reservation(models.Model):
    """A call in flight: its cost is reserved, and no other job sends the same request."""

    request = models.CharField(max_length=64, unique=True)
    spend = models.ForeignKey(Spend, models.PROTECT, related_name="reservations")
    usd = models.FloatField()  # the expected cost, with a margin
    max_usd = models.FloatField(default=0)  # the cost if the reply uses all of `max_tokens`
    lease = models.UUIDField(null=True)
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, related_name="reservations")

    def __str__(self) -> str:
        return self.request
