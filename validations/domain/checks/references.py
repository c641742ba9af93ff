"""Determines whether an edit moves toward or away from the source, the context or an earlier version."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import combinations

from validations.domain.checks.amounts import is_rounding
from validations.domain.checks.negations import count_negations
from validations.domain.checks.page import Page
from validations.domain.checks.step import CheckedStep
from validations.domain.text.mentions import Mention, extract_mentions
from validations.domain.text.terms import is_function_word
from validations.domain.text.words import extract_stems, split_words, stem_word

CLAUSE_BREAK = re.compile(r";|,? (?:and|but|while|et|mais|tandis que) (?=\D)")
MIN_PARALLEL_SHARE = 0.5  # of a sentence's terms, in the sentence of a reference that says the same thing
MIN_PARALLEL_TERMS = 2
MIN_SURE_SHARE = 0.66
MAX_OPERANDS = 30  # figures of one unit, beyond which any value is some sum of two


def compare_with_references(step: CheckedStep, compare: Callable[[Page], int]) -> int:
    """Return the first nonzero result of `compare`: 1 if a reference supports the new text, -1 if the old."""
    return next((direction for page in step.references if (direction := compare(page))), 0)


def compare_mentions(step: CheckedStep, old: Mention, new: Mention, sentence: str) -> int:
    """Compare the `old` and `new` values of a fact with the references. `sentence` contains `old`."""

    def compare(page: Page) -> int:
        has_old, has_new = (page.has_mention(mention, step.language) for mention in (old, new))
        is_alignable = page is not step.provided and not (
            step.revises_translation and page.text == step.source.text
        )
        if (has_old and has_new) or (is_alignable and (has_old or has_new)):
            parallel = Page([find_parallel_sentence(page, sentence, step.language)])
            has_old, has_new = (parallel.has_mention(mention, step.language) for mention in (old, new))
        return has_new - has_old

    return compare_with_references(step, compare)


def compare_sentences(step: CheckedStep, old: str, new: str, *, by_negation: bool) -> int:
    """Compare two versions of a sentence with the references, by their negations or by their differing words."""

    def compare(page: Page) -> int:
        if not (parallel := find_parallel_sentence(page, old, step.language)):
            return 0
        if by_negation:
            expected, before, after = (count_negations(text, step.language) for text in (parallel, old, new))
            return (after == expected) - (before == expected)
        stems, differing = extract_stems(parallel), extract_stems(old) ^ extract_stems(new)
        return bool(stems & differing & extract_stems(new)) - bool(stems & differing & extract_stems(old))

    return compare_with_references(step, compare)


def find_parallel_sentence(page: Page, sentence: str, language: str) -> str:
    """Return the sentence or clause of `page` that is about the same thing as `sentence`, or "" if there is none."""
    terms = _get_subject_terms(sentence, language)
    nearest = next(iter(page.find_nearest_sentences(terms)), "")
    shared_count = len(terms & extract_stems(nearest))
    is_parallel = shared_count >= max(min(MIN_PARALLEL_TERMS, len(terms)), MIN_PARALLEL_SHARE * len(terms))
    clauses = (
        clause for clause in CLAUSE_BREAK.split(nearest) if len(terms & extract_stems(clause)) == shared_count
    )
    return next(clauses, nearest) if is_parallel else ""


def find_contradicted_mention(
    step: CheckedStep, new: Mention, sentence: str
) -> tuple[Mention, str, bool] | None:
    """Find the value that the source or the context gives where `sentence` has `new`.

    Return that value, its sentence, and whether the contradiction is sure.
    """
    language = step.language
    parallel = find_parallel_sentence(step.material, sentence, language)
    mentions = extract_mentions(parallel, language)
    if not parallel or Page([parallel]).has_mention(new, language):
        return None
    conflicting_mentions = [
        mention
        for mention in mentions
        if (mention.kind, mention.unit) == (new.kind, new.unit)
        and not step.after.has_mention(mention, language)
    ]
    if not conflicting_mentions or is_derived(step, new, sentence):
        return None
    terms, parallel_terms = (_get_subject_terms(text, language) for text in (sentence, parallel))
    is_close = len(terms & parallel_terms) >= max(MIN_PARALLEL_TERMS, MIN_SURE_SHARE * len(terms))
    is_typed = bool(new.unit) or new.kind == "date"
    return conflicting_mentions[0], parallel, is_close and is_typed and not step.is_provided(new)


def _get_subject_terms(sentence: str, language: str) -> frozenset[str]:
    """Return the stems of the content words of `sentence`, without its figures and their units."""
    written = " ".join(mention.written for mention in extract_mentions(sentence, language))
    content = (word for word in split_words(sentence) if not is_function_word(word, language))
    return frozenset(map(stem_word, content)) - extract_stems(written)


def is_derived(step: CheckedStep, new: Mention, sentence: str) -> bool:
    """Return True if `new` rounds a provided figure, or is the sum, difference or product of two."""
    if step.is_provided(new):
        return False
    mentions = [mention for mention in step.provided.get_mentions(step.language) if mention.kind != "date"]
    if any(is_rounding(mention, new, sentence) for mention in mentions):
        return True
    amounts, factors, rates = (
        _get_values(mention for mention in mentions if mention.unit == unit) for unit in (new.unit, "", "%")
    )
    if len(amounts) > MAX_OPERANDS:
        return False
    derived = {value for low, high in combinations(amounts, 2) for value in (low + high, high - low)}
    for amount in amounts:
        derived.update(amount * factor for factor in factors)
        derived.update(amount * share / 100 for rate in rates for share in (rate, 100 - rate, 100 + rate))
    return new.value in derived


def _get_values(mentions: Iterable[Mention]) -> list[Decimal]:
    return sorted({mention.value for mention in mentions if isinstance(mention.value, Decimal)})
