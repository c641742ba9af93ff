"""Detects a text that was replaced by a non-answer, a prompt, a critique or an unrelated text."""

import re
from collections.abc import Iterator

from validations.domain.checks.leftovers import is_prompt
from validations.domain.checks.notes import is_critique
from validations.domain.checks.page import Page
from validations.domain.checks.step import CheckedEdit, CheckedStep, compute_word_similarity
from validations.domain.checks.translations import find_translation_failure, is_other_language
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.terms import extract_terms
from validations.domain.text.words import extract_stems, fold_text, split_sentences, split_words, stem_word

NON_ANSWER = re.compile(
    r"\W*(?:n ?/ ?[ad]|n\.a|na|none|null|nil|nan|undefined|unknown|empty|todo|tbd|error|unchanged"
    r"|same as (?:above|before)|not (?:applicable|available|found|provided)"
    r"|no (?:answer|content|output|response|result|data|text|change)s?(?: \w{2,10})?"
    r"|neant|rien|vide|inconnu|erreur|inchange|idem|sans objet|s ?/ ?o|r\.?a\.?s"
    r"|non (?:applicable|disponible|renseigne)"
    r"|(?:aucune?|pas de) (?:reponse|contenu|resultat|texte|changement|modification)(?: \w{2,12})?)\W*"
)
MAX_NON_ANSWER_LENGTH = 60  # characters
MAX_STUB_WORDS, MIN_STUBBED_WORDS = 3, 12  # any answer this short fails a text this long
MIN_TEXT_WORDS = 5  # a shorter value is a field, for which "N/A" can be right
SAMPLE_LENGTH = 6000  # characters. No prompt or critique is longer
MIN_KEPT_SIMILARITY = 0.5
MAX_SHARED_TERM_SHARE = 0.15  # share of each text's terms, between unrelated texts
MIN_OLD_TERMS, MIN_NEW_TERMS = 8, 3
RARE_WORD_LENGTH = 10
MIN_UNTRANSLATED_WORDS = 8

Failure = tuple[str, bool]  # a reason, and whether it is sure


def is_non_answer(text: str) -> bool:
    return len(text) <= MAX_NON_ANSWER_LENGTH and bool(NON_ANSWER.fullmatch(fold_text(text)))


def find_failure(original: Page, text: str, page: Page, language: str, *, translated: bool) -> Failure | None:
    """Return the reason why `text` is not a version of `original`, which is all or part of `page`."""
    old_count, new_count = (len(split_words(side[:SAMPLE_LENGTH])) for side in (original.text, text))
    if is_non_answer(text) and old_count >= MIN_TEXT_WORDS:
        return "non_answer", True
    if not new_count:
        return None
    is_kept = (
        not translated
        and compute_word_similarity(original.text[:SAMPLE_LENGTH], text[:SAMPLE_LENGTH])
        >= MIN_KEPT_SIMILARITY
    )
    if is_kept:
        return None
    if len(text) <= SAMPLE_LENGTH:
        if is_prompt(text) and not is_prompt(original.text):
            return "replaced_by_prompt", True
        if not translated and is_critique(text, page):
            return "replaced_by_critique", True
    if translated:
        return find_translation_failure(original.text, text)
    is_stub = new_count <= MAX_STUB_WORDS and old_count >= MIN_STUBBED_WORDS
    if is_stub and not extract_terms(text, language) & original.stems:
        return "non_answer", True
    return ("replaced", True) if _is_unrelated(original.text, text, page, language) else None


def _is_unrelated(original: str, text: str, page: Page, language: str) -> bool:
    """Return True if `text` shares with `original`, and with its `page`, no more terms than chance explains."""
    new = extract_terms(text[:SAMPLE_LENGTH], language)
    if len(new) < MIN_NEW_TERMS or len(new & page.stems) > max(1, MAX_SHARED_TERM_SHARE * len(new)):
        return False
    old = extract_terms(original, language)
    shared = old & extract_stems(text)
    if len(old) < MIN_OLD_TERMS * (1.5 if shared else 1) or len(shared) > MAX_SHARED_TERM_SHARE * len(old):
        return False
    shared_words = set(split_words(original)) & set(split_words(text))
    return not any(len(word) >= RARE_WORD_LENGTH and stem_word(word) in shared for word in shared_words)


