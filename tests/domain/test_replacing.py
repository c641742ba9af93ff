import pytest

from validations.domain.text.replacement import replace_words


@pytest.mark.parametrize(
    "kept",
    [
        "https://example.org/grey/chart?by=grey",
        "www.grey.example/grey",
        "grey.org",
        "grey@example.org",
        "[chart](/docs/grey)",
        "![tap](img/grey)",
        "grey.png",
        "/var/grey/log",
        "`set grey`",
        "```\nx = grey\n```",
        "<code>grey</code>",
        '<a class="grey">',
        *(
            "{{ grey }}",
            "{grey}",
            "${grey}",
            "$grey",
            "%(grey)s",
            "{% if grey %}",
            "[[grey water]]",
            "<grey>",
        ),
    ],
)
def test_a_rule_changes_only_the_prose(kept):
    assert replace_words(f"A grey tap, {kept} so grey.", [("grey", "gray")]) == f"A gray tap, {kept} so gray."


@pytest.mark.parametrize(
    "text", ["[grey tap](/a)", "(grey)", "white/grey", "2 < grey > 1", "It is grey.Then"]
)
def test_prose_among_signs_still_changes(text):
    assert replace_words(text, [("grey", "gray")]) == text.replace("grey", "gray")


@pytest.mark.parametrize("find", ["old.example.org", "http://", "{{name}}"])
def test_a_rule_that_names_an_address_or_a_placeholder_applies(find):
    text = "{{name}}, see http://old.example.org/a"
    assert replace_words(text, [(find, "X")]) == text.replace(find, "X")


@pytest.mark.parametrize("text", ["Hello { colour }", "[chart]: img/colour/a", "shop.example.org?colour=red"])
def test_spaced_placeholders_link_definitions_and_queries_are_unchanged(text):
    assert replace_words(text, [("colour", "color")]) == text
