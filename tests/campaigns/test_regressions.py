"""When a candidate fails `--fail-if-worse-than`."""

import pytest

from evaluations.campaigns.regressions import has_regressed
from tests.campaigns import run_compare_command, write_scores
from tests.campaigns.simulation import DISTRIBUTIONS, IDENTICAL_DISTRIBUTIONS, fails_gate, measure_rate
from tests.campaigns.test_ranking import rank_workflows


def build_scores(level, count, phase=0):
    """Return `count` scores within 3% of `level`."""
    return [level * (1 + ((index + phase) % 3 - 1) * 0.03) for index in range(count)]


@pytest.mark.parametrize("count", [8, 12, 16, 40])
@pytest.mark.parametrize(
    ("level", "failure", "lower_is_better"),
    [
        (0.8, 0, False),
        (0.8, 0.1, False),
        (75, 0, False),
        (4.4, 1, False),
        (-0.4, -6, False),
        (0.1, 1, True),
        (0.002, 0.05, True),
        (55, 100, True),
    ],
)
def test_failing_on_a_quarter_of_the_projects_is_a_regression(level, failure, lower_is_better, count):
    candidate = [failure] * (count // 4) + build_scores(level, count - count // 4, phase=1)
    campaign = rank_workflows(main=build_scores(level, count), new=candidate, lower_is_better=lower_is_better)
    assert has_regressed(campaign, "new", "main")


@pytest.mark.parametrize(
    ("baseline", "candidate", "expected"),
    [
        pytest.param([0.5] * 12, [0] * 3 + [0.8] * 9, True, id="gains elsewhere"),
        pytest.param([0] + [0.9] * 11, [0] * 4 + [0.9] * 8, True, id="a project that both fail"),
        pytest.param([1] * 12, [0] * 3 + [1] * 9, True, id="pass or fail"),
        pytest.param([0.9] * 6, [0.7] * 6, True, id="the fewest projects"),
        pytest.param([0.9] * 12, [0] + [0.9] * 11, False, id="one failure"),
        pytest.param([0.9] * 10 + [0] * 2, [0] * 3 + [0.9] * 9, False, id="both fail"),
        pytest.param([0.01] * 3 + [0.9] * 9, [0] * 3 + [0.9] * 9, False, id="noise near zero"),
        pytest.param([0] * 20, [-0.01] * 19 + [1], False, id="small losses and a better mean"),
    ],
)
@pytest.mark.parametrize("other_count", [0, 2])
def test_harm_is_distinguished_from_noise(baseline, candidate, expected, other_count):
    others = {f"other{index}": baseline for index in range(other_count)}
    assert has_regressed(rank_workflows(main=baseline, new=candidate, **others), "new", "main") is expected


@pytest.mark.parametrize("worst", [0.02, 0.9, 100])
@pytest.mark.parametrize("changes", [[-0.01 - n / 1000 for n in range(19)], [-0.02] * 18 + [0.001] * 21])
def test_a_greater_loss_never_hides_a_regression(changes, worst):
    new, main = [1 + change for change in (*changes, -worst)], [1] * (len(changes) + 1)
    assert has_regressed(rank_workflows(main=main, new=new), "new", "main")
    assert has_regressed(rank_workflows(main=main, new=new, lower_is_better=True), "main", "new")


@pytest.mark.parametrize("shape", IDENTICAL_DISTRIBUTIONS)
def test_identical_workflows_rarely_fail_the_gate(shape):
    """Three chance failures against none also fail the gate, which adds up to 4 points where zeros are common."""
    assert measure_rate(fails_gate, DISTRIBUTIONS[shape], 12, 400) <= (0.05 if shape == "Normal" else 0.065)


def test_the_command_exits_3_and_counts_the_failed_projects(db, tmp_path):
    table = write_scores(
        tmp_path / "s.csv", main=build_scores(0.8, 12), new=[0] * 3 + build_scores(0.8, 9, 1)
    )
    code, output, error = run_compare_command("--scores", table, "--fail-if-worse-than", "main")
    assert code == 3
    assert "on 3 of the 12 common projects" in error
    assert "cannot be told apart" not in output
