"""Tests of reviews and agreement, and helpers that create reviews and ratings."""

import csv
import io

from evaluations.reviews import queue
from evaluations.reviews.imports import plan_import, start_import
from evaluations.reviews.ratings import read_ratings
from tests.runs import run_queued_jobs
from validations.runs.plan import RunOptions


def review_all(reviewer, validation, criterion="quality", score=lambda evaluation: evaluation.score):
    review_queue, reviews = queue.ReviewQueue(reviewer, validation, criterion), []
    while blind_item := review_queue.get_next_item():
        evaluation = queue.find_evaluation(blind_item.run, blind_item.request)
        reviews.append(queue.save_review(evaluation, reviewer, score=score(evaluation))[0])
    return reviews


def encode_ratings_csv(rows, header=("text", "criterion", "score")):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue().encode()


def build_rating_rows(count=22, criterion="quality"):
    """Build `count` rating rows whose markers make the Claude test double score one point below the rating."""
    return [
        (f"Barrel number {index}. [[score={index % 10}]]", criterion, index % 10 + 1)
        for index in range(count)
    ]


def import_rating_rows(rows, **options):
    ratings = read_ratings(encode_ratings_csv(rows), "ratings.csv", language="en")
    job = start_import(plan_import(ratings, RunOptions(**options)), None)
    return job and run_queued_jobs(job)
