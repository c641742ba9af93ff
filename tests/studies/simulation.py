"""Seeded study simulations with a known true effect: a noisy judge, unequal page lengths and heterogeneous
projects.
"""

import random

from evaluations.studies.pooled import PooledStatistics, compute_result
from validations.domain.edits.verdicts import Tally, Verdict

STEP_COUNT = 5
NOISE_RATE = 0.15  # probability that a harmless edit is judged better; the same for worse
MISS_RATE = 0.1  # probability that a harmful edit is judged like a harmless one
FALSE_ALERT_RATE = 0.01


def simulate_run(rng, edit_count, harm_rate, bias):
    """Simulate the result of one run. `bias`, from -1 to 1, shifts the judgments of its harmless edits."""
    better = worse = alerted = 0
    for _ in range(edit_count):
        draw = rng.random()
        if rng.random() < FALSE_ALERT_RATE:
            worse, alerted = worse + 1, alerted + 1
        elif rng.random() < harm_rate * (1 - MISS_RATE) or draw < NOISE_RATE * (1 - bias):
            worse += 1
        elif draw < 2 * NOISE_RATE:
            better += 1
    return compute_result(Tally(better, edit_count - better - worse, worse, alerted), alerted)


def simulate_step(rng, *, projects, edits, harm=0.0, spread=0.0):
    results = [
        simulate_run(rng, rng.randint(*edits), harm, spread * rng.uniform(-1, 1)) for _ in range(projects)
    ]
    return PooledStatistics(results, STEP_COUNT)


def measure_false_verdict_rate(study_count, **options):
    """Return the share of studies with no true effect in which any step gets a verdict."""
    rng = random.Random(1)
    verdicts = (
        {simulate_step(rng, **options).verdict for _ in range(STEP_COUNT)} for _ in range(study_count)
    )
    return sum(study_verdicts != {Verdict.UNCLEAR} for study_verdicts in verdicts) / study_count


def measure_harm_detection_rate(study_count, **options):
    rng = random.Random(2)
    return (
        sum(simulate_step(rng, **options).verdict is Verdict.DEGRADED for _ in range(study_count))
        / study_count
    )


def measure_leans_worse_rate(study_count, **options):
    """Return the share of simulated steps for which `is_nominally_worse` is true, with or without a verdict."""
    rng = random.Random(3)
    return sum(simulate_step(rng, **options).is_nominally_worse for _ in range(study_count)) / study_count
