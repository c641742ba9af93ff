"""Computes the outcome of each edit from the free checks and the judge's consensus."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from validations.domain.edits.alerts import JUDGE_REASON, Alert, AlertKind
from validations.domain.edits.changes import StepChanges
from validations.domain.edits.pairing import Edit
from validations.domain.edits.verdicts import Tally
from validations.domain.scoring.pairwise import Consensus, Outcome
from validations.domain.stored_json import stored_keys

PERMISSION_BY_KIND = {AlertKind.LOST: "shorten", AlertKind.INVENTED: "add"}
INFORMATION_KINDS = {AlertKind.LOST, AlertKind.CONTRADICTED, AlertKind.INVENTED}


@stored_keys("index edit reading alerts allowed is_excused repairs dismissed")
@dataclass(frozen=True)
class JudgedEdit:
    index: int
    edit: Edit
    reading: Consensus | None  # None unless it was judged in both orders
    alerts: list[Alert]
    allowed: list[Alert]
    is_excused: bool = False  # the judge's objection is to something that is allowed, or was marked wrong
    repairs: list[Alert] = field(default_factory=list)  # the harms that it removed
    dismissed: list[Alert] = field(default_factory=list)  # the alerts that members marked wrong

    @property
    def has_error(self) -> bool:
        return any(alert.is_error for alert in self.alerts)

    @property
    def outcome(self) -> Outcome | None:
        """None if the judge abstained or gave no answer, and no error or repair decides."""
        if self.has_error:
            return Outcome.WORSE
        if self.repairs:
            return Outcome.BETTER
        preference = self.reading.outcome if self.reading else None
        return Outcome.SAME if preference is Outcome.WORSE and self.is_excused else preference

    @property
    def reason(self) -> str:
        """The judge's justification, unless it missed the harm that a free check found."""
        if not self.reading:
            return ""
        has_reported_harm = (
            self.reading.outcome is Outcome.WORSE or self.reading.serious or self.reading.new_error
        )
        return self.reading.justification if has_reported_harm or not self.alerts else ""

    @property
    def severity_key(self) -> tuple[int, int, bool, int]:
        """A sort key that is highest for the worst edit."""
        length_change = abs(len(self.edit.after) - len(self.edit.before))
        sign = -(self.outcome or 0)
        return sign, len(self.alerts), any(alert.sure for alert in self.alerts), sign * length_change

    def dismiss_alerts(self, is_dismissed: Callable[[Alert], bool]) -> JudgedEdit:
        """Return this edit without the alerts for which `is_dismissed` is true."""
        if not (dismissed := list(filter(is_dismissed, self.alerts))):
            return self
        return replace(
            self,
            alerts=[alert for alert in self.alerts if alert not in dismissed],
            dismissed=dismissed,
            is_excused=self.is_excused or any(alert.confirmed for alert in dismissed),
        )


def judge_edits(
    changes: StepChanges,
    consensus_by_index: Mapping[int, Consensus],
    regressions: Mapping[str, float],
    *,
    is_llm_judge: bool,
) -> list[JudgedEdit]:
    """Combine the findings of `changes` with the judge's `consensus_by_index`.

    `regressions` has the score delta of each sampled element that became far worse, by its key after. Only if
    `is_llm_judge` does the consensus confirm or dismiss a suspicion.
    """
    findings = changes.findings
    alerts, allowed, repairs = map(_group_by_edit, (findings.alerts, findings.allowed, findings.repairs))
    judged_edits = []
    for index, edit in enumerate(changes.pairing.edits):
        consensus = consensus_by_index.get(index)
        if consensus and changes.is_draft:
            # An untranslated draft is compared with an empty text, so only its errors count.
            is_serious = consensus.serious and bool(edit.before or changes.is_translation)
            consensus = replace(consensus, outcome=None, repair=False, serious=is_serious, far_worse=False)
        judged = JudgedEdit(index, edit, consensus, alerts[index], allowed[index], repairs=repairs[index])
        if consensus and is_llm_judge:
            judged = _apply_consensus(judged, consensus, changes)
        if (
            consensus
            and not judged.has_error
            and (regression := _find_regression(judged, consensus, regressions))
        ):
            judged = replace(judged, alerts=[*judged.alerts, replace(regression, confirmed=is_llm_judge)])
        judged_edits.append(judged)
    return judged_edits


