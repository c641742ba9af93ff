"""Check that the local judge's time grows linearly on hostile text: four times the text, four times the time.

Usage: python -m tests.benchmarks.local_judge_hostile
"""

import time
from random import Random

from validations.domain.content.tags import Kind
from validations.domain.scoring.subject import Subject
from validations.judging.local import score_subject

CHARACTER_COUNT = 50_000
REPEATED_UNITS = [
    "a",
    "1",
    "1.",
    " ",
    ".",
    "(",
    ") ",
    "a-",
    "l'",
    "a@",
    "a.",
    "www.",
    "<a ",
    "e·",
    "\u0301\u0316",
    "\n",
]
REPEATED_UNITS += ["eau de pluie ", "Eau, eau. ", "il est très ", "a — ", "vraiment incroyable, "]


def generate_unknown_words(length):
    """Return distinct unknown words among known ones: the worst case for the spelling check."""
    rng = Random(length)
    words = ("maison " + "".join(rng.choices("aeioulmnrst", k=8)) for _ in range(length // 16))
    return " ".join(words)


def measure_judge_seconds(text):
    start = time.process_time()
    score_subject(Subject(f"Le {text} fin", Kind.CONTENT, "fr", keyword=text), "quality")
    return time.process_time() - start


def main():
    measure_judge_seconds(generate_unknown_words(1000))
    generators = {
        repr(unit): lambda length, unit=unit: unit * (length // len(unit)) for unit in REPEATED_UNITS
    }
    for name, generate_text in {**generators, "gibberish": generate_unknown_words}.items():
        short_seconds, long_seconds = (
            measure_judge_seconds(generate_text(CHARACTER_COUNT)),
            measure_judge_seconds(generate_text(4 * CHARACTER_COUNT)),
        )
        print(
            f"{name:26} {short_seconds:.2f} s, then {long_seconds:.2f} s: x{long_seconds / short_seconds:.1f}"
        )


if __name__ == "__main__":
    main()
