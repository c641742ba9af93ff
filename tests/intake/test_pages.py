import pytest

from validations.domain.errors import InputError
from validations.intake.markup import parse_markup, parse_pasted_content

PAGE = "# Bread\n\nKnead it.\n\n## Oven\n\nHeat it."
TAGS = {"|T0|": "Bread", "|MC0|": "Knead it.", "|T+1|": "Oven", "|L+1|": "Heat it."}


def extract_text(page):
    return "\n".join(parse_markup(page).values())


@pytest.mark.parametrize(
    "text",
    [
        "A tin of 5*3*2 cm, and 2 * 3 * 4.",
        "This is <important> to know.",
        "<important>\nRead this.\n</important>",
        "If a<b and c>d, stop.",
        "Put it in the <title> tag, or a <script> tag.",
        "Open *.txt and *.md in __init__ or C:\\_data\\*.",
        "> 5 kg is too much",
        "+ 5 % in May",
        "3) Third\n7) Seventh",
        "42.",
        "First line\nsecond  line\tand a tab",
        "[1]: https://example.org/source",
        "Read the [guide] (https://example.org/g) or [this](https://example.org/a_b_c?x=1&copy=2).",
        "![The tin](/media/tin.png)",
        "Hello {{first_name}}, see [[Baking|this]] on {date}, %(who)s.",
        "Call `bake(<b>, *a*)` now, ~~not later~~.",
        "```python\nx = a * b * c\n\n# <b>\n```",
    ],
)
def test_plain_text_stays_as_typed(text):
    assert extract_text(text) == text


def test_a_markdown_row_keeps_cells_that_the_header_lacks():
    assert extract_text("| a | b |\n|-|-|\n| 1 | 2 | 3 |") == "a | b\n1 | 2 | 3"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("Now <del>12</del><ins>9</ins> €.", "Now ~~12~~ 9 €."),
        ("<s>12 €</s>9 €", "~~12 €~~ 9 €"),
        ("10<sup>-3</sup>, 2<sup>k+1</sup>, 1<sup>er</sup>, CO<sub>2</sub>", "10⁻³, 2^(k+1), 1er, CO₂"),
        ("1999<sub>3rd</sub>", "1999 3rd"),
        ("<span>Weight</span><span>500</span><span>20 €</span>", "Weight 500 20 €"),
        ('<span class="tag">rye</span><span class="tag">spelt</span>', "rye spelt"),
        (
            "<span>B</span><span>read</span> is <b>un</b><i>cut</i>, <span>9</span><span>,50</span>",
            "Bread is uncut, 9,50",
        ),
        ('<span style="font-weight:700">sour</span><span>dough</span>', "sourdough"),
        ('<a href="/a">One</a><a href="/b c">Two</a>', "[One](/a) [Two](/b%20c)"),
        ('<img src="data:image/gif;base64,R0" data-src="/tin.png" alt="A tin">', "![A tin](/tin.png)"),
        ("Run <code>bake</code>, <first_name>.", "Run `bake`, <first_name>."),
        ('Rye<span style="display: none">Rye</span><span hidden>x</span><i class="sr-only">y</i>', "Rye"),
        (
            'Rye<span style="opacity:0">x</span><span style="font-size: 0px !important"><b>y</b></span>',
            "Rye",
        ),
        (
            '<style>.a{opacity:0.0}#b{font-size:0}</style>Rye<span class="a">x</span><span id="b">y</span>',
            "Rye",
        ),
        ('<span style="opacity:0.5; font-size:0.8em">Rye</span>', "Rye"),
        ('<span style="opacity:0; transform:translateY(2em)">Rye</span>', "Rye"),
        ('<style>.a{opacity:0}.a.seen{opacity:1}</style><span class="a">Rye</span>', "Rye"),
        ('<span style="font-size:0">x<span style="font-size:1rem">Rye</span></span>', "Rye"),
        (
            '<style>.a{font-size:0}.a span{font-size:9px}</style><span class="a">x<span>Rye</span></span>',
            "Rye",
        ),
        ('<style>.old{display:none}</style>Rye<span class="old">Oat</span>', "Rye"),
        ('<style>@media print{.a{display:none}}</style><span class="a hidden md:block">Rye</span>', "Rye"),
    ],
)
def test_html_text_is_neither_concatenated_nor_invented(html, text):
    assert extract_text(f"<p>{html}</p>") == text


def test_spanned_cells_stay_under_their_headers():
    table = (
        "<table><tr><th>Flour<th>Size<th>Price<tr><td rowspan=2>Rye<td>S<td>2<tr><td>L<td>3"
        "<tr><td colspan=2>Any<td>4<tr><td colspan=3>Prices in euros</table>"
    )
    assert extract_text(table).split("\n")[1:] == [
        "Rye | S | 2",
        "Rye | L | 3",
        "Any | Any | 4",
        "Prices in euros",
    ]


ACCORDIONS = [
    "<details><summary>Why knead?</summary><p>For gluten.</p></details>",
    '<div><button aria-expanded="false">Why knead? <span>+</span></button><div hidden>For gluten.</div></div>',
    '<h3>Why knead?</h3><div style="display:none"><p>For gluten.</p></div>',
    '<div class="faq-question">Why knead?</div><div class="faq-answer">For gluten.</div>',
]


