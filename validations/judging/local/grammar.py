"""Grammar errors that can be detected from two adjacent words."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from validations.judging.local.lexicon import Lexicon, get_lexicon
from validations.judging.local.passage import Passage, Word

PLURAL_DETERMINERS = {"des", "ces", "aux", "ses", "mes", "nos", "vos", "leurs", "plusieurs", "quelques"}
SINGULAR_DETERMINERS = {"un", "une", "cette", "cet", "chaque", "du", "au", "votre", "notre", "sa"}
BEFORE_INFINITIVE = {"peut", "peuvent", "pouvez", "doit", "doivent", "devez", "faut", "veut", "va"}
BEFORE_PARTICIPLE = {"a", "ont", "avez", "avons", "été", "sont"}
ELIDABLE_WORDS = {"le", "la", "de", "que", "ne", "se", "je"}
NO_ELISION_PREFIXES = ("onz", "oui", "oua", "ouï", "un", "uh", "ulu")
VERBS = {"fr": {"est", "sont"}, "en": {"is", "are", "has", "was", "were"}}
INVARIABLE_WORDS = {
    "bien",
    "mieux",
    "moins",
    "non",
    "super",
    "demi",
    "sans",
    "après",
    "avant",
    "mille",
    "cent",
}


def find_doubled_words(passage: Passage) -> list[str]:
    return [
        passage.quote_words([first, second])
        for first, second in _iter_bigrams(passage)
        if first.form == second.form
        and not first.form[0].isdigit()
        and first.form not in passage.vocabulary.may_double
        and not second.is_capitalised
    ]


def find_grammar_errors(passage: Passage) -> list[str]:
    return (
        passage.find_matches(passage.vocabulary.grammar)
        + _find_bigram_errors(passage)
        + _find_subject_verb_commas(passage)
    )


def _find_bigram_errors(passage: Passage) -> list[str]:
    lexicon = get_lexicon(passage.language)
    return [
        passage.quote_words([first, second])
        for first, second in _iter_bigrams(passage)
        if second.is_content and second.form.isalpha() and not second.is_capitalised
        if second.end - second.start == len(second.form)  # An inclusive suffix hides the plural.
        if not (len(first.form) == 1 and first.is_capitalised)
        if any(has_error(first.form, second, lexicon) for has_error in BIGRAM_RULES[passage.language])
    ]


def _find_subject_verb_commas(passage: Passage) -> list[str]:
    """Return the sentence openings whose first comma separates a short subject from its verb."""
    quotes = []
    for sentence in passage.sentences:
        verb_index = next(
            (index for index, word in enumerate(sentence[1:7], 1) if "," in word.preceding_separator), 0
        )
        is_question = "?" in passage.prose[sentence[-1].end : sentence[-1].end + 2]
        if verb_index and sentence[verb_index].form in VERBS[passage.language] and not is_question:
            quotes.append(passage.quote_words(sentence[: verb_index + 1]))
    return quotes


def find_truncated_ending(passage: Passage) -> list[str]:
    """Return the last words of `passage` if it ends on a word that cannot end a sentence."""
    last_word = passage.words[-1]
    ends_text = (
        passage.prose[last_word.end :] in {"", "."}
        and not last_word.is_capitalised
        and len(passage.words) > 2
    )
    return (
        [passage.quote_words(passage.words[-4:])]
        if ends_text and last_word.form in passage.vocabulary.never_last
        else []
    )


def _iter_bigrams(passage: Passage) -> Iterator[tuple[Word, Word]]:
    return ((first, second) for first, second in pairwise(passage.words) if second.preceding_separator == " ")


def _has_number_disagreement(previous_form: str, word: Word, lexicon: Lexicon) -> bool:
    if previous_form in SINGULAR_DETERMINERS:
        return word.form == word.lemma + "s" and not word.form.endswith(("urs", "ns", "is", "ds", "rs", "ts"))
    is_singular = (
        previous_form in PLURAL_DETERMINERS
        and word.form[-1] not in "sxz"
        and word.form not in INVARIABLE_WORDS
    )
    return is_singular and len(word.form) > 3 and lexicon.get_frequency_per_million(word.form + "s") > 0


def _has_wrong_verb_ending(previous_form: str, word: Word, lexicon: Lexicon) -> bool:
    if previous_form in BEFORE_INFINITIVE:
        return word.form.endswith(("é", "ez")) and word.lemma.endswith("er")
    is_infinitive = word.form.endswith("er") and lexicon.get_frequency_per_million(word.form[:-2] + "ons") > 0
    return previous_form in BEFORE_PARTICIPLE and is_infinitive


def _has_missing_elision(previous_form: str, word: Word, _: Lexicon) -> bool:
    return (
        previous_form in ELIDABLE_WORDS
        and word.form[0] in "aeéêiou"
        and not word.form.startswith(NO_ELISION_PREFIXES)
    )


def _has_wrong_article(previous_form: str, word: Word, lexicon: Lexicon) -> bool:
    """Return True if "a" or "an" does not suit `word`. Allows for `a user`, `a euro`, `an hour`, `an mp3`."""
    if previous_form == "a":
        return word.form[0] in "aeio" and not word.form.startswith(("eu", "ew", "one", "onc"))
    return (
        previous_form == "an"
        and word.form[0] not in "aeiouhx"
        and len(word.form) > 3
        and lexicon.has_word(word.form)
    )


BIGRAM_RULES: dict[str, list[Callable[[str, Word, Lexicon], bool]]] = {
    "fr": [_has_number_disagreement, _has_wrong_verb_ending, _has_missing_elision],
    "en": [_has_wrong_article],
}
