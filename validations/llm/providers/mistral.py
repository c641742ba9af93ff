"""Mistral's models."""

from validations.llm.providers.chat import ChatProvider
from validations.llm.replies import ErrorKind


class Mistral(ChatProvider):
    name = "mistral"
    default_url = "https://api.mistral.ai/v1"
    family = "mistral"
    suggested_models = ("mistral-medium-latest", "mistral-small-latest")
    limit_names = {"requests": "req-minute", "tokens": "tokens-minute"}
    error_kind_by_substring = {"invalid_model": ErrorKind.BAD_MODEL}

    def get_max_output_tokens(self, model: str) -> int:
        return 32_000
