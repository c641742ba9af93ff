"""Reads Inspect's logs: `.eval` archives, in Deflate or Zstandard, and the older JSON."""

import io
import re
import zipfile
from compression.zstd import ZstdError
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _
from pydantic import AliasPath, BaseModel, Field, RootModel

from evaluations.campaigns.importing.extra_columns import ReportedExpense
from evaluations.campaigns.importing.formats.base import (
    Amount,
    EvalRun,
    TestResult,
    parse_model,
    read_json_object_text,
)
from validations.billing.prices import Prices, Usage
from validations.domain.digest import compute_digest
from validations.domain.model_names import normalize_model_name
from validations.intake.archives import ZIP_ERRORS
from validations.intake.files import MAX_BYTES, MEGABYTE, build_input_error, check_size
from validations.intake.kinds import ZIP_SIGNATURES

HEADER, SUMMARIES = "header.json", "summaries.json"
# An interrupted log contains only these journal members.
JOURNAL_HEADER, JOURNAL_SUMMARIES = "_journal/start.json", "_journal/summaries/"
# KeyError is a missing member, and RuntimeError an encrypted one.
ARCHIVE_ERRORS = (*ZIP_ERRORS, ZstdError, KeyError, RuntimeError)
JSON_SIGNATURE = re.compile(r'"eval"\s*:\s*\{')
# As in Inspect's `value_to_float`.
TEXT_SCORES = {"c": 1, "p": 0.5, "i": 0, "n": 0, "yes": 1, "true": 1, "no": 0, "false": 0}


class _Usage(BaseModel):
    input_tokens: Amount = 0
    output_tokens: Amount = 0
    input_tokens_cache_write: Amount | None = None
    input_tokens_cache_read: Amount | None = None
    total_cost: Amount | None = None


class _Score(BaseModel):
    value: Any


class _Sample(BaseModel):
    id: int | str
    epoch: int = 1
    target: Any = None
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None
    error: Any = None
    invalidation: Any = None
    model_usage: dict[str, _Usage] = {}
    total_time: Amount | None = None
    working_time: Amount | None = None  # excludes time spent waiting for a rate limit or a sandbox


class _Step(BaseModel):
    solver: str
    params: dict[str, Any] = {}


class _Scorer(BaseModel):
    name: str


class _Log(BaseModel):
    task: str = Field(validation_alias=AliasPath("eval", "task"))
    task_id: str = Field(validation_alias=AliasPath("eval", "task_id"))
    model: str = Field(validation_alias=AliasPath("eval", "model"))
    task_args: dict[str, Any] = Field({}, validation_alias=AliasPath("eval", "task_args"))
    sample_ids: list[int | str] | None = Field(
        None, validation_alias=AliasPath("eval", "dataset", "sample_ids")
    )
    reducers: list[str] | None = Field(None, validation_alias=AliasPath("eval", "config", "epochs_reducer"))
    generate_config: dict[str, Any] = Field({}, validation_alias=AliasPath("eval", "model_generate_config"))
    plan_config: dict[str, Any] = Field({}, validation_alias=AliasPath("plan", "config"))
    scorers: list[_Scorer] | None = Field(None, validation_alias=AliasPath("eval", "scorers"))
    steps: list[_Step] = Field([], validation_alias=AliasPath("plan", "steps"))
    samples: list[_Sample] | None = None


class InspectReader:
    def matches_file(self, data: bytes, source: str) -> bool:
        if source.lower().endswith(".eval"):
            return True
        if data.startswith(ZIP_SIGNATURES):
            return JOURNAL_HEADER.encode() in data or (HEADER.encode() in data and SUMMARIES.encode() in data)
        text = read_json_object_text(data, source)
        return '"task_id"' in text and '"run_id"' in text and bool(JSON_SIGNATURE.search(text))

    def read_runs(self, data: bytes, source: str) -> list[EvalRun]:
        text = read_json_object_text(data, source)
        log = parse_model(_Log, text, source) if text else _read_archive(data, source)
        samples, prices = log.samples or [], Prices()
        results = [_build_result(log, sample, prices) for sample in samples]
        logged_ids = {sample.id for sample in samples}
        results += [
            TestResult(f"{log.task}/{id_}", 1, {}) for id_ in log.sample_ids or () if id_ not in logged_ids
        ]
        settings = log.task_args | log.generate_config | log.plan_config
        settings |= {
            f"{step.solver}.{name}": value for step in log.steps for name, value in step.params.items()
        }
        settings["solver"] = "+".join(step.solver for step in log.steps)
        return [EvalRun(log.task_id, log.model, log.task, settings, results, _get_warnings(log, results))]