@pytest.mark.parametrize("accordion", ACCORDIONS)
def test_a_collapsed_answer_is_kept_with_its_question(accordion):
    content = parse_markup(f"<h1>Bread</h1>{accordion}<p>Enjoy.</p><div hidden><p>Old offer</p></div>")
    assert content == {
        "|T0|": "Bread",
        "|FAQ_Q1|": "Why knead?",
        "|FAQ_A1|": "For gluten.",
        "|MC0|": "Enjoy.",
    }


PROSE = [
    "Mix the flour with the water and leave it to rest for half an hour before you add the salt.",
    "Fold the dough four times during the morning, with wet hands, until it holds its shape.",
    "Bake it in a covered pot for twenty minutes, then uncover it and let the crust turn dark.",
]
ARTICLE = f"""<p>{PROSE[0]}</p><p>Be patient.</p><h2>Folding</h2><p>{PROSE[1]}</p>
    <ul><li>Rye<li><a href="/spelt">Spelt</a></ul><figure><img src="/loaf.png" alt="A loaf"></figure>
    <p>{PROSE[2]}</p><div class="scroll"><table><tr><td>Rye<td>2 €</table></div>"""


@pytest.mark.parametrize("accordion", ACCORDIONS)
def test_a_saved_page_gives_its_whole_article_and_nothing_else(accordion):
    saved_html = f"""<!DOCTYPE html><html><head><title>The bakery</title></head><body>
    <div id="top"><a href="/in">Log in</a> <a href="/up">Create an account</a></div>
    <div class="cookie-bar"><p>We use cookies to measure our audience and to improve this site.</p></div>
    <div class="crumbs"><a href="/">Home</a> › <a href="/r">Recipes</a></div>
    <article><header><h1>Bread</h1><div>By the baker</div><time>3 May</time></header>
    <div class="text">{ARTICLE}</div></article><div class="more">{accordion}</div>
    <div id="comments"><h3>Replies</h3><p>I made this twice last week and it was very good both times.</p></div>
    <div class="bottom">© The bakery</div></body></html>"""
    assert parse_markup(saved_html) == parse_markup(f"<h1>Bread</h1>{ARTICLE}{accordion}")


def test_a_clean_document_loses_nothing():
    body = f"<h1>Bread</h1><p>Short.</p><section>{ARTICLE}</section><h2>End</h2><p><a href='/b'>Buy</a></p>"
    assert parse_markup(f"<html><body>{body}</body></html>") == parse_markup(body)


def test_a_fragment_keeps_its_asides():
    assert (
        extract_text("<p>Knead.</p><aside>A tip.</aside><footer>A source.</footer>")
        == "Knead.\nA tip.\nA source."
    )


@pytest.mark.parametrize(
    "matter",
    [
        "---\ntitle: Bread: a guide\ntags:\n- rye\n---",
        '---\n# draft\nauthor:\n  title: Baker\ntitle: "Bread: a guide"\n...',
        "---\ntitle: >-\n  Bread:\n  a guide\n---",
        "+++\ndate = 2026-01-01\ntitle = 'Bread: a guide'\n+++",
        '{\n  "title": "Bread: a guide"\n}',
        ';;;\n"title": "Bread: a guide"\n;;;',
        "Title: Bread: a guide\nDate: 2026-01-01",
        "% Bread: a guide\n% The baker",
    ],
)
@pytest.mark.parametrize("heading", ["", "# Bread: a guide\n\n"])
def test_front_matter_gives_the_title_and_no_prose(matter, heading):
    content = parse_pasted_content(f"{matter}\n\n{heading}## Oven\n\nHeat it.", "box")
    assert content == {"|T0|": "Bread: a guide", "|T+1|": "Oven", "|L+1|": "Heat it."}


def test_prose_between_two_rules_is_not_front_matter():
    assert extract_text("---\n\nKnead it well.\n\n---\n\nBake it.") == "Knead it well.\nBake it."


@pytest.mark.parametrize(
    "page",
    [
        f"```markdown\n{PAGE}\n```\n",
        f"~~~\n{PAGE}\n~~~",
        f"```md\n{PAGE}",
        "```html\n<h1>Bread</h1><p>Knead it.</p><h2>Oven</h2><p>Heat it.</p>\n```",
    ],
)
def test_a_page_in_one_fence_is_that_page(page):
    assert parse_markup(page) == TAGS


def test_a_fenced_page_keeps_its_own_code_and_the_words_around_it():
    content = parse_markup(f"Here it is:\n\n```markdown\n{PAGE}\n\n```sh\nbake\n```\n```")
    assert content["|MC0|"] == "Here it is:"
    assert content["|L+1|"] == "Heat it.\n```sh\nbake\n```"


def test_two_blocks_of_code_are_not_one_fence():
    page = "```\na\n```\nThen:\n```\nb\n```"
    assert extract_text(page) == page


@pytest.mark.parametrize(
    "text", ["[Draft] Knead it.", "[1] Knead it.", "{name}, knead it.", "{{a}} b", "[[Rye]]"]
)
def test_text_that_opens_with_a_bracket_is_not_json(text):
    assert parse_pasted_content(text, "box") == {"|MC0|": text}


def test_json_is_read_in_a_fence_and_rejected_when_broken():
    assert parse_pasted_content('```json\n{"a": [1]}\n```', "box") == {"a": [1]}
    with pytest.raises(InputError, match="invalid JSON"):
        parse_pasted_content('{"a": "b",}', "box")
