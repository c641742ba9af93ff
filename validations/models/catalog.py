"""The inputs of a run: projects, workflows, personalities and custom criteria."""

from collections.abc import Iterable
from typing import Any, Self

from django.conf import settings
from django.conf.locale import LANG_INFO
from django.db import models
from django.urls import reverse
from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _

from validations.domain.errors import InputError
from validations.domain.model_names import REVISION_SEPARATOR
from validations.models import search  # noqa: F401  (it registers the lookup that searches use)
from validations.models.fields import OrderedJSONField

MAX_NAME_LENGTH = 200
READS_NAMES = {"element": _("One element at a time"), "page": _("The whole page")}
AGAINST_NAMES = {
    "": _("Nothing else"),
    "source": _("The source"),
    "context": _("The context"),
    "sources": _("The source or the context"),
    "reference": _("The reference"),
}


def split_reference(reference: str) -> tuple[str, str]:
    """Return the workflow name in `reference`, and the revision or label that follows it."""
    name, *revision = REVISION_SEPARATOR.split(reference, maxsplit=1)
    return name, "".join(revision)


class ProjectQuerySet(models.QuerySet["Project"]):
    def listed(self) -> Self:
        """Return the projects that lists and pickers show."""
        return self.filter(models.Q(is_anonymous=False) | models.Q(golden=True))


class Project(models.Model):
    slug = models.CharField(_("slug"), max_length=MAX_NAME_LENGTH, unique=True)
    keyword = models.CharField(_("keyword"), max_length=500, blank=True)
    topic = models.CharField(_("topic"), max_length=2000, blank=True)
    language = models.CharField(_("language"), max_length=3, default="fr")
    sector = models.CharField(_("sector"), max_length=MAX_NAME_LENGTH, blank=True)
    content = OrderedJSONField(_("source content"), null=True, blank=True)
    context = models.TextField(_("context"), blank=True, default="", db_default="")
    reference = OrderedJSONField(_("reference"), null=True, blank=True)
    labels = OrderedJSONField(
        _("labels"), default=dict, blank=True, editable=False
    )  # texts, by imported column
    golden = models.BooleanField(
        _("golden"), default=False, help_text=_("The team has checked it fully and compares workflows on it.")
    )
    # The names of the fields edited manually in the portal, which an uploaded run must not overwrite.
    typed_fields = OrderedJSONField(default=list, blank=True, editable=False)
    # An anonymous project only groups the traces that share an input and name no project.
    is_anonymous = models.BooleanField(default=False, db_default=False, editable=False)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        ordering = ["slug"]
        verbose_name = _("project")
        verbose_name_plural = _("projects")

    def __str__(self) -> str:
        return self.slug

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])

    @property
    def language_name(self) -> str:
        info = LANG_INFO.get(self.language)
        return gettext(info["name"]) if info and "name" in info else self.language

    @property
    def brief(self) -> dict[str, str]:
        brief = {name: getattr(self, name) for name in ("keyword", "topic", "language", "sector")}
        return brief | {"context": self.context} if self.context else brief

    def mark_manually_edited(self, names: Iterable[str]) -> None:
        self.typed_fields = sorted({*self.typed_fields, *names} - {"slug", "golden"})


class WorkflowQuerySet(models.QuerySet["Workflow"]):
    def runnable(self) -> Self:
        return self.filter(steps__isnull=False)

    def latest_revisions(self) -> Self:
        newer = self.filter(name=models.OuterRef("name"), revision__gt=models.OuterRef("revision"))
        return self.filter(~models.Exists(newer))

    def matching(self, word: str) -> Self:
        """Return the revisions whose name contains `word`, which may end in `@2` or `@label`."""
        condition = models.Q(name__icontains=word)
        name, separator, revision_or_label = word.rpartition("@")
        if separator and revision_or_label.isdecimal():
            condition |= models.Q(name__icontains=name) & (
                models.Q(revision=revision_or_label) | models.Q(label=revision_or_label)
            )
        elif separator:
            condition |= models.Q(name__icontains=name, label__icontains=revision_or_label)
        return self.filter(condition)

    def named(self, reference: str) -> Workflow | None:
        """Return the revision that `reference` designates: `name` (the latest), `name@2` or `name@label`.

        If any revision has a numeric label, labelled revisions match only by label.
        """
        name, revision_or_label = split_reference(reference)
        queryset = self.filter(name=name).order_by("-revision")
        if not revision_or_label:
            return queryset.first()
        revisions = list(queryset)
        has_numeric_label = any(workflow.label.isdecimal() for workflow in revisions)
        matches = [
            workflow
            for workflow in revisions
            if workflow.reference == reference
            or (str(workflow.revision) == revision_or_label and not has_numeric_label)
        ]
        if len(matches) > 1:
            message = _(
                "“%(name)s” is both a revision’s number and another’s label. "
                "Import under a label that is not a number, such as “v%(label)s”."
            )
            raise InputError(message % {"name": reference, "label": revision_or_label})
        return matches[0] if matches else None


