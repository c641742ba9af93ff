import pytest
from hypothesis import given
from hypothesis import strategies as st

from validations.domain.content.tags import (
    Kind,
    classify_tag,
    extract_elements,
    extract_texts,
    get_question_key,
    normalize_tag,
    replace_texts,
)
from validations.domain.scoring.sampling import PRESETS, sample_elements
from validations.domain.text.replacement import replace_words

TAG_STRATEGY = st.from_regex(r"(T|MC|L)[+-]?[0-9]|H[1-6]|FAQ_[QA][1-4]|INTRO|LIST[1-3]|TITLE", fullmatch=True)
PAGE_STRATEGY = st.dictionaries(TAG_STRATEGY, st.sampled_from(["Some text.", "", " ", None]), max_size=30)


def sample_tags(keys, preset="standard"):
    return [element.tag for element in sample_elements(dict.fromkeys(keys.split(), "text"), PRESETS[preset])]


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (Kind.TITLE, "|T0| t-1 |T+2| H1 h6 title |Titre| page.|T0| sections[2].title"),
        (Kind.CONTENT, "|MC0| mc+1 L-1 |INTRO| |LIST1| H7 TEXT subtitle title.author FAQ"),
        (Kind.FAQ, "|FAQ_Q1| faq_a12 page.FAQ_A1"),
    ],
)
def test_a_tag_has_one_kind(kind, names):
    assert {classify_tag(name) for name in names.split()} == {kind}


@given(TAG_STRATEGY)
def test_pipes_and_case_change_nothing(tag):
    tag_variant = f"|{tag.lower()}|"
    assert (normalize_tag(tag_variant), classify_tag(tag_variant), get_question_key(tag_variant)) == (
        tag,
        classify_tag(tag),
        get_question_key(tag),
    )


def test_paragraphs_come_first_and_other_text_fills_in():
    assert sample_tags("INTRO MC0 L-1 NOTE MC+1 L+1 L+2") == ["MC0", "L-1", "MC+1", "L+1"]
    assert sample_tags("INTRO MC0 NOTE OUTRO L-1") == ["INTRO", "MC0", "NOTE", "L-1"]


def test_samples_are_spread_over_the_page():
    assert sample_tags(" ".join(f"L+{index}" for index in range(12))) == ["L+0", "L+3", "L+6", "L+9"]
    assert sample_tags("T0 T+1 T+2 T+3 T+4 T+5", "economy") == ["T0", "T+2", "T+4"]
    assert sample_tags(" ".join(f"FAQ_Q{index} FAQ_A{index}" for index in range(1, 7)))[::2] == [
        "FAQ_Q1",
        "FAQ_Q4",
    ]


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        ("MC0", "Categories: Garden"),
        ("MC0", "By A. Writer, who covers the garden and the home."),
        ("MC0", "Publié le 4 mai 2026 à 10 h, mis à jour le lendemain."),
        ("MC0", "Home | Garden | Rain Barrels | Contact Us | May 4, 2026."),
        ("MC0", "![A tap at the foot of a full barrel.](/media/tap.png)"),
        ("MC0", "```\nfill the barrel if it is empty. then stop.\n```"),
        ("meta_description", "All that you need to know before you buy a barrel."),
        ("research[0].difficulty", "Medium"),
    ],
)
def test_a_byline_or_a_metadata_field_is_sampled_only_after_the_prose(tag, text):
    body = {
        f"body[{index}]": "A rain barrel sits under the gutter and fills in one storm." for index in range(4)
    }
    assert [element.tag for element in sample_elements({tag: text} | body, PRESETS["standard"])] == list(body)
    del body["body[0]"]
    assert sample_elements({tag: text} | body, PRESETS["standard"])[0].tag == tag


def test_the_edits_preset_samples_nothing():
    assert sample_tags("T0 MC0 FAQ_Q1 FAQ_A1", "edits") == []


def test_whole_faq_pairs_are_preferred():
    assert sample_tags("FAQ_Q1 FAQ_Q2 FAQ_A2 FAQ_A3 FAQ_Q3 FAQ_Q4 FAQ_A4") == [
        "FAQ_Q2",
        "FAQ_A2",
        "FAQ_A3",
        "FAQ_Q3",
    ]
    assert sample_tags("FAQ_Q1 FAQ_Q2 FAQ_A2") == ["FAQ_Q1", "FAQ_Q2", "FAQ_A2"]


@given(PAGE_STRATEGY, st.sampled_from(list(PRESETS)))
def test_a_sample_is_written_elements_in_document_order(page, preset):
    keys = [element.key for element in sample_elements(page, PRESETS[preset])]
    assert keys == [key for key in extract_texts(page) if key in keys]
    assert preset == "edits" or set(keys) >= {
        element.key for element in sample_elements(page, PRESETS["economy"])
    }
    assert preset != "full" or keys == list(extract_texts(page))


@given(PAGE_STRATEGY, st.integers(1, 60))
def test_economy_never_exceeds_63_cells(page, versions):
    economy = PRESETS["economy"]
    positions = economy.select_positions(versions)
    assert len(sample_elements(page, economy)) * len(economy.criteria) * len(positions) <= 63
    assert (positions[0], positions[-1]) == (0, versions - 1)


def test_nested_leaves_are_elements_and_can_be_rewritten():
    content = {"author": {"name": "Ada", "born": 1815}, "topics": ["maths", "looms"]}
    assert [element.tag for element in extract_elements(content).values()] == [
        "author.name",
        "topics[0]",
        "topics[1]",
    ]
    assert replace_texts(content, {"TOPICS[1]": "engines"}) == content | {"topics": ["maths", "engines"]}


@pytest.mark.parametrize(
    ("text", "find", "replacement", "result"),
    [
        ("La maison, mais pas le maïs.", "mais", "or", "La maison, or pas le maïs."),
        ("Un e-mail, un mail.", "mail", "pli", "Un e-mail, un pli."),
        ("L’e-mail part.", "e-mail", "envoi", "L’envoi part."),
        ("Aujourd’hui\xa0même", "Aujourd'hui même", "Ce jour", "Ce jour"),
        ("e\u0301te\u0301 chaud", "été", "hiver", "hiver chaud"),
        ("C++ (a.b)", "C++", r"\1 \g<0>", r"\1 \g<0> (a.b)"),
    ],
)
def test_rules_replace_whole_words_literally(text, find, replacement, result):
    assert replace_words(text, [(find, replacement)]) == result


def test_rules_that_feed_each_other_are_stopped():
    with pytest.raises(ValueError, match="grow"):
        replace_words("a", [("a", "a a a a")] * 40)
