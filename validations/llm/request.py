"""A request to a model, independent of its provider."""

from dataclasses import dataclass
from typing import Any

from validations.billing.prices import Usage
from validations.domain.model_names import split_model


@dataclass(frozen=True)
class Request:
    model: str
    system: str
    user: str
    schema: dict[str, Any]
    max_tokens: int  # includes thinking tokens
    temperature: float | None = None
    reply_characters: int = 0  # the expected length of a step's reply; 0 for a judge's

    @property
    def model_name(self) -> str:
        """The model's name without the provider prefix."""
        return split_model(self.model)[1]

    @property
    def character_count(self) -> int:
        return len(self.system) + len(self.user)

    @property
    def max_usage(self) -> Usage:
        """An upper bound on usage: one token per byte, plus 1,000 for the schema and the provider's overhead."""
        return Usage(len(self.system.encode()) + len(self.user.encode()) + 1000, self.max_tokens)
