"""The free checks, which detect harm in a step's edits without an LLM. One module per family."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from validations.domain.checks import (
    contradictions,
    drafts,
    figures,
    leftovers,
    links,
    losses,
    markup,
    notes,
    repeats,
    replacements,
    truncation,
)
from validations.domain.checks.annotations import build_unannotated_page, strip_pairing_annotations
from validations.domain.checks.page import Page
from validations.domain.checks.permissions import is_allowed
from validations.domain.checks.related_passages import find_related_passages
from validations.domain.checks.repairs import find_page_repair, find_repairs
from validations.domain.checks.reversals import find_reverted_edits, is_caused_by_revert
from validations.domain.checks.step import CheckedStep, Repair
from validations.domain.content.tags import Json
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.edits.facts import FactChange
from validations.domain.edits.pairing import Pairing
from validations.domain.stored_json import stored_keys

__all__ = ["Findings", "check_draft", "check_step", "find_related_passages"]

# Each of these implies an edit's other alerts. The most specific comes first.
WHOLE_TEXT_REASONS = (
    *("emptied", "non_answer", "replaced_by_prompt", "refusal", "replaced_by_critique"),
    *("cut_short", "copy", "translation_failed"),
)
# Each of these means that a text is not a version of the content, so differences from it prove nothing.
UNUSABLE_TEXT_REASONS = {*WHOLE_TEXT_REASONS, "replaced", "much_shorter"} - {"cut_short"}
# A month or a unit that changed is reported as the date or figure that it is part of.
FACT_CHANGED_REASONS = {"figure_changed", "price_changed", "date_changed"}
# When a passage is lost, so are its figures.
FACT_LOST_REASONS = {"figure_lost", "price_lost", "date_lost"}


@stored_keys("alerts allowed facts undone repairs")
@dataclass(frozen=True)
class Findings:
    alerts: list[Alert]
    allowed: list[Alert]  # what the step may do: listed, not raised
    facts: list[FactChange]
    undone: dict[int, int] = field(
        default_factory=dict
    )  # edit -> the index in `earlier` of the version restored
    repairs: list[Alert] = field(default_factory=list)  # the harms that the edits removed


def check_step(
    before: Json,
    after: Json,
    pairing: Pairing,
    *,
    earlier: Sequence[Json],
    provided: str,
    language: str,
    keyword: str = "",
    may: Collection[str] = (),
    rules: Sequence[tuple[str, str]] = (),
    source: Json = None,
    context: str = "",
) -> Findings:
    """Check the edits from `before` to `after`.

    `earlier` are the versions before `before`, oldest first. `provided` is the brief and the context, as text.
    `source` is the content that `after` must be faithful to, and `context` is the retrieved material.
    """
    step = _build_step([*earlier, before, after], pairing, provided, language, keyword, may, source, context)
    facts, restored = figures.collect_fact_changes(step), find_reverted_edits(step)
    results = list(_run_checks(step, facts))
    repairs = [Alert(**vars(result)) for result in results if isinstance(result, Repair)]
    repairs += find_repairs(step, restored)
    alerts = [result for result in results if not isinstance(result, Repair)]
    if page_repair := find_page_repair(step):
        alerts = [alert for alert in alerts if not _depends_on_old_text(alert)]
        repairs = [page_repair, *(repair for repair in repairs if repair.reason == "refusal")]
    elif (replacement := replacements.find_page_replacement(step)) and not _is_whole_repair(step, repairs):
        alerts = [replacement, *(alert for alert in alerts if not _is_implied(alert, replacement))]

    alerts_by_edit, repairs_by_edit = _group_by_edit(alerts), _group_by_edit(repairs)
    findings = Findings([], [], [fact for _, fact in facts], restored)
    for change in step.changes:
        edit_repairs = _drop_redundant_alerts(repairs_by_edit[change.index])
        findings.repairs.extend(edit_repairs)
        edit_alerts = [
            alert for alert in alerts_by_edit[change.index] if not _is_explained(alert, edit_repairs)
        ]
        for alert in _drop_redundant_alerts(edit_alerts):
            if not is_caused_by_revert(alert, change, restored.get(change.index)):
                (findings.allowed if is_allowed(alert, change, rules) else findings.alerts).append(alert)
    return findings


def check_draft(
    content: Json,
    pairing: Pairing,
    *,
    source: Json = None,
    context: str = "",
    provided: str = "",
    language: str,
    keyword: str = "",
) -> Findings:
    """Check a first version against its `source` and `context`. `pairing` is `pair_versions({}, content)`.

    The alert for a draft without any text has no edit index.
    """
    step = _build_step([{}, content], pairing, provided, language, keyword, ("add",), source, context)
    by_edit = _group_by_edit(drafts.find_draft_alerts(step))
    return Findings(
        [alert for alerts in by_edit.values() for alert in _drop_redundant_alerts(alerts)], [], []
    )


def _build_step(
    versions: Sequence[Json],
    pairing: Pairing,
    provided: str,
    language: str,
    keyword: str,
    may: Collection[str],
    source: Json,
    context: str,
) -> CheckedStep:
    *earlier, before, after = map(build_unannotated_page, versions)
    source_page = build_unannotated_page([source])
    return CheckedStep(
        before,
        after,
        strip_pairing_annotations(pairing),
        earlier,
        provided=Page([provided, "" if context in provided else context, source]),
        stated_language=language,
        keyword=keyword,
        may=may,
        source=Page({}) if drafts.is_request(source_page.text) else source_page,
        context=context,
    )


def _run_checks(step: CheckedStep, facts: figures.FactChanges) -> Iterator[Alert]:
    for change in step.changes:
        if change.has_changed_language:
            yield change.build_alert(
                AlertKind.BROKEN, "language_changed", change.removed_sentences[0], change.added_sentences[0]
            )
    yield from leftovers.find_leftovers(step)
    yield from notes.find_notes(step)
    yield from replacements.find_replacements(step)
    yield from truncation.find_truncations(step)
    yield from losses.find_losses(step)
    yield from contradictions.find_contradictions(step)
    yield from figures.find_fact_alerts(step, facts)
    yield from links.find_link_alerts(step)
    yield from markup.find_markup_alerts(step)
    yield from repeats.find_repeats(step)


def _group_by_edit(alerts: Iterable[Alert]) -> dict[int | None, list[Alert]]:
    groups = defaultdict(list)
    for alert in sorted(alerts, key=lambda alert: alert.edit or 0):
        groups[alert.edit].append(alert)
    return groups


def _depends_on_old_text(alert: Alert) -> bool:
    """Return True if `alert` assumes that the text before was correct."""
    return alert.kind in (AlertKind.LOST, AlertKind.CONTRADICTED) or alert.reason in (
        "replaced",
        "language_changed",
        "code_lost",
    )


def _is_whole_repair(step: CheckedStep, repairs: Sequence[Alert]) -> bool:
    """Return True if all the content before was a refusal or a non-answer."""
    return len(step.before.texts) == 1 and any(repair.reason in UNUSABLE_TEXT_REASONS for repair in repairs)


def _is_implied(alert: Alert, replacement: Alert) -> bool:
    """Return True if `alert` adds nothing to a sure `replacement` of the whole content."""
    return replacement.sure and replacement.kind is AlertKind.BROKEN and alert.reason != "refusal"


def _is_explained(alert: Alert, repairs: Sequence[Alert]) -> bool:
    """Return True if `alert` only reports the removal of what one of the same edit's `repairs` found wrong."""
    for repair in repairs:
        if repair.reason in UNUSABLE_TEXT_REASONS and _depends_on_old_text(alert):
            return True
        if (repair.after, repair.before) == (alert.before, alert.after):
            return True
        if repair.kind in (AlertKind.LEFTOVER, AlertKind.REPEATED) and alert.before == repair.after:
            return alert.kind is AlertKind.LOST
    return False


