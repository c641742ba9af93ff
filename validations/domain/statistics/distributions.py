"""Student's t, binomial and beta distributions. They are tested against SciPy, a 140 MB dependency."""

import math
from functools import lru_cache
from itertools import count

RELATIVE_TOLERANCE = 1e-13
ABSOLUTE_TOLERANCE = 1e-100


def compute_binomial_tail(successes: int, trials: int, probability: float) -> float:
    """Return the probability of `successes` or more in `trials`, each with the given `probability`."""
    if successes <= 0:
        return 1.0
    return _compute_beta_cdf(probability, successes, trials - successes + 1) if successes <= trials else 0.0


@lru_cache(maxsize=4096)
def compute_t_critical_value(degrees_of_freedom: int, alpha: float) -> float:
    """Return the two-sided critical value of Student's t at significance level `alpha`."""
    quantile = compute_beta_quantile(alpha, degrees_of_freedom / 2, 1 / 2)
    return math.sqrt(degrees_of_freedom * (1 - quantile) / quantile)


def compute_beta_quantile(probability: float, a: float, b: float) -> float:
    low, high = 0.0, 1.0
    while not math.isclose(low, high, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE):
        middle = (low + high) / 2
        if _compute_beta_cdf(middle, a, b) < probability:
            low = middle
        else:
            high = middle
    return (low + high) / 2


def compute_log_choose(count: int, chosen: int) -> float:
    """Return the logarithm of the binomial coefficient."""
    if chosen > count:
        return -math.inf
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)


def _compute_beta_cdf(x: float, a: float, b: float) -> float:
    """Return the regularised incomplete beta function, for `x` strictly between 0 and 1."""
    if x > (a + 1) / (a + b + 2):  # the fraction converges fast only on the lower side
        return 1 - _evaluate_beta_fraction(1 - x, b, a)
    return _evaluate_beta_fraction(x, a, b)


def _evaluate_beta_fraction(x: float, a: float, b: float) -> float:
    """Evaluate continued fraction 8.17.22 of NIST's Digital Library of Mathematical Functions by Lentz's method."""
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in count(1):
        m = step // 2
        factor = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = factor * x / ((a + step - 1) * (a + step))
        upper, lower = 1 + term / upper, 1 / (1 + term * lower)
        fraction *= upper * lower
        if step % 2 and math.isclose(upper * lower, 1, rel_tol=RELATIVE_TOLERANCE):
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
