"""A study's findings as sentences, for the page, the terminal, a comment and the PDF."""

from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext_lazy

from evaluations.models import Member
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.pooled import MIN_PROJECTS
from evaluations.studies.steps import Recommendation, StudyStep
from validations.domain.edits.alerts import AlertKind
from validations.domain.edits.verdicts import Verdict
from validations.domain.roles import Role
from validations.models import Reason, Status
from validations.models.run import ROLE_NAMES
from validations.rendering.numbers import format_dollars, format_names, format_number
from validations.reports.alerts import ALERT_NAMES
from validations.reports.messages import NOTHING_COMPARED, describe_unlogged_change

RECOMMENDATION_LABELS = {
    Recommendation.FIX: gettext_lazy("Fix it"),
    Recommendation.CHECK: gettext_lazy("Check it"),
    Recommendation.KEEP: pgettext_lazy("advice on a step", "Keep it"),
    Recommendation.DROP: gettext_lazy("No noticeable difference"),
    Recommendation.IDLE: gettext_lazy("Changes nothing"),
    Recommendation.MOVES: gettext_lazy("Only moves text"),
    Recommendation.UNSURE: gettext_lazy("Too early to say"),
    Recommendation.NEEDED: gettext_lazy("No error found"),
}
ROLE_DESCRIPTIONS = {
    Role.DRAFT: gettext_lazy("It writes the first version, which is checked against its input and context."),
    Role.CONTEXT: gettext_lazy("It provides source material for later steps, so it gets no verdict."),
    Role.AUXILIARY: gettext_lazy(
        "Its output is neither content nor source, so it gets no verdict. A variant without it tells its worth."
    ),
}
EFFECT_EXPLANATION = gettext_lazy(
    "A step’s effect is the share of its edits that are better, less the share that are worse, averaged over "
    "the projects that it edited. Its interval is at 95 percent or more, corrected for the number of steps. "
    "Errors are tested apart: a step can read better and still need fixing."
)
MIN_REPORTED_SECONDS = 0.5  # a shorter duration is not reported as a saving


def get_recommendation_label(step: StudyStep) -> str:
    """Return the recommendation, or the role of a step that gets none."""
    if step.recommendation is None or (step.recommendation is Recommendation.NEEDED and not step.by_project):
        return str(ROLE_NAMES[step.role])
    if step.recommendation is Recommendation.KEEP and (
        step.sure_alert_projects or step.pooled.error_project_count
    ):
        return _("Keep it, but check its alerts")
    if step.recommendation is Recommendation.UNSURE and _needs_llm(step):
        return _("Needs an LLM judge")
    return str(RECOMMENDATION_LABELS[step.recommendation])


def _needs_llm(step: StudyStep) -> bool:
    return (
        not step.is_indispensable
        and step.tally.is_mostly_undecided
        and bool(step.abstentions or step.unsupported_language_projects)
    )


def build_headline(analysis: StudyAnalysis) -> str:
    if not analysis.study.is_concluded:
        return _("The study is under way.") if analysis.study.is_active else _("The study has no result yet.")
    if not analysis.judged_steps:
        return str(NOTHING_COMPARED)
    names = {
        recommendation: [step.name for step in analysis.steps if step.recommendation is recommendation]
        for recommendation in Recommendation
    }
    sentences = [
        _summarize_recommendation(recommendation, steps) for recommendation, steps in names.items() if steps
    ]
    undecided = [
        step
        for step in analysis.judged_steps
        if _needs_llm(step) and step.recommendation is not Recommendation.FIX
    ]
    if any(step.unsupported_language_projects for step in undecided):
        sentences.append(_("The judge does not read this language, so only the free checks ran."))
    elif undecided:
        sentence = _("Form alone cannot tell whether %(steps)s helped: an LLM judge is needed.")
        sentences.append(sentence % {"steps": _join_quoted_names([step.name for step in undecided])})
    if not analysis.has_enough_projects:
        message = _("A verdict needs %(least)d projects, and this study has %(count)d.")
        sentences.append(message % {"least": MIN_PROJECTS, "count": len(analysis.projects)})
    return " ".join(filter(None, sentences)) or _("No step clearly helped or hurt, and none raised an alert.")


def _summarize_recommendation(recommendation: Recommendation, names: Sequence[str]) -> str:
    count = len(names)
    sentences = {
        Recommendation.FIX: _("Fix %(steps)s."),
        Recommendation.CHECK: _("Check %(steps)s."),
        Recommendation.KEEP: _("Keep %(steps)s."),
        Recommendation.DROP: ngettext(
            "%(steps)s makes no noticeable difference.", "%(steps)s make no noticeable difference.", count
        ),
        Recommendation.IDLE: ngettext("%(steps)s changes nothing.", "%(steps)s change nothing.", count),
    }
    return (
        sentences[recommendation] % {"steps": _join_quoted_names(names)}
        if recommendation in sentences
        else ""
    )


