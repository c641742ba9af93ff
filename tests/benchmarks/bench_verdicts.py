"""How often a step's verdict is false, and how often it finds a real harm, with a simulated noisy judge."""

from tests.domain.test_verdicts import measure_false_verdict_rate, measure_power

RUN_COUNT = 2000


def test_verdicts():
    for steps in (1, 4):
        false_verdict_rates = {
            edits: measure_false_verdict_rate(edits, steps=steps, runs=RUN_COUNT)
            for edits in (1, 3, 8, 20, 40)
        }
        print(
            f"\n{steps} steps, false verdicts:",
            *(f"{edits} edits {share:.1%}" for edits, share in false_verdict_rates.items()),
        )
        for effect in (-0.75, -1.5, -3):
            detection_rates = [
                measure_power(edits, effect, steps=steps, runs=RUN_COUNT) for edits in (3, 8, 20)
            ]
            print(f"  {effect} points; 3, 8, 20 edits:", *(f"{share:.1%}" for share in detection_rates))
        assert max(false_verdict_rates.values()) <= 0.05
