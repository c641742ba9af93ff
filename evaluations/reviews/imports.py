"""Plans and starts rating imports, and reassigns shared ratings when an import is deleted."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import batched

from django.contrib.auth.models import User
from django.db import transaction

from evaluations.models.review import RatingGroup, RatingImport, Review
from evaluations.reviews.agreement import build_subject_fields, get_or_create_agreement
from evaluations.reviews.execution import RatedText, load_imported_ratings
from evaluations.reviews.ratings import Ratings
from validations.domain.digest import compute_digest
from validations.domain.model_names import normalize_model_name
from validations.jobs.queue import submit_job
from validations.judging.judges import get_default_judge_name, get_judge
from validations.judging.rubrics import Rubric
from validations.models.catalog import MAX_NAME_LENGTH
from validations.runs.criteria import load_rubrics
from validations.runs.estimate import Estimate, estimate_scoring
from validations.runs.plan import RunOptions, check_models

RATING_GROUP_SIZE = 500


@dataclass(frozen=True)
class PlannedRating:
    text: RatedText
    score: float
    previous_review: Review | None  # imported before, for the same request

    @property
    def is_judged(self) -> bool:
        return self.previous_review is not None and self.previous_review.judge_score is not None

    @property
    def is_changed(self) -> bool:
        return self.previous_review is not None and not math.isclose(self.previous_review.score, self.score)


@dataclass(frozen=True)
class ImportPlan:
    ratings: Ratings
    judge: str
    budget: float | None
    rubrics: list[Rubric]
    planned: dict[str, PlannedRating]  # by request
    estimate: Estimate

    @cached_property
    def pending_ratings(self) -> dict[str, PlannedRating]:
        """The ratings that are new, changed or not yet judged, by request key."""
        return {
            request: rating
            for request, rating in self.planned.items()
            if rating.is_changed or not rating.is_judged
        }

    @property
    def new_count(self) -> int:
        return sum(rating.previous_review is None for rating in self.pending_ratings.values())

    @property
    def changed_count(self) -> int:
        return sum(rating.is_changed for rating in self.pending_ratings.values())

    @property
    def unchanged_count(self) -> int:
        return len(self.ratings.scores) - self.new_count - self.changed_count


def plan_import(ratings: Ratings, options: RunOptions) -> ImportPlan:
    """Return the plan for importing `ratings`, without storing or spending anything."""
    judge = normalize_model_name(options.judge) or get_default_judge_name()
    check_models(get_judge(judge).models, options.budget)
    keys = dict.fromkeys(criterion for _subject, criterion in ratings.scores)
    rubrics = {rubric.key: rubric for rubric in load_rubrics(keys, "en", judge)}
    texts = [(RatedText(subject, rubrics[key]), score) for (subject, key), score in ratings.scores.items()]
    scores = {text.build_question(get_judge(judge)).key: (text, score) for text, score in texts}
    previous_reviews = load_imported_ratings(list(scores))
    planned = {request: PlannedRating(*scores[request], previous_reviews.get(request)) for request in scores}
    estimate = estimate_scoring([rating.text for rating in planned.values() if not rating.is_judged], judge)
    return ImportPlan(ratings, judge, options.budget, list(rubrics.values()), planned, estimate)


def start_import(plan: ImportPlan, owner: User | None, *, foreground: bool = False) -> RatingImport | None:
    """Submit and return the import job, or return None if these ratings were already imported.

    The job stores the ratings, which keeps this transaction short.
    """
    scores = {request: rating.score for request, rating in plan.planned.items()}
    job = RatingImport(
        name=plan.ratings.name[-MAX_NAME_LENGTH:], judge=plan.judge, owner=owner, budget=plan.budget
    )
    job.digest = compute_digest(sorted(scores.items()))
    groups = _build_rating_groups(plan)
    with transaction.atomic():
        duplicate_job = RatingImport.objects.filter(digest=job.digest).last()
        if duplicate_job and (duplicate_job.is_active or not plan.pending_ratings):
            return None
        submit_job(job, foreground=foreground)
        for group in groups:
            group.job = job
        RatingGroup.objects.bulk_create(groups)
    return job


def _build_rating_groups(plan: ImportPlan) -> list[RatingGroup]:
    revision = get_judge(plan.judge).revision
    agreements = {
        rubric.key: get_or_create_agreement(plan.judge, revision, rubric).pk for rubric in plan.rubrics
    }
    groups = []
    for chunk in map(dict, batched(plan.planned.items(), RATING_GROUP_SIZE, strict=False)):
        unsaved = [
            {"request": request, "agreement_id": agreements[rating.text.rubric.key], "score": rating.score}
            | build_subject_fields(rating.text.subject)
            for request, rating in chunk.items()
            if request in plan.pending_ratings
        ]
        scores = {request: rating.score for request, rating in chunk.items()}
        groups.append(RatingGroup(scores=scores, unsaved=unsaved or None))
    return groups


def reassign_shared_ratings(job: RatingImport) -> None:
    """Before `job` is deleted, reassign each of its ratings to the latest other import that contains it."""
    review_ids_by_request = dict(job.reviews.values_list("request", "pk"))
    other_groups = RatingGroup.objects.filter(job__judge=job.judge).exclude(job=job).order_by("-job")
    for new_owner_id, scores in other_groups.values_list("job", "scores").iterator():
        by_score = defaultdict(list)
        for request in review_ids_by_request.keys() & scores.keys():
            by_score[scores[request]].append(review_ids_by_request.pop(request))
        for score, ids in by_score.items():
            Review.objects.filter(pk__in=ids).update(imported_by=new_owner_id, score=score)
