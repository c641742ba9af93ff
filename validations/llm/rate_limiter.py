"""Keeps a process's calls within the rate limits that the provider reports."""

import math
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from validations.llm.replies import ErrorKind, RateLimit, Reply
from validations.llm.request import Request

OVERLOAD_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 60.0
SMOOTHING_SECONDS, SMOOTHING_BURST_SECONDS = 10, 2
ASSUMED_REQUESTS_PER_MINUTE = 1000
# Other workers may share the API key: decrease the rate multiplicatively on a 429, and increase it additively.
RATE_DECREASE_FACTOR, RATE_INCREASE_PER_SECOND, MIN_RATE_FRACTION = 0.75, 0.015, 0.05


@dataclass(eq=False)
class Permit:
    """Permission to send one call, with the amount that it took from each token bucket."""

    sent_at: float
    costs: dict[str, float]
    characters: int
    was_throttled: bool  # False if sent before the limits were known, or while the limiter was idle


@dataclass
class TokenBucket:
    per_minute: float
    level: float


class RateLimiter:
    """Mirrors the provider's token buckets. Every call is allowed until response headers report the limits."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock, self.lock = clock, threading.Lock()
        self.buckets: dict[str, TokenBucket] = {}
        self.unreported_permits: OrderedDict[Permit, None] = (
            OrderedDict()
        )  # sent after the call whose headers were last read
        self.unreported_costs: dict[str, float] = defaultdict(float)
        self.refilled_at = clock()
        self.paused_until = self.smoothing_until = self.denied_at = self.rate_decreased_at = -math.inf
        self.rate_fraction = 1.0
        self.output_tokens, self.tokens_per_character = 300.0, 0.4  # priors, then moving averages

    @property
    def is_saturated(self) -> bool:
        return self.clock() - self.denied_at < 2

    def try_acquire_permit(self, request: Request) -> Permit | None:
        """Return a permit if `request` can be sent now, else None."""
        input_tokens = request.character_count * self.tokens_per_character
        costs = {
            "requests": 1,
            "input": input_tokens,
            "output": self.output_tokens,
            "tokens": input_tokens + self.output_tokens,
        }
        with self.lock:
            now = self._refill_buckets()
            is_exhausted = any(b.level < min(costs[name], b.per_minute) for name, b in self.buckets.items())
            if is_exhausted or now < self.paused_until:
                self.denied_at = now
                return None
            for name, bucket in self.buckets.items():
                bucket.level -= costs[name]
            permit = Permit(now, costs, request.character_count, was_throttled=self.is_saturated)
            self.unreported_permits[permit] = None
            for name, amount in costs.items():
                self.unreported_costs[name] += amount
            return permit

    def release_permit(self, permit: Permit) -> None:
        """Refund `permit` for a call that was not sent."""
        with self.lock:
            if permit in self.unreported_permits:
                self._remove_unreported(permit)
            for name, bucket in self.buckets.items():
                bucket.level += permit.costs[name]

    def record_reply(self, permit: Permit, reply: Reply) -> None:
        with self.lock:
            now = self._refill_buckets()
            if reply.usage and permit.characters:
                rate = reply.usage.total_input / permit.characters
                self.tokens_per_character += 0.1 * (rate - self.tokens_per_character)
                self.output_tokens += 0.1 * (reply.usage.output - self.output_tokens)
            if reply.error_kind is ErrorKind.RATE_LIMITED:
                self._back_off(permit, reply, now)
            elif reply.error_kind is ErrorKind.OVERLOADED:
                self.paused_until = max(self.paused_until, now + OVERLOAD_PAUSE_SECONDS)
            if permit in self.unreported_permits:  # otherwise a later call has reported newer limits
                while permit in self.unreported_permits:
                    self._remove_unreported(next(iter(self.unreported_permits)))
                self._sync_buckets(reply.limits, age=now - permit.sent_at)

    def _remove_unreported(self, permit: Permit) -> None:
        del self.unreported_permits[permit]
        for name, amount in permit.costs.items():
            self.unreported_costs[name] -= amount

    def _back_off(self, permit: Permit, reply: Reply, now: float) -> None:
        pause = min(reply.retry_after or 1.0, MAX_PAUSE_SECONDS)
        self.paused_until = max(self.paused_until, now + pause)
        if permit.was_throttled and permit.sent_at > self.rate_decreased_at:
            self.rate_fraction, self.rate_decreased_at = (
                max(MIN_RATE_FRACTION, self.rate_fraction * RATE_DECREASE_FACTOR),
                now,
            )
        # After a 429 for ramping up too fast, the buckets look full or are unknown. Limit bursts regardless.
        self.smoothing_until = self.paused_until + SMOOTHING_SECONDS
        requests = self.buckets.setdefault("requests", TokenBucket(ASSUMED_REQUESTS_PER_MINUTE, 0))
        requests.level = min(requests.level, 0)

    def _sync_buckets(self, limits: dict[str, RateLimit], age: float) -> None:
        """Reset the buckets from `limits`, which were reported `age` seconds ago, when the call was admitted.

        Adds the refill since then, and subtracts the calls sent since.
        """
        for name, (limit, remaining) in limits.items():
            available = self.rate_fraction * min(limit, remaining + age * limit / 60)
            self.buckets[name] = TokenBucket(limit, available - self.unreported_costs[name])

    def _refill_buckets(self) -> float:
        now = self.clock()
        elapsed, self.refilled_at = now - self.refilled_at, now
        self.rate_fraction = min(1.0, self.rate_fraction + elapsed * RATE_INCREASE_PER_SECOND)
        for bucket in self.buckets.values():
            bucket.level = min(
                bucket.per_minute, bucket.level + elapsed * self.rate_fraction * bucket.per_minute / 60
            )
        if now < self.smoothing_until:
            requests = self.buckets["requests"]
            requests.level = min(requests.level, max(1, SMOOTHING_BURST_SECONDS * requests.per_minute / 60))
        return now


_rate_limiters: dict[str, RateLimiter] = {}


def get_rate_limiter(model: str) -> RateLimiter:
    """Return the limiter of `model`. Limits are per provider and model, and shared by all jobs in the process."""
    return _rate_limiters.setdefault(model, RateLimiter())


def is_any_limiter_saturated() -> bool:
    return any(rate_limiter.is_saturated for rate_limiter in list(_rate_limiters.values()))
