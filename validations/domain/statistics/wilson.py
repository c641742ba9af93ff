"""Wilson's score interval of a proportion."""

import math
from statistics import NormalDist


def compute_wilson_bounds(successes: int, trials: int, level: float) -> tuple[float, float]:
    """Return Wilson's score bounds of a proportion. Each is wrong with a probability near `level`."""
    z = NormalDist().inv_cdf(1 - level)
    center = successes + z**2 / 2
    half_width = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4)
    return max(0, (center - half_width) / (trials + z**2)), min(1, (center + half_width) / (trials + z**2))
