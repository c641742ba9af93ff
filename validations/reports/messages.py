"""A report's findings as sentences, for the page, the terminal, the e-mail and the PDF."""

from collections import Counter
from collections.abc import Sequence

from django.utils.formats import number_format
from django.utils.translation import get_language, gettext_lazy, ngettext, pgettext_lazy
from django.utils.translation import gettext as _

from validations.analysis.results import RunAnalysis
from validations.analysis.steps import StepAnalysis
from validations.billing.cost import Cost
from validations.domain.edits.alerts import Alert
from validations.domain.edits.facts import FactChange
from validations.domain.edits.judged_edits import JudgedEdit
from validations.domain.edits.reference import ReferenceScore
from validations.domain.edits.verdicts import Verdict
from validations.domain.scoring.pairwise import Outcome
from validations.judging.judges import get_judge
from validations.judging.rubrics import Rubric, list_built_in_rubrics
from validations.models import Validation
from validations.models.catalog import AGAINST_NAMES
from validations.models.run import ROLE_NAMES
from validations.rendering.numbers import format_dollars, format_names
from validations.rendering.terminal import remove_control_characters
from validations.reports.alerts import ALERT_NAMES, describe_alert
from validations.reports.elements import describe_element

OUTCOME_LABELS = {
    Outcome.BETTER: gettext_lazy("Better"),
    Outcome.SAME: gettext_lazy("Same"),
    Outcome.WORSE: gettext_lazy("Worse"),
}
FIELD_OUTCOME_LABELS = {
    "correct": pgettext_lazy("field", "Right"),
    "wrong": pgettext_lazy("field", "Wrong"),
    "missing": pgettext_lazy("field", "Missing"),
    "extra": pgettext_lazy("field", "Extra"),
}
VERDICT_LABELS = {
    Verdict.IMPROVED: gettext_lazy("Improved"),
    Verdict.DEGRADED: gettext_lazy("Degraded"),
    Verdict.UNCHANGED: gettext_lazy("Unchanged"),
    Verdict.UNCLEAR: gettext_lazy("Unclear"),
}
NOTHING_COMPARED = gettext_lazy(
    "Nothing was compared: no step has an earlier version, an input or a context to be checked against."
)


def get_judge_label(judge: str) -> str:
    return get_judge(judge).label


def format_criteria(validation: Validation) -> str:
    """Return the names of the scored criteria with their weights, then of those that apply only to edits."""
    names = {}
    for rubric in map(Rubric.from_json, validation.rubrics):
        weight = "" if rubric.weight == 1 else f" ×{number_format(f'{rubric.weight:g}')}"
        names[rubric.key] = rubric.localize(get_language()).name + weight
    built_in = {rubric.key: rubric.name for rubric in list_built_in_rubrics(get_language())}
    for key, name, _questions in validation.grounds:
        names.setdefault(key, built_in.get(key, name))
    return ", ".join(names.values())


def describe_rubric_scope(rubric: Rubric) -> str:
    reads = _("It reads the whole page.") if rubric.reads == "page" else _("It reads one element at a time.")
    if not rubric.against:
        return reads
    return f"{reads} " + _("Beside it: %(what)s.") % {"what": str(AGAINST_NAMES[rubric.against]).lower()}


def get_verdict_label(step: StepAnalysis) -> str:
    """Return the verdict, or the role of a step that gets none."""
    if step.verdict is Verdict.UNCLEAR and step.alerts:  # the step as a whole is in doubt, not these edits
        return _("Harm found") if any(alert.is_error for alert in step.alerts) else _("Harm suspected")
    if step.verdict is None or (step.verdict is Verdict.UNCLEAR and step.is_draft):
        return str(ROLE_NAMES[step.version.role])
    if not step.is_paired:
        return _("Not compared")
    return _("No noticeable difference") if step.negligible else str(VERDICT_LABELS[step.verdict])


def describe_unlogged_change(earlier_step: str, later_step: str) -> str:
    sentence = _("The content changed between “%(earlier)s” and “%(later)s”. Neither is blamed for it.")
    return sentence % {"earlier": earlier_step, "later": later_step}


def list_warnings(analysis: RunAnalysis) -> list[str]:
    """Return what the report cannot attribute to any step."""
    return [
        describe_unlogged_change(parent.title, version.title)
        for version in analysis.versions
        if version.is_step
        and (step_input := analysis.lineage.get_parent(version)) in analysis.unlogged_changes
        and step_input
        and (parent := analysis.lineage.get_parent(step_input))
    ]


def describe_survival(analysis: RunAnalysis, step: StepAnalysis) -> str:
    """Say whether the errors that `step` brought are in the final version. Empty for the last step that edits."""
    errors = [alert for alert in step.alerts if alert.is_error]
    if not (errors and analysis.final) or not any(
        later.edits for later in analysis.rows if later.version.position > step.version.position
    ):
        return ""
    if not (count := sum(analysis.is_surviving_alert(step, alert) for alert in errors)):
        return _("No error of “%(step)s” reaches the final version.") % {"step": step.version.title}
    sentence = ngettext(
        "%(n)d error that “%(step)s” brought is still in the final version.",
        "%(n)d errors that “%(step)s” brought are still in the final version.",
        count,
    )
    return sentence % {"n": count, "step": step.version.title}


def format_alert_line(alert: Alert, is_from_text: bool = False) -> str:
    tag = describe_element(alert.tag, is_from_text)
    parts = {"kind": ALERT_NAMES[alert.kind], "tag": tag, "what": describe_alert(alert)}
    return _("%(kind)s, %(tag)s: %(what)s") % parts


