"""A study's CI gate, which fails on harm or, with a baseline, on more harm than in the baseline."""

from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import ConfigDict, Field

from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.pooled import MIN_PROJECTS
from evaluations.studies.steps import StudyStep
from validations.domain.edits.verdicts import MIN_NET_SHARE, Verdict, compute_significance_level
from validations.domain.errors import InputError
from validations.domain.roles import Role
from validations.domain.statistics.sign_flip import SignFlipTest
from validations.intake.model_validation import validate_model
from validations.intake.specs import Spec
from validations.rendering.numbers import format_names
from validations.rendering.terminal import remove_control_characters
from validations.reports.messages import NOTHING_COMPARED


class BaselineSpec(Spec):
    """A base model that ignores the keys of a study's JSON that the gate does not read."""

    model_config = ConfigDict(extra="ignore", populate_by_name=True)


class BaselineProjectResult(BaselineSpec):
    effect: float = Field(ge=-1, le=1)
    alerts: int = 0
    sure_alerts: int = Field(0, alias="sureAlerts")
    errors: float = Field(default_factory=lambda fields: fields["alerts"])


class BaselineStep(BaselineSpec):
    name: str
    role: Role | None = None
    verdict: Verdict | None = None  # a context or auxiliary step has none
    by_project: dict[str, BaselineProjectResult] = Field({}, alias="byProject")


class Baseline(BaselineSpec):
    """The earlier study that the gate compares with. If `steps` is empty, any harm fails the gate."""

    judge: str = ""
    criteria: tuple[str, ...] = Field((), alias="editsDecidedOn", exclude=True)
    steps: list[BaselineStep] = []


def build_baseline_gate(report_json: Any, name: str, *, judge: str, criteria: tuple[str, ...]) -> str:
    """Return the `Job.gate` value for the baseline `report_json`. It is stored so that a resumed study uses it too."""
    if not (isinstance(report_json, dict) and "runs" in report_json and report_json.get("steps")):
        message = _("%(name)s is not the report of a finished study. Write one with --json.")
        raise InputError(message % {"name": name})
    baseline = validate_model(Baseline, report_json, name)
    if baseline.judge not in ("", judge):
        message = _(
            "%(name)s was judged by %(theirs)s, so it is no baseline for %(ours)s. Use the same judge."
        )
        raise InputError(message % {"name": name, "theirs": baseline.judge, "ours": judge})
    if baseline.criteria != criteria:
        message = _("%(name)s was judged on other criteria, so it is no baseline. Choose the same ones.")
        raise InputError(message % {"name": name})
    return baseline.model_dump_json()


def build_default_gate() -> str:
    return Baseline().model_dump_json()


def list_gate_failures(analysis: StudyAnalysis) -> list[str] | None:
    """Return a message for each step that fails the gate, or None if the study has no gate."""
    if not analysis.study.gate:
        return None
    baseline_steps = {step.name: step for step in Baseline.model_validate_json(analysis.study.gate).steps}
    if not analysis.study.is_concluded:
        return []
    failures = [] if analysis.judged_steps else [str(NOTHING_COMPARED)]
    for step in analysis.steps:
        baseline_step = baseline_steps.get(step.name)
        checks = (
            (_describe_harm, _describe_sure_alerts)
            if step in analysis.judged_steps
            else (_describe_lost_comparison,)
        )
        if failure_reasons := [message for check in checks if (message := check(step, baseline_step))]:
            failures.append(
                remove_control_characters(
                    _("“%(step)s”: %(faults)s.") % {"step": step.name, "faults": "; ".join(failure_reasons)}
                )
            )
    return failures


def _describe_lost_comparison(_step: StudyStep, baseline_step: BaselineStep | None) -> str:
    """A rewrite that returns only a status on every run is inferred to be auxiliary. Only a baseline shows that."""
    if not (baseline_step and baseline_step.role is Role.REWRITE and baseline_step.by_project):
        return ""
    return _("it was a rewrite in the baseline, and its output is now compared with nothing")


