import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from validations.domain.matching.assignment import solve_assignment
from validations.domain.matching.lists import TIE_BREAK


@pytest.mark.parametrize(
    "shape", [(1, 2), (4, 4), (3, 7), (7, 3), (30, 900), (900, 30), (250, 600), (2, 50_000)]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_table_of_any_shape_gets_the_best_pairing(shape, seed):
    rng = np.random.default_rng(seed)
    column_gains = rng.integers(0, 50, shape[1])
    gains = column_gains + rng.integers(0, 3, shape) + TIE_BREAK * rng.integers(0, 2, shape)
    rows, columns = zip(*solve_assignment(gains), strict=True)
    assert len(set(rows)) == len(set(columns)) == len(rows) == min(shape)
    expected_gain = gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert gains[rows, columns].sum() == pytest.approx(expected_gain, abs=TIE_BREAK / 10, rel=0)
