"""Sends a job's calls concurrently, as fast as the rate limits and the budgets allow."""

import math
import time
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Self

from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection

from validations.billing import ledger
from validations.billing.prices import Prices
from validations.billing.sent_log import SentLog
from validations.jobs.lease import STORE_TIMEOUT, JobDeferred, JobStopped, Lease, LeaseLost
from validations.llm.calls import Call
from validations.llm.rate_limiter import Permit, RateLimiter
from validations.llm.replies import NO_REPLY, Reply
from validations.llm.request_queue import RequestQueue
from validations.llm.settlement import Settlement, build_planned_calls, get_model_client, partition_calls
from validations.models import Reason, Reservation

POLL_INTERVAL_SECONDS = 0.05
# One transaction for several replies costs about as much as for one. They are coalesced briefly if other
# work waits for them, and for longer if none does. The last reply always ends the wait.
COALESCE_SECONDS, IDLE_COALESCE_SECONDS = 0.02, 0.3
REQUEST_WRITE_SECONDS = 0.001  # approximate time for an SDK to write one request
BLOCKED_RETRY_SECONDS = 0.2
LEASE_CHECK_INTERVAL_SECONDS = 0.5
CANCEL_GRACE_SECONDS = 10.0  # lets replies that are already paid for arrive
BATCH_WAIT_SECONDS = 5
SEND_CHUNK_SIZE = 50  # chunking lets the first calls be in flight while the next are reserved


