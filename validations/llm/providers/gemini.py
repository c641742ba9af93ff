"""Google's Gemini models, through their Chat Completions endpoint."""

import re
from typing import Any

from validations.llm.providers.chat import ChatProvider
from validations.llm.replies import ErrorKind

REASONING_MODEL_PATTERN = re.compile(r"gemini-(2\.5|[3-9])")


class Gemini(ChatProvider):
    name = "gemini"
    default_url = "https://generativelanguage.googleapis.com/v1beta/openai/"
    family = "gemini"
    suggested_models = ("gemini-3.8-flash",)
    error_kind_by_substring = {
        "valid api key": ErrorKind.BAD_KEY,
        "api key not valid": ErrorKind.BAD_KEY,
    }  # these come as a 400

    def get_max_output_tokens(self, model: str) -> int:
        return 64_000 if REASONING_MODEL_PATTERN.match(model) else 8000

    def is_schema_shown_to_model(self, model: str) -> bool:
        return True

    def get_extra_fields(self, model: str) -> dict[str, Any]:
        return {"reasoning_effort": "low"} if REASONING_MODEL_PATTERN.match(model) else {}
