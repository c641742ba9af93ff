"""Predicts the tokens of a request, for quotes and reservations, from the ledger's history of its model."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Sum

from validations.billing.prices import Usage
from validations.domain.model_names import split_model
from validations.llm.providers import get_provider
from validations.models import Spend

RECENT_SPEND_COUNT = 200
# The range around a past mean allows for other texts, and for the standard error of that mean.
DRIFT_MARGIN, CALL_VARIATION = 0.15, 0.5


class Bounds(NamedTuple):
    low: float
    expected: float
    high: float


class UsageRange(NamedTuple):
    low: Usage
    expected: Usage
    high: Usage


# Priors, for a model with no history. Plain English tokenizes best; the schema adds to the input.
MAX_CHARACTERS_PER_TOKEN = 4.5
MAX_INPUT_FACTOR = 1.25
JUDGE_OUTPUT_TOKENS = Bounds(120, 300, 600)  # two or three sentences, with no thinking or with some
STEP_THINKING_TOKENS = Bounds(0, 300, 1000)
STEP_REPLY_FACTOR = Bounds(0.7, 1, 1.3)  # a rewrite is shorter or longer than its input


@dataclass(frozen=True)
class UsageModel:
    tokens_per_character: Bounds
    output_tokens_per_call: Bounds

    def predict_usage(self, prompt_characters: float, reply_characters: float = 0) -> UsageRange:
        """`reply_characters` is the expected length of a step's reply, or 0 for a judge's."""
        usages = []
        for index, token_rate in enumerate(self.tokens_per_character):
            output_tokens = self.output_tokens_per_call[index]
            if reply_characters:
                reply_tokens = reply_characters * token_rate * STEP_REPLY_FACTOR[index]
                output_tokens = reply_tokens + STEP_THINKING_TOKENS[index]
            usages.append(Usage(round(prompt_characters * token_rate), round(output_tokens)))
        return UsageRange(*usages)


def load_usage_model(model: str, purpose: str) -> UsageModel:
    """Return the means of `model` for `purpose`, or the priors if it has made no call."""
    spends = Spend.objects.filter(model=model, purpose=purpose, characters__gt=0).order_by("-pk")
    call_count, characters, input_tokens, output_tokens = (
        spends[:RECENT_SPEND_COUNT]
        .aggregate(*(Sum(name) for name in ("calls", "characters", "input_tokens", "output_tokens")))
        .values()
    )
    if call_count:
        margin = DRIFT_MARGIN + CALL_VARIATION / math.sqrt(call_count)
        means = (input_tokens / characters, output_tokens / call_count)
        return UsageModel(*(Bounds(mean * (1 - margin), mean, mean * (1 + margin)) for mean in means))
    token_rate = 1 / get_provider(model).get_characters_per_token(split_model(model)[1])
    token_rates = Bounds(1 / MAX_CHARACTERS_PER_TOKEN, token_rate, token_rate * MAX_INPUT_FACTOR)
    return UsageModel(token_rates, JUDGE_OUTPUT_TOKENS)
