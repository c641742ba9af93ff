"""A variant of a study's workflow, and its result on each project."""

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from evaluations.models.study import Study
from validations.models import Job, Project, Status, Validation, Workflow
from validations.models.fields import OrderedJSONField


class Variant(Job):
    """One attempt to improve on a study: its workflow with a step changed, or another study."""

    progress_template = "variants/progress.html"

    baseline = models.ForeignKey(Study, models.CASCADE, related_name="variants")
    rival = models.ForeignKey(
        Study, models.CASCADE, null=True, related_name="+"
    )  # if so, nothing is replayed
    change = OrderedJSONField(default=dict)  # a studies.variants.changes.VariantChange, as requested
    steps = OrderedJSONField(null=True)  # after the change; None until a suggested prompt is written
    # The slugs of the projects that its prompt was suggested from. It is not measured on them.
    written_from = OrderedJSONField(default=list)
    rationale = models.TextField(blank=True)  # the model's, for the prompt that it suggested
    try_number = models.PositiveIntegerField(default=0)  # on these runs; 0 until it has a result
    outcome = models.CharField(max_length=20, blank=True)  # taken from the report when it ends, for lists
    saved_as = models.ForeignKey(Workflow, models.SET_NULL, null=True, related_name="+")
    reader_language = models.CharField(max_length=10, default="en")  # of the launching user

    class Meta:
        verbose_name = _("variant")
        verbose_name_plural = _("variants")

    def __str__(self) -> str:
        return str(_("Variant of %(workflow)s") % {"workflow": self.baseline})

    def get_absolute_url(self) -> str:
        return reverse("variant", args=[self.uuid])

    @property
    def is_suggestion_only(self) -> bool:
        """True if the job writes a prompt and replays nothing. Another variant can then try that prompt."""
        return not self.change.get("trial", True)

    @property
    def suggested_prompt(self) -> str:
        """The prompt that the model wrote; empty if none was requested or it is not written yet."""
        return str(self.change.get("prompt", "")) if self.change.get("suggest") else ""

    @property
    def is_concluded(self) -> bool:
        return self.status in (Status.COMPLETED, Status.PARTIAL) and not self.is_suggestion_only

    @property
    def is_from_text(self) -> bool:
        return self.baseline.is_from_text and (self.rival is None or self.rival.is_from_text)

    @property
    def ledger_workflow_name(self) -> str:
        return self.baseline.ledger_workflow_name


class Trial(models.Model):
    """One project of a variant: the baseline run and the challenger run."""

    variant = models.ForeignKey(Variant, models.CASCADE, related_name="trials")
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    baseline = models.ForeignKey(Validation, models.PROTECT, related_name="+")
    challenger = models.ForeignKey(Validation, models.PROTECT, null=True, related_name="+")
    # Stored when the variant ends, so that its page opens no run. Both are None for a gap.
    figures = OrderedJSONField(null=True)  # a studies.variants.verdict.TrialMetrics
    evidence = OrderedJSONField(null=True)  # a studies.variants.comparison.TrialEvidence

    class Meta:
        constraints = [models.UniqueConstraint(fields=["variant", "project"], name="one_trial")]

    def __str__(self) -> str:
        return str(self.project)


class DeletedVariant(models.Model):
    """What later variants need from a deleted one: its count as a try, and the projects behind its prompt."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="+")
    tried_runs = models.ManyToManyField(Validation, related_name="+")  # empty if it reached no result
    prompt = models.TextField(blank=True)  # empty unless it derives from a suggestion
    written_from = OrderedJSONField(default=list)  # as on Variant

    def __str__(self) -> str:
        return str(self.workflow)
