import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from validations.domain.text.diff import collapse_unchanged, compute_word_diff


def format_diff(before, after):
    formats = {"same": "{}", "removed": "[{}]", "added": "<{}>"}
    return "".join(
        formats[segment.change].format(segment.text) for segment in compute_word_diff(before, after)
    )


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "", ""),
        ("Même texte.", "Même texte.", "Même texte."),
        ("", "Neuf", "<Neuf>"),
        ("Une grande cuve.", "Une cuve.", "Une[ grande] cuve."),
        ("Il pleut très fort ici", "Il neige un peu ici", "Il [pleut très fort]<neige un peu> ici"),
        ("L'eau coûte 1,5 €.", "L'air coûte 1,7 € !", "L'[eau]<air> coûte [1,5]<1,7> €[.]< !>"),
        ("a b", "a\nb", "a[ ]<\n>b"),
    ],
)
def test_whole_words_are_marked(before, after, expected):
    assert format_diff(before, after) == expected


@settings(derandomize=True, deadline=None)
@given(st.text("ab1é.,' \n"), st.text("ab1é.,' \n"))
def test_the_segments_reconstruct_both_texts(before, after):
    segments = compute_word_diff(before, after)
    assert "".join(segment.text for segment in segments if segment.change != "added") == before
    assert "".join(segment.text for segment in segments if segment.change != "removed") == after


def test_one_word_is_found_in_a_long_text():
    before = " ".join(f"mot{number}" for number in range(25_000))
    segments = compute_word_diff(before, before.replace("mot12345", "autre"))
    assert [segment.text for segment in segments if segment.change != "same"] == ["mot12345", "autre"]


def test_an_abridged_diff_keeps_each_change_and_the_words_around_it():
    filler = "word " * 500
    segments = collapse_unchanged(
        compute_word_diff(f"{filler}a red lid {filler}end", f"{filler}a blue lid {filler}end")
    )

    before, removed, added, after = (segment.text for segment in segments)
    assert (removed, added) == ("red", "blue")
    assert before.startswith("[…] word")
    assert before.endswith("word a ")
    assert after.startswith(" lid word")
    assert after.endswith("word […]")
