"""Detects information that is absent from the new version.

The evidence is lexical, and a paraphrase also drops words, so the thresholds are higher for a step that
paraphrases.
"""

from collections.abc import Iterable, Iterator

from validations.domain.checks.commentary import is_commentary
from validations.domain.checks.leftovers import is_leftover
from validations.domain.checks.step import MIN_SENTENCE_COVERAGE, CheckedEdit, CheckedStep
from validations.domain.content.tags import Kind, is_paragraph
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.mentions import extract_mentions
from validations.domain.text.similarity import Stems
from validations.domain.text.terms import is_padding
from validations.domain.text.words import extract_stems, split_words

# All counts are of terms: distinct specific words.
MIN_DELETED_TERMS = 3  # for a deletion without rewording
MIN_NET_LOST_TERMS = 5
MIN_REWRITE_LOST_TERMS = 8  # for a paraphrased text
TERMS_PER_NEW_TERM = 2.5  # how many terms a new term can replace
MIN_REPLACED_SHARE = 0.8  # the share of a text's terms that must be lost for it to count as replaced
MAX_SUMMARY_SHARE = 0.55  # a step that keeps less than this share of terms is a summary
FIELD_WORD_LIMIT = 5
MIN_MAJOR_LOSS_SHARE = 0.4  # of the content's characters
MIN_SINGLE_EDIT_LOSS_SHARE = 0.65  # editors do cut half of one paragraph

MissingSentences = dict[str, Stems]  # each sentence whose information is lost, with its lost terms


def find_losses(step: CheckedStep) -> Iterator[Alert]:
    emptied = set(step.pairing.emptied)
    missing_by_edit = {
        change.index: _find_missing_sentences(change)
        for change in step.changes
        if not (change.edit.after and change.is_translated)
    }
    is_major_loss = _is_major_loss(step, missing_by_edit.values())
    for change in step.changes:
        edit, missing = change.edit, missing_by_edit.get(change.index, {})
        sure = bool(missing) and _is_sure_loss(change, missing, is_major_loss)
        if split_words(edit.before) and not split_words(edit.after) and (edit.after or edit.tag in emptied):
            yield change.build_alert(AlertKind.BROKEN, "emptied", edit.before, sure=True)
        elif not edit.after_keys and edit.before:
            yield from _check_removed_element(change, missing, sure)
        elif missing and not change.is_heading:
            yield from _check_shortened_element(change, missing, sure)


def _check_removed_element(change: CheckedEdit, missing: MissingSentences, sure: bool) -> Iterator[Alert]:
    step, text = change.step, change.edit.before
    terms = change.extract_terms(text)
    if change.is_heading:
        # Sections that are joined lose a heading, and the text under it still names the subject.
        is_unnamed = len(terms & step.after.stems) < len(terms) / 2 and not step.is_paraphrasing
        if is_unnamed or _is_main_title(change):
            yield change.build_alert(AlertKind.LOST, "removed", text)
    elif len(split_words(text)) < FIELD_WORD_LIMIT:
        # A field is not replaced by the same value in another.
        if not is_leftover(text, step.language) and not (
            is_paragraph(change.edit.tag) and step.is_paraphrasing
        ):
            yield change.build_alert(AlertKind.LOST, "removed", text, sure=not is_paragraph(change.edit.tag))
    elif missing:
        lost = _collect_lost_terms(missing)
        if step.is_paraphrasing:
            is_lost = len(lost - step.added_stems) >= max(
                MIN_REWRITE_LOST_TERMS, min(MIN_REPLACED_SHARE * len(terms), 2 * MIN_REWRITE_LOST_TERMS)
            )
        else:
            is_lost = len(lost) >= min((1 - MIN_SENTENCE_COVERAGE) * len(terms), MIN_REWRITE_LOST_TERMS)
        if is_lost:
            yield change.build_alert(AlertKind.LOST, "removed", _find_largest_loss(missing), sure=sure)


def _is_main_title(change: CheckedEdit) -> bool:
    first = next(iter(change.step.before.texts), None)
    return change.edit.kind is Kind.TITLE and change.edit.before_keys[0] == first


