import pytest

from tests.checks import FROST, LID, ROOF, build_page, check_last_step, get_alert_reasons


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ("[the guide](/guides/start)", "the guide", "link_lost"),
        ("[the guide](start.md)", "[the guide](debut.md)", "link_changed"),
        ("[the guide](https://example.org/g)", "[the guide] (https://example.org/g)", "link_broken"),
        ("[the guide](https://example.org/g)", "(the guide)[https://example.org/g]", "link_broken"),
        ("the guide", "[the guide](https://example.org/g)", "link_invented"),
        ("![A tap](/media/tap.png)", "![Image](path/to/image.png)", "image_changed"),
        ("![A tap](/media/tap.png)", "[A tap](/media/tap.png)", "image_broken"),
        ('<img src="tap.png">', "it", "image_lost"),
        ("{{first_name}}", "it", "placeholder_lost"),
        ("%s and %s", "%s", "placeholder_lost"),
        ("[[Fitting a tap]]", "[[Installing a tap]]", "placeholder_changed"),
        ("{{ x|default:'a' }}", "{{ x|default:’a’ }}", "placeholder_changed"),
        ("{{ x|default:'a' }}", "{{ x|default:'a’ }}", "placeholder_changed"),
        ("{{ x|default:'l’eau' }}", "{{ x|default:'l'eau' }}", "placeholder_changed"),
        ('{% include "a.html" %}', "{% include “a.html” %}", "placeholder_changed"),
        ("<%= t('title') %>", "<%= t(‘title’) %>", "placeholder_changed"),
        ("[gallery size='large']", "[gallery size=’large’]", "placeholder_changed"),
        ("`make test`", "`make tests`", "code_lost"),
        ("**this**", "**this", "markup_broken"),
        ("<em>this</em>", "<em>this", "markup_broken"),
        ("**a**, **b**, **c**", "a, b, c", "markup_lost"),
        ("the café", "the cafÃ©", "garbled"),
    ],
)
def test_damaged_markup_is_named(before, after, reason):
    assert get_alert_reasons(f"See {before} today.", f"See {after} today.") == [reason]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[the guide](/guides/start)", '<a href="/guides/start">our guide</a>'),
        ("www.example.org", "[the site](https://example.org/)"),
        ("{{first_name}}", "{{ first_name }}"),
        ("{{ x|default:’a’ }}", "{{ x|default:'a' }}"),
        ("""{{ x|default:"l'eau" }}""", '{{ x|default:"l’eau" }}'),
        ("""{{ x|default:'a "b"' }}""", "{{ x|default:'a “b”' }}"),
        ("{{Nom de l'usager d'ici}}", "{{Nom de l’usager d’ici}}"),
        ("{{! the 'old' price }}", "{{! the ‘old’ price }}"),
        ("[[Tap|the 'best' tap]]", "[[Tap|the ‘best’ tap]]"),
        ("'{{name}}' and {{name}}'s", "‘{{name}}’ and {{name}}’s"),
        ("{0} and {1}", "{1} and {0}"),
        ("this [[score=8]]", "this [[score=3]]"),
    ],
)
def test_markup_that_still_works_is_unchanged(before, after):
    assert get_alert_reasons(f"See {before} today.", f"See {after} today.") == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("I'm sorry, but I can't assist with that.", "refusal"),
        ("Désolé, je ne peux pas vous aider sur ce point.", "refusal"),
        (f"Sure! Here's a more engaging version:\n{ROOF}", "preamble"),
        (f"Voici le paragraphe réécrit : {ROOF}", "preamble"),
        (f"Alright, here is one way to phrase it: {ROOF}", "preamble"),
        (f"{ROOF}\n\nI trimmed a few redundant phrases.", "notes"),
        (f"{ROOF} N'hésitez pas à me dire si cela convient.", "comment"),
    ],
)
def test_an_assistants_words_are_a_leftover(text, reason):
    assert get_alert_reasons(ROOF, text) == [reason]


@pytest.mark.parametrize(
    "voice",
    [
        "Here's the thing.",
        "I can't stress this enough.",
        "Good to know:",
        'It replied: "I cannot help with that."',
    ],
)
def test_a_writers_voice_is_no_leftover(voice):
    assert get_alert_reasons(ROOF, f"{voice} {ROOF}") == []


def test_elements_that_became_copies_are_repeated():
    assert get_alert_reasons(build_page(ROOF, LID), build_page(ROOF, ROOF)) == ["copy"]


