"""Serializes a run's report to the JSON that `--json`, the API and the download share."""

from typing import Any

from validations.analysis.cell_scores import CellScore
from validations.analysis.results import RunAnalysis
from validations.analysis.scores import MeanScore
from validations.analysis.steps import StepAnalysis
from validations.billing.cost import Cost
from validations.domain.content.tags import Kind
from validations.domain.edits.alerts import Alert
from validations.domain.edits.judged_edits import JudgedEdit
from validations.domain.edits.reference import ReferenceScore
from validations.domain.edits.verdicts import Tally
from validations.domain.statistics.comparison import Difference
from validations.jobs.completion import compute_progress
from validations.jobs.control import explain_status
from validations.models import Job, Sample
from validations.reports.alerts import describe_alert
from validations.reports.headline import build_headline
from validations.reports.messages import FIELD_OUTCOME_LABELS, list_bias_notes, list_warnings

JsonObject = dict[str, Any]

SAMPLE_GROUPS: dict[str, str] = {Kind.TITLE: "titles", Kind.CONTENT: "paragraphs", Kind.FAQ: "faqs"}


def round_optional(value: float | None, decimals: int = 2) -> float | None:
    return None if value is None else round(value, decimals) + 0.0


def serialize_status(job: Job) -> JsonObject:
    progress = compute_progress(job)
    return {
        "status": job.status,
        "phase": job.phase,
        "done": progress.done,
        "total": progress.total,
        "percent": progress.percent,
        "message": explain_status(job),
        "flag": job.flag or None,
    }


def serialize_cost(cost: Cost) -> JsonObject:
    return {
        "usd": round_optional(cost.usd, 6),
        "calls": cost.calls,
        "reused": cost.reused,
        "inputTokens": cost.input_tokens,
        "outputTokens": cost.output_tokens,
        "unconfirmedUsd": round_optional(cost.unconfirmed_usd, 6),
        "pendingCalls": cost.pending_calls,
        "pendingUsd": round_optional(cost.pending_usd, 6),
    }


def serialize_report(analysis: RunAnalysis) -> JsonObject:
    validation = analysis.validation
    return {
        "uuid": str(validation.uuid),
        "timestamp": validation.created_at.isoformat(),
        "status": validation.status,
        "message": explain_status(validation),
        "flag": validation.flag or None,
        "headline": build_headline(analysis),
        "judge": validation.judge,
        "judgeIsLlm": analysis.judge.is_llm,
        "editsRead": not analysis.has_unjudged_edits,
        "config": _serialize_config(analysis),
        "personality": validation.personality,
        "scored": analysis.scored,
        "expected": analysis.expected,
        "samples": serialize_samples(analysis),
        "evaluations": {sample.tag: serialize_evaluations(analysis, sample) for sample in analysis.samples},
        "steps": [_serialize_step(analysis, step) for step in analysis.steps],
        "spans": [_serialize_step(analysis, span) for span in analysis.spans],
        "warnings": list_warnings(analysis),
        "aggregated": {
            "byVersion": {label: _serialize_mean(mean) for label, mean in analysis.by_version.items()},
            "byCriteria": {name: _serialize_criterion(analysis, name) for name in analysis.weights},
            "overall": _serialize_mean(analysis.overall),
        },
        "reference": _serialize_reference(analysis),
        "cost": serialize_cost(analysis.cost),
    }


def serialize_samples(analysis: RunAnalysis) -> JsonObject:
    groups = (
        SAMPLE_GROUPS | {"page": "pages"}
        if any(sample.is_page for sample in analysis.samples)
        else SAMPLE_GROUPS
    )
    return {
        group: [serialize_sample(analysis, sample) for sample in analysis.samples if sample.kind == kind]
        for kind, group in groups.items()
    }


def serialize_sample(analysis: RunAnalysis, sample: Sample) -> JsonObject:
    texts = {
        version.label: analysis.get_text(sample.element, version.position) for version in analysis.versions
    }
    return {
        "tag": sample.tag,
        "type": sample.kind,
        "versions": {label: text for label, text in texts.items() if text},
    }


def serialize_evaluations(analysis: RunAnalysis, sample: Sample) -> JsonObject:
    return {
        criterion: {
            version.label: _serialize_cell_score(cell_score)
            for version in analysis.versions
            if (cell_score := analysis.cell_scores[version.position].get((sample.element, criterion)))
        }
        for criterion in (rubric.key for rubric in analysis.get_rubrics(sample.element))
    }


def _serialize_config(analysis: RunAnalysis) -> JsonObject:
    validation = analysis.validation
    return {
        "name": validation.workflow.name,
        "revision": validation.workflow.revision,
        "project": validation.project.slug,
        **validation.brief,
        "preset": validation.preset,
        "repeats": validation.repeats,
        "weights": analysis.weights,
        "editsDecidedOn": list(validation.pairwise_criterion_keys),
        "steps": [
            {
                "version": version.label,
                **{name: getattr(version, name) for name in ("name", "type", "model", "role")},
                "duration": round_optional(version.duration, 3),
                "inputTokens": version.input_tokens,
                "outputTokens": version.output_tokens,
                "usd": round_optional(version.usd, 6),
            }
            for version in analysis.versions
            if version.name or version.type or version.model
        ],
    }


