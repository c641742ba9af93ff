"""A validation and what it produces."""

from collections.abc import Collection, Sequence
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from validations.domain.content.tags import PAGE, Kind
from validations.domain.roles import SIDE_ROLES, Role
from validations.domain.scoring.sampling import PRESETS
from validations.models.catalog import MAX_NAME_LENGTH, Project, Workflow
from validations.models.fields import OrderedJSONField
from validations.models.job import Job, JobQuerySet, Status

MAX_EVALUATIONS = 50_000
# Increase it when the free checks or the rules of verdicts change: `migrate` then analyses stored runs again.
RULES_REVISION = 1

KIND_NAMES = {Kind.TITLE.value: _("Titles"), Kind.CONTENT.value: _("Content"), Kind.FAQ.value: _("FAQ")}
SAMPLE_KIND_NAMES = KIND_NAMES | {"page": _("Whole page")}
PAGE_TAG = "(page)"  # the tag of the sample that is the whole content
ROLE_NAMES = {
    Role.DRAFT.value: pgettext_lazy("role", "Draft"),
    Role.REWRITE.value: pgettext_lazy("role", "Rewrite"),
    Role.CONTEXT.value: pgettext_lazy("role", "Context"),
    Role.AUXILIARY.value: pgettext_lazy("role", "Auxiliary"),
}
PRESET_NAMES = {
    "standard": _("Standard"),
    "economy": _("Economy"),
    "full": _("Full"),
    "edits": _("Edits only"),
}


class ValidationQuerySet(JobQuerySet["Validation"]):
    def judged(self) -> Self:
        """Exclude the outputs that were imported without being judged."""
        return self.exclude(judge="")

    def create_many(self, validations: Sequence[Validation]) -> None:
        """Bulk-insert `validations` table by table, since `bulk_create` rejects multi-table inheritance."""
        fields = [field.attname for field in Job._meta.concrete_fields]
        jobs = [
            Job(**{name: getattr(row, name) for name in fields} | {"kind": row._meta.label_lower})
            for row in validations
        ]
        for job, validation in zip(Job.objects.bulk_create(jobs), validations, strict=True):
            validation.pk = validation.id = job.pk
        self._batched_insert(validations, self.model._meta.local_concrete_fields, 500)  # type: ignore[attr-defined]

    def for_lists(self) -> Self:
        """Return the runs newest first, with the large columns deferred."""
        large_fields = (
            "rubrics",
            "grounds",
            "reference",
            "steps",
            "personality",
            "workflow__steps",
            "project__content",
            "project__reference",
        )
        return self.select_related("workflow", "project", "owner").defer(*large_fields).order_by("-pk")


class NonReplayManager(models.Manager["Validation"]):
    """Excludes replays, so that no list, campaign or trend counts one as a run of its workflow."""

    def get_queryset(self) -> ValidationQuerySet:
        return ValidationQuerySet(self.model, using=self._db).filter(is_replay=False)


