"""Executes a rating import: the judge scores the human-rated texts."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import batched

from django.utils.translation import gettext_noop

from evaluations.models.review import RatingImport, Review
from evaluations.reviews.agreement import refresh_agreements
from evaluations.runs.prices import estimate_from_sample
from validations.domain.scoring.subject import Judgement, Subject
from validations.jobs.lease import Lease
from validations.judging.judges import Judge, get_judge
from validations.judging.judges.base import Question
from validations.judging.results import LOOKUP_BATCH_SIZE, EvaluationStore, ResultStore, TaskResult
from validations.judging.rubrics import Rubric
from validations.judging.scorer import Scorer
from validations.llm.calls import CallResult
from validations.llm.dispatch import Dispatcher
from validations.models import Status
from validations.runs.estimate import Estimate, estimate_scoring

JUDGE_CHANGED_MESSAGE = gettext_noop("The judge has changed since this import. Import the file again.")


@dataclass(frozen=True)
class RatedText:
    subject: Subject
    rubric: Rubric
    storage_key: int = 0  # its rating's id, once that is stored

    def build_question(self, judge: Judge) -> Question[Judgement]:
        return judge.build_score_question(self.subject, self.rubric.localize(self.subject.language))


class RatingScoreStore(ResultStore[RatedText]):
    """Stores each judge score on its Review row, because a rated text belongs to no version."""

    def load_storage_keys(self) -> set[Hashable]:
        return set()  # only unscored ratings are submitted

    def load_job_results(self, keys: Sequence[str]) -> list[CallResult]:
        return []  # a request has one imported rating

    def load_cached_results(self, keys: Sequence[str]) -> list[CallResult]:
        judged = {
            key: CallResult(key, Judgement(rating.judge_score, ""))
            for key, rating in load_imported_ratings(keys).items()
            if rating.judge_score is not None
        }
        return [
            *judged.values(),
            *EvaluationStore(self.job).load_cached_results([key for key in keys if key not in judged]),
        ]

    def save_results(self, answers: Sequence[TaskResult[RatedText]]) -> None:
        for answer in answers:
            judgement = answer.result.value
            Review.objects.filter(pk=answer.task.storage_key, judge_score=None).update(
                judge_score=judgement.score if judgement else None,
                justification=judgement.justification if judgement else "",
                error=answer.result.error,
            )

    def has_failures(self) -> bool:
        return Review.objects.filter(imported_by=self.job.pk, judge_score=None).exists()


def score_ratings(lease: Lease[RatingImport]) -> Status:
    job = lease.job
    try:
        _store_ratings(lease)
        with Dispatcher(lease) as dispatcher:
            scorer, texts = (
                Scorer(lease, dispatcher, job.judge, RatingScoreStore(job)),
                _list_unscored_texts(job),
            )
            lease.update(phase="judging", total=job.reviews.count(), done=job.count_scored_reviews())
            scorer.add_cells(texts)
            status = scorer.finish()
        lease.update(done=job.count_scored_reviews())
    finally:  # what was scored before a pause counts too
        refresh_agreements(job.get_agreement_ids())
    return status


def estimate_unscored_ratings(job: RatingImport) -> Estimate:
    """Return the estimate for the unscored ratings of `job`, including those not yet stored."""
    groups = job.groups.filter(unsaved__isnull=False).values_list("unsaved", flat=True)
    unsaved = [Review(**fields) for group in groups for fields in group or ()]
    unscored = [
        rating for rating in [*job.reviews.filter(judge_score=None), *unsaved] if rating.judge_score is None
    ]

    def price(rating: Review) -> Estimate:
        return estimate_scoring([RatedText(rating.subject, rating.agreement.rubric)], job.judge)

    return estimate_from_sample(unscored, price)


def _store_ratings(lease: Lease[RatingImport]) -> None:
    """Store the job's ratings, one group per transaction. Each replaces an earlier one for the same request."""
    unsaved_groups = lease.job.groups.filter(unsaved__isnull=False).order_by("pk")
    while group := unsaved_groups.first():
        reviews = [Review(imported_by_id=lease.job.pk, **fields) for fields in group.unsaved or ()]
        with lease.write_transaction():
            Review.objects.bulk_create(reviews, ignore_conflicts=True)
            stored = load_imported_ratings([review.request for review in reviews])
            by_score = defaultdict(list)
            for review in reviews:
                by_score[review.score].append(stored[review.request].pk)
            for score, ids in by_score.items():
                Review.objects.filter(pk__in=ids).update(imported_by=lease.job.pk, score=score)
            unsaved_groups.filter(pk=group.pk).update(unsaved=None)


def load_imported_ratings(requests: Sequence[str]) -> dict[str, Review]:
    """Return the imported rating for each of `requests` that has one."""
    ratings = Review.objects.exclude(imported_by=None).only("request", "score", "judge_score")
    return {
        rating.request: rating
        for group in batched(requests, LOOKUP_BATCH_SIZE, strict=False)
        for rating in ratings.filter(request__in=group)
    }


def _list_unscored_texts(job: RatingImport) -> list[RatedText]:
    """Return the texts to score, and mark a rating as failed if its request key has changed.

    After an upgrade, its score would otherwise count toward another judge revision's metrics.
    """
    texts, judge = [], get_judge(job.judge)
    for rating in job.reviews.filter(judge_score=None).prefetch_related("agreement"):
        text = RatedText(rating.subject, rating.agreement.rubric, rating.pk)
        if text.build_question(judge).key == rating.request:
            texts.append(text)
        else:
            Review.objects.filter(pk=rating.pk).update(error=JUDGE_CHANGED_MESSAGE)
    return texts
