"""A study, and the runs that it reads."""

from functools import cached_property
from typing import Self

from django.db import models
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from validations.models import Job, Project, Status, Validation, Workflow
from validations.models.fields import OrderedJSONField
from validations.models.job import JobQuerySet
from validations.models.run import PRESET_NAMES


class StudyQuerySet(JobQuerySet["Study"]):
    def for_lists(self) -> Self:
        large_fields = ("highlights", "gate", "workflow__steps")
        return self.select_related("workflow", "owner").defer(*large_fields).order_by("-pk")


class Study(Job):
    progress_template = "studies/progress.html"

    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="studies", verbose_name=_("workflow"))
    judge = models.CharField(_("judge"), max_length=100)
    preset = models.CharField(_("preset"), max_length=10, choices=PRESET_NAMES, default="edits")
    project_count = models.PositiveIntegerField(_("projects"), default=0)
    notify = models.BooleanField(_("e-mail when it ends"), default=False)
    reader_language = models.CharField(max_length=10, default="en", editable=False)  # of the launching user
    # Taken from the runs when the study ends, so that its page and the lists open none of them.
    highlights = OrderedJSONField(default=dict, editable=False)  # see studies.highlights
    to_fix = OrderedJSONField(default=list, editable=False)  # the names of those steps

    objects = StudyQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        verbose_name = _("study")
        verbose_name_plural = _("studies")

    def __str__(self) -> str:
        return str(self.workflow)

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.uuid])

    @property
    def is_concluded(self) -> bool:
        return self.status in (Status.COMPLETED, Status.PARTIAL)

    @property
    def can_resume(self) -> bool:
        """True if resuming can add results. It cannot if the only gaps are incomplete recorded runs."""
        retryable = models.Q(counted=False, validation__isnull=False) | models.Q(
            validation__status=Status.PARTIAL
        )
        return self.is_resumable and (not self.is_concluded or self.members.filter(retryable).exists())

    @property
    def ledger_workflow_name(self) -> str:
        return self.workflow.name

    @cached_property
    def is_from_text(self) -> bool:
        """Whether all its runs were recorded without tags."""
        return not self.get_runs().filter(is_from_text=False).exists()

    def get_runs(self, **member_filters: object) -> QuerySet[Validation]:
        return Validation.objects.filter(pk__in=self.members.filter(**member_filters).values("validation"))


class Member(models.Model):
    """One run of a study. A recorded run that stopped before the last step is not stored, and has no validation."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    validation = models.ForeignKey(Validation, models.PROTECT, null=True, related_name="memberships")
    counted = models.BooleanField(default=False)  # included in the study's metrics; else a gap

    def __str__(self) -> str:
        return str(self.project)
