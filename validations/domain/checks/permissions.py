"""Decides whether a step's permissions (`may`) or replacement rules allow an alert."""

from collections.abc import Sequence
from contextlib import suppress

from validations.domain.checks.step import CheckedEdit
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.replacement import replace_words

REMOVAL_REASONS = {"link_lost", "image_lost", "code_lost"}
DAMAGE_REASONS = {"link_broken", "image_broken", "markup_broken", "garbled"}


def is_allowed(alert: Alert, change: CheckedEdit, rules: Sequence[tuple[str, str]]) -> bool:
    may = change.step.may
    if alert.reason == "language_changed":
        return "translate" in may
    if "shorten" in may and (alert.kind is AlertKind.LOST or _is_removed_with_sentence(alert, change)):
        return True
    if "answer" in may and (alert.kind is AlertKind.LOST or alert.reason == "replaced"):
        return True
    if "add" in may and alert.kind is AlertKind.INVENTED:
        return True
    is_side_effect = alert.reason in DAMAGE_REASONS or alert.kind is AlertKind.REPEATED
    return bool(rules) and not is_side_effect and _is_result_of_rules(rules, change)


def _is_removed_with_sentence(alert: Alert, change: CheckedEdit) -> bool:
    """Return True if a link, image or code span was removed with its sentence. "shorten" allows only that case."""
    prefix = alert.before.removesuffix("…")
    return alert.reason in REMOVAL_REASONS and not any(prefix in old for old, _ in change.reworded_pairs)


def _is_result_of_rules(rules: Sequence[tuple[str, str]], change: CheckedEdit) -> bool:
    with suppress(ValueError):
        return replace_words(change.edit.before, rules).strip() == change.edit.after.strip()
    return False