def _join_quoted_names(names: Sequence[str]) -> str:
    *first, last = (_("“%(name)s”") % {"name": name} for name in names)
    return _("%(first)s and %(last)s") % {"first": ", ".join(first), "last": last} if first else last


def describe_step(analysis: StudyAnalysis, step: StudyStep, *, with_cost: bool = True) -> str:
    """Return the reasons for the recommendation of `step`."""
    is_removable = step.recommendation in (Recommendation.DROP, Recommendation.IDLE)
    sentences = [
        _describe_effect(step),
        _explain_recommendation(step),
        _describe_alerts(step),
        _describe_errors(step),
        _describe_localized_harm(step),
        _describe_coverage(analysis, step),
        _describe_loop(step),
        _describe_reversal(analysis, step),
        _describe_saving(step) if is_removable and with_cost else "",
    ]
    return " ".join(filter(None, sentences))


def _describe_effect(step: StudyStep) -> str:
    pooled = step.pooled
    counts = {
        "projects": _format_project_count(len(step.by_project)),
        "helped": pooled.helped,
        "hurt": pooled.hurt,
    }
    if summary := _describe_without_preference(step):
        return summary
    if pooled.hurt and pooled.helped:
        sentence = _("Out of %(projects)s, it made %(hurt)d worse and %(helped)d better.")
    elif pooled.hurt:
        sentence = _("Out of %(projects)s, it made %(hurt)d worse and none better.")
    elif pooled.helped:
        sentence = _("Out of %(projects)s, it made %(helped)d better and none worse.")
    else:
        sentence = _("Most of its edits are neither better nor worse.")
    if (
        pooled.has_enough_projects
        and not _needs_llm(step)
        and (
            step.recommendation is Recommendation.UNSURE
            or (step.recommendation is Recommendation.CHECK and pooled.is_nominally_worse)
        )
    ):
        return " ".join([sentence % counts, _("More projects may settle it.")])
    return sentence % counts


def _describe_without_preference(step: StudyStep) -> str:
    """Return what a step did, if that is not told by counting the projects that it helped and hurt."""
    if step.role in ROLE_DESCRIPTIONS and (step.role is not Role.DRAFT or step.by_project):
        return str(ROLE_DESCRIPTIONS[step.role])
    if step.role is Role.DRAFT:
        return _("It writes the first version, and has no input or context to be checked against.")
    if not step.by_project:
        return _("Its output, or the one before it, could not be read, so it was compared with nothing.")
    if step.recommendation is Recommendation.IDLE:
        return _("It left every project as it was.")
    if not step.edits:
        return _("It reworded nothing, and the order of a page is not judged.")
    if step.recommendation is Recommendation.DROP:
        return _("Its edits leave the text neither better nor worse.")
    if not (step.pooled.hurt or step.pooled.helped) and step.tally.is_mostly_undecided:
        return _("The judge could not decide on its edits.")
    return ""


def _explain_recommendation(step: StudyStep) -> str:
    """Return the reason for a recommendation that the effect and its interval do not show."""
    pooled = step.pooled
    if pooled.has_significant_errors and (pooled.direction >= 0 or step.role is Role.DRAFT):
        if (pooled.effect.delta or 0) > 0:
            return _(
                "It reads better, but it brings more errors than false alarms explain, and more than it repairs."
            )
        return _("It brings more errors than false alarms explain, and more than it repairs.")
    if step.recommendation is Recommendation.CHECK and pooled.direction > 0:
        return _("It reads better, but it may bring errors.")
    if step.abstentions and step.recommendation is not Recommendation.DROP:
        sentence = _(
            "The local judge abstained on %(count)d of its %(total)d edits, which only an LLM judge can read."
        )
        return sentence % {"count": step.abstentions, "total": step.edits}
    if pooled.effect.direction and not pooled.direction:
        return _("Its effect is real, and too small for a verdict.")
    return ""


def _describe_errors(step: StudyStep) -> str:
    tally, surviving = step.tally, len(step.surviving_error_projects)
    sentences = []
    if tally.repaired:
        sentence = _("Errors: %(repaired)d repaired, %(brought)d brought.")
        sentences.append(sentence % {"repaired": tally.repaired, "brought": tally.alerted})
    if surviving:
        sentence = _("Its errors are still in the final version of %(projects)s.")
        sentences.append(sentence % {"projects": _format_project_count(surviving)})
    elif tally.alerted:
        sentences.append(_("None of its errors reaches the final version."))
    return " ".join(sentences)


def _describe_coverage(analysis: StudyAnalysis, step: StudyStep) -> str:
    counts = {
        "count": len(step.projects),
        "projects": _format_project_count(len(analysis.projects)),
        "least": MIN_PROJECTS,
    }
    sentences = (
        [_("It ran on %(count)d of %(projects)s.")] if len(step.projects) < len(analysis.projects) else []
    )
    if step.by_project and analysis.has_enough_projects and not step.pooled.has_enough_projects:
        sentences.append(_("A verdict needs %(least)d."))
    return " ".join(sentence % counts for sentence in sentences)


