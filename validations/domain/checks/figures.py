"""Detects figures, prices and dates that a step changed, lost or invented."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import islice

from validations.domain.checks.amounts import extract_digit_groups, extract_verbal_amounts, is_rounding
from validations.domain.checks.leftovers import is_leftover
from validations.domain.checks.references import compare_mentions, find_contradicted_mention, is_derived
from validations.domain.checks.step import CheckedEdit, CheckedStep, compute_word_similarity
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.edits.facts import FactChange, find_fact_changes
from validations.domain.text.mentions import Mention, extract_mentions
from validations.domain.text.terms import LANGUAGES, is_stuffing
from validations.domain.text.words import extract_snippet, fold_text, split_sentences, split_words, stem_word

MAX_CHECKED_FACTS = 200  # per edit and type of change, since each fact requires a scan of the edit's text
MAX_SMALL_COUNT = 10  # up to here, a number with no unit is mostly a rank, or counts the items that follow
MIN_SENTENCE_SIMILARITY = 0.7
DIGITS = re.compile(r"\d+")
FIGURE = re.compile(r"(?<![{%\d])\d+")  # not the number of a placeholder
UNKNOWN_UNIT = re.compile(r"(?:\W{1,3}(?:\w{1,4} )?\d+)?\s?([^\W\d]+)")
FIGURE_LIST = re.compile(r"\d\S*(?:,| et| ou| and| or) \D?\d")

FactChanges = list[tuple[CheckedEdit, FactChange]]


def collect_fact_changes(step: CheckedStep) -> FactChanges:
    """Return each fact change of `step` with its edit. Unedited elements are included, since they may have the
    fact.
    """
    if not any(_has_fact_change(change) for change in step.changes):
        return []
    edited = {key for change in step.changes for key in change.edit.after_keys}
    unedited = {f"same {key}": text for key, text in step.after.texts.items() if key not in edited}
    before = {str(change.index): change.edit.before for change in step.changes}
    after = {str(change.index): change.edit.after for change in step.changes}
    facts = find_fact_changes(before | unedited, after | unedited, step.language)
    changes = (step.changes[int(fact.tag)] for fact in facts)
    return [(change, replace(fact, tag=change.edit.tag)) for change, fact in zip(changes, facts, strict=True)]


def _has_fact_change(change: CheckedEdit) -> bool:
    """Return True if `change` affects a fact. Most edits do not, and only the changed sentences need parsing."""
    old, new = (set(split_sentences(text)) for text in (change.edit.before, change.edit.after))
    language = change.step.language
    old_mentions, new_mentions = (
        Counter(
            (mention.identity, mention.per)
            for sentence in side
            for mention in extract_mentions(sentence, language)
        )
        for side in (old - new, new - old)
    )
    return old_mentions != new_mentions


def find_fact_alerts(step: CheckedStep, facts: FactChanges) -> Iterator[Alert]:
    checks = {"changed": _check_changed_fact, "vanished": _check_removed_fact, "appeared": _check_added_fact}
    checked_counts: Counter[tuple[int, str]] = Counter()
    for change, fact in _add_sentence_changes(step, facts):
        count_key = change.index, fact.change
        checked_counts[count_key] += 1
        if fact.kind == "link" or checked_counts[count_key] > MAX_CHECKED_FACTS:
            continue
        if alert := checks[fact.change](change, fact):
            yield alert


def _add_sentence_changes(step: CheckedStep, facts: FactChanges) -> FactChanges:
    """Return `facts` and the changes within a sentence whose old value remains elsewhere in the page."""
    changed = [(change, fact) for change in step.changes for fact in _find_sentence_changes(change)]
    reported = {(change.index, written) for change, fact in changed for written in (fact.before, fact.after)}
    return changed + [
        (change, fact)
        for change, fact in facts
        if (change.index, fact.before) not in reported and (change.index, fact.after) not in reported
    ]


def _find_sentence_changes(change: CheckedEdit) -> Iterator[FactChange]:
    for old, new in change.reworded_pairs:
        if (
            FIGURE.findall(old) == FIGURE.findall(new)
            or split_words(new) in change.step.before.sentence_counts
        ):
            continue
        if _split_non_numeric_words(old) != _split_non_numeric_words(new):
            continue
        old_mentions, new_mentions = (extract_mentions(text, change.step.language) for text in (old, new))
        if len(old_mentions) == len(new_mentions) and not _is_reordered_list(old, old_mentions, new_mentions):
            for old_mention, new_mention in zip(old_mentions, new_mentions, strict=True):
                if old_mention.identity != new_mention.identity:
                    yield FactChange(
                        "changed", old_mention.kind, change.edit.tag, old_mention.written, new_mention.written
                    )


def _split_non_numeric_words(sentence: str) -> tuple[str, ...]:
    return split_words(DIGITS.sub(" ", sentence))


def _is_reordered_list(
    sentence: str, old_mentions: Sequence[Mention], new_mentions: Sequence[Mention]
) -> bool:
    """Return True if the mentions are a reordered list: "in 2019 and 2020" to "in 2020 and 2019"."""
    same_figures = Counter(mention.identity for mention in old_mentions) == Counter(
        mention.identity for mention in new_mentions
    )
    return same_figures and bool(FIGURE_LIST.search(sentence))


def _check_changed_fact(change: CheckedEdit, fact: FactChange) -> Alert | None:
    edit, step = change.edit, change.step
    old_mention, new_mention = (
        _find_mention(change, fact.before, edit.before),
        _find_mention(change, fact.after, edit.after),
    )
    old, new = (
        _find_sentence(fact.before, change.removed_sentences),
        _find_sentence(fact.after, change.added_sentences),
    )
    has_same_digits = extract_digit_groups(fact.before) == extract_digit_groups(fact.after) != set()
    if has_same_digits and (_is_unsupported_language(change) or not (old_mention.unit and new_mention.unit)):
        return None  # a unit that is unknown, or that is stated once for two figures
    is_restated = _split_non_numeric_words(old) != _split_non_numeric_words(new) and (
        _has_equivalent(old_mention, new, change) or _has_equivalent(new_mention, old, change)
    )
    if not has_same_digits and is_restated:
        return _check_removed_fact(change, fact) or _check_added_fact(change, fact)
    if is_rounding(old_mention, new_mention, new):
        return None
    is_same_sentence = (
        compute_word_similarity(DIGITS.sub("", old), DIGITS.sub("", new)) >= MIN_SENTENCE_SIMILARITY
    )
    if not is_same_sentence and (old_mention.in_words or new_mention.in_words or not old_mention.unit):
        # Two unrelated figures, one removed and the other added.
        return _check_removed_fact(change, fact) or _check_added_fact(change, fact)
    quotes = _quote_figure(fact.before, old), _quote_figure(fact.after, new)
    if compare_mentions(step, old_mention, new_mention, old) > 0:
        return change.build_repair(AlertKind.CONTRADICTED, f"{fact.kind}_changed", *reversed(quotes))
    # With another unit and other digits, it may be a conversion.
    is_converted = not has_same_digits and _get_unit(old_mention, old) != _get_unit(new_mention, new)
    return change.build_alert(
        AlertKind.CONTRADICTED, f"{fact.kind}_changed", *quotes, sure=is_same_sentence and not is_converted
    )


def _get_unit(mention: Mention, sentence: str) -> str:
    """Return the unit of `mention`. For an unknown one, return the first word after the figure or its range."""
    if mention.unit or mention.kind == "date":
        return mention.unit
    unit = UNKNOWN_UNIT.match(sentence.partition(mention.written)[2])
    return stem_word(fold_text(unit[1])) if unit else ""


def _check_removed_fact(change: CheckedEdit, fact: FactChange) -> Alert | None:
    edit = change.edit
    old_mention = _find_mention(change, fact.before, edit.before)
    step = change.step
    if _is_minor(old_mention, change) or _has_equivalent(old_mention, edit.after, change):
        return None
    sentence = _find_sentence(fact.before, change.removed_sentences)
    if step.after.has_mention(old_mention, step.language) or _is_filler(sentence, old_mention, step):
        return None
    quote, is_added = _quote_figure(fact.before, sentence), change.is_token_added_earlier(fact.before)
    if not _is_provided(old_mention, change) and (
        step.is_grounded or (is_added and _is_sensitive(old_mention))
    ):
        return change.build_repair(AlertKind.INVENTED, f"{fact.kind}_invented", wrong=quote)
    if is_added and not step.is_grounded:
        return None
    return change.build_alert(AlertKind.LOST, f"{fact.kind}_lost", quote)


def _is_provided(mention: Mention, change: CheckedEdit) -> bool:
    """Return True if the brief, the context or the source has `mention`, in any form."""
    step = change.step
    return step.is_provided(mention) or (
        bool(step.source.texts) and _has_equivalent(mention, step.source.text, change)
    )


def _is_sensitive(mention: Mention) -> bool:
    """Return True for a price or a percentage, which a reader acts on and a writer must not invent."""
    return (mention.kind == "price" or mention.unit == "%") and mention.written != "100%"


def _is_filler(sentence: str, mention: Mention, step: CheckedStep) -> bool:
    """Return True if `mention` has no unit and `sentence` is keyword stuffing or an assistant's remark."""
    return not mention.unit and (
        is_stuffing(sentence, step.language, step.keyword) or is_leftover(sentence, step.language)
    )


