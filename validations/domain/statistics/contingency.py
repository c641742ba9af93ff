"""Exact tests that compare two proportions."""

import math
from collections.abc import Iterable
from typing import NamedTuple

lazy import numpy as np

from validations.domain.statistics.distributions import compute_log_choose


class ContingencyTable(NamedTuple):
    """The successes and trials of a sample, and those of its control."""

    successes: int
    trials: int
    control_successes: int
    control_trials: int


def compute_fisher_test(strata: Iterable[ContingencyTable]) -> float:
    """Return the one-sided p-value that successes are more frequent in the sample than in its control.

    With one stratum this is Fisher's exact test. With several it is the exact Cochran-Mantel-Haenszel test.
    """
    mass, observed = np.ones(1), 0
    for table in strata:
        observed += table.successes
        mass = np.convolve(mass, _compute_hypergeometric_mass(table))
    return min(1.0, float(mass[observed:].sum()))


def _compute_hypergeometric_mass(table: ContingencyTable) -> list[float]:
    total = table.successes + table.control_successes
    log_total = compute_log_choose(table.trials + table.control_trials, total)
    return [
        math.exp(
            compute_log_choose(table.trials, count)
            + compute_log_choose(table.control_trials, total - count)
            - log_total
        )
        for count in range(min(total, table.trials) + 1)
    ]
