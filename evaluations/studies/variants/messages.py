"""Localised descriptions of a variant and its results."""

from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext

from evaluations.models import Trial, Variant
from evaluations.studies.pooled import MIN_PROJECTS
from evaluations.studies.reports.messages import format_seconds
from evaluations.studies.reports.tables import format_effect, format_signed_percent
from evaluations.studies.variants.analysis import NEGLIGIBLE, VariantAnalysis
from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.verdict import VariantStatistics
from validations.domain.edits.verdicts import Verdict
from validations.models import Reason, Status
from validations.rendering.document import Table
from validations.rendering.numbers import NO_VALUE, format_dollars, format_names, format_signed

MIN_REPORTED_SECONDS = 1  # a shorter duration is dominated by machine noise
OUTCOME_NAMES = {
    Verdict.IMPROVED: gettext_lazy("Proven better"),
    Verdict.DEGRADED: gettext_lazy("Proven worse"),
    Verdict.UNCHANGED: gettext_lazy("Same result"),
    Verdict.UNCLEAR: gettext_lazy("Not proven"),
    NEGLIGIBLE: gettext_lazy("No noticeable difference"),
}


def format_variant_title(variant: Variant) -> str:
    if variant.rival:
        names = {"rival": variant.rival, "study": variant.baseline}
        if variant.rival.workflow_id == variant.baseline.workflow_id:
            return _("Another study of “%(study)s”") % names
        return _("“%(rival)s” in place of “%(study)s”") % names
    change = VariantChange.model_validate(variant.change)
    titles = {
        "skip": _("Without “%(step)s”"),
        "prompt": _("“%(step)s” with another prompt"),
        "model": _("“%(step)s” with %(model)s"),
        "after": _("“%(step)s” after “%(after)s”"),
        "before": _("“%(step)s” before “%(before)s”"),
        "suggest": _("“%(step)s” with a suggested prompt"),
    }
    return titles[change.kinds[-1]] % dict(change)


def build_headline(analysis: VariantAnalysis) -> str:
    if not analysis.variant.is_concluded:
        return (
            _("No result yet.") if analysis.variant.is_unfinished else _("It stopped before it had a result.")
        )
    statistics = analysis.statistics
    counts = {
        "helped": statistics.pooled.helped,
        "hurt": statistics.pooled.hurt,
        "all": len(statistics.projects),
    }
    breakdown = _("Projects: %(helped)d better and %(hurt)d worse, out of %(all)d.") % counts
    if statistics.damaged or statistics.repaired:
        errors = _("Projects with more errors: %(damaged)d. With fewer: %(repaired)d.")
        breakdown += " " + errors % {"damaged": statistics.damaged, "repaired": statistics.repaired}
    return (
        _describe_verdict(analysis)
        if statistics.verdict is Verdict.UNCHANGED
        else f"{_describe_verdict(analysis)} {breakdown}"
    )


def _describe_verdict(analysis: VariantAnalysis) -> str:
    statistics = analysis.statistics
    if statistics.verdict is Verdict.UNCHANGED:
        return _("The final versions are identical on every project.")
    if not statistics.has_enough_projects:
        return _("With fewer than %(least)d projects, there is no verdict.") % {"least": MIN_PROJECTS}
    if statistics.verdict is Verdict.IMPROVED and statistics.pooled.has_harmed_subset:
        return _("The variant is better on average, but clearly worse on some projects. Check them.")
    if statistics.verdict is Verdict.IMPROVED:
        return _("The variant is better, by more than chance would explain.")
    if statistics.pooled.direction < 0:
        return _("The variant is worse, by more than chance would explain.")
    if statistics.verdict is Verdict.DEGRADED:
        return _("The variant is worse, however it reads: it brings errors on more projects.")
    if statistics.pooled.direction > 0:
        return _("The variant reads better, but it adds errors. Check its alerts.")
    return _describe_unclear_result(statistics)


