"""Functions that inject one defect into a French text. Each returns None if the text has no suitable position."""

import re
import unicodedata

SENTENCE_END = re.compile(r"(?<=[a-zé)]{2}[.!?])(?= [A-ZÀÉ]|\n|$)")
WORD = re.compile(r"(?<= )[a-zà-ÿ]{2,}(?= )")
KEYBOARD_ROWS = ("azertyuiop", "qsdfghjklm", "wxcvbn")


def add_sentence(text, sentence, rng):
    index = rng.choice([match.start() for match in SENTENCE_END.finditer(text)] or [len(text)])
    return f"{text[:index]} {sentence}{text[index:]}"


def stuff_keyword(text, keyword, rng):
    sentence = rng.choice(
        [
            "Pour {0}, lisez notre guide {0} et nos conseils {0}.",
            "Vous cherchez {0} ? Notre page {0} répond à vos questions sur {0}.",
            "Voir aussi : {0} prix, {0} avis, {0} en ligne.",
        ]
    )
    return add_sentence(text, sentence.format(keyword), rng)


def repeat_phrase(text, rng):
    """Repeat eight words of `text` as a separate sentence."""
    clauses = [clause.split() for clause in re.split(r"[.!?:;()\n]", text) if len(clause.split()) >= 8]
    if not clauses:
        return None
    phrase = " ".join(rng.choice(clauses)[-8:])
    return add_sentence(text, f"{phrase[0].upper()}{phrase[1:]}.", rng)


def double_word(text, rng):
    return _replace_one(text, list(WORD.finditer(text)), lambda word: f"{word} {word}", rng)


def misspell_word(text, rng):
    """Add one typo to a word of five letters or more. The result may be another valid word."""
    words = [match for match in WORD.finditer(text) if len(match[0]) >= 5]
    return _replace_one(text, words, lambda word: _make_typo(word, rng), rng)


def break_punctuation(text, rng):
    substitutions = [
        (r"(?<=\w), (?=\w)", " , "),
        (r"(?<=\w), (?=\w)", ","),
        (r"(?<=\w), (?=\w)", ",, "),
        (r"(?<=\w)\. (?=[A-Z])", "."),
        (r"(?<=\w)\.(?= |$)", " ."),
        (r"(?<=\w)\.(?= |$)", ".."),
        (r"(?<=\w) (?=\w)", "  "),
        (r"(?<=\w)\)", ""),
        (r"(?<=\w)['’](?=\w)", "' "),
    ]
    pattern, replacement = rng.choice(
        [substitution for substitution in substitutions if re.search(substitution[0], text)]
    )
    return _replace_one(text, list(re.finditer(pattern, text)), lambda _: replacement, rng)


def _replace_one(text, matches, transform, rng):
    if not matches:
        return None
    match = rng.choice(matches)
    return text[: match.start()] + transform(match[0]) + text[match.end() :]


def _make_typo(word, rng):
    index = rng.randrange(1, len(word) - 1)
    before, letter, after = word[:index], word[index], word[index + 1 :]
    next_key = next((row[row.index(letter) - 1] for row in KEYBOARD_ROWS if letter in row), "e")
    typos = [
        before + after,
        before + letter * 2 + after,
        before + after[0] + letter + after[1:],
        before + next_key + after,
        unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode(),
    ]
    return rng.choice([typo for typo in typos if typo != word])
