"""Reads the JSON or JSON Lines that `promptfoo eval --output` writes."""

import json
import re
from collections import defaultdict
from typing import Any

from django.utils.text import Truncator
from pydantic import AliasPath, BaseModel, Field

from evaluations.campaigns.importing.extra_columns import ReportedExpense
from evaluations.campaigns.importing.formats.base import (
    Amount,
    EvalRun,
    TestResult,
    parse_model,
    read_json_object_text,
)
from validations.domain.digest import compute_digest
from validations.intake.files import format_line_location

SIGNATURE_PATTERN = re.compile(r'"evalId"\s*:[^{]*"results"\s*:\s*\{|"promptIdx"\s*:\s*\d')
ENVELOPE_PATTERN = re.compile(r'"results"\s*:\s*\{')
ASSERTION_FAILED = 1  # of `failureReason`; 2 is a provider's error
MAX_TITLE_LENGTH = 60


class _Grade(BaseModel):
    is_grader_error: bool = Field(False, validation_alias=AliasPath("metadata", "graderError"))
    components: list[_Grade | None] | None = Field(None, alias="componentResults")

    @property
    def has_grader_error(self) -> bool:
        return self.is_grader_error or any(
            grade and grade.has_grader_error for grade in self.components or ()
        )


class _TestCase(BaseModel):
    description: str | None = None
    vars: dict[str, Any] | None = None
    assertions: Any = Field(None, alias="assert")
    metadata: dict[str, Any] | None = None


class _Row(BaseModel):
    test_index: int = Field(alias="testIdx")
    column_index: int = Field(alias="promptIdx")  # one for each pair of provider and prompt
    provider_id: str = Field(validation_alias=AliasPath("provider", "id"))
    provider_label: str | None = Field(None, validation_alias=AliasPath("provider", "label"))
    prompt_label: str = Field("", validation_alias=AliasPath("prompt", "label"))
    test_case: _TestCase = Field(alias="testCase")
    score: float | None = None
    named_scores: dict[str, float | None] | None = Field(None, alias="namedScores")
    error: str | None = None
    failure_reason: int | None = Field(None, alias="failureReason")
    grade: _Grade | None = Field(None, alias="gradingResult")
    # The row's own `cost` is 0 when the provider reports none.
    usd: Amount | None = Field(None, validation_alias=AliasPath("response", "cost"))
    is_cached: bool | None = Field(None, validation_alias=AliasPath("response", "cached"))
    milliseconds: Amount | None = Field(None, alias="latencyMs")

    @property
    def failed_to_run(self) -> bool:
        """`error` also holds the reason of a failed assertion, which is a valid score."""
        if self.grade and self.grade.has_grader_error:
            return True
        if self.failure_reason:
            return self.failure_reason != ASSERTION_FAILED
        return bool(self.error) and not self.grade


class _Export(BaseModel):
    rows: list[_Row] = Field(validation_alias=AliasPath("results", "results"))


class PromptfooReader:
    def matches_file(self, data: bytes, source: str) -> bool:
        text = read_json_object_text(data, source)
        return bool(SIGNATURE_PATTERN.search(text) and re.search(r'"(?:testCase|results)"\s*:\s*\{', text))

    def read_runs(self, data: bytes, source: str) -> list[EvalRun]:
        text = read_json_object_text(data, source)
        columns = defaultdict(list)
        for row in _parse_rows(text, source):
            columns[row.column_index].append(row)
        file_digest = compute_digest(text)
        return [
            EvalRun(
                id=f"{file_digest}/{index}",
                model=rows[0].provider_label or rows[0].provider_id,
                suite="promptfoo",
                settings={"prompt": rows[0].prompt_label},
                results=[_build_result(row) for row in rows],
            )
            for index, rows in sorted(columns.items())
        ]


def _parse_rows(text: str, source: str) -> list[_Row]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if '"promptIdx"' in lines[0][1] and (len(lines) > 1 or not ENVELOPE_PATTERN.search(text)):
        return [parse_model(_Row, line, format_line_location(source, number)) for number, line in lines]
    return parse_model(_Export, text, source).rows


def _build_result(row: _Row) -> TestResult:
    scores = {} if row.failed_to_run else {"score": row.score} | (row.named_scores or {})
    seconds = None if row.milliseconds is None else row.milliseconds / 1000
    # A cached response may carry the cost and the latency of the cache.
    expense = ReportedExpense(row.usd or None) if row.is_cached else ReportedExpense(row.usd, seconds)
    return TestResult(
        _build_project_name(row.test_case), row.test_index, scores, expense, row.test_case.metadata or {}
    )


def _build_project_name(test: _TestCase) -> str:
    """Return a name that is the same in every file and repeat of `test`, which its `testIdx` is not."""
    variables = sorted((test.vars or {}).items())
    title = test.description or " ".join(str(value) for _name, value in variables)
    suffix = compute_digest(json.dumps([test.description, variables, test.assertions], sort_keys=True))[:8]
    title = Truncator(" ".join(title.split())).chars(MAX_TITLE_LENGTH, truncate="…")
    return f"{title} ({suffix})".strip()
