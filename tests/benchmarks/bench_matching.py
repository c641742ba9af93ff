"""Matching long lists: every order differs from its reference, and both levels are shuffled."""

import copy
import random
import time

from validations.domain.matching import match_output


def generate_orders(count):
    rng = random.Random(count)

    def generate_line():
        return {"sku": f"S{rng.randrange(5000)}", "units": rng.randrange(5), "price": rng.random()}

    reference = [
        {"id": f"O{n}", "currency": "EUR", "lines": [generate_line() for _ in range(10)]}
        for n in range(count)
    ]
    output = copy.deepcopy(reference)
    for order in output:
        order["lines"][0]["units"] = 9
        rng.shuffle(order["lines"])
    rng.shuffle(output)
    return reference, output


def measure_match_seconds(count):
    documents = generate_orders(count)
    start = time.process_time()
    score = match_output(*documents).f1
    elapsed = time.process_time() - start
    print(f"{count} orders of ten lines: {elapsed:.2f} s of CPU")
    assert score == 31 / 32
    return elapsed


def test_ten_times_the_orders_take_about_ten_times_as_long():
    measure_match_seconds(30)  # imports SciPy
    assert measure_match_seconds(1000) < 20 * measure_match_seconds(100)
