"""Builds and parses the pairwise comparison request. Texts are JSON-encoded to resist prompt injection."""

import json
from typing import get_args

from pydantic import BaseModel, Field, StrictBool

from validations.domain.content.tags import Json
from validations.domain.scoring.pairwise import InformationDifference, Pair, PairwiseJudgment, Preference
from validations.domain.stored_json import load_stored
from validations.judging.pair_instructions import build_instructions, get_prompt_language
from validations.judging.score_prompt import MAX_TOKENS, build_context_fields
from validations.llm.request import Request

BOOLEAN_SCHEMA = {"type": "boolean"}
INFORMATION_SCHEMA = {"type": "string", "enum": list(get_args(InformationDifference))}
FIELD_SCHEMAS = {
    "justification": {"type": "string"},
    "a_has_error": BOOLEAN_SCHEMA,
    "b_has_error": BOOLEAN_SCHEMA,
    "unshared_errors": INFORMATION_SCHEMA,
    "information": INFORMATION_SCHEMA,
    "serious": BOOLEAN_SCHEMA,
    "source_decides": BOOLEAN_SCHEMA,
    "better": {"type": "string", "enum": list(get_args(Preference))},
    "far_worse": BOOLEAN_SCHEMA,
}
SOURCE_FIELDS = {"a_has_error", "b_has_error", "unshared_errors", "source_decides"}


class PairAnswer(BaseModel):
    justification: str = Field(pattern=r"\S")
    information: InformationDifference
    serious: StrictBool
    better: Preference
    far_worse: StrictBool = False
    # Requested only with a source. If a model omits them, the edit is judged as if there were none.
    a_has_error: StrictBool = False
    b_has_error: StrictBool = False
    unshared_errors: InformationDifference = "same"
    source_decides: StrictBool = False


def build_pair_request(model: str, pair: Pair) -> Request:
    materials = {
        "field": pair.field,
        "goal": pair.goal,
        "source": pair.source,
        "context": pair.context,
        "elsewhere": pair.related_passages,
    }
    fields = build_context_fields(pair.a, get_prompt_language(pair)) | materials
    message = {name: value for name, value in fields.items() if value} | {"A": pair.a.text, "B": pair.b.text}
    user_message = json.dumps(message, ensure_ascii=False)
    return Request(model, build_instructions(pair), user_message, _build_schema(pair), MAX_TOKENS)


def parse_comparison(text: str) -> PairwiseJudgment:
    answer = PairAnswer.model_validate_json(text).model_dump()
    return load_stored(
        PairwiseJudgment, answer | {"justification": answer["justification"].replace("\0", "").strip()}
    )


def _build_schema(pair: Pair) -> dict[str, Json]:
    fields = {
        name: schema for name, schema in FIELD_SCHEMAS.items() if pair.has_source or name not in SOURCE_FIELDS
    }
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