class Validation(Job):
    progress_template = "validations/progress.html"

    workflow = models.ForeignKey(Workflow, models.PROTECT, verbose_name=_("workflow"))
    project = models.ForeignKey(Project, models.PROTECT, verbose_name=_("project"))
    judge = models.CharField(_("judge"), max_length=100, blank=True)  # blank for an imported output
    preset = models.CharField(_("preset"), max_length=10, choices=PRESET_NAMES, default="standard")
    repeats = models.PositiveSmallIntegerField(_("repeats"), default=1)
    # Copies of the inputs, so that later edits change no report.
    brief = OrderedJSONField(_("brief"), default=dict)
    personality = OrderedJSONField(_("personality"), default=dict, blank=True)
    steps = OrderedJSONField(_("steps"), default=list, blank=True)  # empty for a recorded run
    rubrics = OrderedJSONField(_("criteria"), default=list, blank=True)
    # The criteria that decide which side of an edit is better. Empty where the run did not choose its own.
    grounds = OrderedJSONField(default=list, blank=True, editable=False)
    reference = OrderedJSONField(_("reference"), null=True, blank=True)
    match = OrderedJSONField(default=dict, blank=True, editable=False)  # how versions are matched with it
    version_count = models.PositiveIntegerField(default=1, editable=False)
    dated_at = models.DateTimeField(_("date"), null=True, blank=True)  # the date given in a recorded run
    is_replay = models.BooleanField(default=False, editable=False)  # it ran a variant of its workflow's steps
    dismissed_alerts = OrderedJSONField(
        default=list, blank=True, editable=False
    )  # keys of those marked wrong
    rules_revision = models.PositiveSmallIntegerField(default=RULES_REVISION, editable=False)
    is_from_text = models.BooleanField(default=False, editable=False)  # it was recorded without tags
    pinned = models.BooleanField(_("pinned"), default=False)
    notify = models.BooleanField(_("e-mail when it ends"), default=False)
    reader_language = models.CharField(max_length=10, default="en", editable=False)  # of the launching user
    # Taken from the report when the run ends, for lists.
    score = models.FloatField(_("score"), null=True, blank=True)
    improved = models.PositiveSmallIntegerField(default=0, editable=False)
    degraded = models.PositiveSmallIntegerField(default=0, editable=False)
    alerts = models.PositiveIntegerField(default=0, editable=False)

    with_replays = ValidationQuerySet.as_manager()
    objects = NonReplayManager.from_queryset(ValidationQuerySet)()  # type: ignore[misc]

    class Meta:
        default_manager_name = "with_replays"
        verbose_name = _("validation")
        verbose_name_plural = _("validations")

    def __str__(self) -> str:
        if self.is_replay:
            return _("Variant of %(workflow)s") % {"workflow": self.workflow} + f" · {self.project}"
        return f"{self.workflow} · {self.project}"

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.uuid])

    @property
    def judged_positions(self) -> list[int]:
        return PRESETS[self.preset].select_positions(self.version_count)

    @property
    def pairwise_criterion_keys(self) -> tuple[str, ...]:
        """The sorted keys of the pairwise criteria. Runs with equal keys judge edits on the same criteria."""
        return tuple(sorted(key for key, *_definition in self.grounds))

    def count_evaluations_per_version(self, samples: Collection[str]) -> int:
        page_rubric_count = sum(rubric.get("reads") == "page" for rubric in self.rubrics)
        element_rubric_count = len(self.rubrics) - page_rubric_count
        return self.repeats * sum(
            page_rubric_count if key == PAGE else element_rubric_count for key in samples
        )

    def compute_max_evaluations(self, samples: Collection[str]) -> int:
        return len(self.judged_positions) * self.count_evaluations_per_version(samples)

    def get_version_language(self, version: Version) -> str:
        return str(version.language or self.brief.get("language", "fr"))

    @property
    def sample_counts(self) -> list[tuple[str, int]]:
        counts = dict(self.samples.values_list("kind").annotate(count=models.Count("pk")).order_by())
        return [(str(name), counts[kind]) for kind, name in SAMPLE_KIND_NAMES.items() if kind in counts]

    @property
    def current_step(self) -> int:
        return min(self.steps_done + 1, len(self.steps))

    @property
    def percent(self) -> int:
        """The percentage done. Each step that awaits a reply weighs as much as all the judging, which is as slow."""
        if self.status in (Status.COMPLETED, Status.PARTIAL):
            return 100
        slow_step_flags = [step["type"] != "replace" for step in self.steps]
        return (100 * sum(slow_step_flags[: self.steps_done]) + super().percent) // (sum(slow_step_flags) + 1)

    @property
    def ledger_workflow_name(self) -> str:
        return self.workflow.name


