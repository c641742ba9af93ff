"""Results that were computed elsewhere, and the imports that brought them in."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from validations.models import Project, Validation, Workflow
from validations.models.catalog import MAX_NAME_LENGTH
from validations.models.fields import OrderedJSONField


class Import(models.Model):
    """One import of scores, references or outputs. Its results count only once it is `whole`."""

    class Kind(models.TextChoices):
        SCORES = "scores", _("Scores")
        REFERENCES = "references", _("References")
        OUTPUTS = "outputs", _("Outputs")

    kind = models.CharField(max_length=10, choices=Kind)
    source = models.CharField(_("file"), max_length=MAX_NAME_LENGTH)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    digest = models.CharField(max_length=64, blank=True)  # of its content, to detect a duplicate
    criterion = models.ForeignKey("ImportedCriterion", models.CASCADE, null=True, related_name="imports")
    workflows = models.ManyToManyField(Workflow, related_name="imports")
    runs = models.ManyToManyField(Validation, related_name="imports")  # an unchanged output shares its run
    warnings = OrderedJSONField(default=list)  # [workflow id or None, text] pairs
    null_references = OrderedJSONField(default=list)  # project slugs
    added = models.PositiveIntegerField(default=0)
    whole = models.BooleanField(default=False)
    written_at = (
        models.DateTimeField()
    )  # of its latest write, which tells an abandoned import from a slow one

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.source


class ProjectValues(models.Model):
    """The golden flag, reference and labels that an import set on a project. A manual edit has no import."""

    imported_by = models.ForeignKey(Import, models.PROTECT, null=True, related_name="project_values")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    values = OrderedJSONField()  # see importing.project_values.ValuesByProject

    def __str__(self) -> str:
        return str(self.project)


class ImportedCriterion(models.Model):
    """One scale, with its direction. A campaign reads the scores of a single one."""

    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH, unique=True)
    lower_is_better = models.BooleanField(_("lower is better"), default=False)

    class Meta:
        ordering = ["name"]
        verbose_name = _("imported scores")
        verbose_name_plural = _("imported scores")

    def __str__(self) -> str:
        return self.name


class CompleteImportsManager(models.Manager["ImportedScore"]):
    """Hides the scores of an import that is still being written, or being undone."""

    def get_queryset(self) -> models.QuerySet[ImportedScore]:
        return super().get_queryset().filter(imported_by__whole=True)


class ImportedScore(models.Model):
    """One cell of one import. The latest import's value counts. None is a gap, or an unknown cost."""

    imported_by = models.ForeignKey(Import, models.PROTECT, related_name="scores")
    criterion = models.ForeignKey(ImportedCriterion, models.CASCADE, related_name="scores")
    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="imported_scores")
    project = models.ForeignKey(Project, models.PROTECT, related_name="imported_scores")
    value = models.FloatField(null=True)
    usd = models.FloatField(null=True)
    seconds = models.FloatField(null=True)
    created_at = models.DateTimeField()

    objects = CompleteImportsManager()
    written = models.Manager()  # noqa: DJ012

    def __str__(self) -> str:
        return str(self.value)
