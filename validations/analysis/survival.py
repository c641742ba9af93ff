"""Follows each alert through the later steps, to tell whether its harm is still in the final version."""

from collections.abc import Sequence

from validations.analysis.steps import StepAnalysis
from validations.domain.edits.alerts import JUDGE_REASON, Alert, AlertKind
from validations.domain.edits.judged_edits import JudgedEdit
from validations.domain.text.words import extract_stems

MIN_QUOTED_SHARE = 0.5  # the share of an alert's stems that a text must contain to match it


def find_surviving_alerts(main_line: Sequence[StepAnalysis]) -> dict[int, list[Alert]]:
    """Return, by the position of the step that raised them, the alerts that no later step repaired.

    `main_line` are the steps from which the final version derives, in order.
    """
    return {
        step.version.position: [
            alert for alert in step.alerts if _is_surviving(alert, step, main_line[index + 1 :])
        ]
        for index, step in enumerate(main_line)
    }


def _is_surviving(alert: Alert, step: StepAnalysis, later_steps: Sequence[StepAnalysis]) -> bool:
    if alert.edit is None:
        return not any(alert.tag in later.reference.mended for later in later_steps if later.reference)
    origin = step.edits[alert.edit]
    keys = set(origin.edit.after_keys)
    for later in later_steps:
        related_edits = [judged for judged in later.edits if _is_related_edit(judged, keys, origin)]
        if any(_is_harm_removed(judged, later, alert, origin) for judged in related_edits):
            return False
        key_pairs = later.changes.pairing.source.items() if later.changes else ()
        keys = {new for new, old in key_pairs if old in keys}.union(
            *(related_edit.edit.after_keys for related_edit in related_edits)
        )
    return True


def _is_related_edit(judged: JudgedEdit, keys: set[str], origin: JudgedEdit) -> bool:
    """Return True if `judged` edits one of `keys`, or restores the text that `origin` removed."""
    if keys:
        return not keys.isdisjoint(judged.edit.before_keys)
    return bool(origin.edit.before) and _is_quoted(origin.edit.before, judged.edit.after)


def _is_harm_removed(judged: JudgedEdit, step: StepAnalysis, alert: Alert, origin: JudgedEdit) -> bool:
    if not origin.edit.after or (step.changes and judged.index in step.changes.findings.undone):
        return True
    if not judged.edit.after:
        return alert.kind is not AlertKind.LOST
    if alert.reason == JUDGE_REASON:
        still_has_error = bool(judged.reading and judged.reading.has_error and not judged.reading.new_error)
        return bool(judged.repairs) and not still_has_error
    if alert.kind in (AlertKind.INVENTED, AlertKind.LEFTOVER):
        return not _is_quoted(alert.after, judged.edit.after)
    return bool(judged.repairs) and not (alert.after and alert.after in judged.edit.after)


def _is_quoted(words: str, text: str) -> bool:
    stems = extract_stems(words)
    return words in text or len(stems & extract_stems(text)) >= MIN_QUOTED_SHARE * len(stems) > 0