def _check_added_fact(change: CheckedEdit, fact: FactChange) -> Alert | None:
    edit, step = change.edit, change.step
    new_mention = _find_mention(change, fact.after, edit.after)
    if (
        _is_minor(new_mention, change)
        or _has_equivalent(new_mention, edit.before, change)
        or step.before.has_mention(new_mention, step.language)
    ):
        return None
    sentence = _find_sentence(fact.after, change.added_sentences)
    quote, is_provided = _quote_figure(fact.after, sentence), _is_provided(new_mention, change)
    if any(page.has_mention(new_mention, step.language) for page in step.earlier) or (
        is_provided and step.revises_translation
    ):
        is_restored = step.is_provided(new_mention) or (
            not step.is_grounded and step.earlier[0].has_mention(new_mention, step.language)
        )
        return change.build_repair(AlertKind.LOST, f"{fact.kind}_lost", quote) if is_restored else None
    if is_provided:
        return None
    # A step that rewrites freely, with nothing to be faithful to, may be adding detail to a story.
    is_constrained = bool(step.material.texts) or not step.is_paraphrasing
    sure = (
        _is_sensitive(new_mention)
        and is_constrained
        and not extract_digit_groups(fact.after) <= step.known_digits
    )
    invented = change.build_alert(AlertKind.INVENTED, f"{fact.kind}_invented", after=quote, sure=sure)
    return _check_against_material(change, new_mention, sentence) or invented


