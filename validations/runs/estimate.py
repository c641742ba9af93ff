"""Estimates the calls and the cost of a run before launch, from reusable results and past usage."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from validations.billing.pauses import get_batch_warning, get_budget_warning
from validations.billing.prices import Prices
from validations.domain.content.tags import Json
from validations.domain.estimate import Estimate as Estimate
from validations.domain.roles import Role
from validations.judging.cells import build_samples
from validations.judging.edits import OrderedEdit, select_edits
from validations.judging.judges import get_judge
from validations.judging.judges.base import PaidQuestion
from validations.judging.lineage import Lineage
from validations.judging.results import EvaluationStore, JudgeTask, PairwiseJudgmentStore, ResultStore
from validations.llm.request import Request
from validations.llm.usage import load_usage_model
from validations.models import Job, Validation, Version
from validations.runs.execution import build_cells, build_run_orderings
from validations.runs.plan import RunPlan
from validations.steps.step import StepForecast
from validations.steps.workflow import get_first_position, parse_steps


def estimate_run(plan: RunPlan) -> Estimate:
    """Return the estimate for `plan`. `replace` steps are applied; other steps are assumed to change all targets."""
    return estimate_with_output(plan.validation, plan.versions)[0]


def estimate_similar_run_edits(plan: RunPlan) -> Estimate:
    """Return the estimate for judging the edits of a recorded run similar to `plan`, with no reuse."""
    orderings = build_run_orderings(Lineage(plan.validation, plan.versions))
    requests = _build_distinct_requests(orderings, plan.validation.judge)
    return _estimate_requests(list(requests.values()), PairwiseJudgmentStore(Job()).purpose, batch=False)


def list_launch_warnings(job: Job, estimate: Estimate) -> list[str]:
    """Return the warnings that a budget will pause `job`, or that its batch will take days."""
    warnings = [
        get_budget_warning(job, usd=estimate.usd, reserve=estimate.reserve),
        get_batch_warning(job, call_count=estimate.calls, usd=estimate.usd, max_usd=estimate.max_batch_cost),
    ]
    return [warning for warning in warnings if warning]


def estimate_run_remainder(validation: Validation) -> Estimate:
    """Return the estimate for finishing `validation`."""
    return estimate_with_output(validation, list(validation.versions.all()))[0]


def predict_final_content(validation: Validation, known_versions: Sequence[Version]) -> Json:
    """Return placeholder content for the final version of `validation`, from `known_versions`."""
    contents, _step_estimate = _forecast_steps(validation, known_versions)
    return contents[-1]


def _forecast_steps(validation: Validation, known_versions: Sequence[Version]) -> tuple[list[Json], Estimate]:
    """Return the content after each step, and the estimate for the steps that have not run."""
    contents: list[Json] = [version.content for version in known_versions]
    steps, total = parse_steps(validation.steps), Estimate()
    for step in steps[len(known_versions) - get_first_position(steps) :] if steps else ():
        forecast = step.forecast_output(contents[-1] if contents else None, validation, len(contents))
        contents.append(forecast.content)
        total += estimate_writing(forecast)
    return contents, total


def estimate_with_output(validation: Validation, known_versions: Sequence[Version]) -> tuple[Estimate, Json]:
    """Return the estimate for continuing from `known_versions`, and placeholder content for the final version."""
    contents, total = _forecast_steps(validation, known_versions)
    contents += contents[-1:] * (validation.version_count - len(contents))  # the final version
    versions, steps = list(known_versions), parse_steps(validation.steps)
    declared_languages = (
        {position: step.language for position, step in enumerate(steps, get_first_position(steps))}
        if steps
        else {}
    )
    for position in range(len(known_versions), len(contents)):
        language = declared_languages.get(position) or (versions[-1].language if versions else "")
        version = Version(position=position, content=contents[position], language=language)
        version.derives_from = position - 1 if position else None
        if position < validation.version_count - 1:
            version.role = Role.REWRITE if position else Role.DRAFT
        versions.append(version)
    samples = [row.element for row in build_samples(validation, contents[-1])]
    return total + estimate_versions(validation, versions, samples), contents[-1]


def estimate_versions(
    validation: Validation, versions: Sequence[Version], samples: Sequence[str]
) -> Estimate:
    """Return the estimate for scoring `samples` and judging the edits of `versions`."""
    lineage = Lineage(validation, versions)
    cells = list(build_cells(lineage, samples))
    scores = estimate_scoring(cells, validation.judge, batch=validation.batch)
    if not get_judge(validation.judge).is_llm:  # a local judge sends no request
        return scores + Estimate(edits=sum(len(select_edits(lineage, version)) for version in versions))
    orderings = list(build_run_orderings(lineage))
    return scores + estimate_edit_judging(orderings, validation.judge, batch=validation.batch)


def estimate_scoring(cells: Sequence[JudgeTask], judge: str, *, batch: bool = False) -> Estimate:
    return replace(_estimate_tasks(cells, judge, EvaluationStore(Job()), batch), cells=len(cells))


def estimate_edit_judging(orderings: Sequence[OrderedEdit], judge: str, *, batch: bool = False) -> Estimate:
    return replace(
        _estimate_tasks(orderings, judge, PairwiseJudgmentStore(Job()), batch), edits=len(orderings) // 2
    )


def _estimate_tasks(
    tasks: Sequence[JudgeTask], judge_name: str, result_store: ResultStore[Any], batch: bool
) -> Estimate:
    if not tasks or not get_judge(judge_name).is_llm:
        return Estimate()
    pending_requests = _build_distinct_requests(tasks, judge_name)
    for stored_result in result_store.load_cached_results(list(pending_requests)):
        del pending_requests[stored_result.key]
    return replace(
        _estimate_requests(list(pending_requests.values()), result_store.purpose, batch),
        reused=len(tasks) - len(pending_requests),
    )


def _build_distinct_requests(tasks: Iterable[JudgeTask], judge_name: str) -> dict[str, Request]:
    judge = get_judge(judge_name)
    questions = (task.build_question(judge) for task in tasks)
    return {question.key: question.request for question in questions if isinstance(question, PaidQuestion)}


def _estimate_requests(
    requests: Sequence[Request], purpose: str, batch: bool, reply_characters: int = 0
) -> Estimate:
    """Return the estimate for `requests`, which must all use the same model."""
    if not requests:
        return Estimate()
    model, prices, call_count = requests[0].model, Prices(batch=batch), len(requests)
    # Priced as an average call, since prices rise in tiers with the length of one request.
    characters = sum(request.character_count for request in requests) / call_count
    usages = load_usage_model(model, purpose).predict_usage(characters, reply_characters)
    low_usd, usd, high_usd = (prices.compute_cost(model, usage) for usage in usages)
    max_costs = [prices.compute_max_cost(model, request.max_usage) or 0 for request in requests]
    return Estimate(
        calls=call_count,
        usd=usd and usd * call_count,
        low_usd=(low_usd or 0) * call_count,
        high_usd=(high_usd or 0) * call_count,
        reserve=max(max_costs),
        max_batch_cost=sum(max_costs),
    )


def estimate_writing(forecast: StepForecast) -> Estimate:
    requests = [forecast.request] if forecast.request else []
    return replace(_estimate_requests(requests, "step", False, forecast.reply_characters), max_batch_cost=0)
