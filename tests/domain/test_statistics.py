import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from validations.domain.statistics.counts import (
    compute_clopper_pearson_bounds,
    compute_poisson_binomial_tail,
    compute_sign_test,
)
from validations.domain.statistics.sign_flip import SignFlipTest

DIFFERENCES = st.lists(st.integers(-4, 6), min_size=1, max_size=10)


@given(DIFFERENCES)
def test_the_sign_flip_p_value_matches_an_enumeration_of_every_sign(differences):
    sums = [math.sumprod(signs, differences) for signs in itertools.product((1, -1), repeat=len(differences))]
    expected = sum(total >= sum(differences) for total in sums) / len(sums)
    assert SignFlipTest(differences).compute_p_value(1) == expected


@given(st.lists(st.integers(-3, 6), min_size=1, max_size=30), st.sampled_from([0.025, 0.01, 1 / 64]))
def test_the_sign_flip_interval_excludes_zero_exactly_when_the_test_rejects(differences, level):
    test = SignFlipTest(differences)
    low, high = test.compute_bounds(level)
    assert (low > 0, high < 0) == (test.compute_p_value(1) <= level, test.compute_p_value(-1) <= level)


def test_sampled_subsets_approximate_the_exact_sign_test():
    assert SignFlipTest([1] * 26 + [-1] * 14).compute_p_value(1) == pytest.approx(
        compute_sign_test(26, 14), abs=0.004
    )


def test_the_sign_flip_interval_covers_the_true_mean():
    rng = random.Random(1)
    samples = ([rng.gauss(0.3, 1) for _ in range(10)] for _ in range(500))
    bounds = [SignFlipTest(sample).compute_bounds(0.025) for sample in samples]
    assert sum(low <= 0.3 <= high for low, high in bounds) / 500 == pytest.approx(0.95, abs=0.025)


def test_weights_scale_the_differences():
    assert SignFlipTest([1, -1], [3, 1]).mean == 0.5


@given(st.integers(0, 12), st.lists(st.floats(0.01, 0.99), min_size=1, max_size=12))
def test_the_poisson_binomial_tail_matches_scipy(successes, probabilities):
    expected = stats.poisson_binom(probabilities).sf(successes - 1)
    assert compute_poisson_binomial_tail(successes, probabilities) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("successes", [0, 3, 20])
def test_clopper_pearson_bounds_match_scipy(successes):
    expected = stats.binomtest(successes, 20).proportion_ci(0.95)
    assert compute_clopper_pearson_bounds(successes, 20, 0.025) == pytest.approx(tuple(expected))
