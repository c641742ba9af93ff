"""The largest imports, and the longest transaction of each, which blocks other writers."""

import time
from contextlib import contextmanager

import pytest
from django.db import connection

from evaluations.campaigns import importing
from evaluations.reviews.imports import plan_import, start_import
from evaluations.reviews.ratings import read_ratings
from tests.campaigns import queue_campaign
from tests.reviews import encode_ratings_csv
from validations.jobs import control
from validations.runs.plan import RunOptions

pytestmark = pytest.mark.django_db(transaction=True)

MAX_TRANSACTION_SECONDS = 3


@contextmanager
def time_transactions(title):
    """Time each transaction in the block, from autocommit being turned off to its being turned on again."""
    durations, start_times, set_autocommit = [0], [], connection.set_autocommit

    def record_autocommit(enabled, **options):
        if enabled and start_times:
            durations.append(time.process_time() - start_times.pop())
        elif not enabled:
            start_times.append(time.process_time())
        set_autocommit(enabled, **options)

    start = time.process_time()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connection, "set_autocommit", record_autocommit)
        yield
    print(
        f"\n{title}: {time.process_time() - start:.1f} s of CPU, {max(durations):.2f} s in its longest transaction"
    )
    assert max(durations) < MAX_TRANSACTION_SECONDS


def test_scores():
    rows = (f"p{p},w{w},{p * w % 97 / 97:.3f},0.01,kind{p % 5}" for p in range(10_000) for w in range(20))
    data = "\n".join(["project,workflow,score,usd,kind", *rows]).encode()
    with time_transactions("200,000 scores"):
        imported = importing.import_scores(importing.read_scores(data, "s.csv"), "s.csv")
    with time_transactions("A campaign on them"):
        queue_campaign(*(workflow.name for workflow in imported.workflows))
    with time_transactions("Undoing them"):
        importing.undo_import(imported.records[0])


def test_references_and_outputs():
    documents = {f"p{n}": {f"field{k}": f"value {n} {k}" for k in range(20)} for n in range(10_000)}
    with time_transactions("10,000 references"):
        importing.import_references(documents, "golden.json")
    with time_transactions("20,000 outputs"):
        importing.import_outputs([importing.WorkflowOutputs(name, documents, name) for name in "ab"])


def test_ratings():
    rows = [(f"Barrel number {n} fills in one storm. " * 10, "quality", n % 11) for n in range(20_000)]
    plan = plan_import(
        read_ratings(encode_ratings_csv(rows), "r.csv", language="en"), RunOptions(judge="local")
    )
    with time_transactions("20,000 ratings, before judging"):
        control.cancel_job(start_import(plan, None))
