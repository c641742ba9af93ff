"""Sends a job's deduplicated questions to its judge, and stores each answer as it arrives."""

from collections.abc import Collection, Iterable, Sequence
from itertools import batched
from typing import Any

from django.db.models import F

from validations.domain.errors import InputError
from validations.jobs.lease import Lease
from validations.judging.cells import Cell
from validations.judging.edits import OrderedEdit
from validations.judging.judges import Judge, get_judge
from validations.judging.judges.base import FreeQuestion, PaidQuestion, Question
from validations.judging.results import (
    EvaluationStore,
    JudgeTask,
    PairwiseJudgmentStore,
    ResultStore,
    TaskResult,
)
from validations.llm.calls import Call, CallResult
from validations.llm.dispatch import Dispatcher
from validations.models import Status
lazy from validations.llm.batches import BatchDispatcher

FREE_QUESTION_BATCH_SIZE = 200


class Scorer:
    """Call `add_cells` and `add_comparisons` any number of times, then `finish`."""

    def __init__(
        self, lease: Lease, dispatcher: Dispatcher, judge: str, score_store: ResultStore[Any] | None = None
    ) -> None:
        """`score_store` receives the scores. It defaults to the job's evaluations."""
        self.lease, self.dispatcher, self.judge = lease, dispatcher, get_judge(judge)
        self.batched_calls: list[Call] = []
        self._delete_outdated_results()
        self.score_resolver: QuestionResolver[Any] = QuestionResolver(
            lease, self.judge, score_store or EvaluationStore(lease.job)
        )
        self.comparison_resolver = QuestionResolver(lease, self.judge, PairwiseJudgmentStore(lease.job))
        lease.update(done=self.count_tasks(), failed=0)

    def count_tasks(self, cells: Iterable[Cell] = (), ordered_edits: Iterable[OrderedEdit] = ()) -> int:
        """Return the number of distinct tasks in the job once `cells` and `ordered_edits` are added."""
        score_keys = self.score_resolver.seen_storage_keys | {cell.storage_key for cell in cells}
        return len(score_keys) + len(
            self.comparison_resolver.seen_storage_keys
            | {ordered_edit.storage_key for ordered_edit in ordered_edits}
        )

    def add_cells(self, cells: Iterable[JudgeTask]) -> None:
        self._enqueue_calls(self.score_resolver.submit_tasks(cells))

    def add_comparisons(self, ordered_edits: Iterable[OrderedEdit]) -> None:
        self._enqueue_calls(self.comparison_resolver.submit_tasks(ordered_edits))

    def finish(self) -> Status:
        if self.lease.job.batch and self.judge.is_llm:
            batcher = BatchDispatcher(self.lease)
            batcher.enqueue_calls(self.batched_calls)
            batcher.run()
        self.dispatcher.run()
        self.lease.check_active()
        has_failures = (
            self.score_resolver.results.has_failures() or self.comparison_resolver.results.has_failures()
        )
        return Status.PARTIAL if has_failures else Status.COMPLETED

    def _enqueue_calls(self, calls: list[Call]) -> None:
        if self.lease.job.batch:
            self.batched_calls += calls
        else:
            self.dispatcher.enqueue_calls(calls)

    def _delete_outdated_results(self) -> None:
        """Delete the results of another judge revision, left by an upgrade during the run.

        Only the local judge has revisions, so recomputing them is free.
        """
        job, revision = self.lease.job, self.judge.revision
        if revision != job.judge_revision:
            with self.lease.write_transaction(judge_revision=revision):
                job.evaluations.all().delete()
                job.readings.all().delete()
            job.judge_revision = revision


