"""Token prices."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial

from django.conf import settings
lazy import genai_prices

from validations.domain.model_names import DEFAULT_PROVIDER, normalize_model_name, split_model
from validations.models import Price

# Anthropic's rates, as multiples of the input price, applied to custom prices.
CACHE_WRITE_RATE, CACHE_READ_RATE, BATCH_RATE = 1.25, 0.1, 0.5
RESERVE_FACTOR = 1.2


@dataclass(frozen=True)
class Usage:
    input: int = 0  # without the cached tokens, as Anthropic counts
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    @property
    def total_input(self) -> int:
        return self.input + self.cache_write + self.cache_read

    def round_up(self, step: int) -> Usage:
        """Round the token counts up to a multiple of `step`, so that similar requests share a price look-up."""
        return Usage(math.ceil(self.total_input / step) * step, math.ceil(self.output / step) * step)


class Prices:
    """Resolves a model's price: the team's custom price, else zero for a local provider, else the published one.

    An unknown price is None, never zero.
    """

    def __init__(self, *, batch: bool = False) -> None:
        self.batch, self.custom_prices = (
            batch,
            {normalize_model_name(price.model): price for price in Price.objects.all()},
        )
        self.get_published_cost = lru_cache(maxsize=1024)(partial(compute_published_cost, batch=batch))

    def compute_cost(self, model: str, usage: Usage) -> float | None:
        if price := self.custom_prices.get(model):
            billable_input = float(usage.total_input)  # other providers' discounts vary, so none is assumed
            if split_model(model)[0] == DEFAULT_PROVIDER:
                billable_input = (
                    usage.input + usage.cache_write * CACHE_WRITE_RATE + usage.cache_read * CACHE_READ_RATE
                )
            return (
                (billable_input * price.input + usage.output * price.output)
                / 1e6
                * (BATCH_RATE if self.batch else 1)
            )
        return 0.0 if self.is_free(model) else self.get_published_cost(model, usage)

    def is_free(self, model: str) -> bool:
        return model not in self.custom_prices and split_model(model)[0] in settings.LOCAL_PROVIDERS

    def compute_max_cost(self, model: str, max_usage: Usage) -> float | None:
        return self.compute_cost(model, max_usage.round_up(250))

    def compute_reservation(self, model: str, expected_usage: Usage, max_usage: Usage) -> float | None:
        """Return the dollars to reserve for a call: the expected cost with a margin, up to the maximum."""
        expected_usd = self.compute_cost(model, expected_usage.round_up(50))
        max_usd = self.compute_max_cost(model, max_usage)
        return (
            None if expected_usd is None or max_usd is None else min(expected_usd * RESERVE_FACTOR, max_usd)
        )

    def has_price(self, model: str) -> bool:
        return self.compute_cost(model, Usage(1, 1)) is not None


def compute_published_cost(model: str, usage: Usage, *, batch: bool = False) -> float | None:
    provider, name = split_model(model)
    tokens = genai_prices.Usage(
        input_tokens=usage.total_input,
        output_tokens=usage.output,
        cache_write_tokens=usage.cache_write,
        cache_read_tokens=usage.cache_read,
    )
    try:
        price = genai_prices.calc_price(
            tokens, name, provider_id=provider, price_context={"processing": "batch"} if batch else None
        )
    except LookupError:
        return None
    return float(price.total_price)
