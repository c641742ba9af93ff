"""OpenAI's models."""

import re
from typing import Any

from validations.llm.providers.chat import ChatProvider
from validations.llm.replies import ErrorKind

REASONING_MODEL_PATTERN = re.compile(r"(gpt-[5-9]|o\d)(?!.*-chat)")
OPENAI_MODEL_PATTERN = re.compile(r"gpt-\d|o\d")


class OpenAI(ChatProvider):
    name = "openai"
    default_url = "https://api.openai.com/v1"
    family = "gpt"
    suggested_models = ("gpt-6.1-terra", "gpt-6-luna")
    max_tokens_field = "max_completion_tokens"
    error_kind_by_substring = {
        "usage_limit_exceeded": ErrorKind.TIER_CAP,
        "spend_limit_": ErrorKind.SPEND_LIMIT,
        "credit_balance_exhausted": ErrorKind.NO_CREDIT,
        "insufficient_quota": ErrorKind.NO_CREDIT,
        "model_not_found": ErrorKind.BAD_MODEL,
        "request too large": ErrorKind.REJECTED,  # a 429 that a retry cannot fix
    }

    @property
    def accepts_openai_headers(self) -> bool:
        return True

    def get_max_output_tokens(self, model: str) -> int:
        return 100_000 if REASONING_MODEL_PATTERN.match(model) else super().get_max_output_tokens(model)

    def supports_temperature(self, model: str) -> bool:
        return not REASONING_MODEL_PATTERN.match(model)

    def is_schema_shown_to_model(self, model: str) -> bool:
        return bool(OPENAI_MODEL_PATTERN.match(model))

    def get_extra_fields(self, model: str) -> dict[str, Any]:
        return {"reasoning_effort": "low"} if REASONING_MODEL_PATTERN.match(model) else {}