def _describe_harm(step: StudyStep, baseline_step: BaselineStep | None) -> str:
    if not step.pooled.has_enough_projects:
        regressed_projects = [
            slug for slug in step.degraded_projects if _has_regressed_on_project(step, baseline_step, slug)
        ]
        return (
            _("degraded on %(projects)s") % {"projects": format_names(regressed_projects)}
            if regressed_projects
            else ""
        )
    if step.verdict is not Verdict.DEGRADED:
        return ""
    if baseline_step and all(_is_no_worse_on_project(step, baseline_step, slug) for slug in step.by_project):
        return ""  # removing another step shrinks the correction, which can make equal results significant
    if not baseline_step or baseline_step.verdict is not Verdict.DEGRADED:
        return _("degraded")
    return _("more degraded than in the baseline") if _is_worse_than(step, baseline_step) else ""


def _is_worse_than(step: StudyStep, baseline_step: BaselineStep) -> bool:
    """Test whether the effect fell, or the errors grew, since a baseline in which `step` was already degraded."""
    common_projects = sorted(step.by_project.keys() & baseline_step.by_project.keys())
    level = compute_significance_level(step.step_count)
    if len(common_projects) >= MIN_PROJECTS:
        results = [(baseline_step.by_project[slug], step.by_project[slug]) for slug in common_projects]
        effect_test = SignFlipTest(
            [baseline_result.effect - round(result.net, 4) for baseline_result, result in results]
        )
        error_test = SignFlipTest(
            [round(result.tally.alerted, 4) - baseline_result.errors for baseline_result, result in results]
        )
        return min(effect_test.compute_p_value(1), error_test.compute_p_value(1)) <= level
    if not (baseline_results := list(baseline_step.by_project.values())):
        return False
    # On other projects, the null hypothesis is the baseline's mean, with a margin for its own sampling error.
    effect, errors = (
        fmean(baseline_result.effect for baseline_result in baseline_results),
        fmean(baseline_result.errors for baseline_result in baseline_results),
    )
    effect_test = SignFlipTest([effect - MIN_NET_SHARE - result.net for result in step.by_project.values()])
    error_test = SignFlipTest([result.tally.alerted - 2 * errors for result in step.by_project.values()])
    return min(effect_test.compute_p_value(1), error_test.compute_p_value(1)) <= level


def _is_no_worse_on_project(step: StudyStep, baseline_step: BaselineStep, slug: str) -> bool:
    if not (baseline_result := baseline_step.by_project.get(slug)):
        return False
    alerts = max(result.alerts for result in step.results_by_project[slug])
    return round(step.by_project[slug].net, 4) >= baseline_result.effect and alerts <= baseline_result.alerts


def _has_regressed_on_project(step: StudyStep, baseline_step: BaselineStep | None, slug: str) -> bool:
    baseline_result, result = (
        baseline_step.by_project.get(slug) if baseline_step else None,
        step.by_project[slug],
    )
    return (
        not baseline_result
        or result.net <= baseline_result.effect - MIN_NET_SHARE
        or round(result.tally.alerted, 4) > baseline_result.errors
    )


def _describe_sure_alerts(step: StudyStep, baseline_step: BaselineStep | None) -> str:
    if not (slugs := _find_newly_alerted_projects(step, baseline_step.by_project if baseline_step else {})):
        return ""
    message = ngettext(
        "sure alerts on %(n)d project (%(projects)s)",
        "sure alerts on %(n)d projects (%(projects)s)",
        len(slugs),
    )
    return message % {"n": len(slugs), "projects": format_names(slugs)}


def _find_newly_alerted_projects(
    step: StudyStep, baseline_results: dict[str, BaselineProjectResult]
) -> list[str]:
    """Return the projects with more sure alerts than in `baseline_results`.

    Projects absent from the baseline are returned only if their share with sure alerts exceeds the baseline's.
    """
    alert_counts = {
        slug: max(run.sure_alerts for run in step.results_by_project[slug])
        for slug in step.sure_alert_projects
    }
    increased_projects = [
        slug
        for slug, count in alert_counts.items()
        if slug in baseline_results and count > baseline_results[slug].sure_alerts
    ]
    new_projects = [slug for slug in alert_counts if slug not in baseline_results]
    share = sum(bool(result.sure_alerts) for result in baseline_results.values()) / max(
        1, len(baseline_results)
    )
    allowed_count = share * sum(slug not in baseline_results for slug in step.projects)
    return increased_projects + (new_projects if len(new_projects) > round(allowed_count) else [])