def _check_shortened_element(change: CheckedEdit, missing: MissingSentences, sure: bool) -> Iterator[Alert]:
    step, edit = change.step, change.edit
    old, new = change.extract_terms(edit.before), change.extract_terms(edit.after)
    lost, added = _collect_lost_terms(missing), new - extract_stems(edit.before)
    lost_count = len(lost - step.added_stems)
    min_lost_count = MIN_REWRITE_LOST_TERMS if step.is_paraphrasing else MIN_NET_LOST_TERMS
    if len(added) >= max(1, MIN_REPLACED_SHARE * len(new)) and lost_count >= max(
        min_lost_count, MIN_REPLACED_SHARE * len(old)
    ):
        yield change.build_alert(AlertKind.BROKEN, "replaced", _find_largest_loss(missing), edit.after)
    elif not step.is_paraphrasing or not added:
        net_lost_count = len(lost) - TERMS_PER_NEW_TERM * len(added)
        if net_lost_count >= (MIN_NET_LOST_TERMS if added or step.is_paraphrasing else MIN_DELETED_TERMS):
            yield change.build_alert(AlertKind.LOST, "passage_lost", _find_largest_loss(missing), sure=sure)
    elif lost_count >= MIN_REWRITE_LOST_TERMS:
        is_summary = step.term_count_ratio < MAX_SUMMARY_SHARE and len(new) < MAX_SUMMARY_SHARE * len(old)
        if is_summary or lost_count - TERMS_PER_NEW_TERM * len(added) >= MIN_NET_LOST_TERMS:
            yield change.build_alert(AlertKind.LOST, "passage_lost", _find_largest_loss(missing))


def _find_missing_sentences(change: CheckedEdit) -> MissingSentences:
    step = change.step
    # Words scattered over the unchanged sentences do not restate a removed sentence.
    kept = extract_stems(" ".join(change.added_sentences))
    missing = {}
    for sentence in change.removed_sentences:
        if extract_stems(sentence) <= kept:
            continue
        terms = change.extract_terms(sentence)
        lost = terms - kept
        if (
            len(lost) <= (1 - MIN_SENTENCE_COVERAGE) * len(terms)
            or split_words(sentence) in step.after.sentence_counts
        ):
            continue
        if is_padding(sentence, step.language, step.keyword) or is_leftover(sentence, step.language):
            continue
        if (
            _is_stated_elsewhere(step, terms, lost)
            or change.is_sentence_added_earlier(sentence)
            or _is_unsupported(step, terms)
        ):
            continue
        if not is_commentary(change, sentence):
            missing[sentence] = lost
    return missing


def _is_stated_elsewhere(step: CheckedStep, terms: Stems, lost: Stems) -> bool:
    """Return True if `terms` occur in another sentence of the page, or are paraphrased in a new one."""
    for other in step.after.find_nearest_sentences(lost)[:2]:
        shared = terms & extract_stems(other)
        is_new = split_words(other) not in step.before.sentence_counts
        if len(shared) >= MIN_REPLACED_SHARE * len(terms) or (
            is_new and len(shared & lost & step.added_stems) >= max(2, len(terms) / 3)
        ):
            return True
    return False


def _collect_lost_terms(missing: MissingSentences) -> Stems:
    return frozenset().union(*missing.values())


def _find_largest_loss(missing: MissingSentences) -> str:
    return max(missing, key=lambda sentence: len(missing[sentence]))


def _is_sure_loss(change: CheckedEdit, missing: MissingSentences, is_major_loss: bool) -> bool:
    """Return True if `is_major_loss`, or if `missing` has a lost quantity. Other deletions are usually deliberate."""
    step = change.step
    if step.is_paraphrasing or step.revises_translation:
        return False
    mentions = (mention for sentence in missing for mention in extract_mentions(sentence, step.language))
    quantities = (mention for mention in mentions if mention.unit and not mention.in_words)
    return is_major_loss or not all(step.after.has_mention(mention, step.language) for mention in quantities)


def _is_major_loss(step: CheckedStep, losses: Iterable[MissingSentences]) -> bool:
    """Return True if the missing sentences of all edits make a large share of the content."""
    lengths = [sum(map(len, missing)) for missing in losses if missing]
    min_share = MIN_MAJOR_LOSS_SHARE if len(lengths) > 1 else MIN_SINGLE_EDIT_LOSS_SHARE
    return sum(lengths) >= min_share * len(step.before.text)


def _is_unsupported(step: CheckedStep, terms: Stems) -> bool:
    """Return True if the content has a source or a context in its language, and that lacks `terms`."""
    is_comparable = step.is_grounded and not step.revises_translation
    return is_comparable and len(terms & step.provided.stems) < (1 - MIN_SENTENCE_COVERAGE) * len(terms)
