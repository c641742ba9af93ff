"""The tests and intervals of campaigns, drift and reviews, checked against SciPy."""

import numpy as np
import pytest
from scipy import stats

from validations.domain.statistics.assurance import compute_sign_test_assurance
from validations.domain.statistics.bounded_mean import compute_gaffke_lower_bound
from validations.domain.statistics.contingency import ContingencyTable, compute_fisher_test
from validations.domain.statistics.ranks import compute_mann_whitney_test
from validations.domain.statistics.wilson import compute_wilson_bounds


@pytest.mark.parametrize("successes", [0, 3, 20])
def test_gaffkes_bound_is_clopper_pearsons_on_binary_data(successes):
    values = [1] * successes + [0] * (20 - successes)
    expected = stats.binomtest(successes, 20).proportion_ci(0.95).low
    assert compute_gaffke_lower_bound(values, 0, 0.025) == pytest.approx(expected, abs=0.003)


def test_gaffkes_bound_matches_sampled_weights():
    rng = np.random.default_rng(1)
    values = rng.normal(0.2, 0.1, 30)
    expected = np.quantile(rng.dirichlet(np.ones(31), 50_000) @ [*values, -1], 0.025)
    assert compute_gaffke_lower_bound(values.tolist(), -1, 0.025) == pytest.approx(expected, abs=0.003)


def test_assurance_is_the_beta_binomial_probability_of_enough_wins():
    required_wins = next(
        win_count for win_count in range(41) if stats.binom(52, 0.5).sf(9 + win_count - 1) <= 0.02
    )
    assert compute_sign_test_assurance(9, 3, 40, 0.02) == pytest.approx(
        stats.betabinom(40, 10, 4).sf(required_wins - 1)
    )


@pytest.mark.parametrize("successes", [0, 4, 10])
def test_one_stratum_is_fishers_exact_test(successes):
    expected = stats.fisher_exact([[successes, 10 - successes], [5, 75]], alternative="greater").pvalue
    assert compute_fisher_test([ContingencyTable(successes, 10, 5, 80)]) == pytest.approx(expected)


def test_strata_of_one_pair_are_mcnemars_exact_test():
    strata = [ContingencyTable(1, 1, 0, 1)] * 7 + [ContingencyTable(0, 1, 1, 1), ContingencyTable(1, 1, 1, 1)]
    assert compute_fisher_test(strata) == pytest.approx(stats.binom(8, 0.5).sf(6))


def test_mann_whitney_matches_scipy():
    sample, control = [1, 2, 4, 6, 9], [3, 5, 7, 8, 10, 11]
    expected = stats.mannwhitneyu(
        sample, control, use_continuity=False, alternative="less", method="asymptotic"
    )
    assert compute_mann_whitney_test(sample, control) == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("successes", [0, 3, 20])
def test_wilson_bounds_match_scipy(successes):
    expected = stats.binomtest(successes, 20).proportion_ci(0.95, method="wilson")
    assert compute_wilson_bounds(successes, 20, 0.025) == pytest.approx(tuple(expected))
