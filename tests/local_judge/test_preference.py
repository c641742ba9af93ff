import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from validations.domain.content.tags import Kind
from validations.domain.scoring.subject import Subject
from validations.judging.local import compare_subjects

ROOF = "A slate roof fills the tank during a single storm."
FROST = "Drain the tank, then drain the tap, as frost cracks a plastic tank and a brass tap alike."
STUFFING = [
    "For barrels, think barrels: all about barrels.",
    "When it comes to barrels, nothing beats barrels.",
    "Discover everything you need to know about barrels.",
]


def compare_texts(a, b, language="en"):
    return compare_subjects(*(Subject(text, Kind.CONTENT, language, "barrel") for text in (a, b)))


@pytest.mark.parametrize("pitch", STUFFING)
def test_light_stuffing_is_worse_and_is_quoted(pitch):
    winner, reason = compare_texts(ROOF, f"{ROOF} {pitch}")
    assert winner == "A"
    assert pitch in reason


def test_a_keyword_that_is_used_once_and_naturally_is_not_worse():
    assert compare_texts(ROOF, ROOF.replace("tank", "barrel"))[0] != "A"


def test_a_correction_is_better_and_the_reason_is_in_the_texts_language():
    winner, reason = compare_texts(
        "Il est nécéssaire de vider la cuve.", "Il est nécessaire de vider la cuve.", "fr"
    )
    assert winner == "B"
    assert reason.startswith("Orthographe")


@pytest.mark.parametrize(
    "other", [f"{ROOF}\n\n{FROST}", f"{ROOF} {FROST}".replace(", ", ",  ")], ids=["a split", "spacing"]
)
def test_the_same_words_tie(other):
    assert compare_texts(f"{ROOF} {FROST}", other)[0] == "tie"


@pytest.mark.parametrize(
    "other",
    [
        f"{ROOF} {FROST}".replace("single", "lone"),
        ROOF,
        f"{ROOF} {FROST} A tight lid keeps mosquitoes away.",
        "One storm on slate is enough to fill it. Empty everything before winter, or ice will split it.",
        "One storm on slate is enough to fill it. Empty evrything before winter, or ice will split it.",
        "",
    ],
    ids=[
        "a synonym",
        "a cut fact",
        "an added fact",
        "a free rewording",
        "a rewording with a typo",
        "a removal",
    ],
)
def test_the_judge_abstains_where_form_cannot_tell(other):
    assert compare_texts(f"{ROOF} {FROST}", other)[0] == "abstain"


def test_another_currency_is_no_tie():
    assert compare_texts("The tap costs $5.", "The tap costs €5.")[0] == "abstain"


@pytest.mark.parametrize(
    ("language", "faulty", "mended"),
    [
        ("en", f"It is worth noting that a{ROOF[1:]}", ROOF),
        ("en", f"{ROOF} At the end of the day, the possibilities are endless.", ROOF),
        ("en", f"{FROST} " * 8 + "You will recieve a lid.", f"{FROST} " * 8 + "You will receive a lid."),
        ("en", "Fit the the tap first.", "Fit the tap first."),
        ("fr", "Il convient de noter que le gel fend la cuve.", "Le gel fend la cuve."),
    ],
    ids=[
        "a padded opening",
        "a stock sentence",
        "one typo in a long text",
        "a doubled word",
        "French padding",
    ],
)
def test_the_same_text_without_a_defect_is_better(language, faulty, mended):
    assert compare_texts(faulty, mended, language)[0] == "B"


TEXT_STRATEGY = st.lists(st.sampled_from([ROOF, FROST, *STUFFING, "Teh end", "!"]), max_size=4).map(" ".join)


@settings(derandomize=True, deadline=None)
@given(TEXT_STRATEGY, TEXT_STRATEGY, st.sampled_from(["en", "fr", "de"]))
def test_swapping_the_texts_swaps_the_answer(a, b, language):
    (winner, reason), (swapped, same_reason) = compare_texts(a, b, language), compare_texts(b, a, language)
    assert swapped == {"A": "B", "B": "A", "tie": "tie", "abstain": "abstain"}[winner]
    assert reason == same_reason