class Workflow(models.Model):
    """One revision of a workflow."""

    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH)
    revision = models.PositiveIntegerField(_("revision"), default=1)
    label = models.CharField(_("revision label"), max_length=MAX_NAME_LENGTH, blank=True)
    steps = OrderedJSONField(_("steps"), null=True, blank=True)  # an external workflow has none
    step_roles = OrderedJSONField(
        default=dict, blank=True, editable=False
    )  # members' corrections, by step name
    # Who wrote it in the editor or the admin. None for a file, a variant or an earlier release.
    saved_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, editable=False, related_name="+"
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    objects = WorkflowQuerySet.as_manager()

    class Meta:
        ordering = ["name", "-revision"]
        constraints = [models.UniqueConstraint(fields=["name", "revision"], name="one_workflow_revision")]
        verbose_name = _("workflow")
        verbose_name_plural = _("workflows")

    def __str__(self) -> str:
        return self.name if self.revision == 1 and not self.label else self.reference

    def get_absolute_url(self) -> str:
        return reverse("workflow", args=[self.pk])

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.label or self.revision}"

    @property
    def is_external(self) -> bool:
        return self.steps is None

    def is_referenced(self) -> bool:
        """Return True if a row of any app, such as a run, a summary or a variant, refers to this revision."""
        return any(
            relation.field.model._base_manager.filter(**{relation.field.name: self}).exists()
            for relation in self._meta.get_fields(include_hidden=True)
            if isinstance(relation, models.ManyToOneRel)
        )


class Personality(models.Model):
    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH, unique=True)
    traits = OrderedJSONField(_("traits"), default=dict, blank=True)
    synced_at = models.DateTimeField(_("synced"), null=True, blank=True)  # None unless it came from the sheet

    class Meta:
        ordering = ["name"]
        verbose_name = _("personality")
        verbose_name_plural = _("personalities")

    def __str__(self) -> str:
        return self.name

    @property
    def voice(self) -> dict[str, Any]:
        return {"nom": self.name, **(self.traits or {})}

    @property
    def trait_list(self) -> list[tuple[str, str]]:
        """The traits as pairs, for templates, where a trait named "items" would shadow `dict.items`."""
        return [(name, str(value)) for name, value in (self.traits or {}).items()]

    @property
    def is_synced_from_sheet(self) -> bool:
        """True if the next sync would overwrite a manual edit."""
        return bool(self.synced_at) and SheetSync.is_configured()


class SheetSync(models.Model):
    """The result of the last sync of personalities. There is at most one row."""

    tried_at = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    error_by_language = OrderedJSONField(default=dict)  # the worker does not know the reader's language

    def __str__(self) -> str:
        return self.error or str(self.synced_at)

    @property
    def translated_error(self) -> str:
        return str(self.error_by_language.get(get_language(), self.error))

    @staticmethod
    def is_configured() -> bool:
        return bool(settings.GOOGLE_KEY_FILE and settings.PERSONALITIES_SHEET)


class Criterion(models.Model):
    """A custom rubric. A run stores a copy, so editing one changes no report."""

    key = models.SlugField(_("key"), max_length=60, unique=True)
    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH)
    questions = models.TextField(_("questions"))
    bands = OrderedJSONField(_("bands"))  # a description for each of judging.rubrics.BANDS
    weight = models.FloatField(_("weight"), default=1)
    reads = models.CharField(_("reads"), max_length=10, choices=READS_NAMES, default="element")
    against = models.CharField(_("beside"), max_length=10, choices=AGAINST_NAMES, blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.CheckConstraint(condition=models.Q(weight__gt=0), name="positive_weight")]
        verbose_name = _("criterion")
        verbose_name_plural = _("criteria")

    def __str__(self) -> str:
        return self.name
