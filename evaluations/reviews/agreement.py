"""Pools reviews by judge, revision and rubric, and keeps each pool's agreement metrics up to date."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Avg, Min

from evaluations.models.review import Agreement, Review
from evaluations.reviews.correlation import compute_agreement_metrics
from validations.domain.digest import compute_digest
from validations.domain.scoring.subject import Subject
from validations.domain.stored_json import dump_stored
from validations.judging.judges import get_judge
from validations.judging.rubrics import Rubric

MAX_DISAGREEMENTS_SHOWN = 10
MIN_DISAGREEMENT = 1
DECIMALS = 9  # so that equal means tie, whatever order they were summed in


@dataclass(frozen=True)
class Disagreement:
    review: Review
    people: float
    judge: float


class _TextScores(NamedTuple):
    """One text's mean human score and mean judge score."""

    review_id: int  # the id of its first review
    people: float
    judge: float
    element: str

    @property
    def difference(self) -> float:
        return abs(self.people - self.judge)


def compute_rubric_fingerprint(rubric: Rubric) -> str:
    """Return an identifier of the prompt of `rubric`. The weight is excluded, since the judge never sees it."""
    return (
        rubric.key
        if rubric.built_in
        else compute_digest(rubric.name, rubric.questions, rubric.bands, *rubric.scope_digest_parts)
    )


def get_or_create_agreement(judge: str, revision: str, rubric: Rubric) -> Agreement:
    return Agreement.objects.get_or_create(
        judge=judge,
        revision=revision,
        wording=compute_rubric_fingerprint(rubric),
        defaults={"criterion": rubric.to_json()},
    )[0]


def get_rubric_agreements(judge: str, revision: str, rubrics: Sequence[Rubric]) -> list[Agreement]:
    """Return one Agreement for each of `rubrics`, in one query. One with no review is empty and unsaved."""
    rubrics_by_fingerprint = {compute_rubric_fingerprint(rubric): rubric for rubric in rubrics}
    stored = Agreement.objects.filter(judge=judge, revision=revision, wording__in=rubrics_by_fingerprint)
    by_fingerprint = {agreement.wording: agreement for agreement in stored.defer("points", "worst")}
    return [
        by_fingerprint.get(fingerprint)
        or Agreement(judge=judge, revision=revision, criterion=rubric.to_json())
        for fingerprint, rubric in rubrics_by_fingerprint.items()
    ]


def list_agreements() -> list[Agreement]:
    """Return the non-empty agreements, sorted by judge with its current revision first."""
    rows = Agreement.objects.filter(texts__gt=0).defer("points", "worst").order_by("pk")
    return sorted(
        rows, key=lambda row: (row.judge, row.revision != get_judge(row.judge).revision, row.revision)
    )


def build_subject_fields(subject: Subject, *, element: object = None) -> dict[str, Any]:
    """Return the Review fields that store `subject`. Without `element`, the text is its own element."""
    text_key = compute_digest(subject.text.split())[:16]
    element_key = compute_digest(element)[:16] if element else text_key
    return {"shown": dump_stored(subject), "text_key": text_key, "element_key": element_key}


@transaction.atomic
def refresh_agreements(agreement_ids: Iterable[int]) -> None:
    """Recompute `agreement_ids`, each under its row lock, so that the last writer has seen every review."""
    rows = Agreement.objects.filter(pk__in=list(agreement_ids)).order_by("pk")
    for agreement in rows.select_for_update(no_key=True):
        _recompute_agreement(agreement)


def _recompute_agreement(agreement: Agreement) -> None:
    rows = (
        agreement.reviews.exclude(judge_score=None)
        .values("text_key")
        .annotate(first=Min("pk"), people=Avg("score"), judge=Avg("judge_score"), element=Min("element_key"))
        .values_list("first", "people", "judge", "element")
    )
    texts = [_TextScores(*row) for row in rows]
    human_scores = [round(text.people, DECIMALS) for text in texts]
    judge_scores = [round(text.judge, DECIMALS) for text in texts]
    agreement.texts = len(texts)
    agreement.figures = dump_stored(
        compute_agreement_metrics(
            human_scores, judge_scores, element_count=len({text.element for text in texts})
        )
    )
    point_counts = Counter(
        (round(2 * x) / 2, round(2 * y) / 2) for x, y in zip(human_scores, judge_scores, strict=True)
    )
    agreement.points = [[*point, count] for point, count in sorted(point_counts.items())]
    worst = heapq.nlargest(MAX_DISAGREEMENTS_SHOWN, texts, key=lambda text: text.difference)
    agreement.worst = [
        [text.review_id, text.people, text.judge] for text in worst if text.difference >= MIN_DISAGREEMENT
    ]
    agreement.save()


def list_worst_disagreements(agreement: Agreement) -> list[Disagreement]:
    reviews = Review.objects.select_related("validation").in_bulk([pk for pk, *_ in agreement.worst])
    return [
        Disagreement(reviews[pk], people, judge) for pk, people, judge in agreement.worst if pk in reviews
    ]
