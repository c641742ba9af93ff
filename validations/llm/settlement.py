"""Logic shared by direct and batched calls: selecting the calls to send, and settling their replies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from validations.billing.ledger import Charge, PlannedCall, forfeit_abandoned_reservations
from validations.billing.prices import Prices, Usage
from validations.jobs.lease import JobStopped
from validations.llm.calls import Call, CallResult, ResultHandler
from validations.llm.providers import get_client, get_provider
from validations.llm.providers.client import BatchService, Client
from validations.llm.replies import PARSE_ERRORS, RETRY_POLICIES, ErrorKind, Reply
from validations.llm.usage import load_usage_model
from validations.models import Reason, Reservation, Status

FATAL_ERRORS = {
    ErrorKind.BAD_KEY: (Status.FAILED, Reason.BAD_KEY),
    ErrorKind.ACCOUNT: (Status.FAILED, Reason.ACCOUNT),
    ErrorKind.BAD_MODEL: (Status.FAILED, Reason.BAD_MODEL),
    ErrorKind.NO_WORKSPACE: (Status.FAILED, Reason.NO_WORKSPACE),
    ErrorKind.SPEND_LIMIT: (Status.PAUSED, Reason.PROVIDER_LIMIT),
    ErrorKind.TIER_CAP: (Status.PAUSED, Reason.TIER_CAP),
    ErrorKind.NO_CREDIT: (Status.PAUSED, Reason.NO_CREDIT),
    ErrorKind.PAYMENT: (Status.PAUSED, Reason.PAYMENT),
}


def get_model_client(model: str) -> Client:
    provider = get_provider(model)
    if provider.missing_setting:
        raise JobStopped(Status.FAILED, Reason.NO_KEY, f"({provider.missing_setting})")
    return get_client(provider)


def get_batch_service(model: str) -> BatchService:
    return get_provider(model).create_batch_service(get_model_client(model))


def build_planned_calls(calls: Sequence[Call]) -> list[PlannedCall]:
    """Return what to reserve for `calls`. One whose reply was truncated is expected to use its maximum."""
    get_usage_model, planned_calls = cache(load_usage_model), []
    for call in calls:
        request, purpose = call.request, call.handler.purpose
        usage_model = get_usage_model(request.model, purpose)
        usage = usage_model.predict_usage(request.character_count, request.reply_characters).expected
        expected_usage = request.max_usage if call.error_counts[ErrorKind.TRUNCATED] else usage
        planned_calls.append(PlannedCall(call.key, request.model, purpose, expected_usage, request.max_usage))
    return planned_calls


def build_charge(
    reservation: Reservation, reply: Reply, prices: Prices, *, model: str, characters: int
) -> Charge:
    if reply.usage:
        return Charge(reservation, reply.usage, prices.compute_cost(model, reply.usage), characters)
    if reply.error_kind is None:  # a successful reply without usage has an unknown cost
        return Charge(reservation, Usage(), 0.0 if prices.is_free(model) else None, 0, reservation.max_usd)
    # A lost reply is assumed to have the expected length. One that timed out may have had the maximum.
    usd = reservation.usd if reply.error_kind is ErrorKind.NO_RESPONSE else reservation.max_usd
    return Charge(reservation, None, 0.0, characters, usd if reply.is_cost_unconfirmed else 0)


def build_fatal_exception(reply: Reply, model: str) -> JobStopped | None:
    if reply.error_kind not in FATAL_ERRORS:
        return None
    provider = get_provider(model)
    details = {
        ErrorKind.BAD_MODEL: f"({model})",
        ErrorKind.BAD_KEY: f"({provider.get_setting_name('API_KEY')})",
        ErrorKind.NO_WORKSPACE: f"({provider.get_setting_name('WORKSPACE_ID')})",
    }
    return JobStopped(
        *FATAL_ERRORS[reply.error_kind], details.get(reply.error_kind, f"{provider.name}: {reply.detail}")
    )


def partition_calls(calls: Sequence[Call]) -> tuple[list[Call], list[Call]]:
    """Reuse cached results, then return (calls to send, calls already in flight). Requires the ledger lock."""
    forfeit_abandoned_reservations()
    keys = [call.key for call in calls]
    in_flight_keys = set(Reservation.objects.filter(request__in=keys).values_list("request", flat=True))
    reused_keys: set[str] = set()
    for handler in dict.fromkeys(call.handler for call in calls):
        reused_keys.update(handler.reuse_results([call.key for call in calls if call.handler is handler]))
    missing = [call for call in calls if call.key not in reused_keys]
    return [call for call in missing if call.key not in in_flight_keys], [
        call for call in missing if call.key in in_flight_keys
    ]


@dataclass
class Settlement:
    """A group of replies, split into charges, results to store and calls to retry."""

    prices: Prices
    charges: list[Charge] = field(default_factory=list)
    results: dict[ResultHandler, list[CallResult]] = field(default_factory=dict)
    retries: list[tuple[Call, ErrorKind]] = field(default_factory=list)
    fatal_exception: JobStopped | None = None

    def add_reply(self, call: Call, reservation: Reservation, reply: Reply) -> Reply:
        """Record `reply` and return it, marked MALFORMED if the call's handler could not parse it."""
        request = call.request
        charge = build_charge(
            reservation, reply, self.prices, model=request.model, characters=request.character_count
        )
        self.charges.append(charge)
        result = CallResult(call.key, usage=reply.usage or Usage(), usd=charge.usd)
        if reply.error_kind is None:
            try:
                result = replace(result, value=call.handler.parse_reply(reply.text))
            except PARSE_ERRORS:
                reply = replace(reply, error_kind=ErrorKind.MALFORMED)
        if reply.error_kind and not call.is_last_attempt(reply.error_kind):
            self.fatal_exception = self.fatal_exception or build_fatal_exception(reply, call.request.model)
            self.retries.append((call, reply.error_kind))
            return reply
        if reply.error_kind:
            result = replace(result, error=f"{RETRY_POLICIES[reply.error_kind][1]} {reply.detail}".strip())
        self.results.setdefault(call.handler, []).append(result)
        return reply

    def store_results(self) -> None:
        for handler, results in self.results.items():
            handler.store_results(results)
