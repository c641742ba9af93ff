import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from validations.domain.statistics.distributions import (
    compute_beta_quantile,
    compute_binomial_tail,
    compute_t_critical_value,
)

COUNTS = st.integers(1, 40) | st.integers(1, 100_000)


@given(COUNTS, st.sampled_from([0.5, 0.1, 0.02]), st.floats(-8, 8))
@example(0, 0.5, 0)
def test_the_binomial_tail_matches_scipy(tries, chance, deviations):
    distribution = stats.binom(tries, chance)
    successes = round(distribution.mean() + deviations * distribution.std())
    assert compute_binomial_tail(successes, tries, chance) == pytest.approx(
        distribution.sf(successes - 1), rel=1e-8, abs=0
    )


@given(COUNTS, COUNTS)
@example(1, 100_000)
def test_the_t_critical_value_matches_scipy(freedom, comparisons):
    alpha = 0.05 / comparisons
    assert compute_t_critical_value(freedom, alpha) == pytest.approx(
        stats.t.isf(alpha / 2, freedom), rel=1e-8
    )


@given(st.sampled_from([0.025, 0.975]), st.floats(0.001, 10_000), st.floats(0.001, 10_000))
@example(0.025, 0.001, 12)
@example(0.975, 12, 0.001)
def test_a_beta_quantile_matches_scipy(chance, a, b):
    assert compute_beta_quantile(chance, a, b) == pytest.approx(stats.beta.ppf(chance, a, b), abs=1e-9)