def _describe_loop(step: StudyStep) -> str:
    """Return the first iteration that is shown to be harmful or negligible, as advice on where to stop the loop."""
    for number, iteration in enumerate(step.iterations[1:], 2):
        if iteration.verdict is Verdict.DEGRADED:
            return _("Iteration %(number)d makes the text worse: stop the loop before it.") % {
                "number": number
            }
        if iteration.negligible or (
            iteration.verdict is Verdict.UNCHANGED and iteration.pooled.has_enough_projects
        ):
            return _("Iteration %(number)d adds nothing noticeable: the loop can stop before it.") % {
                "number": number
            }
    return ""


def _describe_alerts(step: StudyStep) -> str:
    if not (count := len(step.alerted_projects)):
        return ""
    kinds = ", ".join(str(ALERT_NAMES[AlertKind(kind)]).lower() for kind in step.alert_kinds)
    sentence = ngettext(
        "It raised alerts on %(n)d project (%(kinds)s).",
        "It raised alerts on %(n)d projects (%(kinds)s).",
        count,
    )
    return sentence % {"n": count, "kinds": kinds}


def _describe_localized_harm(step: StudyStep) -> str:
    if step.recommendation is not Recommendation.FIX:
        count = step.pooled.clearly_hurt if step.pooled.has_harmed_subset else len(step.degraded_projects)
        sentence = _("On %(projects)s the harm is clear, whatever the average says.")
        return sentence % {"projects": _format_project_count(count)} if count else ""
    harmed = sum(result.hurt or result.alerted > 0 for result in step.by_project.values())
    if 2 * harmed < len(step.by_project):
        return _("The harm falls on a minority of projects, so an average understates it.")
    return ""


def _describe_reversal(analysis: StudyAnalysis, step: StudyStep) -> str:
    if not (reversal := analysis.find_reversal(step)):
        return ""
    sentence = _("It undoes “%(step)s”, taking back %(edits)d of that step’s %(all)d edits.")
    return sentence % {"step": reversal.step.name, "edits": reversal.edits, "all": reversal.step.edits}


def _describe_saving(step: StudyStep) -> str:
    if not (price := format_step_cost(step)):
        return ""
    return _("Dropping it would save %(price)s a run.") % {"price": price}


def format_step_cost(step: StudyStep) -> str:
    """Return a text such as "$0.02 and 4.2 s". Omit a cost or duration that is unknown or negligible."""
    parts = [format_dollars(step.usd)] if step.usd else []
    if step.seconds and step.seconds >= MIN_REPORTED_SECONDS:
        parts.append(format_seconds(step.seconds))
    return (
        _("%(first)s and %(last)s") % {"first": parts[0], "last": parts[1]} if parts[1:] else "".join(parts)
    )


def format_seconds(value: float) -> str:
    return _("%(seconds)s s") % {"seconds": format_number(value)}


def _format_project_count(count: int) -> str:
    return ngettext("%(n)d project", "%(n)d projects", count) % {"n": count}


def describe_scope(analysis: StudyAnalysis) -> str:
    projects, runs = len(analysis.projects), analysis.runs
    text = _format_project_count(projects)
    if runs > projects:
        return _("%(runs)d runs of %(projects)s, each project counted once") % {
            "runs": runs,
            "projects": text,
        }
    return text


def list_warnings(analysis: StudyAnalysis) -> list[str]:
    """Return the warnings that qualify the study's results."""
    warning_lines = []
    if count := len(analysis.gaps):
        gaps = ngettext(
            "%(n)d run has no full result, and is left out for every step: %(projects)s.",
            "%(n)d runs have no full result, and are left out for every step: %(projects)s.",
            count,
        )
        warning_lines.append(
            gaps % {"n": count, "projects": format_names([gap.project.slug for gap in analysis.gaps])}
        )
    if count := sum(step.unread for step in analysis.steps):
        warning_lines.append(
            ngettext("%(n)d edit could not be read.", "%(n)d edits could not be read.", count) % {"n": count}
        )
    if unjudged := sorted({slug for step in analysis.steps for slug in step.unsupported_language_projects}):
        note = _(
            "The judge does not read the language of these projects, so only the free checks ran: %(projects)s."
        )
        warning_lines.append(note % {"projects": format_names(unjudged)})
    for (earlier, later), slugs in sorted(analysis.unlogged_changes.items()):
        warning_lines.append(f"{describe_unlogged_change(earlier, later)} ({format_names(sorted(slugs))})")
    if same_family_steps := [step.name for step in analysis.steps if step.judged_by_own_family]:
        bias = _(
            "The judge is of the same model family as the writer of %(steps)s, and may favour its style."
        )
        warning_lines.append(bias % {"steps": _join_quoted_names(same_family_steps)})
    return warning_lines


def describe_gap(gap: Member) -> str:
    if not (run := gap.validation):
        return _("It was recorded without its last steps.")
    if run.status == Status.COMPLETED:
        return _("It has ended since. Resume the study to count it.")
    return f"{Reason(run.reason).label} {run.detail}".strip() if run.reason else run.get_status_display()
