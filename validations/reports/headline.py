"""The first sentences of a report. Harm comes first, and no step is said to help without its alerts."""

from collections.abc import Sequence

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from validations.analysis.results import RunAnalysis
from validations.analysis.steps import StepAnalysis
from validations.domain.edits.alerts import JUDGE_REASON
from validations.domain.edits.verdicts import Verdict
from validations.models import Reason, Status
from validations.rendering.numbers import format_names, format_number
from validations.reports.alerts import describe_alert
from validations.reports.messages import NOTHING_COMPARED, describe_survival, format_alert_count

MIN_INFORMATIVE_EDITS = 10  # with fewer edits, the absence of a verdict is uninformative
MAX_QUOTED_ALERT_LENGTH = 200


def build_headline(analysis: RunAnalysis) -> str:
    validation = analysis.validation
    if not validation.judge:
        return _("This output was imported, and has not been judged.")
    if not analysis.final or any(step.pending for step in analysis.rows) or _has_no_judgments(analysis):
        return _("The run is under way.") if validation.is_active else _describe_incomplete_run(analysis)
    has_nothing_to_judge = not (analysis.rows or analysis.samples or analysis.reference)
    if has_nothing_to_judge and validation.status == Status.COMPLETED and analysis.rubrics:
        return str(Reason.NOTHING_TO_JUDGE.label)
    ranked = sorted(analysis.rows, key=_compute_rank_key)
    degraded_steps = [step for step in ranked if step.verdict is Verdict.DEGRADED][:1]
    improved_steps = [step for step in ranked if step.verdict is Verdict.IMPROVED][-1:]
    others = [step for step in ranked if step not in (*degraded_steps, *improved_steps)]
    survivals = [
        describe_survival(analysis, step)
        for step in ranked
        if analysis.surviving_alerts.get(step.version.position)
    ]
    sentences = [
        *map(_describe_degraded_step, degraded_steps),
        *_describe_harmful_steps(others, is_lead=not degraded_steps),
        *map(_describe_improved_step, improved_steps),
    ]
    sentences += list(filter(None, survivals))[:1]
    return " ".join(
        [
            *(sentences or [_describe_inconclusive_run(analysis)]),
            *_describe_final_agreement(analysis),
            *_describe_unsupported_language(analysis),
        ]
    )


def _describe_final_agreement(analysis: RunAnalysis) -> list[str]:
    if not (score := analysis.final_reference):
        return []
    return [
        _("The final version’s agreement with the reference is %(f1)s.") % {"f1": format_number(score.f1, 2)}
    ]


def _describe_unsupported_language(analysis: RunAnalysis) -> list[str]:
    languages = map(analysis.validation.get_version_language, analysis.versions)
    reasons = [*map(analysis.judge.get_language_error, languages), *(step.refusal for step in analysis.rows)]
    return list(filter(None, reasons))[:1]


def _has_no_judgments(analysis: RunAnalysis) -> bool:
    return bool(analysis.expected or analysis.edits_due) and not (analysis.scored or analysis.edits_read)


def _describe_incomplete_run(analysis: RunAnalysis) -> str:
    return " ".join([*_describe_harmful_steps(analysis.rows, is_lead=True), _("The run has no full result.")])


def _compute_rank_key(step: StepAnalysis) -> tuple[float, float, int, float]:
    agreement = step.reference.delta if step.reference and step.reference.verdict else None
    return (
        agreement or 0,
        step.tally.better - step.tally.worse,
        -len(step.alerts),
        step.effect.difference.delta or 0,
    )


def _describe_degraded_step(step: StepAnalysis) -> str:
    if step.reference and step.reference.verdict is Verdict.DEGRADED:
        sentence = _("“%(step)s” hurt the most: it broke %(fields)s.")
        return sentence % {"step": step.version.title, "fields": format_names(step.reference.broken)}
    if step.refusal or step.is_draft or step.tally.worse <= step.tally.better:
        sentence = _("“%(step)s” hurt the most: it raised %(alerts)s.")
        return sentence % {"step": step.version.title, "alerts": format_alert_count(step.alerts)}
    sentence = _("“%(step)s” hurt the most: %(worse)d of its %(judged)d edits read are worse.")
    alerts = [_("It raised %(alerts)s.") % {"alerts": format_alert_count(step.alerts)}] if step.alerts else []
    return " ".join([sentence % _build_message_values(step), *alerts])


