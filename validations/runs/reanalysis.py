"""Analyses a stored run again, from its stored versions and answers. It makes no paid call."""

from dataclasses import replace

from django.db import transaction

from validations.analysis.results import RunAnalysis
from validations.judging.judges import get_judge
from validations.judging.judges.base import FreeQuestion
from validations.judging.lineage import Lineage
from validations.judging.results import PairwiseJudgmentStore, TaskResult
from validations.judging.scorer import answer_free_question
from validations.models import Status, StepSummary, Validation
from validations.runs.execution import build_run_orderings
from validations.runs.summary import StepResults
from validations.steps.inspection import inspect_step, load_changes, store_changes


def refresh_results(validation: Validation) -> None:
    """Store the step results of `validation` again, unless it has yet to end for the first time."""
    analysis = RunAnalysis(validation)
    is_summarised = StepSummary.objects.filter(run=validation.uuid).exists()
    if is_summarised or (analysis.has_ended and not validation.is_replay):
        StepResults(analysis).store()


@transaction.atomic
def apply_current_rules(validation: Validation) -> None:
    """Run today's free checks and local judge on a run that an earlier release analysed."""
    stored = load_changes(validation)
    has_ended = validation.status in (Status.COMPLETED, Status.PARTIAL)
    # Paid answers refer to the edits of the stored pairings, by index.
    pairings = {position: changes.pairing for position, changes in stored.items()}
    lineage = Lineage(validation, list(validation.versions.all()), pairings)
    for version in filter(lineage.is_paired, lineage.versions):
        changes = inspect_step(lineage, version)
        # Keep the earlier selection of edits, so that the run awaits no new judgment.
        if earlier := stored.get(version.position):
            changes = replace(changes, to_read=earlier.to_read)
        elif has_ended and changes.is_draft:
            changes = replace(changes, to_read=[])
        store_changes(version, changes)
    if has_ended or validation.readings.exists():
        _rerun_local_judge(lineage)
    refresh_results(validation)


def _rerun_local_judge(lineage: Lineage) -> None:
    validation = lineage.validation
    judge = get_judge(validation.judge)
    if judge.is_llm:
        return
    questions = [(task, task.build_question(judge)) for task in build_run_orderings(lineage)]
    validation.readings.all().delete()
    PairwiseJudgmentStore(validation).save_results(
        [
            TaskResult(task, answer_free_question(question))
            for task, question in questions
            if isinstance(question, FreeQuestion)
        ]
    )