def _drop_redundant_alerts(alerts: list[Alert]) -> list[Alert]:
    """Return one edit's `alerts` without those that follow from another."""
    by_reason = {alert.reason: alert for alert in sorted(alerts, key=lambda alert: alert.sure)}
    if whole_text_alert := next(
        (by_reason[reason] for reason in WHOLE_TEXT_REASONS if reason in by_reason), None
    ):
        sure_alerts = [alert for alert in alerts if alert.sure]
        if whole_text_alert.sure or any(alert.reason in UNUSABLE_TEXT_REASONS for alert in sure_alerts):
            return [replace(whole_text_alert, sure=True)]
        return sure_alerts or [whole_text_alert]  # a suspicion must not hide a sure alert
    implied = set()
    if "replaced" in by_reason:
        implied |= {"passage_lost", *FACT_LOST_REASONS}
        alerts = [alert for alert in alerts if alert.reason != "replaced" or alert is by_reason["replaced"]]
    if by_reason.keys() & {"removed", "passage_lost"}:
        implied |= FACT_LOST_REASONS
    if by_reason.keys() & FACT_CHANGED_REASONS:
        implied.add("opposite")
    if leftover_alerts := [alert for alert in alerts if alert.kind is AlertKind.LEFTOVER]:
        implied |= {alert.reason for alert in leftover_alerts} - {
            max(leftover_alerts, key=lambda alert: alert.sure).reason
        }
    return list(dict.fromkeys(alert for alert in alerts if alert.reason not in implied))
