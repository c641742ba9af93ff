from hypothesis import given, settings
from hypothesis import strategies as st

from validations.domain.checks import find_related_passages
from validations.domain.content.tags import extract_texts
from validations.domain.edits.pairing import pair_versions

ROOF = "A roof of average size fills the barrel in one storm."
LID = "Pick a model with a tight lid so that insects stay out."
FROST = "Drain the tank before the first hard frost of the year."
LID_REWORDED = "Choose a model whose lid is tight, to keep insects out."


def build_page(*texts):
    return {f"|L+{number}|": text for number, text in enumerate(texts)}


def get_edit_keys(pairing):
    return [(edit.before_keys, edit.after_keys) for edit in pairing.edits]


def test_a_move_is_no_edit():
    pairing = pair_versions(build_page(ROOF, LID), build_page(LID, ROOF))
    assert pairing.edits == []
    assert pairing.source == {"L+0": "L+1", "L+1": "L+0"}


def test_a_text_that_was_reworded_and_moved_is_paired_with_what_it_was():
    [edit] = pair_versions(build_page(ROOF, LID, FROST), build_page(LID_REWORDED, ROOF, FROST)).edits
    assert edit.tag == "|L+0|"
    assert edit.before == LID


def test_a_merge_is_one_edit_and_no_removal():
    pairing = pair_versions(build_page(ROOF, LID, FROST), build_page(f"{ROOF} {LID_REWORDED}", FROST))
    assert get_edit_keys(pairing) == [(("L+0", "L+1"), ("L+0",))]
    assert pairing.removed == []
    assert pairing.source == {"L+1": "L+2"}


def test_a_split_is_one_edit_and_no_addition():
    pairing = pair_versions(build_page(f"{ROOF} {LID}", FROST), build_page(ROOF, LID, FROST))
    assert get_edit_keys(pairing) == [(("L+0",), ("L+0", "L+1"))]
    assert pairing.added == []


def test_an_insertion_that_renumbers_the_rest_is_one_addition():
    pairing = pair_versions(build_page(LID, FROST), build_page(ROOF, LID_REWORDED, FROST))
    assert get_edit_keys(pairing) == [((), ("L+0",)), (("L+0",), ("L+1",))]
    assert pairing.added == ["|L+0|"]


def test_a_removal_stands_where_the_text_stood():
    pairing = pair_versions(build_page(ROOF, FROST, LID), build_page(ROOF, LID_REWORDED))
    assert [edit.before for edit in pairing.edits] == [FROST, LID]
    assert pairing.removed == ["|L+1|"]


def test_an_emptied_element_is_not_a_removed_one():
    pairing = pair_versions(build_page(ROOF, LID), build_page(ROOF, " "))
    assert pairing.emptied == ["|L+1|"]
    assert pairing.removed == []


def test_a_translation_is_paired_by_position():
    french = build_page("Un orage suffit à remplir la cuve.", "Videz-la avant les gelées.")
    assert pair_versions(build_page(ROOF, FROST), french).source == {"L+0": "L+0", "L+1": "L+1"}


def test_two_unrelated_fields_are_not_one_element():
    pairing = pair_versions({"author": "Ada"}, {"colour": "green"})
    assert pairing.removed == ["author"]
    assert pairing.added == ["colour"]


def test_numbers_are_edited_and_never_move():
    edits = pair_versions({"width": 1, "height": 2}, {"width": 2, "height": 1}).edits
    assert [(edit.tag, edit.before, edit.after) for edit in edits] == [
        ("width", "1", "2"),
        ("height", "2", "1"),
    ]


PAGE_STRATEGY = st.lists(
    st.lists(st.sampled_from([ROOF, LID, FROST, LID_REWORDED, "Yes.", "—"]), max_size=3), max_size=6
)


@settings(derandomize=True, deadline=None)
@given(PAGE_STRATEGY, PAGE_STRATEGY)
def test_every_element_is_accounted_for_once(old, new):
    before, after = (build_page(*map(" ".join, texts)) for texts in (old, new))
    pairing = pair_versions(before, after)
    edited = {key for edit in pairing.edits for key in edit.after_keys}
    unchanged = {
        new_keys: old_keys for new_keys, old_keys in pairing.source.items() if new_keys not in edited
    }
    old_keys = [key for edit in pairing.edits for key in edit.before_keys]
    new_keys = [key for edit in pairing.edits for key in edit.after_keys]
    assert sorted([*old_keys, *unchanged.values()]) == sorted(extract_texts(before))
    assert sorted([*new_keys, *unchanged]) == sorted(extract_texts(after))
    assert all(extract_texts(before)[unchanged[key]] == extract_texts(after)[key] for key in unchanged)


def test_related_passages_show_where_words_went_and_not_which_side_came_first():
    before, after = build_page(f"{ROOF} {LID}", FROST), build_page(ROOF, f"{FROST} {LID_REWORDED}")
    forward, backward = pair_versions(before, after).edits[0], pair_versions(after, before).edits[0]
    assert find_related_passages(forward, before, after) == [LID_REWORDED]
    assert find_related_passages(backward, after, before) == [LID_REWORDED]