def _read_archive(data: bytes, source: str) -> _Log:
    """Read the header and the summaries only: the transcripts can unpack to gigabytes."""
    check_size(data, source)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = dict.fromkeys(archive.namelist())
            paths = [HEADER if HEADER in names else JOURNAL_HEADER]
            paths += (
                [SUMMARIES]
                if SUMMARIES in names
                else [name for name in names if name.startswith(JOURNAL_SUMMARIES)]
            )
            sizes = {path: archive.getinfo(path).file_size for path in paths}
            contents = []
            for path, size in sizes.items() if sum(sizes.values()) <= MAX_BYTES else ():
                with archive.open(path) as file:
                    contents.append(file.read(size + 1))  # bounded even if the declared size is false
    except ARCHIVE_ERRORS:
        raise build_input_error(
            source, _("the log is damaged, or is not an Inspect log. Copy it again.")
        ) from None
    if not contents:
        message = _("the log’s summaries unpack to more than %(limit)d MB. Run fewer samples in each log.")
        raise build_input_error(source, message % {"limit": MAX_BYTES // MEGABYTE})
    log = parse_model(_Log, contents[0], source)
    summaries = (parse_model(RootModel[list[_Sample]], content, source).root for content in contents[1:])
    log.samples = [sample for samples in summaries for sample in samples]
    return log


def _build_result(log: _Log, sample: _Sample, prices: Prices) -> TestResult:
    scores: dict[str, float | None] = {}
    logged_scores = {} if sample.error or sample.invalidation else sample.scores or {}
    declared_scores = {
        scorer.name: logged_scores[scorer.name]
        for scorer in log.scorers or ()
        if scorer.name in logged_scores
    }
    for scorer, score in (declared_scores | logged_scores).items():  # in the task's order
        if isinstance(score.value, dict):
            scores |= {f"{scorer}/{key}": _parse_score(value) for key, value in score.value.items()}
        else:
            scores[scorer] = _parse_score(score.value)
    seconds = sample.total_time if sample.working_time is None else sample.working_time
    expense = ReportedExpense(_compute_cost(log.model, sample.model_usage.get(log.model), prices), seconds)
    metadata = {"task": log.task} | (sample.metadata or {})
    return TestResult(
        f"{log.task}/{sample.id}", sample.epoch, scores, expense, metadata, compute_digest(sample.target)
    )


def _parse_score(value: object) -> float | None:
    if isinstance(value, str | int | float):
        with suppress(ValueError, OverflowError):
            return float(TEXT_SCORES.get(value.lower(), value) if isinstance(value, str) else value)
    return None


def _compute_cost(model: str, usage: _Usage | None, prices: Prices) -> float | None:
    """Return the logged cost of `model`, else the price of its tokens, else None."""
    if usage is None:
        return None
    if usage.total_cost is not None:
        return usage.total_cost
    cache_tokens = (usage.input_tokens_cache_write or 0, usage.input_tokens_cache_read or 0)
    tokens = Usage(*map(int, (usage.input_tokens, usage.output_tokens, *cache_tokens)))
    return prices.compute_cost(normalize_model_name(model.replace("/", ":", 1)), tokens)


def _get_warnings(log: _Log, results: list[TestResult]) -> list[str]:
    warnings = []
    usages = [usage for sample in log.samples or () if (usage := sample.model_usage.get(log.model))]
    if any(usage.total_cost is None for usage in usages) and any(result.expense.usd for result in results):
        message = _("The log gives no cost for %(model)s, so its tokens are counted at today’s prices.")
        warnings.append(message % {"model": log.model})
    if log.reducers and "mean" not in log.reducers:
        message = _("The epochs of %(task)s are averaged here, whereas the log reduces them with %(names)s.")
        warnings.append(message % {"task": log.task, "names": ", ".join(log.reducers)})
    return warnings
