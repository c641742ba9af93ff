"""Drift: a workflow's page with 10,000 runs, and the true and false positive rates of regression notifications."""

import statistics
import time

import pytest

from evaluations.drift.monitoring import check_drift
from evaluations.drift.weeks import store_weeks
from tests.benchmarks.measuring import measure_seconds, print_metric
from tests.drift.simulation import simulate_notified_weeks
from tests.drift.weeks import store_week
from validations.models import Workflow

SEED_COUNTS = {10: 25, 30: 10}  # keyed by projects per week
HARMS = {
    "the score falls by 1.5": {"score": 1.5},
    "half of a step's edits turn worse": {"worse": 0.5},
    "a step alerts on half of the projects": {"alerts": 0.45},
}


def test_a_page_with_ten_thousand_runs(portal):
    workflow = Workflow.objects.create(name="busy")
    for weeks_ago in range(25):
        store_week(workflow, weeks_ago, projects=400, steps=[f"Step {n}" for n in range(6)])
    url = workflow.get_absolute_url()

    def measure_page_seconds():
        start = time.process_time()
        assert portal.get(url).status_code == 200
        return time.process_time() - start

    print_metric(
        "Before the worker's round, processor time",
        f"{statistics.median(measure_page_seconds() for _ in range(5)) * 1000:.0f} ms",
    )
    print_metric("The worker's first round", f"{measure_seconds(lambda: store_weeks('busy')):.1f} s")
    print_metric(
        "The page, processor time",
        f"{statistics.median(measure_page_seconds() for _ in range(9)) * 1000:.0f} ms",
    )
    print_metric("The daily look", f"{measure_seconds(check_drift):.1f} s")


@pytest.mark.parametrize("returning", [False, True], ids=["new projects", "the same projects"])
@pytest.mark.parametrize("projects", SEED_COUNTS)
def test_notifications(projects, returning):
    options, seed_count = {"projects": projects, "returning": returning}, SEED_COUNTS[projects]
    false_positive_count = sum(bool(simulate_notified_weeks(seed, **options)) for seed in range(seed_count))
    print_metric(f"{options}: years with a false notification", f"{false_positive_count} of {seed_count}")
    for name, harm in HARMS.items():
        weeks_by_seed = [
            simulate_notified_weeks(seed, weeks=12, harm_from=8, **options, **harm)
            for seed in range(seed_count)
        ]
        counts = [
            sum(any(8 <= week < 8 + delay for week in weeks) for weeks in weeks_by_seed) for delay in (2, 4)
        ]
        print_metric(
            f"Found within 2 and 4 weeks when {name}", f"{counts[0]} and {counts[1]} of {seed_count}"
        )
