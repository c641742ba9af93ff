"""Stores a finished run's summary metrics and alerts, for lists, studies, drift and sectors."""

from collections import Counter
from collections.abc import Iterator

from django.db import transaction

from validations.analysis.results import RunAnalysis
from validations.analysis.steps import StepAnalysis
from validations.domain.digest import compute_digest
from validations.domain.edits.alerts import Alert
from validations.domain.edits.verdicts import Verdict
from validations.domain.stored_json import dump_stored
from validations.jobs.lease import Lease
from validations.models import ScoreSummary, Status, StepSummary, StoredAlert, Validation, Version


def store_run_summary(lease: Lease[Validation], status: Status) -> None:
    lease.job.refresh_from_db(fields=["dismissed_alerts"])  # a member may have marked one in mid-run
    analysis = RunAnalysis(lease.job)
    score, summary = analysis.overall.score, StepResults(analysis)
    with transaction.atomic():
        lease.update()
        Validation.objects.filter(pk=lease.job.pk).update(score=score)
        # A completed run keeps its score while its edits are read, even if some cannot be.
        if status == Status.COMPLETED and score is not None:
            ScoreSummary.objects.filter(run=lease.job.uuid).delete()
            _build_score_summary(analysis, score).save()
        summary.store()


class StepResults:
    """The rows that describe a run's steps. They are computed before the transaction that stores them."""

    def __init__(self, analysis: RunAnalysis) -> None:
        self.validation = analysis.validation
        verdicts = Counter(step.verdict for step in analysis.rows)
        self.counts = {
            "improved": verdicts[Verdict.IMPROVED],
            "degraded": verdicts[Verdict.DEGRADED],
            "alerts": sum(len(step.alerts) for step in analysis.rows),
        }
        self.summaries = [] if analysis.has_unjudged_edits else _build_step_summaries(analysis)
        self.alerts = list(_build_alert_rows(analysis))

    @transaction.atomic
    def store(self) -> None:
        Validation.objects.filter(pk=self.validation.pk).update(**self.counts)
        StepSummary.objects.filter(run=self.validation.uuid).delete()
        StepSummary.objects.bulk_create(self.summaries)
        self.validation.stored_alerts.all().delete()
        StoredAlert.objects.bulk_create(self.alerts)


def _build_score_summary(analysis: RunAnalysis, score: float) -> ScoreSummary:
    validation = analysis.validation
    return ScoreSummary(
        run=validation.uuid,
        workflow_id=validation.workflow_id,
        project_id=validation.project_id,
        judge=validation.judge,
        preset=validation.preset,
        sector=validation.brief.get("sector", ""),
        rubric=analysis.compute_rubric_digest(),
        score=score,
        created_at=validation.dated_at or validation.created_at,
    )


def _build_alert_rows(analysis: RunAnalysis) -> Iterator[StoredAlert]:
    for step in analysis.rows:
        statuses = [(alert, _get_status(alert)) for alert in step.alerts]
        for alert, status in [
            *statuses,
            *((alert, StoredAlert.Status.DISMISSED) for alert in step.dismissed),
        ]:
            yield StoredAlert(
                validation=analysis.validation,
                position=step.version.position,
                kind=alert.kind,
                status=status,
                survives=analysis.is_surviving_alert(step, alert),
                fields=dump_stored(alert),
            )


def _get_status(alert: Alert) -> StoredAlert.Status:
    if alert.sure:
        return StoredAlert.Status.SURE
    return StoredAlert.Status.CONFIRMED if alert.confirmed else StoredAlert.Status.SUSPECTED


def _build_step_summaries(analysis: RunAnalysis) -> list[StepSummary]:
    validation, rubric = analysis.validation, analysis.compute_rubric_digest()
    if not validation.rubrics:  # nothing was scored, so `grounds` identifies its criteria
        rubric = compute_digest(rubric, validation.grounds)[:16]
    metrics: dict[int, dict[str, object]] = {
        version.position: {"changed": True} for version in analysis.unlogged_changes
    }
    metrics |= {
        step.version.position: _count_results(analysis, step) | _get_agreement(analysis, step)
        for step in analysis.rows
    }
    return [
        _build_step_summary(
            validation, version, rubric, {"compared": False} | metrics.get(version.position, {})
        )
        for version in analysis.versions
    ]


def _build_step_summary(
    validation: Validation, version: Version, rubric: str, metrics: dict[str, object]
) -> StepSummary:
    return StepSummary(
        run=validation.uuid,
        workflow_id=validation.workflow_id,
        project_id=validation.project_id,
        dated_at=validation.dated_at or validation.created_at,
        judge=validation.judge,
        judge_revision=validation.judge_revision,
        preset=validation.preset,
        rubric=rubric,
        position=version.position,
        label=version.label,
        name=version.name,
        role=version.role,
        derives_from=version.derives_from,
        model=version.model,
        usd=version.usd,
        seconds=version.duration,
        **metrics,
    )


def _get_agreement(analysis: RunAnalysis, step: StepAnalysis) -> dict[str, object]:
    if analysis.validation.reference is None or not step.version.is_content:
        return {}
    if score := analysis.reference.get(step.version.position):
        return {"f1": score.f1, "f1_delta": score.delta}
    return {"f1": 0, "f1_delta": 0}  # a run that fills no field must count as 0 in a study's mean


def _count_results(analysis: RunAnalysis, step: StepAnalysis) -> dict[str, object]:
    surviving = analysis.surviving_alerts.get(step.version.position, [])
    metrics: dict[str, object] = step.evidence._asdict() | {
        "compared": step.is_compared,
        "translates": bool(step.changes and step.changes.is_translation),
        "changed": step.changed,
        "edits": len(step.edits),
        "unread": len(step.unreadable),
        "abstentions": step.abstentions,
        "alerts": len(step.alerts),
        "sure_alerts": sum(alert.sure for alert in step.alerts),
        "surviving_errors": sum(alert.is_error for alert in surviving),
        "judged_by_own_family": step.judged_by_own_family,
    }
    if step.alerts:
        metrics["alert_kind"] = Counter(alert.kind for alert in step.alerts).most_common(1)[0][0]
    if step.changes and step.changes.findings.undone:
        [(restored, count)] = Counter(step.changes.findings.undone.values()).most_common(1)
        undone_step = analysis.lineage.get_ancestors(step.version)[
            restored + 1
        ]  # it followed the restored version
        metrics |= {"undoes": undone_step.position, "undone": count}
    return metrics
