"""Human reviews, their agreement with a judge's scores, and sign-offs."""

from functools import cached_property

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from validations.domain.scoring.subject import Subject
from validations.domain.stored_json import load_stored
from validations.judging.rubrics import Rubric
from validations.models import Job, Validation
from validations.models.catalog import MAX_NAME_LENGTH
from validations.models.fields import OrderedJSONField


class Agreement(models.Model):
    """The agreement of one judge with reviewers on one version of a criterion. Its metrics are cached here."""

    judge = models.CharField(_("judge"), max_length=100)
    revision = models.CharField(_("revision"), max_length=40, blank=True)  # of the local judge
    wording = models.CharField(max_length=64)  # a built-in criterion's key, or a digest of a custom one
    criterion = OrderedJSONField(_("criterion"))
    texts = models.PositiveIntegerField(_("texts"), default=0)
    figures = OrderedJSONField(default=dict)  # the fields of reviews.correlation.AgreementMetrics
    points = OrderedJSONField(default=list)  # for the scatter plot: people's score, the judge's, how many
    worst = OrderedJSONField(default=list)  # a review's id, people's score, the judge's

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "revision", "wording"], name="one_agreement")]
        verbose_name = _("agreement")
        verbose_name_plural = _("agreement")

    def __str__(self) -> str:
        return f"{self.rubric.name} · {self.judge}"

    def get_absolute_url(self) -> str:
        return reverse("agreement", args=[self.pk])

    @property
    def rubric(self) -> Rubric:
        return Rubric.from_json(self.criterion).localize(get_language())


class RatingImport(Job):
    """The job in which a judge scores the texts of a file of ratings."""

    progress_template = "reviews/progress.html"

    name = models.CharField(_("file"), max_length=MAX_NAME_LENGTH)
    judge = models.CharField(_("judge"), max_length=100)
    digest = models.CharField(
        max_length=64, blank=True, editable=False
    )  # of its ratings, to detect a duplicate file

    class Meta:
        verbose_name = _("import of ratings")
        verbose_name_plural = _("imports of ratings")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("ratings", args=[self.uuid])

    def count_scored_reviews(self) -> int:
        return self.reviews.exclude(judge_score=None).count()

    def get_agreement_ids(self) -> list[int]:
        return list(self.reviews.values_list("agreement", flat=True).distinct())


class RatingGroup(models.Model):
    """Some of the ratings that an import holds. Two imports can hold one rating, which is stored once."""

    job = models.ForeignKey(RatingImport, models.CASCADE, related_name="groups")
    scores = OrderedJSONField()  # by request
    unsaved = OrderedJSONField(null=True)  # the fields of the reviews that the job has yet to store

    def __str__(self) -> str:
        return f"{self.job} · {self.pk}"


class Review(models.Model):
    """A person's score beside a copy of the judge's. It comes from the blind queue, or from an import."""

    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="reviews", db_index=False)
    validation = models.ForeignKey(
        Validation, models.PROTECT, null=True, related_name="reviews", verbose_name=_("validation")
    )
    imported_by = models.ForeignKey(RatingImport, models.CASCADE, null=True, related_name="reviews")
    reviewer = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, verbose_name=_("reviewer")
    )
    request = models.CharField(_("request"), max_length=64)
    shown = OrderedJSONField()  # the fields of the Subject
    text_key = models.CharField(max_length=16)  # equal for equal texts
    element_key = models.CharField(max_length=16)  # equal for the versions of one element of a project
    score = models.FloatField(_("score"))
    comment = models.TextField(_("comment"), blank=True)
    judge_score = models.FloatField(_("judge’s score"), null=True)  # None until an imported text is judged
    justification = models.TextField(_("justification"), blank=True)
    error = models.TextField(_("error"), blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["request", "reviewer"], name="one_review_per_person"),
            models.UniqueConstraint(
                fields=["request"], condition=Q(imported_by__isnull=False), name="one_imported_rating"
            ),
            models.CheckConstraint(condition=Q(score__range=(0, 10)), name="review_score_in_range"),
            models.CheckConstraint(
                condition=Q(validation__isnull=False, imported_by=None, judge_score__isnull=False)
                | Q(validation=None, imported_by__isnull=False),
                name="reviewed_or_imported",
            ),
        ]
        indexes = [
            models.Index(
                fields=["agreement", "text_key", "score", "judge_score", "element_key"],
                name="reviews_for_agreement",
            )
        ]
        verbose_name = _("review")
        verbose_name_plural = _("reviews")

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} {self.pk}"

    @cached_property
    def subject(self) -> Subject:
        return load_stored(Subject, self.shown)


class SignOff(models.Model):
    """An admin's decision on a validation or a campaign. The latest one applies."""

    class Decision(models.TextChoices):
        APPROVED = "approved", _("Approved")
        FLAGGED = "flagged", _("Flagged")

    job = models.ForeignKey(Job, models.CASCADE, related_name="sign_offs")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, verbose_name=_("author"))
    decision = models.CharField(_("decision"), max_length=10, choices=Decision)
    comment = models.TextField(_("comment"), blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("sign-off")
        verbose_name_plural = _("sign-offs")

    def __str__(self) -> str:
        return self.get_decision_display()
