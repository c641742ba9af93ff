"""Pairing and the free checks on large pages, in CPU seconds."""

import random
import string
import time
from functools import partial

import pytest

from tests.benchmarks import measuring
from validations.domain.checks import check_step, find_related_passages
from validations.domain.edits.pairing import pair_versions


def build_reworded_page(count):
    """Return a page of `count` paragraphs, its reworded and shuffled version, and the expected pairing.

    Each paragraph has 40 words, of which one in five is replaced. Word frequencies follow Zipf's law.
    """
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(20_000)]
    sampled_words = iter(rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=count * 50))
    old = [[next(sampled_words) for _ in range(40)] for _ in range(count)]
    new = [[word if index % 5 else next(sampled_words) for index, word in enumerate(text)] for text in old]
    order = rng.sample(range(count), count)
    before = {f"L+{index}": " ".join(text) + "." for index, text in enumerate(old)}
    after = {f"L+{index}": " ".join(new[origin]) + "." for index, origin in enumerate(order)}
    return before, after, {f"L+{index}": f"L+{origin}" for index, origin in enumerate(order)}


report_cpu_time = partial(measuring.report_elapsed_time, clock=time.process_time)


@pytest.mark.parametrize("count", [500, 5000])
def test_a_page_that_was_all_reworded_and_shuffled(count):
    before, after, source = build_reworded_page(count)
    pairing = report_cpu_time(f"Pairing {count} elements", lambda: pair_versions(before, after))
    report_cpu_time(
        "  checking them", lambda: check_step(before, after, pairing, earlier=[], provided="", language="en")
    )
    report_cpu_time(
        "  related passages for 40 edits",
        lambda: [find_related_passages(edit, before, after) for edit in pairing.edits[:40]],
    )
    assert pairing.source == source