def _serialize_reference(analysis: RunAnalysis) -> JsonObject | None:
    if not analysis.reference:
        return None
    final = analysis.final_reference
    return {
        "f1": round_optional(final.f1, 4) if final else None,
        "byVersion": {
            analysis.versions[position].label: {
                "f1": round_optional(score.f1, 4),
                **{outcome: score.counts.get(outcome, 0) for outcome in FIELD_OUTCOME_LABELS},
                "faults": [
                    {
                        "path": field.path,
                        "outcome": field.outcome,
                        "expected": field.expected,
                        "produced": field.produced,
                    }
                    for field in score.faults
                ],
            }
            for position, score in analysis.reference.items()
        },
    }


def _serialize_step_reference(score: ReferenceScore | None) -> JsonObject | None:
    if not score:
        return None
    return {
        "f1": round_optional(score.f1, 4),
        "delta": round_optional(score.delta, 4),
        "broke": score.broken,
        "mended": score.mended,
    }


def _serialize_cell_score(cell_score: CellScore) -> JsonObject:
    cell: JsonObject = {"score": round_optional(cell_score.score), "reasoning": cell_score.justification}
    if cell_score.answer_count > 1:
        cell |= {"scores": cell_score.scores, "spread": round_optional(cell_score.standard_deviation)}
    return cell | {"error": cell_score.error} if cell_score.error else cell


def _serialize_mean(mean: MeanScore) -> JsonObject:
    breakdown = {name: round_optional(score) for name, score in mean.breakdown.items()}
    return {
        "avgScore": round_optional(mean.score),
        "breakdown": breakdown,
        "scored": mean.scored,
        "expected": mean.expected,
    }


def _serialize_criterion(analysis: RunAnalysis, name: str) -> JsonObject:
    return {
        "avgScore": round_optional(analysis.overall.breakdown[name]),
        "byVersion": {
            label: round_optional(mean.breakdown[name]) for label, mean in analysis.by_version.items()
        },
        "noise": round_optional(analysis.noise.get(name)),
    }


def _serialize_difference(difference: Difference) -> JsonObject:
    return {
        "delta": round_optional(difference.delta),
        "low": round_optional(difference.low),
        "high": round_optional(difference.high),
    }


def serialize_alert(alert: Alert) -> JsonObject:
    return {
        "kind": alert.kind,
        "reason": alert.reason,
        "tag": alert.tag,
        "before": alert.before,
        "after": alert.after,
        "edit": alert.edit,
        "sure": alert.sure,
        "confirmed": alert.confirmed,
        "delta": round_optional(alert.delta),
        "message": describe_alert(alert),
    }


def serialize_tally(tally: Tally, *, total: int, abstentions: int) -> JsonObject:
    return {
        "total": total,
        "judged": tally.judged,
        "better": tally.better,
        "worse": tally.worse,
        "errors": tally.alerted,
        "repairs": tally.repaired,
        "abstained": abstentions,
    }


def serialize_edit(judged: JudgedEdit) -> JsonObject:
    return {
        "index": judged.index,
        "tag": judged.edit.tag,
        "before": judged.edit.before,
        "after": judged.edit.after,
        "outcome": None if judged.outcome is None else judged.outcome.name.lower(),
        "justification": judged.reason or None,
    }


def _serialize_step(analysis: RunAnalysis, step: StepAnalysis) -> JsonObject:
    effect, parent = step.effect, analysis.lineage.get_parent(step.version)
    return {
        "version": step.version.label,
        "name": step.version.title,
        "role": step.version.role or None,
        "derivesFrom": parent.label if parent else None,
        "goal": step.version.goal or None,
        "verdict": step.verdict,
        "negligible": step.negligible,
        "edits": serialize_tally(step.tally, total=len(step.edits), abstentions=step.abstentions),
        "worstEdit": serialize_edit(step.worst_edit) if step.worst_edit else None,
        "alerts": [
            serialize_alert(alert) | {"survives": analysis.is_surviving_alert(step, alert)}
            for alert in step.alerts
        ],
        "dismissed": list(map(serialize_alert, step.dismissed)),
        "repairs": list(map(serialize_edit, step.repairs)),
        "unreadable": step.version.unreadable or None,
        "language": step.version.language or None,
        "may": step.version.may,
        "allowed": list(map(serialize_alert, step.allowed)),
        **_serialize_difference(effect.difference),
        "pageDelta": round_optional(effect.page_delta),
        "wholePageDelta": round_optional(effect.whole_page_delta),
        "reference": _serialize_step_reference(step.reference),
        "notRead": step.refusal or None,
        "compared": effect.compared,
        "changed": effect.changed,
        "notCompared": effect.not_compared,
        "added": effect.added,
        "emptied": effect.emptied,
        "removed": effect.removed,
        "byCriteria": {
            name: _serialize_difference(difference) for name, difference in effect.by_criterion.items()
        },
        "words": {"before": step.before.word_count, "after": step.after.word_count},
        "facts": [
            {
                "change": fact.change,
                "kind": fact.kind,
                "tag": fact.tag,
                "before": fact.before,
                "after": fact.after,
            }
            for fact in step.facts
        ],
        "biasNotes": list_bias_notes(step),
    }
