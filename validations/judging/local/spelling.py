"""Spell checking. An unknown word is a misspelling only if it is a plausible typo of a known word."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from string import ascii_lowercase

from validations.domain.vocabulary import load_vocabulary
from validations.judging.local.lexicon import MAX_WORD_LENGTH, get_lexicon, strip_accents
from validations.judging.local.passage import WORD, Passage, Word

ACCENT_GROUPS = ("eéèêë", "aàâ", "iîï", "oô", "uùû", "cç")
# Adjacent letters in this string are adjacent on a keyboard, or sound alike.
CONFUSABLE_LETTERS = "azertyuiop qwe qsdfghjklm as wxcvbnm zx  aeé eè eiy sc sz st ck cq gj ou"
LATIN_LETTER = re.compile("[a-z]")
MAX_SUSPECT_WORDS = 300  # correction search is slow, and more errors would not change the score
MIN_WORD_LENGTH = 4
# Per million words. A short rare term is often one edit from another word, so its correction must be frequent.
MIN_FREQUENCY_BY_LENGTH = {4: 30.0, 5: 3.0, 6: 0.5, 7: 0.2}


def find_misspellings(passage: Passage) -> list[str]:
    """Return each distinct misspelling in `passage`, formatted as `form → correction`."""
    # With no capital in the text, a name looks like any other word.
    has_capitals = not passage.prose.islower()
    brief_forms = set(WORD.findall(f"{passage.subject.keyword} {passage.subject.topic}".lower()))
    words = (word for word in _iter_checkable_words(passage) if word.form not in brief_forms)
    forms = dict.fromkeys(part for word in words for part in word.form.split("-"))
    suspects = islice((form for form in forms if _is_suspect(form, passage.language)), MAX_SUSPECT_WORDS)
    known_forms = {form for form in chain(brief_forms, forms) if _is_known(form, passage.language)}
    corrections = (
        (
            form,
            _suggest_correction(form, passage.language, has_capitals)
            or _correct_from_known_forms(form, passage.language, known_forms),
        )
        for form in suspects
    )
    return [f"{form} → {correction}" for form, correction in corrections if correction]


def find_unreadable_words(passage: Passage) -> list[str]:
    """Return the unknown words if there are so many that `passage` is neither French nor English."""
    forms = [
        word.form[:MAX_WORD_LENGTH] for word in passage.words if word.is_content and not word.is_capitalised
    ]
    unknown_forms = [form for form in forms if form.isalpha() and not _is_plausible(form, passage.language)]
    is_other_script = not LATIN_LETTER.search(passage.lowercase_prose)
    return unknown_forms if is_other_script or len(unknown_forms) >= max(4, 0.6 * len(forms)) else []


def _iter_checkable_words(passage: Passage) -> Iterator[Word]:
    """Yield the words to check, skipping names, acronyms and paths.

    A capitalised word is yielded only if it is a listed misspelling.
    """
    for word in passage.words:
        original_text = passage.quote_words([word])
        is_listed = (
            original_text.istitle()
            and word.form in passage.vocabulary.misspelt
            and word.preceding_separator != " "
        )
        if is_listed or (original_text.islower() and not word.preceding_separator.endswith(("/", "\\", "="))):
            yield word


def _is_suspect(form: str, language: str) -> bool:
    is_word = MIN_WORD_LENGTH <= len(form) <= MAX_WORD_LENGTH and form.isalpha()
    return form in load_vocabulary(language).misspelt or (is_word and not _is_known(form, language))


def _suggest_correction(form: str, language: str, allow_any_typo: bool) -> str:
    """Return the most likely correction of `form`, or an empty string."""
    if correction := load_vocabulary(language).misspelt.get(form):
        return correction
    correction = _correct_common_typo(form, language) or (
        _correct_any_typo(form, language) if allow_any_typo else ""
    )
    if (
        correction
        and language == "fr"
        and strip_accents(correction) != form
        and get_lexicon("en").get_frequency_per_million(form)
    ):
        return ""  # A word borrowed from English.
    return correction


def _correct_from_known_forms(form: str, language: str, known_forms: set[str]) -> str:
    """Return a word of `known_forms` at edit distance 1 from `form`, or an empty string.

    Frequency is ignored, since the same text also has the correct spelling.
    """
    if _is_plausible(form, language):
        return ""
    candidates = known_forms & get_lexicon(language).spell_checker.edit_distance_1(form)
    return min(
        (word for word in candidates if len(word) > MIN_WORD_LENGTH and word[0] == form[0]), default=""
    )


def _correct_common_typo(form: str, language: str) -> str:
    lexicon = get_lexicon(language)
    best_candidate = max(
        filter(lexicon.has_word, _generate_common_typo_candidates(form, language)),
        key=lexicon.get_frequency_per_million,
        default="",
    )
    return (
        best_candidate
        if len(form) > MIN_WORD_LENGTH or lexicon.get_frequency_per_million(best_candidate) >= 1
        else ""
    )


def _correct_any_typo(form: str, language: str) -> str:
    if _is_plausible(form, language):
        return ""
    lexicon = get_lexicon(language)
    best_candidate = max(_generate_single_edit_candidates(form), key=lexicon.get_frequency_per_million)
    return (
        best_candidate
        if lexicon.get_frequency_per_million(best_candidate) >= MIN_FREQUENCY_BY_LENGTH.get(len(form), 0.01)
        else ""
    )


@lru_cache(maxsize=10_000)
def _is_known(form: str, language: str) -> bool:
    lexicon = get_lexicon(language)
    # Since 1990, French may drop the circumflex on i and u.
    circumflex_variants = (
        form.replace(old, new) for old, new in (("ai", "aî"), ("oit", "oît"), ("out", "oût"))
    )
    return (
        form.removesuffix("s") in load_vocabulary(language).accepted
        or form in load_vocabulary(language).function
        or lexicon.has_word(form)
        or (language == "fr" and any(map(lexicon.has_word, circumflex_variants)))
    )


@lru_cache(maxsize=10_000)
def _is_plausible(form: str, language: str) -> bool:
    """Return True if `form` is a known word, or a known word plus a prefix or a suffix."""
    vocabulary = load_vocabulary(language)
    stems = {form.removeprefix(prefix) for prefix in vocabulary.prefixes}
    stems |= {form.removesuffix(ending) for ending in vocabulary.endings}
    return _is_known(form, language) or any(
        len(stem) > 4 and _is_known(stem, language) for stem in stems - {form}
    )


def _generate_common_typo_candidates(form: str, language: str) -> Iterator[str]:
    """Yield the variants of `form` with a changed accent, a doubled or undoubled letter, or a transposition."""
    for index, letter in enumerate(form):
        prefix, suffix = form[:index], form[index + 1 :]
        if language == "fr":
            for group in ACCENT_GROUPS:
                if letter in group:
                    yield from (prefix + variant + suffix for variant in group)
                    yield from (prefix + variant + suffix.replace("e", "é", 1) for variant in group)
        if index:
            yield prefix + letter * 2 + suffix
            yield prefix + suffix[:1] + letter + suffix[1:]
            if suffix.startswith(letter):
                yield prefix + suffix


def _generate_single_edit_candidates(form: str) -> Iterator[str]:
    """Yield the variants of `form` with one insertion, deletion or substitution.

    The first letter is kept, since it is seldom mistyped.
    """
    for index in range(1, len(form)):
        prefix, suffix = form[:index], form[index:]
        yield prefix + suffix[1:]
        for letter in ascii_lowercase + "éè":
            yield prefix + letter + suffix
            if suffix[0] + letter in CONFUSABLE_LETTERS or letter + suffix[0] in CONFUSABLE_LETTERS:
                yield prefix + letter + suffix[1:]