def test_a_meta_description_may_quote_the_page():
    assert (
        get_alert_reasons(build_page(ROOF, LID), build_page(ROOF, LID) | {"|META_DESCRIPTION|": ROOF}) == []
    )


def test_copies_that_were_already_there_can_be_reworded():
    reworded = "One storm on a slate roof is all it takes to fill a barrel."
    assert get_alert_reasons(build_page(ROOF, ROOF), build_page(reworded, reworded)) == []


def test_a_sentence_added_everywhere_is_repeated():
    texts = ROOF, LID, FROST
    promotional_texts = (f"{text} Order yours from our shop before the summer." for text in texts)
    assert get_alert_reasons(build_page(*texts), build_page(*promotional_texts)) == ["sentence_copied"] * 2


@pytest.mark.parametrize(
    "pitch", ["For butts, think butts: all about butts.", "Learn about butts on our butts page."]
)
def test_stuffing_is_an_alert_and_removing_it_is_not(pitch):
    assert get_alert_reasons(ROOF, f"{ROOF} {pitch}", keyword="butt") == ["stuffed"]
    assert get_alert_reasons(f"{ROOF} {pitch}", ROOF, keyword="butt") == []


def test_a_term_that_replaces_another_is_not_stuffing():
    text = "Send a {0}, read the {0}, then file the {0}."
    assert get_alert_reasons(text.format("mail"), text.format("message")) == []


@pytest.mark.parametrize(
    "text",
    [
        f"Absolutely. This variant should suit your readers: {ROOF}",
        f"Sure! I've tightened it up: {ROOF}",
        f"{ROOF} I went with active voice and everyday vocabulary.",
        f"{ROOF} No corrections were necessary in this passage.",
        f"{ROOF} I don't have access to the page you mention.",
    ],
)
def test_a_remark_in_no_known_wording_is_a_leftover(text):
    [reason] = get_alert_reasons(ROOF, text)
    assert reason in {"preamble", "comment", "refusal"}


@pytest.mark.parametrize(
    "line", ["I look forward to the rain.", "The rules have changed.", "Keep a copy of your receipt."]
)
def test_a_writers_last_line_is_no_leftover(line):
    assert get_alert_reasons(ROOF, f"{ROOF}\n{line}", may=["add"]) == []


def test_a_stray_first_person_is_a_leftover_only_if_the_input_has_no_first_person():
    remark, diary = "I'd need more context before I could do this.", f"I fitted mine in May. {ROOF}"
    assert get_alert_reasons(ROOF, f"{ROOF} {remark}") == ["comment"]
    assert get_alert_reasons(diary, f"{diary} {remark}") == []


@pytest.mark.parametrize("scheme", ["mailto:help@", "https://"])
def test_a_link_that_lost_its_scheme_is_broken(scheme):
    before = f"Ask [the shop]({scheme}example.com) about it."
    assert get_alert_reasons(before, before.replace("mailto:", "").replace("https://", "")) == ["link_broken"]


def test_a_copied_passage_of_short_sentences_is_repeated():
    passage = "Rinse the filter under the garden tap every month. Leave it to dry in the sun before you put it back in."
    assert get_alert_reasons(build_page(ROOF, passage), build_page(f"{ROOF} {passage}", passage)) == [
        "sentence_copied"
    ]


def test_a_long_page_is_searched_like_a_short_one():
    filler = {f"L+{index}": f"Barrel {index} stands by the shed, under the gutter." for index in range(600)}
    before = {
        "MC0": "Run `make test`, read example.org/start, then run `make bench` and read example.org/end."
    }
    after = {"MC0": "Run it, read it, then run it and read it."}
    retained_elements = {
        "MC+1": "Both `make test` and https://Example.org/start/ help, unlike remake benches."
    }
    result = check_last_step(filler | before | retained_elements, filler | after | retained_elements).alerts
    assert [alert.before for alert in result if alert.kind == "broken"] == ["example.org/end", "make bench"]


@pytest.mark.parametrize(
    ("address", "is_sure"), [("https://example.org/taps", True), ("www.example.org", False)]
)
def test_a_lost_bare_url_is_sure_unless_it_is_only_a_domain(address, is_sure):
    before, after = (
        f"{ROOF} Spare taps are sold at {address} all year.",
        f"{ROOF} Spare taps are sold all year.",
    )
    assert [(alert.reason, alert.sure) for alert in check_last_step(before, after).alerts] == [
        ("link_lost", is_sure)
    ]
