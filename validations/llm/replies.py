"""Provider-independent replies, error kinds and retry policies."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from django.utils.translation import gettext_noop

from validations.billing.prices import Usage

# The exceptions that parsing JSON of an unexpected shape can raise.
PARSE_ERRORS = (LookupError, TypeError, ValueError, AttributeError, RecursionError)


class ErrorKind(StrEnum):
    RATE_LIMITED = "rate_limited"
    OVERLOADED = "overloaded"
    UNAVAILABLE = "unavailable"
    NO_RESPONSE = "lost"  # sent, but no answer came: it may have been billed
    TIMED_OUT = "too_slow"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    MALFORMED = "malformed"
    REJECTED = "rejected"
    BAD_KEY = "bad_key"
    ACCOUNT = "account"
    BAD_MODEL = "bad_model"
    NO_WORKSPACE = "no_workspace"
    SPEND_LIMIT = "spend_limit"  # a limit that the team set at the provider
    TIER_CAP = "tier_cap"
    NO_CREDIT = "no_credit"
    PAYMENT = "payment"


# For each retryable error kind: the maximum number of attempts, and the message recorded after the last.
RETRY_POLICIES = {
    ErrorKind.RATE_LIMITED: (200, gettext_noop("The rate limit never let the request through.")),
    ErrorKind.OVERLOADED: (6, gettext_noop("The service stayed overloaded.")),
    ErrorKind.UNAVAILABLE: (6, gettext_noop("The service could not be reached.")),
    ErrorKind.NO_RESPONSE: (5, gettext_noop("No reply came back.")),
    ErrorKind.TIMED_OUT: (3, gettext_noop("The reply took too long.")),
    ErrorKind.TRUNCATED: (4, gettext_noop("The reply was cut short.")),
    ErrorKind.REFUSED: (3, gettext_noop("The model declined to answer.")),
    ErrorKind.MALFORMED: (5, gettext_noop("The reply was not usable.")),
    ErrorKind.REJECTED: (1, gettext_noop("The service rejected the request.")),
}


class RateLimit(NamedTuple):
    per_minute: float
    remaining: float


@dataclass(frozen=True)
class Reply:
    text: str = ""
    usage: Usage | None = None  # None when nothing is known to be billed
    error_kind: ErrorKind | None = None
    detail: str = ""
    is_cost_unconfirmed: bool = False  # it may have been billed, for an unreported amount
    status: int = 0  # of an HTTP error
    limits: dict[str, RateLimit] = field(default_factory=dict)  # by token bucket name
    retry_after: float | None = None


NO_REPLY = Reply(error_kind=ErrorKind.NO_RESPONSE, is_cost_unconfirmed=True)
