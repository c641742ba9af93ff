"""The blind review queue: selects the next text for a reviewer, and stores their score."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from evaluations.models.review import Review
from evaluations.reviews.agreement import build_subject_fields, get_or_create_agreement, refresh_agreements
from evaluations.reviews.holds import place_review_hold, release_review_hold
from evaluations.reviews.provenance import (
    build_evaluation_cell,
    fetch_first_evaluation,
    get_first_repeat_evaluations,
)
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.domain.scoring.subject import Subject
from validations.judging.cells import Cell
from validations.judging.rubrics import Rubric
from validations.models import Evaluation, Validation
from validations.models.job import UNFINISHED_STATUSES

MAX_RECENT_VALIDATIONS = 20  # every page reads all their evaluations


@dataclass(frozen=True)
class BlindItem:
    """The data that the review page receives. It omits the score, version and step, so they cannot leak."""

    request: str
    run: str  # the validation's UUID
    subject: Subject
    rubric: Rubric


@dataclass(frozen=True)
class ReviewQueue:
    """A reviewer's queue. Ordering by request digest shuffles versions and scores, and groups equal requests."""

    reviewer: User
    validation: Validation | None = None
    criterion: str = ""

    def get_next_item(self, after: str = "") -> BlindItem | None:
        """Return the first item past the request key `after`, wrapping around so that skipped items recur."""
        unreviewed = self._get_unreviewed_evaluations().order_by("request", "pk").values_list("pk", flat=True)
        pk = unreviewed.filter(request__gt=after or self._get_cursor()).first() or unreviewed.first()
        evaluation = fetch_first_evaluation(Evaluation.objects.filter(pk=pk)) if pk else None
        return build_blind_item(evaluation) if evaluation else None

    def get_latest_review(self) -> Review | None:
        return Review.objects.filter(reviewer=self.reviewer).only("request").order_by("-pk").first()

    def count_remaining(self) -> int:
        return self._get_unreviewed_evaluations().values("request").distinct().count()

    def _get_unreviewed_evaluations(self) -> QuerySet[Evaluation]:
        # An unfinished run has only its first versions, which would reveal the version to the reviewer.
        runs = Validation.objects.judged().exclude(status__in=UNFINISHED_STATUSES).order_by("-pk")
        if self.validation:
            runs = runs.filter(pk=self.validation.pk)
        reviewed = Review.objects.filter(reviewer=self.reviewer, request=OuterRef("request"))
        recent = list(runs.values_list("pk", flat=True)[:MAX_RECENT_VALIDATIONS])
        unreviewed = get_first_repeat_evaluations().filter(~Exists(reviewed), job__in=recent)
        return unreviewed.filter(criterion=self.criterion) if self.criterion else unreviewed

    def _get_cursor(self) -> str:
        """Return the last reviewed request key. Each reviewer starts at a different one, to spread coverage."""
        latest = self.get_latest_review()
        return latest.request if latest else compute_digest(self.reviewer.pk)


def find_evaluation(run: UUID, request: str) -> Evaluation:
    if evaluation := fetch_first_evaluation(
        get_first_repeat_evaluations().filter(job__validation__uuid=run, request=request)
    ):
        return evaluation
    raise InputError(_("This text has gone: its validation was deleted. Here is the next one."))


def build_blind_item(evaluation: Evaluation) -> BlindItem:
    cell, run = _build_cell(evaluation), evaluation.version.validation.uuid
    return BlindItem(evaluation.request, str(run), cell.subject, cell.rubric.localize(get_language()))


def save_review(
    evaluation: Evaluation, reviewer: User, *, score: float, comment: str = ""
) -> tuple[Review, bool]:
    """Return the review and whether it was created. A second score for a text does not replace the first."""
    validation, cell = evaluation.version.validation, _build_cell(evaluation)
    revision = validation.judge_revision
    with transaction.atomic():
        place_review_hold(validation.pk)
        agreement = get_or_create_agreement(validation.judge, revision, cell.rubric)
        review, is_new = Review.objects.get_or_create(
            reviewer=reviewer,
            request=evaluation.request,
            defaults={
                "agreement": agreement,
                "validation": validation,
                "score": score,
                "comment": comment,
                "judge_score": evaluation.score,
                "justification": evaluation.justification,
                **build_subject_fields(cell.subject, element=(validation.project_id, evaluation.element)),
            },
        )
        refresh_agreements([agreement.pk])
    return review, is_new


@transaction.atomic
def withdraw_review(review: Review) -> None:
    """Delete `review`, so that its text returns to the reviewer's queue."""
    assert review.validation  # a person's review, not an imported rating
    place_review_hold(review.validation.pk)
    Review.objects.filter(pk=review.pk).delete()
    release_review_hold(review.validation)
    refresh_agreements([review.agreement_id])


def _build_cell(evaluation: Evaluation) -> Cell:
    rubrics = {rubric["key"]: rubric for rubric in evaluation.version.validation.rubrics}
    return build_evaluation_cell(evaluation, Rubric.from_json(rubrics[evaluation.criterion]))
