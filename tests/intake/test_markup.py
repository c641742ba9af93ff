import re

import pytest

from validations.domain.errors import InputError
from validations.intake.content import check_content
from validations.intake.markup import MAX_CHARACTERS, MAX_MARKDOWN_CHARACTERS, parse_markup

MARKDOWN = """---
layout: page
---
# Choisir sa cuve

Un toit de **80 m²** suffit.

Voir [le guide](https://example.org/guide).

## Quel volume ?

Deux cas :

- balcon
  1. petit
  2. grand
- jardin

| Cuve | Prix |
|---|---|
| 300 l | 50 € |

## Questions fréquentes

### Peut-on la boire ?

Non.

Jamais.

**Et le gel ?**

Videz-la.

## Pour finir

Bonne pluie.
"""

HTML = """<!doctype html><html><head><title>Site</title><style>p { color: red }</style></head><body>
    <header><a href="/">Accueil</a><nav><ul><li>Menu</li></ul></nav></header>
    <main><article>
        <header><h1>Choisir
            sa cuve</h1></header>

        <p>Un toit de <b>80 m<sup>2</sup></b> suffit.<script>track()</script><!-- note --></p>
        <div>Voir <a href="https://example.org/guide">le guide</a>.</div>
        <h2><a href="#volume">Quel volume ?</a></h2>
        Deux cas :
        <ul><li>balcon<ol><li>petit<li><p>grand</ol><li>jardin</ul>
        <table><tr><th>Cuve<th>Prix<tr><td>300 l<td>50 &euro;</table>
        <h2>Questions fréquentes</h2>
        <details><summary><h3>Peut-on la boire ?</h3></summary><p>Non.<br>Jamais.</p></details>
        <dl><dt>Et le gel ?<dd>Videz-la.</dl>
        <h2>Pour finir</h2><p>Bonne pluie.
    </article></main>
    <aside>Publicité</aside><footer>Mentions légales</footer>
</body></html>"""


@pytest.mark.parametrize("page", [MARKDOWN, MARKDOWN.replace("\n", "\r\n"), HTML], ids=["md", "crlf", "html"])
def test_a_page_becomes_ordered_tags(page):
    assert list(parse_markup(page).items()) == [
        ("|T0|", "Choisir sa cuve"),
        ("|MC0|", "Un toit de 80 m² suffit."),
        ("|MC+1|", "Voir [le guide](https://example.org/guide)."),
        ("|T+1|", "Quel volume ?"),
        ("|L+1|", "Deux cas :\n- balcon\n  1. petit\n  2. grand\n- jardin\nCuve | Prix\n300 l | 50 €"),
        ("|T+2|", "Questions fréquentes"),
        ("|FAQ_Q1|", "Peut-on la boire ?"),
        ("|FAQ_A1|", "Non.\nJamais."),
        ("|FAQ_Q2|", "Et le gel ?"),
        ("|FAQ_A2|", "Videz-la."),
        ("|T+3|", "Pour finir"),
        ("|L+3|", "Bonne pluie."),
    ]


@pytest.mark.parametrize(
    ("page", "content"),
    [
        ("Un.\n\n2 < 3 & 4", {"|MC0|": "Un.", "|MC+1|": "2 < 3 & 4"}),
        ("<!-- draft -->\n# Titre\n\n*Texte*", {"|T0|": "Titre", "|MC0|": "Texte"}),
        ("<https://example.org> est *utile*", {"|MC0|": "https://example.org est utile"}),
        ("Chapeau\n\n## Partie\n\nTexte", {"|MC0|": "Chapeau", "|T+1|": "Partie", "|L+1|": "Texte"}),
        ("<table><tr><td><h1>Titre</h1>Texte</table>", {"|T0|": "Titre", "|MC0|": "Texte"}),
        ("```\na\n  b\n```", {"|MC0|": "a\n  b"}),
        (
            "<details><summary>Why?</summary>Because.</details><p>The end.",
            {"|FAQ_Q1|": "Why?", "|FAQ_A1|": "Because.", "|MC0|": "The end."},
        ),
        (
            "# FAQ\n\n**Why?**\nBecause.",
            {"|T0|": "FAQ", "|FAQ_Q1|": "Why?", "|FAQ_A1|": "Because."},
        ),
    ],
)
def test_fragments_keep_all_their_text(page, content):
    assert parse_markup(page) == content


INVALID_CONTENT = {
    "has no text": "<nav>Menu</nav><script>x()</script>",
    "more than": "a" * (MAX_CHARACTERS + 1),
    "characters of Markdown": "a" * (MAX_MARKDOWN_CHARACTERS + 1),
    "nested too deeply": "<div>" * 2000 + "a",
    r"U\+0000": "a\x00",
}


@pytest.mark.parametrize("message", INVALID_CONTENT)
def test_unusable_content_is_rejected(message):
    with pytest.raises(InputError, match=message):
        parse_markup(INVALID_CONTENT[message])


LONG_TEXTS = {
    "lines": "\n".join(f"Shelf {number} holds jars of plums and pears." for number in range(3500)),
    "one line": " ".join(f"Shelf {number} holds jars of plums and pears." for number in range(3500)),
    "no sentence": " ".join(f"shelf{number}" for number in range(15000)),
    "no space": "".join(f"货架{number}放着李子和梨。" for number in range(9000)),
    "table": "<table>"
    + "".join(f"<tr><td>Shelf {number} holds jars of plums and pears</td></tr>" for number in range(3500))
    + "</table>",
}


@pytest.mark.parametrize("kind", LONG_TEXTS)
def test_a_long_text_without_blank_lines_is_split_and_loses_nothing(kind):
    content = check_content(parse_markup(LONG_TEXTS[kind]))
    assert "".join("".join(content.values()).split()) == re.sub(r"\s|<.*?>", "", LONG_TEXTS[kind])


def test_an_edit_to_a_long_text_leaves_its_distant_chunks_identical():
    text = LONG_TEXTS["lines"]
    before, after = (set(parse_markup(version).values()) for version in (text, "A new first line.\n" + text))
    assert len(after - before) == 1
