"""Stores a judge's answers. The stored rows also serve as the cache, keyed by question key."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any, Protocol

from django.db.models import Min, QuerySet

from validations.domain.scoring.pairwise import PairwiseJudgment
from validations.domain.scoring.subject import Judgement
from validations.domain.stored_json import dump_stored, load_stored
from validations.judging.cells import Cell
from validations.judging.edits import OrderedEdit
from validations.judging.judges.base import Judge, Question
from validations.llm.calls import CallResult
from validations.models import Evaluation, Job, Reading

LOOKUP_BATCH_SIZE = 500


class JudgeTask(Protocol):
    """A question for a judge. `storage_key` identifies the row that stores its answer."""

    @property
    def storage_key(self) -> Hashable: ...

    def build_question(self, judge: Judge) -> Question[Any]: ...


@dataclass(frozen=True)
class TaskResult[AnyTask: JudgeTask]:
    task: AnyTask
    result: CallResult
    reused: bool = False


class ResultStore[AnyTask: JudgeTask](ABC):
    """Storage for one job's answers of one type (scores or comparisons)."""

    purpose = "judge"  # the ledger category, used to calibrate later cost estimates

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def load_storage_keys(self) -> set[Hashable]:
        """Return the storage keys of the tasks that already have a stored result."""

    @abstractmethod
    def load_job_results(self, keys: Sequence[str]) -> list[CallResult]:
        """Return this job's results for the question `keys`, including failures."""

    @abstractmethod
    def load_cached_results(self, keys: Sequence[str]) -> list[CallResult]:
        """Return the successful results of any job for the question `keys`."""

    @abstractmethod
    def save_results(self, answers: Sequence[TaskResult[AnyTask]]) -> None: ...

    @abstractmethod
    def has_failures(self) -> bool: ...


class EvaluationStore(ResultStore[Cell]):
    def load_storage_keys(self) -> set[Hashable]:
        return set(self.job.evaluations.values_list("version", "element", "criterion", "repeat"))

    def load_job_results(self, keys: Sequence[str]) -> list[CallResult]:
        return self._load_results(self.job.evaluations.all(), keys)

    def load_cached_results(self, keys: Sequence[str]) -> list[CallResult]:
        return self._load_results(Evaluation.objects.exclude(score=None), keys)

    def save_results(self, answers: Sequence[TaskResult[Cell]]) -> None:
        Evaluation.objects.bulk_create(map(self._build_row, answers))

    def has_failures(self) -> bool:
        return self.job.evaluations.filter(score=None).exists()

    def _load_results(self, queryset: QuerySet[Evaluation], keys: Sequence[str]) -> list[CallResult]:
        return [
            CallResult(key, None if score is None else Judgement(score, justification), error)
            for key, score, justification, error in _iter_earliest_rows(
                queryset, keys, "score", "justification", "error"
            )
        ]

    def _build_row(self, answer: TaskResult[Cell]) -> Evaluation:
        result = answer.result
        version, element, criterion, repeat = answer.task.storage_key
        return Evaluation(
            job_id=self.job.pk,
            version_id=version,
            element=element,
            criterion=criterion,
            repeat=repeat,
            request=result.key,
            error=result.error,
            reused=answer.reused,
            input_tokens=result.usage.total_input,
            output_tokens=result.usage.output,
            usd=result.usd,
            **{"score": result.value.score, "justification": result.value.justification}
            if result.value
            else {},
        )


class PairwiseJudgmentStore(ResultStore[OrderedEdit]):
    purpose = "edits"

    def load_storage_keys(self) -> set[Hashable]:
        return set(self.job.readings.values_list("before", "after", "edit", "swapped"))

    def load_job_results(self, keys: Sequence[str]) -> list[CallResult]:
        return self._load_results(self.job.readings.all(), keys)

    def load_cached_results(self, keys: Sequence[str]) -> list[CallResult]:
        return self._load_results(Reading.objects.filter(error=""), keys)

    def save_results(self, answers: Sequence[TaskResult[OrderedEdit]]) -> None:
        Reading.objects.bulk_create(map(self._build_row, answers))

    def has_failures(self) -> bool:
        return self.job.readings.exclude(error="").exists()

    def _load_results(self, queryset: QuerySet[Reading], keys: Sequence[str]) -> list[CallResult]:
        return [
            CallResult(key, answer and load_stored(PairwiseJudgment, answer), error)
            for key, answer, error in _iter_earliest_rows(queryset, keys, "answer", "error")
        ]

    def _build_row(self, answer: TaskResult[OrderedEdit]) -> Reading:
        result = answer.result
        before, after, edit, swapped = answer.task.storage_key
        return Reading(
            job_id=self.job.pk,
            before_id=before,
            after_id=after,
            edit=edit,
            swapped=swapped,
            request=result.key,
            answer=result.value and dump_stored(result.value),
            error=result.error,
            reused=answer.reused,
        )


def _iter_earliest_rows(
    queryset: QuerySet[Any], keys: Sequence[str], *columns: str
) -> Iterator[tuple[Any, ...]]:
    """Yield (key, *columns) from the oldest row of `queryset` for each of `keys` that has one."""
    for group in batched(keys, LOOKUP_BATCH_SIZE, strict=False):
        matching_rows = queryset.filter(request__in=group)
        earliest_ids = matching_rows.values("request").annotate(first=Min("pk")).values("first")
        yield from queryset.model.objects.filter(pk__in=earliest_ids).values_list("request", *columns)
