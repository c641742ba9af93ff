"""Serializes a study to the JSON that `--json`, the API and the download share. The gate reads it as a baseline."""

from evaluations.models import Study
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.highlights import Highlight, Highlights, load_highlights
from evaluations.studies.reports import messages
from evaluations.studies.reports.alerts import StudyAlert, list_alerts
from evaluations.studies.steps import StudyStep
from validations.domain.roles import Role
from validations.reports.serializers import (
    JsonObject,
    round_optional,
    serialize_alert,
    serialize_cost,
    serialize_edit,
    serialize_status,
    serialize_tally,
)


def serialize_study_summary(study: Study) -> JsonObject:
    return {
        "uuid": str(study.uuid),
        "timestamp": study.created_at.isoformat(),
        "status": study.status,
        "workflow": study.workflow.name,
        "revision": study.workflow.revision,
        "judge": study.judge,
        "preset": study.preset,
        "flag": study.flag or None,
    }


def serialize_study(analysis: StudyAnalysis) -> JsonObject:
    """Return the study's JSON. `steps` is empty until it concludes, since interim verdicts inflate the error rate."""
    study = analysis.study
    data = (
        serialize_study_summary(study)
        | serialize_status(study)
        | {"headline": messages.build_headline(analysis)}
    )
    data["editsDecidedOn"] = list(analysis.any_run.pairwise_criterion_keys) if analysis.any_run else []
    data |= {"runs": analysis.runs, "projects": len(analysis.projects), "cost": serialize_cost(analysis.cost)}
    if not study.is_concluded:
        return data | {"steps": []}
    highlights = load_highlights(study)
    draft = next((step for step in analysis.steps if step.role is Role.DRAFT), None)
    return data | {
        "warnings": messages.list_warnings(analysis),
        "gaps": [
            {
                "project": gap.project.slug,
                "run": gap.validation and str(gap.validation.uuid),
                "reason": messages.describe_gap(gap),
            }
            for gap in analysis.gaps
        ],
        "draft": draft and {"name": draft.name, **_serialize_step_cost(draft)},
        "steps": [_serialize_step(analysis, step, highlights[step.position]) for step in analysis.steps],
        "alerts": list(map(serialize_study_alert, list_alerts(analysis))),
    }


def serialize_study_alert(entry: StudyAlert) -> JsonObject:
    origin = {"project": entry.project, "run": str(entry.run), "step": entry.step, "status": entry.status}
    return origin | serialize_alert(entry.alert) | {"survives": entry.survives}


def _serialize_step_cost(step: StudyStep) -> JsonObject:
    return {"usd": round_optional(step.usd, 6), "seconds": round_optional(step.seconds, 3)}


def _serialize_step(analysis: StudyAnalysis, step: StudyStep, highlights: Highlights) -> JsonObject:
    reversal = analysis.find_reversal(step)
    return {
        "name": step.name,
        "role": step.role,
        "verdict": step.verdict,
        "negligible": step.negligible,
        "recommendation": step.recommendation,
        "reason": messages.describe_step(analysis, step),
        **_serialize_effect(step),
        "iterations": [
            {
                "iteration": number,
                "verdict": iteration.verdict,
                "negligible": iteration.negligible,
                **_serialize_effect(iteration),
            }
            for number, iteration in enumerate(step.iterations, 1)
        ],
        **_serialize_step_cost(step),
        "reference": _serialize_reference(step),
        "undoes": reversal and reversal.step.name,
        "worst": list(map(_serialize_highlight, highlights.worst)),
        "best": list(map(_serialize_highlight, highlights.best)),
        "byProject": {slug: _serialize_project_result(step, slug) for slug in step.by_project},
    }


def _serialize_effect(step: StudyStep) -> JsonObject:
    pooled, tally = step.pooled, step.tally
    return {
        "effect": round_optional(pooled.effect.delta, 4)
        if pooled.has_enough_projects and step.role is Role.REWRITE
        else None,
        "low": round_optional(pooled.effect.low, 4) if step.role is Role.REWRITE else None,
        "high": round_optional(pooled.effect.high, 4) if step.role is Role.REWRITE else None,
        "coverage": len(step.projects),
        "changed": step.changed,
        "alerted": step.alerted,
        "repaired": step.repaired,
        "projects": {
            "helped": pooled.helped,
            "hurt": pooled.hurt,
            "alerted": pooled.alerted,
            "sure": pooled.sure,
            "repaired": pooled.repaired,
            "errorsSurvive": len(step.surviving_error_projects),
        },
        "edits": serialize_tally(tally, total=step.edits, abstentions=step.abstentions),
    }


def _serialize_reference(step: StudyStep) -> JsonObject | None:
    if not (pooled := step.reference):
        return None
    return {
        "f1": round_optional(pooled.f1, 4),
        "delta": round_optional(pooled.delta, 4),
        "projects": pooled.projects,
    }


def _serialize_highlight(highlight: Highlight) -> JsonObject:
    alerts = list(map(serialize_alert, highlight.judged.alerts))
    return {
        "project": highlight.project,
        "run": str(highlight.run),
        **serialize_edit(highlight.judged),
        "alerts": alerts,
    }


def _serialize_project_result(step: StudyStep, slug: str) -> JsonObject:
    result, runs = step.by_project[slug], step.results_by_project[slug]
    return {
        "effect": round_optional(result.net, 4),
        "alerts": max(run.alerts for run in runs),
        "sureAlerts": max(run.sure_alerts for run in runs),
        "errors": round_optional(result.tally.alerted, 4),
        "repairs": round_optional(result.tally.repaired, 4),
        "runs": sorted({str(row.run) for row in step.rows_by_project[slug]}),
    }
