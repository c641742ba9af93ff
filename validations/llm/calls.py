"""A call to a model: its result handler, its result and its retry state."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from validations.billing.prices import Usage
from validations.llm.providers import set_max_tokens
from validations.llm.replies import RETRY_POLICIES, ErrorKind
from validations.llm.request import Request

BACKOFF_SECONDS = 0.5


@dataclass(frozen=True)
class CallResult:
    """The final outcome of a call: a value or an error."""

    key: str
    value: Any = None
    error: str = ""
    usage: Usage = field(default_factory=Usage)
    usd: float | None = 0.0


class ResultHandler(Protocol):
    """Consumes the results of calls. `reuse_results` and `store_results` run inside the ledger's transaction."""

    purpose: str

    def parse_reply(self, text: str) -> Any:
        """Return the value in the reply `text`. Raise ValueError if it has none."""

    def reuse_results(self, keys: Collection[str]) -> Collection[str]:
        """Copy the cached results for `keys`, and return the keys that had one."""

    def store_results(self, results: Sequence[CallResult]) -> None: ...


@dataclass(eq=False)
class Call:
    key: str
    request: Request
    handler: ResultHandler
    error_counts: Counter[ErrorKind] = field(default_factory=Counter)
    not_before: float = 0.0  # on the monotonic clock
    duration_seconds: float = 0.0  # of the last attempt, measured from sending

    def is_last_attempt(self, error_kind: ErrorKind) -> bool:
        return (
            error_kind in RETRY_POLICIES
            and self.error_counts[error_kind] + 1 >= RETRY_POLICIES[error_kind][0]
        )

    def prepare_retry(self, error_kind: ErrorKind) -> float:
        """Record `error_kind`, adjust the request for a retry, and return the backoff in seconds."""
        self.error_counts[error_kind] += 1
        if error_kind is ErrorKind.TRUNCATED:
            self.request = set_max_tokens(self.request, 2 * self.request.max_tokens)
        if error_kind in (ErrorKind.OVERLOADED, ErrorKind.UNAVAILABLE, ErrorKind.NO_RESPONSE):
            return float(
                BACKOFF_SECONDS * 2 ** (self.error_counts[error_kind] - 1) * random.uniform(0.5, 1.5)
            )
        return 0.0
