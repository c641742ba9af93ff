import random

import pytest
from scipy import stats

from validations.domain.edits.verdicts import Tally, Verdict, compute_verdict, is_negligible
from validations.domain.scoring.pairwise import Outcome, PairwiseJudgment, compute_consensus
from validations.domain.statistics.comparison import compute_mean


@pytest.mark.parametrize(
    ("tally", "steps", "verdict"),
    [
        (Tally(worse=5), 1, Verdict.UNCLEAR),
        (Tally(worse=6), 1, Verdict.DEGRADED),
        (Tally(better=6), 1, Verdict.IMPROVED),
        (Tally(better=6), 2, Verdict.UNCLEAR),
        (Tally(better=7), 2, Verdict.IMPROVED),
        (Tally(worse=1, alerted=1), 1, Verdict.UNCLEAR),
        (Tally(worse=2, alerted=2), 1, Verdict.DEGRADED),
        (Tally(same=18, worse=2, alerted=2), 1, Verdict.UNCLEAR),
        (Tally(better=5, worse=4, alerted=4), 1, Verdict.DEGRADED),
        (Tally(better=20, worse=4, alerted=4, repaired=6), 1, Verdict.IMPROVED),
        (Tally(better=8, undecided=9), 1, Verdict.UNCLEAR),
        (Tally(better=8, same=92), 1, Verdict.UNCLEAR),
    ],
)
def test_a_verdict_needs_evidence(tally, steps, verdict):
    assert compute_verdict(tally, step_count=steps) is verdict


@pytest.mark.parametrize("worse", range(10, 21))
def test_the_sign_test_is_the_exact_one(worse):
    significant = stats.binomtest(worse, 20).pvalue / 2 <= 0.05 / 9
    assert (
        compute_verdict(Tally(better=20 - worse, worse=worse), step_count=3) is Verdict.DEGRADED
    ) == significant


@pytest.mark.parametrize(
    ("tally", "negligible"),
    [
        (Tally(), False),
        (Tally(same=9), False),
        (Tally(same=10), True),
        (Tally(better=8, same=92), True),
        (Tally(better=5, worse=5), False),
        (Tally(same=16, worse=4), False),
    ],
)
def test_no_noticeable_difference_needs_enough_edits(tally, negligible):
    assert is_negligible(tally) is negligible


def test_what_the_two_orders_disagree_on_is_ignored():
    biased_answer = PairwiseJudgment("", "A", "only_A", serious=True, far_worse=True)
    consensus = compute_consensus(biased_answer, biased_answer)
    assert consensus.outcome is Outcome.SAME
    assert not consensus.lost
    assert not consensus.added
    assert not consensus.far_worse


def test_a_loss_is_read_from_both_orders():
    consensus = compute_consensus(
        PairwiseJudgment("why", "A", "only_A", serious=True), PairwiseJudgment("", "B", "both", serious=True)
    )
    assert consensus.outcome is Outcome.WORSE
    assert consensus.lost
    assert not consensus.added


def test_abstentions_are_not_ties():
    assert compute_consensus(PairwiseJudgment("", "abstain"), PairwiseJudgment("", "abstain")).outcome is None
    assert not is_negligible(Tally(same=20, undecided=20))


def build_answer(a_has_error, b_has_error, unshared_errors="same"):
    return PairwiseJudgment(
        "", "tie", a_has_error=a_has_error, b_has_error=b_has_error, unshared_errors=unshared_errors
    )


@pytest.mark.parametrize(
    ("straight", "swapped", "new_error", "repair"),
    [
        ((False, True), (True, False), True, False),
        ((True, False), (False, True), False, True),
        ((True, True), (True, True), False, False),
        ((True, True, "only_B"), (True, True, "only_A"), True, False),
        ((True, True, "both"), (True, True, "both"), True, True),
        ((True, True, "conflict"), (True, True, "conflict"), True, False),
        ((False, True), (False, True), False, False),
    ],
    ids=[
        "new",
        "repaired",
        "inherited",
        "new beside inherited",
        "one for another",
        "still wrong",
        "position bias",
    ],
)
def test_an_error_belongs_to_the_text_that_alone_has_it(straight, swapped, new_error, repair):
    consensus = compute_consensus(build_answer(*straight), build_answer(*swapped))
    assert (consensus.new_error, consensus.repair) == (new_error, repair)


def simulate_verdict(rng, edits, effect, *, steps):
    """Simulate a step whose edits have a mean true change of `effect`, with a noisy judge biased 0.5 toward A."""

    def simulate_answer(advantage):
        advantage += 0.5 + rng.gauss(0, 0.7)
        return PairwiseJudgment("", "tie" if abs(advantage) < 0.5 else "A" if advantage > 0 else "B")

    changes = [rng.gauss(effect, 0.7) for _ in range(edits)]
    outcomes = [
        compute_consensus(simulate_answer(-change), simulate_answer(change)).outcome for change in changes
    ]
    tally = Tally(*(outcomes.count(outcome) for outcome in (Outcome.BETTER, Outcome.SAME, Outcome.WORSE)))
    return compute_verdict(tally, step_count=steps)


def measure_power(edits, effect, *, steps, runs=400):
    rng = random.Random(1)
    verdicts = (simulate_verdict(rng, edits, effect, steps=steps) for _ in range(runs))
    return compute_mean(verdict is Verdict.DEGRADED for verdict in verdicts)


def measure_false_verdict_rate(edits, *, steps, runs=300):
    rng = random.Random(2)
    verdicts = ({simulate_verdict(rng, edits, 0, steps=steps) for _ in range(steps)} for _ in range(runs))
    return compute_mean(run_verdicts != {Verdict.UNCLEAR} for run_verdicts in verdicts)


@pytest.mark.parametrize("edits", [1, 3, 8, 20, 40])
def test_steps_with_no_real_effect_seldom_get_a_verdict(edits):
    assert measure_false_verdict_rate(edits, steps=4) <= 0.05


@pytest.mark.parametrize(("edits", "least"), [(12, 0.6), (20, 0.98)])
def test_a_real_harm_is_found(edits, least):
    assert measure_power(edits, -1.5, steps=4) >= least


def test_a_step_with_thousands_of_edits_gets_its_verdict():
    assert compute_verdict(Tally(better=2000, worse=3000), step_count=3) is Verdict.DEGRADED
