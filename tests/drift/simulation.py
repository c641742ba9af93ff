"""Simulates years of a five-step workflow, checked for regressions daily as the worker does."""

import random
from collections import defaultdict
from datetime import date

from evaluations.drift.regressions import find_regressions
from evaluations.drift.summaries import JudgeSetting, SeriesKey
from validations.runs.weekly import WEEK, Observation

SETTING = JudgeSetting("local", "standard", "")
MAX_EDITS_BY_STEP = {"One text": 1, "Short": 3, "Usual": 8, "Long": 20, "Rare": 2}
START = date(2026, 1, 5)


def draw_observation(rng, max_edits, *, base_worse_rate, worse=0.0, alerts=0.0):
    """Return a random observation of a step. `base_worse_rate` is the project's usual share of worse edits."""
    edit_count = rng.randint(1, max_edits)
    draws = rng.choices(
        "bsw",
        [0.4 * (1 - base_worse_rate - worse), 0.6 * (1 - base_worse_rate - worse), base_worse_rate + worse],
        k=edit_count,
    )
    return Observation((draws.count("b") - draws.count("w")) / edit_count, rng.random() < 0.05 + alerts)


def simulate_notified_weeks(seed, *, projects, returning=False, weeks=52, harm_from=None, score=0.0, **harm):
    """Return the index of each week in which a regression is notified.

    Each project has its own mean score, with a long lower tail. From week `harm_from`, the final score drops by
    `score` and `harm` applies to the step "Usual".
    """
    rng, results, last_regressions, week_indexes = random.Random(seed), {}, {}, []

    def check_week(monday, finished):
        for regression in list(find_regressions(results, monday, last_regressions, is_complete=finished)):
            last_regressions[SETTING, regression.step] = monday
            week_indexes.append((monday - START) // WEEK)

    for week_index in range(weeks):
        monday, harmed = START + week_index * WEEK, harm_from is not None and week_index >= harm_from
        week = results[monday] = defaultdict(dict)
        for index in range(projects):
            project = index if returning else week_index * projects + index
            project_rng = random.Random(f"{seed} {project}")
            mean_score, base_worse_rate = (
                8 - project_rng.expovariate(1.25),
                min(0.5, project_rng.expovariate(8)),
            )
            week[SeriesKey(SETTING, "", 1)][project] = [
                Observation(mean_score + rng.gauss(0, 0.4) - harmed * score)
            ]
            for step, max_edits in MAX_EDITS_BY_STEP.items():
                step_harm = harm if harmed and step == "Usual" else {}
                week[SeriesKey(SETTING, step, 1)][project] = [
                    draw_observation(rng, max_edits, base_worse_rate=base_worse_rate, **step_harm)
                ]
            if (index + 1) * 7 // projects > index * 7 // projects:  # a day has ended
                check_week(monday, finished=False)
        check_week(monday, finished=True)
    return week_indexes