def find_failure_against(reference: Page, text: str, language: str) -> Failure | None:
    """Return the reason why `text` is not a version of `reference`, which may be in another language."""
    translated = is_other_language(reference.text, text)
    return find_failure(reference, text, reference, language, translated=translated)


def find_page_replacement(step: CheckedStep) -> Alert | None:
    """Return an alert if the step replaced the whole content. It names the first edit that has a new text."""
    written = [change for change in step.changes if change.edit.after]
    if not step.before.texts or sum(len(change.edit.after_keys) for change in written) < len(
        step.after.texts
    ):
        return None
    if not written or 2 * len(step.after.sentence_counts & step.before.sentence_counts) > len(
        step.after.sentence_counts
    ):
        return None
    translated = any(change.is_translated for change in written)
    failure = find_failure(step.before, step.after.text, step.before, step.language, translated=translated)
    if step.revises_translation and (failure is None or failure[0] == "replaced"):
        # Two translations can share few words, so only the original shows which of them failed.
        had_failed = find_failure_against(step.source, step.before.text, step.language)
        source_failure = find_failure_against(step.source, step.after.text, step.language)
        failure = (failure and (failure[0], False)) if had_failed or not source_failure else source_failure
    return _build_alert(written[0], failure, step.before.text, step.after.text) if failure else None


def find_replacements(step: CheckedStep) -> Iterator[Alert]:
    """Yield the elements that were replaced, or that a translation left as they were."""
    for change in step.changes:
        edit = change.edit
        if (
            not (change.removed_sentences and change.added_sentences)
            or change.is_heading
            or len(step.before.texts) == 1
        ):
            continue
        if len(change.added_sentences) < len(split_sentences(edit.after)) and not change.is_translated:
            continue
        if not change.is_translated and 2 * len(extract_stems(edit.before) & extract_stems(edit.after)) > len(
            extract_stems(edit.after)
        ):
            continue
        failure = find_failure(
            Page([edit.before]), edit.after, step.before, step.language, translated=change.is_translated
        )
        if failure:
            # A step that rewrites many elements may also drop one and add another at the same position.
            is_ambiguous = failure[0] in ("replaced", "translation_failed") and (
                step.revises_translation
                or len(edit.before_keys) != len(edit.after_keys)
                or _is_restructured(step)
            )
            yield _build_alert(change, (failure[0], failure[1] and not is_ambiguous), edit.before, edit.after)
    yield from _find_untranslated(step)


def _is_restructured(step: CheckedStep) -> bool:
    return len(step.before.texts) != len(step.after.texts)


def _find_untranslated(step: CheckedStep) -> Iterator[Alert]:
    """Yield one alert if a step translated part of the content and kept sentences in the original language."""
    changes = [change for change in step.changes if change.added_sentences and change.is_translated]
    if "translate" not in step.may or not changes:
        return
    target = " ".join(sentence for change in changes for sentence in change.added_sentences)
    kept = [
        sentence
        for key in step.after.prose_keys
        for sentence in split_sentences(step.after.texts[key])
        if len(split_words(sentence)) >= MIN_UNTRANSLATED_WORDS
        and split_words(sentence) in step.before.sentence_counts
    ]
    if kept and is_other_language(" ".join(kept), target):
        change = next((change for change in step.changes if kept[0] in change.edit.after), changes[0])
        sure = 2 * sum(map(len, kept)) >= len(step.before.text)
        yield change.build_alert(AlertKind.BROKEN, "untranslated", after=kept[0], sure=sure)


def _build_alert(change: CheckedEdit, failure: Failure, before: str, after: str) -> Alert:
    reason, sure = failure
    kind = AlertKind.LOST if reason == "much_shorter" else AlertKind.BROKEN
    return change.build_alert(kind, reason, before, after, sure=sure)