def find_unsupported_facts(step: CheckedStep) -> Iterator[Alert]:
    """Yield the figures of a first version that its source and context contradict or lack."""
    for change in step.changes:
        located = (
            (mention, sentence)
            for sentence in change.added_sentences
            for mention in extract_mentions(sentence, step.language)
        )
        alerts = []
        for mention, sentence in islice(located, MAX_CHECKED_FACTS):
            if mention.kind == "link" or _is_minor(mention, change):
                continue
            if alert := _check_against_material(change, mention, sentence):
                alerts.append(alert)
            elif not _is_provided(mention, change) and not is_derived(step, mention, sentence):
                quote = _quote_figure(mention.written, sentence)
                alerts.append(change.build_alert(AlertKind.INVENTED, f"{mention.kind}_invented", after=quote))
        yield from sorted(alerts, key=lambda alert: not alert.sure)


def _check_against_material(change: CheckedEdit, mention: Mention, sentence: str) -> Alert | None:
    if not (contradiction := find_contradicted_mention(change.step, mention, sentence)):
        return None
    expected, parallel, sure = contradiction
    quotes = _quote_figure(expected.written, parallel), _quote_figure(mention.written, sentence)
    return change.build_alert(AlertKind.CONTRADICTED, "source_contradicted", *quotes, sure=sure)


def _is_unsupported_language(change: CheckedEdit) -> bool:
    """Return True if units, months and number words cannot be parsed: only French and English are supported."""
    return change.is_translated or change.step.language not in LANGUAGES


def _is_minor(mention: Mention, change: CheckedEdit) -> bool:
    if mention.in_words:
        return True
    is_count = not mention.unit or (
        _is_unsupported_language(change) and mention.kind == "figure" and mention.unit != "%"
    )
    return is_count and isinstance(mention.value, Decimal) and mention.value in range(MAX_SMALL_COUNT + 1)


def _has_equivalent(mention: Mention, text: str, change: CheckedEdit) -> bool:
    """Return True if `text` has `mention` in another form: "half" for 50%, or a date without its year."""
    digits = extract_digit_groups(mention.written)
    amounts = extract_verbal_amounts(text, change.step.language)
    if (mention.value, mention.unit) in amounts or (mention.value, "") in amounts:
        return True
    if not digits:
        return False
    return digits <= extract_digit_groups(text) or all(
        (Decimal(digit_group), "") in amounts for digit_group in digits
    )


def _find_mention(change: CheckedEdit, written: str, text: str) -> Mention:
    texts = (text, *split_sentences(text))
    return next(
        mention
        for part in texts
        for mention in extract_mentions(part, change.step.language)
        if mention.written == written
    )


def _find_sentence(written: str, sentences: list[str]) -> str:
    """Return the first of `sentences` that has `written`, or its number alone, as at the start of a range."""
    for search_text in (written, written.split()[0]):
        pattern = re.compile(rf"(?<![\d]){re.escape(search_text)}(?!\d)")
        if matching_sentence := next((sentence for sentence in sentences if pattern.search(sentence)), None):
            return matching_sentence
    return written


def _quote_figure(written: str, sentence: str) -> str:
    match = re.search(rf"(?<!\d)(?:{re.escape(written)}|{re.escape(written.split()[0])})(?!\d)", sentence)
    return extract_snippet(sentence, *match.span()) if match else written
