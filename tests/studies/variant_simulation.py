"""Seeded variant simulations with a known true effect. All tries on a study share its runs, and so their sampling
noise.
"""

import random

from evaluations.studies.variants.verdict import RunMetrics, TrialMetrics, VariantStatistics
from validations.domain.edits.verdicts import Verdict

TIE_THRESHOLD = 0.5  # a smaller difference in quality is judged a tie


def _simulate_run(rng, element_count, *, gain, spread, alerts):
    """Return (quality, has_alert) for each element. `spread` is the standard deviation of the page-level offset."""
    page_quality = gain + rng.gauss(0, spread)
    return [(page_quality + rng.gauss(0, 1), rng.random() < alerts) for _ in range(element_count)]


def _compute_trial_metrics(study, variant):
    differences = [
        (old_harm - new_harm) or new - old
        for (old, old_harm), (new, new_harm) in zip(study, variant, strict=True)
    ]
    better, worse = (
        sum(difference > TIE_THRESHOLD for difference in differences),
        sum(difference < -TIE_THRESHOLD for difference in differences),
    )
    run_metrics = (
        RunMetrics(alerts=count, errors=count)
        for count in (sum(harmed for _quality, harmed in run) for run in (study, variant))
    )
    return TrialMetrics(better, len(differences) - better - worse, worse, *run_metrics)


def simulate_verdicts(rng, *, projects, places, tries, gain=0.0, spread=0.0, alerts=0.02, counted=True):
    """Yield the verdict of each try on one simulated study. `places` is the range of elements per page."""
    options = {"spread": spread, "alerts": alerts}
    study = [_simulate_run(rng, rng.randint(*places), gain=0, **options) for _ in range(projects)]
    for try_number in range(1, tries + 1):
        results = [
            _compute_trial_metrics(run, _simulate_run(rng, len(run), gain=gain, **options)) for run in study
        ]
        yield VariantStatistics(results, try_number if counted else 1).verdict


def measure_false_verdict_rate(study_count, **options):
    """Return the share of studies in which any try gets a verdict, when none has a true effect."""
    rng = random.Random(3)
    return (
        sum(set(simulate_verdicts(rng, **options)) != {Verdict.UNCLEAR} for _ in range(study_count))
        / study_count
    )


def measure_gain_detection_rate(study_count, **options):
    """Return the share of studies whose last try has the verdict IMPROVED."""
    rng = random.Random(4)
    return (
        sum(list(simulate_verdicts(rng, **options))[-1] is Verdict.IMPROVED for _ in range(study_count))
        / study_count
    )
