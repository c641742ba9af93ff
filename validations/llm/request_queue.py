"""The queue of a job's calls for one model and one purpose."""

import time
from collections import OrderedDict

from validations.llm.calls import Call
from validations.llm.circuit_breaker import CircuitBreaker
from validations.llm.providers import get_provider
from validations.llm.rate_limiter import Permit, get_rate_limiter


class RequestQueue:
    """One queue per model and purpose, so that a slow or rate-limited provider does not block the others."""

    def __init__(self, model: str) -> None:
        self.model, self.provider, self.rate_limiter = model, get_provider(model), get_rate_limiter(model)
        self.waiting: OrderedDict[Call, None] = OrderedDict()
        self.circuit_breaker = CircuitBreaker()
        self.in_flight_count = 0
        self.not_before = 0.0  # on the monotonic clock
        self.is_rate_limited = False

    def enqueue_call(self, call: Call, *, first: bool) -> None:
        self.waiting[call] = None
        self.waiting.move_to_end(call, last=not first)
        self.not_before = 0.0

    @property
    def probes_have_failed(self) -> bool:
        """True if the circuit breaker is open and no probe call is waiting or in flight."""
        if not self.circuit_breaker.is_open or self.in_flight_count:
            return False
        return not any(call in self.waiting for call in self.circuit_breaker.probes)

    def acquire_permits(self, max_count: int) -> dict[Call, Permit]:
        """Return rate limiter permits for the first calls that can be sent now, at most `max_count`."""
        permits: dict[Call, Permit] = {}
        now, max_count = (
            time.monotonic(),
            min(max_count, self.provider.max_concurrency - self.in_flight_count),
        )
        if now < self.not_before or max_count <= 0:
            return permits
        for call in self.circuit_breaker.probes if self.circuit_breaker.is_open else self.waiting:
            if call.not_before > now or call not in self.waiting:
                continue
            if not (permit := self.rate_limiter.try_acquire_permit(call.request)):
                self.is_rate_limited = True
                break
            permits[call] = permit
            if len(permits) == max_count:
                break
        if len(permits) == len(self.waiting):
            self.is_rate_limited = False
        return permits