def _describe_improved_step(step: StepAnalysis) -> str:
    if step.reference and step.reference.verdict is Verdict.IMPROVED:
        sentence = _("“%(step)s” helped the most: it got %(mended)s right.")
    else:
        sentence = _("“%(step)s” helped the most: %(better)d of its %(judged)d edits read are better.")
    if not step.alerts:
        return sentence % _build_message_values(step)
    return " ".join([_describe_raised_alerts(step), sentence % _build_message_values(step)])


def _build_message_values(step: StepAnalysis) -> dict[str, object]:
    return {
        "step": step.version.title,
        "mended": format_names(step.reference.mended) if step.reference else "",
        "judged": step.tally.judged,
        "better": step.tally.better,
        "worse": step.tally.worse,
    }


def _describe_harmful_steps(steps: Sequence[StepAnalysis], *, is_lead: bool) -> list[str]:
    """Return sentences that name the harmful `steps`. If `is_lead`, they open the headline and detail the first."""
    harmful = [step for step in steps if step.alerts or step.verdict is Verdict.DEGRADED]
    sentences = []
    if is_lead and harmful:
        first = harmful.pop(0)
        sentences += (
            [_describe_raised_alerts(first), *_quote_first_alert(first)]
            if first.alerts
            else [_describe_degraded_step(first)]
        )
    if harmful:
        names = [_("“%(name)s”") % {"name": step.version.title} for step in harmful]
        message = ngettext(
            "Check %(steps)s too: it did harm.", "Check %(steps)s too: they did harm.", len(names)
        )
        sentences.append(message % {"steps": format_names(names)})
    return sentences


def _describe_raised_alerts(step: StepAnalysis) -> str:
    return _("“%(step)s” raised %(alerts)s.") % {
        "step": step.version.title,
        "alerts": format_alert_count(step.alerts),
    }


def _quote_first_alert(step: StepAnalysis) -> list[str]:
    """Quote an alert of `step`, but never the judge's text, which could reveal a prompt or a personality to a
    client.
    """
    quotable = [alert for alert in step.alerts if alert.reason != JUDGE_REASON]
    return [Truncator(describe_alert(alert)).chars(MAX_QUOTED_ALERT_LENGTH) for alert in quotable[:1]]


def _describe_inconclusive_run(analysis: RunAnalysis) -> str:
    if len(analysis.versions) == 1 and not analysis.steps:
        return _("There is one version, so there is no step to compare.")
    if analysis.rows and not any(step.is_compared for step in analysis.rows):
        return str(NOTHING_COMPARED)
    changed_steps = [step for step in analysis.rows if step.changed and not step.is_draft]
    if not changed_steps:
        is_drafted = any(step.changed for step in analysis.rows)
        return _("No alert.") if is_drafted else _("No step changed the content.")
    if any(step.unreadable for step in changed_steps):
        return _("No harm was seen, but some edits could not be read. Resume the run to read them.")
    if any(step.refusal for step in changed_steps):
        return _("No alert.")
    undecided = [step for step in changed_steps if step.edits and not step.negligible]
    if not undecided:
        return _("No step made a noticeable difference, and none raised an alert.")
    if any(step.abstentions and step.evidence.is_mostly_undecided for step in undecided):
        return _("No alert. Form alone cannot tell whether the edits helped: an LLM judge is needed.")
    if all(step.evidence.judged < MIN_INFORMATIVE_EDITS for step in undecided):
        return _(
            "No alert, and too few edits to tell whether a step helped or hurt. "
            "Read them, or run a study over several pages."
        )
    return _("No alert, and no step clearly helped or hurt. A study over several pages can settle it.")
