"""Resumable background jobs: the base model of validations, campaigns, studies and variants."""

from datetime import datetime
from typing import Any, ClassVar, Self, cast
from uuid import uuid4

from django.apps import apps
from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Status(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    PAUSED = "paused", _("Paused")
    COMPLETED = "completed", _("Completed")
    PARTIAL = "partial", _("Partial")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


ACTIVE_STATUSES = (Status.QUEUED, Status.RUNNING)
UNFINISHED_STATUSES = (*ACTIVE_STATUSES, Status.PAUSED)


class Reason(models.TextChoices):
    """Why a job is waiting or has stopped. The label is the message shown to users."""

    NO_WORKER = "no_worker", _("No worker is running. Start one with “validator start”.")
    INTERRUPTED = "interrupted", _("The run was interrupted. It resumes by itself where it stopped.")
    RATE_LIMIT = "rate_limit", _("Waiting for the provider’s rate limit.")
    BATCH = "batch", _("Waiting for the batch, which can take up to 24 hours.")
    OTHER_JOBS = "other_jobs", _("Waiting for the runs that it needs.")
    BUSY = "busy", _("Waiting for a free worker: other runs are ahead of this one.")
    BUDGET_HELD = (
        "budget_held",
        _("Waiting for another run’s batch, which has reserved the rest of the budget."),
    )
    UNREACHABLE = "unreachable", _("The provider could not be reached.")
    DATABASE = (
        "database",
        _(
            "The database could not be written: it is restarting, or its disk is full. The run will try again."
        ),
    )
    RUN_BUDGET = "run_budget", _("Paused at this run’s budget. Raise it to resume.")
    MONTH_BUDGET = "month_budget", _("Paused at the monthly budget. It resumes when an admin raises it.")
    NO_PRICE = "no_price", _("This model has no known price. Add one under Prices in the admin, then resume.")
    PROVIDER_LIMIT = (
        "provider_limit",
        _(
            "The account has reached the spend limit that your team set at the provider. Raise it there, then resume."
        ),
    )
    NO_CREDIT = "no_credit", _("The account at the provider has no credit left. Buy some there, then resume.")
    PAYMENT = (
        "payment",
        _("The provider could not take a payment. Check the payment details there, then resume."),
    )
    TIER_CAP = (
        "tier_cap",
        _(
            "The account has reached the spend limit of its tier or contract. "
            "Ask the provider for more, or resume next month."
        ),
    )
    BATCH_ELSEWHERE = (
        "batch_elsewhere",
        _(
            "This key cannot see the run’s batch, which was sent from another workspace or address. "
            "Restore those settings, restart, then resume."
        ),
    )
    NO_WORKSPACE = (
        "no_workspace",
        _("This key needs the id of a workspace. Check this setting, restart, then resume."),
    )
    ALL_FAILED = "all_failed", _("Every call failed for the same reason, so the run stopped early.")
    BATCH_UNKNOWN = (
        "batch_unknown",
        _(
            "A batch may have been sent just before an interruption. Look for it in the Anthropic console: "
            "resuming sends it again."
        ),
    )
    BAD_KEY = "bad_key", _("The provider refused the API key. Check it, restart, then resume.")
    NO_KEY = "no_key", _("A setting of the provider is missing here. Set it, restart, then resume.")
    ACCOUNT = "account", _("The provider refuses this account’s requests.")
    TOO_LARGE = (
        "too_large",
        _("There are too many cells to judge. Choose a smaller preset, or fewer repeats."),
    )
    BAD_MODEL = (
        "bad_model",
        _("The provider does not serve this model: it is retired or misspelt. Choose another."),
    )
    STEP_FAILED = "step_failed", _("A step failed. The versions before it are kept.")
    NOTHING_TO_JUDGE = "nothing_to_judge", _("The final version has no text to judge.")
    UNSCORED = "unscored", _("Some cells could not be scored. They are left out of every mean.")
    GAPS = "gaps", _("Some runs have no full result. What they lack is left out of every figure.")
    NO_SUGGESTION = "no_suggestion", _("The model suggested no prompt that could be tried.")
    HALF_STORED = "half_stored", _("Its creation was interrupted. Delete it, and create it again.")
    CANCELLED = "cancelled", _("Cancelled. What was already scored is kept.")
    CRASHED = "crashed", _("An unexpected error stopped the run. The server’s log has the details.")


class JobQuerySet[AnyJob: Job](models.QuerySet[AnyJob]):
    def claimable(self, now: datetime) -> Self:
        """Return the jobs free at `now`: new, with an expired lease, or done waiting for a delay or for children."""
        active_children = Job.objects.filter(parent=OuterRef("pk"), status__in=ACTIVE_STATUSES)
        waits_for_children = Q(reason=Reason.OTHER_JOBS) & Q(Exists(active_children))
        return self.filter(status__in=ACTIVE_STATUSES, held_until__lte=now).exclude(waits_for_children)


class Job(models.Model):
    """The state of a background job. Each kind's behaviour is in its handler: see `validations.jobs.handler`."""

    progress_template: ClassVar[str]

    uuid = models.UUIDField(_("identifier"), default=uuid4, unique=True, editable=False)
    kind = models.CharField(max_length=60, editable=False)  # the label of the subclass
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, verbose_name=_("owner")
    )
    # The job that launched this one, which cancels and resumes it along with itself.
    parent = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, editable=False, related_name="children"
    )
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.QUEUED)
    reason = models.CharField(_("reason"), max_length=20, choices=Reason, blank=True)
    detail = models.TextField(_("detail"), blank=True)
    phase = models.CharField(_("phase"), max_length=10, default="queued")
    done = models.PositiveIntegerField(_("done"), default=0)
    total = models.PositiveIntegerField(_("total"), default=0)
    failed = models.PositiveIntegerField(default=0, editable=False)  # the errors among `done`
    steps_done = models.PositiveIntegerField(default=0, editable=False)
    judge_revision = models.CharField(max_length=40, blank=True, editable=False)  # of the local judge
    batch = models.BooleanField(_("batch"), default=False)
    budget = models.FloatField(_("budget"), null=True, blank=True)  # None follows the team's default
    gate = models.TextField(blank=True, editable=False)  # the CI gate asked for, which `resume` applies too
    usd_needed = models.FloatField(default=0, editable=False)  # to resume after a budget pause
    flag = models.TextField(_("flag"), blank=True, editable=False)  # why an admin distrusts the result
    lease = models.UUIDField(null=True, editable=False, db_index=True)
    holder = models.CharField(max_length=50, blank=True, editable=False)  # the Worker that holds the lease
    held_until = models.DateTimeField(default=timezone.now, editable=False)
    claims = models.PositiveIntegerField(default=0, editable=False)  # since the last progress
    writes = models.PositiveIntegerField(default=0, editable=False)  # a change counter for pollers
    created_at = models.DateTimeField(_("created"), default=timezone.now, db_index=True)
    active_at = models.DateTimeField(_("last activity"), default=timezone.now)
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["status", "held_until"])]

    def __str__(self) -> str:
        return str(self.uuid)

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.kind = self.kind or self._meta.label_lower
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return self.load_subclass_instance().get_absolute_url()

    def load_subclass_instance(self) -> Self:
        """Reload this job from the database as an instance of its subclass."""
        return cast(Self, apps.get_model(self.kind)._default_manager.get(pk=self.pk))

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE_STATUSES

    @property
    def is_unfinished(self) -> bool:
        return self.status in UNFINISHED_STATUSES

    @property
    def is_resumable(self) -> bool:
        return not self.is_active and self.status != Status.COMPLETED

    @property
    def percent(self) -> int:
        return 100 * (self.done - self.failed) // self.total if self.total else 0

    @property
    def ledger_workflow_name(self) -> str:
        """The workflow name under which the ledger records this job's cost, or an empty string."""
        return ""


class Worker(models.Model):
    """The last heartbeat of a process that runs jobs."""

    name = models.CharField(max_length=255, unique=True)
    only_job = models.BigIntegerField(null=True)  # for a command: the id of the job that it runs
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class Uptime(models.Model):
    """A single row: when the portal was last known to be running."""

    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.seen_at)
