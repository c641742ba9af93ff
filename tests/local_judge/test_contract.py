"""Invariants of the local judge that hold for any text."""

import re
import tomllib
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from validations.domain.content.tags import Kind
from validations.domain.scoring.subject import Subject
from validations.judging import local
from validations.judging.local import CHECKS_BY_CRITERION, score_subject

PACKAGE_DIRECTORY = Path(local.__file__).parent
TEXT_WITH_ERRORS = (
    "Il est important de noter que l'été, l'eau du du puits est véritablement incroyable et fraiche."
)
FRAGMENTS = [
    "le ",
    "the ",
    "l'",
    "eau ",
    "eau",
    "İ",
    ". ",
    ", ",
    "(",
    "«",
    "\n",
    "\0",
    "\ud800",
    "{0}",
    "é",
    "3",
]
TEXT_STRATEGY = st.text(max_size=80) | st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join)


def score_all_criteria(text, **context):
    return [
        score_subject(Subject(text, Kind.CONTENT, "fr", **context), name).score
        for name in CHECKS_BY_CRITERION
    ]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.builds(
        Subject,
        TEXT_STRATEGY,
        st.sampled_from(Kind),
        st.sampled_from(["fr", "en"]),
        TEXT_STRATEGY,
        TEXT_STRATEGY,
    )
)
def test_any_text_gets_half_points_and_a_justification_that_can_be_stored(subject):
    for criterion in CHECKS_BY_CRITERION:
        judgement = score_subject(subject, criterion)
        assert judgement.score * 2 in range(21)
        assert 0 < len(judgement.justification.encode()) < 3000
        assert "\0" not in judgement.justification


@pytest.mark.parametrize("text", ["", " \n", "?!…"])
def test_a_text_without_words_scores_zero(text):
    assert score_all_criteria(text) == [0] * 5


@pytest.mark.parametrize(
    "saved",
    [
        unicodedata.normalize("NFD", TEXT_WITH_ERRORS),
        TEXT_WITH_ERRORS.replace("'", "’"),
        f"\ufeff {TEXT_WITH_ERRORS}\r\n",
    ],
    ids=["decomposed accents", "curly apostrophes", "byte order mark"],
)
def test_the_way_a_text_was_saved_does_not_change_its_scores(saved):
    assert score_all_criteria(saved, keyword="l'été") == score_all_criteria(TEXT_WITH_ERRORS, keyword="l'été")


def test_threads_get_the_scores_of_a_single_caller():
    variants = [f"{TEXT_WITH_ERRORS} " * repeat_count for repeat_count in range(1, 20)]
    with ThreadPoolExecutor(8) as pool:
        concurrent_scores = list(pool.map(score_all_criteria, variants))
    # Another personality misses the cache without changing a score.
    assert concurrent_scores == [score_all_criteria(text, personality="other") for text in variants]


def test_a_justification_stays_short_for_a_huge_text():
    subject = Subject(TEXT_WITH_ERRORS * 300, Kind.CONTENT, "fr", "eau")
    assert all(len(score_subject(subject, name).justification) < 900 for name in CHECKS_BY_CRITERION)


def test_both_languages_have_the_same_messages_with_the_same_placeholders():
    messages = tomllib.loads((PACKAGE_DIRECTORY / "messages.toml").read_text(encoding="utf-8"))
    english, french = (
        {key: sorted(re.findall(r"{\w*}", text)) for key, text in messages[language].items()}
        for language in ("en", "fr")
    )
    assert english == french
