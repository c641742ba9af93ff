"""Detects sentences that only restate or comment on the surrounding text, whose removal loses no information."""

import re

from validations.domain.checks.step import CheckedEdit
from validations.domain.text.mentions import extract_mentions
from validations.domain.text.terms import LANGUAGES, is_function_word
from validations.domain.text.words import extract_stems, split_sentences, split_words, stem_word
from validations.domain.vocabulary import load_vocabulary

NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Ý][^\W\d_]+")
ABSTRACT_NOUN = re.compile(r"\w{3,}(?:ness|ity|ities|ism|ship|hood|dom|[ae]nce|i[et]?te|isme|esse|itude)s?")
MAX_WORDS = 40
# Each threshold that a share reaches adds a point.
ABSTRACT_SHARES = (0.65, 0.8)  # of the content words
RESTATED_SHARES = (0.6, 0.8)  # of the terms, in the remaining text
MAX_GLOSS_POINTS = 2
CLOSING_POINTS = 1
DIRECTIVE_POINTS = -2
MIN_POINTS = 2


def is_commentary(change: CheckedEdit, sentence: str) -> bool:
    """Return True if `sentence`, which `change` removed, scores as commentary and has no unique fact."""
    language = change.step.language
    if (
        language not in LANGUAGES
        or len(split_words(sentence)) > MAX_WORDS
        or _has_unique_fact(change, sentence)
    ):
        return False
    vocabulary, text = load_vocabulary(language), sentence.lower().replace("’", "'")
    terms = change.extract_terms(sentence)
    content = {word for word in split_words(sentence) if not is_function_word(word, language)}
    abstract_count = sum(
        stem_word(word) not in terms or bool(ABSTRACT_NOUN.fullmatch(word)) for word in content
    )
    restated_count = len(terms & (extract_stems(change.edit.after) or change.step.after.stems))
    points = (
        MIN_POINTS * bool(vocabulary.summations.search(text))
        + min(MAX_GLOSS_POINTS, len(vocabulary.glosses.findall(text)))
        + sum(abstract_count >= share * len(content) for share in ABSTRACT_SHARES)
        + sum(restated_count >= share * len(terms) for share in RESTATED_SHARES) * bool(change.edit.after)
        + CLOSING_POINTS * (sentence == split_sentences(change.edit.before)[-1] != change.edit.before)
        + DIRECTIVE_POINTS * bool(vocabulary.directives.search(text))
    )
    return points >= MIN_POINTS


def _has_unique_fact(change: CheckedEdit, sentence: str) -> bool:
    """Return True if `sentence` has a figure, an address or a name that the new version lacks."""
    step = change.step
    mentions = (
        mention
        for mention in extract_mentions(sentence, step.language)
        if mention.unit or not mention.in_words
    )
    if not all(step.after.has_mention(mention, step.language) for mention in mentions):
        return True
    return not extract_stems(" ".join(NAME.findall(sentence))) <= step.after.stems