class QuestionResolver[AnyTask: JudgeTask]:
    """Resolves questions of one type locally, from the cache or with LLM calls.

    It is the recipient of those calls, so that an answer and its cost are stored in one transaction.
    """

    def __init__(self, lease: Lease, judge: Judge, results: ResultStore[AnyTask]) -> None:
        self.lease, self.judge, self.results = lease, judge, results
        self.purpose = results.purpose
        self.seen_storage_keys = results.load_storage_keys()
        self.pending_tasks: dict[str, list[AnyTask]] = {}  # by question key

    def submit_tasks(self, tasks: Iterable[AnyTask]) -> list[Call]:
        """Store the free and cached answers of `tasks`, and return the LLM calls needed for the rest."""
        questions: dict[str, Question[Any]] = {}
        new_tasks: dict[str, list[AnyTask]] = {}
        for task in tasks:
            if task.storage_key not in self.seen_storage_keys:
                self.seen_storage_keys.add(task.storage_key)
                question = task.build_question(self.judge)
                questions[question.key] = question
                new_tasks.setdefault(question.key, []).append(task)
        earlier_tasks = {key: self.pending_tasks[key] for key in new_tasks if key in self.pending_tasks}
        self.pending_tasks |= new_tasks
        self._answer_free_questions(
            [candidate for candidate in questions.values() if isinstance(candidate, FreeQuestion)]
        )
        return self._build_calls(
            [candidate for candidate in questions.values() if isinstance(candidate, PaidQuestion)],
            earlier_tasks,
        )

    def reuse_results(self, keys: Collection[str]) -> set[str]:
        return self._copy_results(self.results.load_cached_results(list(keys)))

    def store_results(self, results: Sequence[CallResult]) -> None:
        answers = []
        for result in results:
            first_task, *duplicate_tasks = self.pending_tasks[result.key]
            zero_cost_result = CallResult(result.key, result.value, result.error)
            answers.append(TaskResult(first_task, result))
            answers += [
                TaskResult(task, zero_cost_result, reused=self.judge.is_llm and not result.error)
                for task in duplicate_tasks
            ]
        self._save_answers(answers)

    def _answer_free_questions(self, questions: Sequence[FreeQuestion[Any]]) -> None:
        for group in batched(questions, FREE_QUESTION_BATCH_SIZE, strict=False):
            self.lease.check_active()
            self.store_results([answer_free_question(question) for question in group])

    def _build_calls(
        self, questions: Sequence[PaidQuestion[Any]], earlier_tasks: dict[str, list[AnyTask]]
    ) -> list[Call]:
        if not questions:
            return []
        self.parse_reply = questions[0].parse_reply  # the same for all questions of one kind
        new_questions = [question for question in questions if question.key not in earlier_tasks]
        # Within a job a request has one outcome, even a failure, so unchanged text always has a zero delta.
        with self.lease.write_transaction():
            answered_keys = self._copy_results(
                self.results.load_job_results([question.key for question in questions])
            )
            answered_keys |= self.reuse_results(
                [question.key for question in new_questions if question.key not in answered_keys]
            )
        for key in earlier_tasks.keys() - answered_keys:  # the in-flight call serves the new tasks too
            self.pending_tasks[key] = earlier_tasks[key] + self.pending_tasks[key]
        return [
            Call(question.key, question.request, self)
            for question in new_questions
            if question.key not in answered_keys
        ]

    def _copy_results(self, results: Sequence[CallResult]) -> set[str]:
        self._save_answers(
            [
                TaskResult(task, result, reused=not result.error)
                for result in results
                for task in self.pending_tasks[result.key]
            ]
        )
        return {result.key for result in results}

    def _save_answers(self, answers: Sequence[TaskResult[AnyTask]]) -> None:
        if answers:
            error_count = sum(bool(answer.result.error) for answer in answers)
            with self.lease.write_transaction(
                done=F("done") + len(answers), failed=F("failed") + error_count
            ):
                self.results.save_results(answers)


def answer_free_question(question: FreeQuestion[Any]) -> CallResult:
    try:
        return CallResult(question.key, question.compute_answer())
    except InputError as error:
        return CallResult(question.key, error=str(error))