class Dispatcher:
    """Sends a job's calls. On exit, except by an interrupt, it waits for the calls in flight and settles them."""

    def __init__(self, lease: Lease) -> None:
        self.lease, self.account = lease, ledger.JobAccount(lease, Prices())
        self.queues: dict[tuple[str, str], RequestQueue] = {}
        self.in_flight: dict[Future[Reply], tuple[Call, Reservation]] = {}
        self.completed: SimpleQueue[Future[Reply]] = SimpleQueue()
        self.next_lease_check_at = 0.0
        self.is_rate_limited = False
        self.sent_log: SentLog | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        cancel_deadline = math.inf
        while self.in_flight and (exception_type is None or issubclass(exception_type, Exception)):
            if cancel_deadline == math.inf and self._is_lease_check_due() and is_job_aborted(self.lease):
                cancel_deadline = time.monotonic() + CANCEL_GRACE_SECONDS
            if time.monotonic() > cancel_deadline:
                for future in self.in_flight:
                    future.cancel()
            with suppress(JobStopped, LeaseLost):
                self._receive_replies()
        if self.sent_log and not self.in_flight:
            self.sent_log.delete()

    def enqueue_calls(self, calls: Iterable[Call], *, first: bool = False) -> None:
        for call in reversed(list(calls)) if first else calls:
            self._get_queue(call).enqueue_call(call, first=first)

    def run(self, until: Call | None = None) -> None:
        """Return when the call `until` has a result or, if it is None, when all calls do."""
        while self._is_pending(until):
            if self._is_lease_check_due():
                self.lease.check_active()
            self.send_ready_calls(until)
            self._update_rate_limit_reason()
            self._receive_replies(has_awaited_call=until is not None)
            for queue in self.queues.values():
                if queue.probes_have_failed and (
                    stop := queue.circuit_breaker.resolve_failure(self.lease.job)
                ):
                    raise stop

    def send_ready_calls(self, until: Call | None = None) -> None:
        """Send every call that the limits allow now, without waiting for replies."""
        # The awaited call's queue is served first, since the rest of the run waits for it.
        for queue in sorted(self.queues.values(), key=lambda queue: until not in queue.waiting):
            while queue.waiting and self._send_chunk(queue):
                pass

    def yield_to_event_loop(self) -> None:
        """Block briefly so that the event loop's thread can write the calls just sent. A reply ends the wait."""
        wait(self.in_flight, timeout=REQUEST_WRITE_SECONDS * len(self.in_flight), return_when=FIRST_COMPLETED)

    def _get_queue(self, call: Call) -> RequestQueue:
        if (queue_key := (call.request.model, call.handler.purpose)) not in self.queues:
            self.queues[queue_key] = RequestQueue(call.request.model)
        return self.queues[queue_key]

    def _is_pending(self, call: Call | None) -> bool:
        if call is None:
            return bool(self.in_flight) or any(queue.waiting for queue in self.queues.values())
        return call in self._get_queue(call).waiting or any(
            call is sent_call for sent_call, _ in self.in_flight.values()
        )

    def _is_lease_check_due(self) -> bool:
        if time.monotonic() < self.next_lease_check_at:
            return False
        self.next_lease_check_at = time.monotonic() + LEASE_CHECK_INTERVAL_SECONDS
        return True

    def _send_chunk(self, queue: RequestQueue) -> bool:
        """Send up to SEND_CHUNK_SIZE calls from `queue`. Return True if another chunk may follow immediately."""
        client = get_model_client(queue.model)
        if not (permits := queue.acquire_permits(SEND_CHUNK_SIZE)):
            return False
        candidate_calls = list(permits)
        try:
            with ledger.lock_ledger() as budget:
                self.lease.check_active()
                self.lease.update()  # renew, or after an outage its calls would look abandoned
                sendable_calls, duplicate_calls = partition_calls(candidate_calls)
                planned_calls = build_planned_calls(sendable_calls[: _count_free_slots(queue)])
                reservations = self.account.reserve_calls(planned_calls, budget) if planned_calls else []
                sent_log = self.sent_log = self.sent_log or SentLog(self.lease.token)
            for call, reservation in zip(sendable_calls, reservations, strict=False):
                sent_at = time.monotonic()
                future = client.send_request(call.request, on_sent=partial(sent_log.append, reservation.pk))
                self.in_flight[future] = (call, reservation)
                queue.in_flight_count += 1
                future.add_done_callback(
                    partial(self._handle_completion, call, sent_at, queue.rate_limiter, permits.pop(call))
                )
        finally:
            for permit in permits.values():
                queue.rate_limiter.release_permit(permit)
        for call in set(candidate_calls).difference(duplicate_calls, sendable_calls[len(reservations) :]):
            del queue.waiting[call]
        for call in duplicate_calls:
            call.not_before = time.monotonic() + BLOCKED_RETRY_SECONDS
        if not self.in_flight and (duplicate_calls or planned_calls):
            self._defer_if_blocked_by_batch(is_budget_blocked=bool(planned_calls))
        if len(reservations) < len(sendable_calls):
            queue.not_before = time.monotonic() + BLOCKED_RETRY_SECONDS
        return len(candidate_calls) == SEND_CHUNK_SIZE

    def _handle_completion(
        self, call: Call, sent_at: float, rate_limiter: RateLimiter, permit: Permit, future: Future[Reply]
    ) -> None:
        """Handle a completed `future` on the event loop's thread, so that `rate_limiter` is updated immediately."""
        call.duration_seconds = time.monotonic() - sent_at
        self.completed.put(future)
        rate_limiter.record_reply(permit, _get_reply(future))

    def _defer_if_blocked_by_batch(self, *, is_budget_blocked: bool) -> None:
        """Raise JobDeferred, freeing the worker, if this job is blocked by another job's batch, which can take a
        day.
        """
        batched_keys = set(Reservation.objects.exclude(batch=None).values_list("request", flat=True))
        waiting = (call for queue in self.queues.values() for call in queue.waiting)
        if batched_keys and (is_budget_blocked or all(call.key in batched_keys for call in waiting)):
            raise JobDeferred(BATCH_WAIT_SECONDS, Reason.BUDGET_HELD if is_budget_blocked else Reason.BATCH)

    def _update_rate_limit_reason(self) -> None:
        rate_limited = any(queue.is_rate_limited for queue in self.queues.values())
        if rate_limited != self.is_rate_limited:
            self.is_rate_limited = rate_limited
            self.lease.update(reason=Reason.RATE_LIMIT if rate_limited else "")

    def _receive_replies(self, *, has_awaited_call: bool = False) -> None:
        is_idle = not has_awaited_call and not any(queue.waiting for queue in self.queues.values())
        if not (futures := self._collect_completed(is_idle=is_idle)):
            return
        settlement = Settlement(self.account.prices)
        for future in futures:
            call, reservation = self.in_flight.pop(future)
            queue = self._get_queue(call)
            queue.in_flight_count, queue.not_before = queue.in_flight_count - 1, 0.0
            queue.circuit_breaker.record_reply(
                call, settlement.add_reply(call, reservation, _get_reply(future))
            )
        self._store_settlement(settlement)
        for call, error_kind in settlement.retries:
            call.not_before = time.monotonic() + call.prepare_retry(error_kind)
        self.enqueue_calls((call for call, _ in settlement.retries), first=True)
        if settlement.fatal_exception:
            raise settlement.fatal_exception

    def _collect_completed(self, *, is_idle: bool) -> list[Future[Reply]]:
        """Return the next completed future and those within the coalescing window, or [] on timeout."""
        futures: list[Future[Reply]] = []
        if not self._is_pending(None):
            return futures
        with suppress(Empty):
            futures.append(
                self.completed.get(timeout=LEASE_CHECK_INTERVAL_SECONDS if is_idle else POLL_INTERVAL_SECONDS)
            )
            started, seconds = time.monotonic(), IDLE_COALESCE_SECONDS if is_idle else COALESCE_SECONDS
            while len(futures) < len(self.in_flight):
                if _get_reply(futures[-1]).error_kind:  # it will be retried, so do not delay it
                    seconds = COALESCE_SECONDS
                futures.append(self.completed.get(timeout=max(0, started + seconds - time.monotonic())))
        return futures

    def _store_settlement(self, settlement: Settlement) -> None:
        """Store `settlement`, retrying during a database outage, since its replies are already paid for."""
        deadline = time.monotonic() + STORE_TIMEOUT.total_seconds()
        while True:
            try:
                with ledger.lock_ledger():
                    ledger.settle_charges(settlement.charges)
                    with suppress(LeaseLost):  # the ledger keeps the cost of a deleted job's calls
                        settlement.store_results()
                return
            except OperationalError, InterfaceError:
                if time.monotonic() > deadline:
                    self.in_flight.clear()
                    raise
                connection.close()
                time.sleep(1)


def is_job_aborted(lease: Lease) -> bool:
    """Return True if the job of `lease` was cancelled, deleted or taken over by another worker."""
    try:
        with suppress(JobDeferred, Error):
            lease.check_active()
    except JobStopped, LeaseLost:
        return True
    return False


def _count_free_slots(queue: RequestQueue) -> int:
    in_flight = Reservation.objects.filter(batch=None)
    slots = settings.MAX_CONCURRENCY - in_flight.count()
    if queue.provider.is_local:
        provider_call_count = in_flight.filter(spend__model__startswith=f"{queue.provider.name}:").count()
        slots = min(slots, queue.provider.max_concurrency - provider_call_count)
    return max(0, slots)


def _get_reply(future: Future[Reply]) -> Reply:
    return NO_REPLY if future.cancelled() else future.result()