def format_alert_count(alerts: Sequence[Alert]) -> str:
    """Return the number and kinds of `alerts`, such as "3 alerts (lost, broken)"."""
    kinds = [
        str(ALERT_NAMES[kind]).lower()
        for kind, _count in Counter(alert.kind for alert in alerts).most_common()
    ]
    phrase = ngettext("%(n)d alert (%(kinds)s)", "%(n)d alerts (%(kinds)s)", len(alerts))
    return phrase % {"n": len(alerts), "kinds": ", ".join(kinds)}


def describe_edit(judged: JudgedEdit) -> str:
    """Describe a repair, an inherited error, or a difference that is not serious enough for an alert."""
    if judged.repairs:
        return _("It repairs an error.")
    if (
        not (consensus := judged.reading)
        or consensus.serious
        or consensus.new_error
        or not judged.edit.before
    ):
        return ""
    if consensus.has_error:
        return _("It keeps an error that an earlier step brought.")
    notes = {
        _("A detail differs."): consensus.conflict,
        _("A detail is gone."): consensus.lost,
        _("A detail is new."): consensus.added,
    }
    return " ".join(note for note, applies in notes.items() if applies)


def describe_fact(fact: FactChange, is_from_text: bool) -> str:
    templates = {
        "vanished": _("“%(before)s” is gone from %(tag)s."),
        "changed": _("“%(before)s” became “%(after)s” in %(tag)s."),
        "appeared": _("“%(after)s” is new in %(tag)s."),
    }
    tag = describe_element(fact.tag, is_from_text)
    return templates[fact.change] % {"tag": tag, "before": fact.before, "after": fact.after}


def _format_elements(step: StepAnalysis, tags: Sequence[str]) -> str:
    return format_names([describe_element(tag, step.version.validation.is_from_text) for tag in tags])


def list_step_notes(step: StepAnalysis) -> list[str]:
    """Return the notes that qualify the results of `step`."""
    if step.version.unreadable:
        return [_("Its output could not be read, so no step is blamed for what it changed.")]
    if not (step.is_paired or step.is_side_step):
        return [_("The output before it could not be read, so it is compared with nothing.")]
    if not step.changed:
        return []
    notes = (
        [_("Added: %(tags)s.") % {"tags": _format_elements(step, step.effect.added)}]
        if step.effect.added
        else []
    )
    if count := len(step.repairs):
        notes.append(ngettext("It repaired %(n)d error.", "It repaired %(n)d errors.", count) % {"n": count})
    if step.pending:
        return [*notes, _("It has not all been judged.")]
    notes += _list_reference_notes(step.reference) if step.reference else []
    if step.refusal:
        return [
            *notes,
            _("The judge cannot read its edits, for their language. Only the free checks saw them."),
        ]
    return notes + _list_judging_notes(step) + list_bias_notes(step)


def _list_reference_notes(score: ReferenceScore) -> list[str]:
    notes = {
        _("Now as in the reference: %(fields)s."): score.mended,
        _("Wrong or missing from the start: %(fields)s."): score.missed,
    }
    return [note % {"fields": format_names(fields)} for note, fields in notes.items() if fields]


def get_reference_notice(analysis: RunAnalysis) -> str:
    if (
        analysis.validation.reference is None
        or analysis.reference
        or not analysis.final
        or analysis.validation.is_active
    ):
        return ""
    return _("No version has any field of the project’s reference, so none is scored against it.")


def _list_judging_notes(step: StepAnalysis) -> list[str]:
    notes = []
    if not step.edits:
        notes.append(_("It only moved text."))
    if step.changes and 0 < len(step.changes.to_read) < len(step.edits):
        note = _(
            "The judge read %(read)d of its %(all)d edits, spread over the page. The free checks saw them all."
        )
        notes.append(note % {"read": len(step.changes.to_read), "all": len(step.edits)})
    if step.abstentions:
        note = _(
            "The local judge abstained on %(count)d of its %(total)d edits, which only an LLM judge can read."
        )
        notes.append(note % {"count": step.abstentions, "total": len(step.edits)})
    if count := len(step.unreadable):
        note = ngettext("%(n)d edit could not be read.", "%(n)d edits could not be read.", count)
        notes.append(note % {"n": count})
    return notes


def list_bias_notes(step: StepAnalysis) -> list[str]:
    notes = []
    if step.judged_by_own_family and (step.effect.changed or step.tally.judged):
        notes.append(_("The judge is of the same model family as the writer, and may favour its style."))
        if step.other_judge:
            notes.append(_("To check, judge it with %(judge)s.") % {"judge": step.other_judge})
    if step.effect.tracks_length:
        notes.append(
            _("The gain tracks the change in length: check that the judge is not just rewarding that.")
        )
    return notes


def describe_cost(cost: Cost) -> str:
    values = {"usd": format_dollars(cost.usd), "calls": cost.calls, "reused": cost.reused}
    return _("Cost %(usd)s: %(calls)d calls, %(reused)d answers reused.") % values


def list_gate_failures(analysis: RunAnalysis) -> list[str]:
    """Return the reasons why the CI gate fails: a degraded step, an alert, or nothing compared."""
    is_compared = any(step.is_compared for step in analysis.steps) or analysis.reference
    failures = [] if is_compared or not analysis.final else [str(NOTHING_COMPARED)]
    for step in analysis.rows:
        reasons = [get_verdict_label(step)] if step.verdict is Verdict.DEGRADED else []
        reasons += [format_alert_count(step.alerts)] if step.alerts else []
        if reasons:
            failures.append(
                remove_control_characters(f"{step.version.label} {step.version.title}: {', '.join(reasons)}")
            )
    return failures