def _describe_unclear_result(statistics: VariantStatistics) -> str:
    if statistics.newly_alerted > statistics.no_longer_alerted or statistics.adds_errors:
        return _("The variant is not proven worse, but it has alerts on more projects. Check them.")
    if statistics.pooled.has_harmed_subset and statistics.pooled.helped:
        return _("The variant helps some projects and clearly damages others. Check its worst projects.")
    if statistics.pooled.has_harmed_subset or statistics.pooled.is_nominally_worse:
        return _("The variant is not proven worse, but there are signs of harm. Check its worst projects.")
    if statistics.pooled.tally.is_mostly_undecided:
        return _("The judge could not decide on most differences: an LLM judge is needed.")
    if statistics.negligible:
        return _("The variant makes no noticeable difference.")
    return _("These projects do not show which is better.")


def describe_held_out_projects(variant: Variant) -> str:
    if not variant.written_from:
        return ""
    note = _("It is not measured on the projects that its prompt is suggested from: %(projects)s.")
    return note % {"projects": format_names(variant.written_from)}


def describe_try_number(number: int) -> str:
    if number < 2:
        return ""
    note = _(
        "This is try number %(number)d on these runs. "
        "Each new try needs stronger evidence, so that none wins by luck."
    )
    return note % {"number": number}


def list_warnings(analysis: VariantAnalysis) -> list[str]:
    results, warning_lines = analysis.results, []
    slugs_by_message = {
        _("No result on these projects, which are left out on both sides: %(projects)s."): [
            gap.project.slug for gap in analysis.gaps
        ],
        _(
            "Not compared, since a study has no finished run of them: %(projects)s."
        ): analysis.unpaired_projects,
        _("The judge cannot read these projects, so only the free checks apply: %(projects)s."): [
            result.project for result in results if not result.figures.read
        ],
        _("The two sides did not start from the same first version on: %(projects)s."): [
            result.project
            for result in results
            if analysis.variant.rival_id and not result.figures.same_start
        ],
    }
    warning_lines += [
        line % {"projects": format_names(slugs)} for line, slugs in slugs_by_message.items() if slugs
    ]
    if count := sum(result.figures.says_less for result in results):
        line = ngettext(
            "In %(count)d place, the judge preferred a text that leaves information out. It counts as a tie.",
            "In %(count)d places, the judge preferred a text that leaves information out. They count as ties.",
            count,
        )
        warning_lines.append(line % {"count": count})
    if _has_family_bias(analysis):
        warning_lines.append(
            _("The judge is of the same family as one of these two models, and may favour its style.")
        )
    return warning_lines


def _has_family_bias(analysis: VariantAnalysis) -> bool:
    return (
        len(
            {
                analysis.judge.has_self_preference_risk(step.effective_model)
                for step in analysis.rewritten_step or ()
            }
        )
        > 1
    )


def format_variant_effect(analysis: VariantAnalysis) -> str:
    return format_effect(analysis.statistics.pooled)


def build_metrics_table(analysis: VariantAnalysis) -> Table:
    """Return the alerts, cost and duration of the study and the variant. Omit a cost or duration that is unknown or
    nil.
    """
    alerted, usd, duration = analysis.alerted, analysis.usd, analysis.seconds
    rows: list[Sequence[str]] = [
        (_("Projects alerted"), *map(str, alerted), format_signed(alerted.change, 0))
    ]
    if usd and any(usd):
        rows.append(
            (_("Cost a run"), *map(format_dollars, usd), _format_relative_change(usd.study, usd.change))
        )
    if duration and max(duration) >= MIN_REPORTED_SECONDS:
        rows.append(
            (
                _("Duration"),
                *map(format_seconds, duration),
                _format_relative_change(duration.study, duration.change),
            )
        )
    return Table([_("Measure"), _("Study"), _("Variant"), pgettext("difference", "Change")], rows, "lrrr")


def _format_relative_change(start: float, change: float) -> str:
    return format_signed_percent(change / start) if start else NO_VALUE


def describe_gap(gap: Trial) -> str:
    run = gap.challenger
    if not run:
        return _("It was not replayed.")
    if run.status in (Status.COMPLETED, Status.PARTIAL):
        return _("The judge has not read its differences.")
    return f"{Reason(run.reason).label} {run.detail}".strip() if run.reason else run.get_status_display()