class Version(models.Model):
    """The content after a step, with the step's duration, tokens and cost."""

    validation = models.ForeignKey(Validation, models.CASCADE, related_name="versions")
    position = models.PositiveIntegerField(_("position"))
    label = models.CharField(_("label"), max_length=20)
    content = OrderedJSONField(_("content"))
    name = models.CharField(_("step"), max_length=MAX_NAME_LENGTH, blank=True)
    type = models.CharField(_("type"), max_length=MAX_NAME_LENGTH, blank=True)
    model = models.CharField(_("model"), max_length=MAX_NAME_LENGTH, blank=True)
    # Blank if no step made this version: the run's input, a final copy, a step's own input, joined sections.
    role = models.CharField(_("role"), max_length=10, choices=ROLE_NAMES, blank=True)
    # A position. A rewrite is compared with that version, or with nothing if null. A draft has it as its source.
    derives_from = models.PositiveIntegerField(_("derives from"), null=True, blank=True)
    goal = models.TextField(_("goal"), blank=True)
    # A reason code if the step ran but its output could not be read. The content is then empty.
    unreadable = models.CharField(_("unreadable"), max_length=30, blank=True)
    may = OrderedJSONField(
        pgettext_lazy("step permission", "may"), default=list, blank=True
    )  # the step's permitted changes
    language = models.CharField(_("language"), max_length=3, blank=True)  # blank while it is the brief's
    duration = models.FloatField(_("duration"), null=True, blank=True)
    input_tokens = models.PositiveIntegerField(_("input tokens"), default=0)
    output_tokens = models.PositiveIntegerField(_("output tokens"), default=0)
    usd = models.FloatField(_("cost"), null=True, default=0)  # None when the price is unknown

    class Meta:
        ordering = ["validation_id", "position"]
        constraints = [models.UniqueConstraint(fields=["validation", "position"], name="one_version")]
        verbose_name = _("version")
        verbose_name_plural = _("versions")

    def __str__(self) -> str:
        return self.label

    @property
    def is_step(self) -> bool:
        """Whether a step made this version."""
        return bool(self.role)

    @property
    def is_content(self) -> bool:
        """Whether this is a readable version of the content, rather than a context or auxiliary output."""
        return self.role not in SIDE_ROLES and not self.unreadable

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        return str(_("Source") if self.position == 0 else _("Final") if self.label == "v2.0" else self.label)


class Sample(models.Model):
    validation = models.ForeignKey(Validation, models.CASCADE, related_name="samples")
    position = models.PositiveIntegerField(_("position"))
    element = models.TextField(_("element"))  # the tag's key
    tag = models.TextField(_("tag"))
    kind = models.CharField(_("kind"), max_length=10, choices=SAMPLE_KIND_NAMES)

    class Meta:
        ordering = ["validation_id", "position"]
        constraints = [models.UniqueConstraint(fields=["validation", "position"], name="one_sample")]
        verbose_name = _("sample")
        verbose_name_plural = _("samples")

    def __str__(self) -> str:
        return str(SAMPLE_KIND_NAMES[self.kind]) if self.is_page else self.tag

    @property
    def is_page(self) -> bool:
        return self.element == PAGE


class Evaluation(models.Model):
    """One score, or the error that prevented it. It belongs to the job that requested it."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="evaluations", db_index=False)
    version = models.ForeignKey(Version, models.CASCADE, related_name="evaluations")
    element = models.TextField(_("element"))
    criterion = models.CharField(_("criterion"), max_length=60)
    repeat = models.PositiveSmallIntegerField(_("repeat"), default=0)
    request = models.CharField(_("request"), max_length=64, db_index=True)  # the cache key
    score = models.FloatField(_("score"), null=True, blank=True)
    justification = models.TextField(_("justification"), blank=True)
    error = models.TextField(_("error"), blank=True)
    reused = models.BooleanField(_("reused"), default=False)
    input_tokens = models.PositiveIntegerField(_("input tokens"), default=0)
    output_tokens = models.PositiveIntegerField(_("output tokens"), default=0)
    usd = models.FloatField(_("cost"), null=True, default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["job", "version", "element", "criterion", "repeat"], name="one_evaluation"
            ),
            models.CheckConstraint(
                condition=models.Q(score__isnull=False, score__range=(0, 10), error="")
                | models.Q(score__isnull=True) & ~models.Q(error=""),
                name="score_or_error",
            ),
        ]
        verbose_name = _("evaluation")
        verbose_name_plural = _("evaluations")

    def __str__(self) -> str:
        return f"{self.element} · {self.criterion}"


class Hold(models.Model):
    """Protects a validation from purge and deletion while a campaign, study or review needs it."""

    class Why(models.TextChoices):
        CAMPAIGN = "campaign", _("a campaign reads it")
        STUDY = "study", _("a study reads it")
        REVIEW = "review", _("a person reviewed it")

    validation = models.ForeignKey(Validation, models.PROTECT, related_name="holds")
    reason = models.CharField(_("reason"), max_length=10, choices=Why)
    holder = models.ForeignKey(
        Job, models.CASCADE, null=True, blank=True, related_name="holding", verbose_name=_("held by")
    )

    class Meta:
        verbose_name = _("reason to keep it")
        verbose_name_plural = _("reasons to keep it")

    def __str__(self) -> str:
        return self.get_reason_display()