def count_outcomes(edits: Iterable[JudgedEdit]) -> Tally:
    edits = list(edits)
    outcomes = Counter(edit.outcome for edit in edits)
    return Tally(
        better=outcomes[Outcome.BETTER],
        same=outcomes[Outcome.SAME],
        worse=outcomes[Outcome.WORSE],
        alerted=sum(edit.has_error for edit in edits),
        repaired=sum(bool(edit.repairs) for edit in edits),
        undecided=outcomes[None],
    )


def drop_duplicates(edits: Iterable[JudgedEdit]) -> list[JudgedEdit]:
    """Keep the worst of each set of identical `edits`: they share a judgment, so they are one observation."""
    worst_last = sorted(edits, key=lambda judged: judged.severity_key)
    return list({(judged.edit.before, judged.edit.after): judged for judged in worst_last}.values())


def _group_by_edit(alerts: Iterable[Alert]) -> dict[int | None, list[Alert]]:
    groups = defaultdict(list)
    for alert in alerts:
        groups[alert.edit].append(alert)
    return groups


def _apply_consensus(judged: JudgedEdit, consensus: Consensus, changes: StepChanges) -> JudgedEdit:
    """Add the harms and the repair that an LLM judge found, and confirm or drop each suspicion."""
    # Without a source, a judge sees a correction as a contradiction. The free checks know the earlier versions.
    is_correction = bool(judged.repairs) or judged.index in changes.findings.undone
    kinds = list(_list_differences(consensus))
    permitted = {kind for kind in kinds if changes.by_rules or PERMISSION_BY_KIND.get(kind) in changes.may}
    if consensus.new_error:
        harms = kinds[:1] or [AlertKind.CONTRADICTED]
        if not changes.by_rules:
            permitted.discard(AlertKind.INVENTED)  # the judge was told what the step may add
    else:
        harms = kinds if consensus.serious and not is_correction else []
    raised = [kind for kind in harms if kind not in permitted]
    is_worse = consensus.outcome is Outcome.WORSE or changes.is_draft  # a draft has no preference judgment
    alerts = [
        alert if alert.sure else replace(alert, confirmed=bool(raised) or not changes.is_draft)
        for alert in judged.alerts
        if alert.sure or raised or (is_worse and alert.kind not in INFORMATION_KINDS)
    ]
    allowed = list(judged.allowed)
    for kind in harms:
        target = alerts if kind in raised else allowed
        if not any(alert.kind is kind for alert in target):
            target.append(_build_alert(kind, judged, consensus))
    repairs = judged.repairs
    if consensus.repair and not repairs:
        repairs = [_build_alert(AlertKind.CONTRADICTED, judged, consensus)]
    return replace(judged, alerts=alerts, allowed=allowed, repairs=repairs, is_excused=bool(permitted))


def _list_differences(consensus: Consensus) -> Iterator[AlertKind]:
    if consensus.conflict:
        yield AlertKind.CONTRADICTED
    if consensus.added:
        yield AlertKind.INVENTED
    if consensus.lost:
        yield AlertKind.LOST


def _build_alert(kind: AlertKind, judged: JudgedEdit, consensus: Consensus) -> Alert:
    return Alert(
        kind, JUDGE_REASON, judged.edit.tag, after=consensus.justification, edit=judged.index, confirmed=True
    )


def _find_regression(
    judged: JudgedEdit, consensus: Consensus, regressions: Mapping[str, float]
) -> Alert | None:
    """Return an alert if the text became far worse. A lower score is not enough: `consensus` must agree."""
    if consensus.outcome is not Outcome.WORSE or judged.repairs:
        return None
    if deltas := [regressions[key] for key in judged.edit.after_keys if key in regressions]:
        return Alert(AlertKind.FELL, "fell", judged.edit.tag, edit=judged.index, delta=deltas[0])
    if consensus.far_worse and not (judged.alerts or judged.allowed or judged.is_excused):
        return _build_alert(AlertKind.FELL, judged, consensus)
    return None
