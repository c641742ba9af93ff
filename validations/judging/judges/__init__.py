"""Judge implementations and their lookup by name."""

from validations.judging.judges.base import Judge, NullJudge
from validations.judging.judges.llm import LlmJudge
from validations.judging.judges.local import LocalJudge
from validations.llm.providers import get_default_model

__all__ = ["BUILT_IN_JUDGES", "Judge", "LocalJudge", "get_default_judge_name", "get_judge"]

BUILT_IN_JUDGES: dict[str, Judge] = {judge.name: judge for judge in [LocalJudge()]}


def get_judge(name: str) -> Judge:
    """Return the built-in judge `name`, or else an LLM judge for that model. Imported outputs have a blank name."""
    if not name:
        return NullJudge()
    return BUILT_IN_JUDGES.get(name) or LlmJudge(name)


def get_default_judge_name() -> str:
    return get_default_model() or LocalJudge.name
