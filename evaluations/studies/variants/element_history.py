"""The alerts that a run's steps raised on one element of its final version."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from validations.analysis.steps import StepAnalysis
from validations.domain.edits.alerts import Alert


class ElementHistory(NamedTuple):
    keys: set[str]  # every key that the element has had
    alerts: list[Alert]


def trace_history(keys: Collection[str], steps: Sequence[StepAnalysis]) -> ElementHistory:
    """Walk back through `steps` from the element that has `keys` in the last one."""
    history, current_keys = ElementHistory(set(keys), []), set(keys)
    for step in reversed(steps):
        if not step.changes:
            continue
        related_edits = [judged for judged in step.edits if current_keys.intersection(judged.edit.after_keys)]
        history.alerts.extend(alert for judged in related_edits for alert in judged.alerts)
        source = step.changes.pairing.source
        current_keys = {source[key] for key in current_keys if key in source}
        current_keys.update(key for judged in related_edits for key in judged.edit.before_keys)
        history.keys.update(current_keys)
    return history


def trace_removal(keys: set[str], steps: Sequence[StepAnalysis]) -> ElementHistory:
    """Find the removal of an element that only the other run still has. `keys` are those that it had there."""
    removals = (judged for step in steps for judged in step.edits if not judged.edit.after)
    return ElementHistory(
        keys,
        [
            alert
            for judged in removals
            if keys.intersection(judged.edit.before_keys)
            for alert in judged.alerts
        ],
    )
