"""Sends a job's calls as Message Batches. A waiting job occupies no worker, and survives a restart."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NoReturn

from django.utils import timezone

from validations.billing import ledger
from validations.billing.prices import Prices
from validations.jobs.lease import JobDeferred, JobStopped, Lease
from validations.llm.batch_billing import rebuild_reservations, settle_batch_once
from validations.llm.calls import Call
from validations.llm.circuit_breaker import CircuitBreaker
from validations.llm.providers.client import ServiceError
from validations.llm.replies import NO_REPLY, ErrorKind, Reply
from validations.llm.settlement import (
    Settlement,
    build_fatal_exception,
    build_planned_calls,
    get_batch_service,
    partition_calls,
)
from validations.models import Batch, Budget, Reason, Status
from validations.models.ledger import MAX_BATCH_REQUESTS

MIN_POLL_SECONDS, MAX_POLL_SECONDS = 1.0, 60.0
RETRY_SECONDS = 5
PERMANENT_ERRORS = (ErrorKind.REJECTED, ErrorKind.MALFORMED, ErrorKind.REFUSED)
CLOCK_SKEW = timedelta(minutes=1)


class BatchDispatcher:
    def __init__(self, lease: Lease) -> None:
        self.lease, self.job = lease, lease.job
        self.account = ledger.JobAccount(lease, Prices(batch=True))
        self.calls: dict[str, Call] = {}

    def enqueue_calls(self, calls: Iterable[Call]) -> None:
        self.calls.update((call.key, call) for call in calls)

    def run(self) -> None:
        """Return if every call has a result; otherwise raise JobDeferred."""
        for batch in self.job.batches.order_by("pk"):
            if batch.faults is None:
                self._collect_batch(batch)
            for key, error_kind in (batch.faults or {}).items():
                if key in self.calls:
                    self.calls[key].prepare_retry(ErrorKind(error_kind))
        if self.calls:
            self._submit_batch()

    def _submit_batch(self) -> None:
        service = get_batch_service(next(iter(self.calls.values())).request.model)
        with ledger.lock_ledger() as budget:
            self.lease.check_active()
            self.lease.update(phase="batch")
            sendable_calls, duplicate_calls = partition_calls(list(self.calls.values()))
            if not sendable_calls and not duplicate_calls:
                return
            batch = (
                self._reserve_batch(sendable_calls[:MAX_BATCH_REQUESTS], budget) if sendable_calls else None
            )
        if not batch:
            raise JobDeferred(RETRY_SECONDS, Reason.BUDGET_HELD if sendable_calls else Reason.BATCH)
        try:
            remote_id = service.submit_batch({key: self.calls[key].request for key in batch.requests})
        except ServiceError as error:
            reply = error.reply
            # After no response or a 5xx the batch may exist, so the next attempt looks it up.
            if not (
                reply.error_kind is ErrorKind.NO_RESPONSE
                or (reply.error_kind is ErrorKind.UNAVAILABLE and reply.status)
            ):
                self._settle_unsent_batch(batch, reply.error_kind or ErrorKind.UNAVAILABLE)
            self._retry_later(reply)
        Batch.objects.filter(pk=batch.pk).update(remote_id=remote_id)
        raise JobDeferred(MIN_POLL_SECONDS, Reason.BATCH)

    def _reserve_batch(self, calls: Sequence[Call], budget: Budget) -> Batch | None:
        batch = Batch.objects.create(job=self.job, model=calls[0].request.model)
        batch.requests = {
            row.request: (row.pk, row.spend_id, row.usd, self.calls[row.request].request.character_count)
            for row in self.account.reserve_calls(build_planned_calls(calls), budget, batch)
        }
        if not batch.requests:
            batch.delete()
            return None
        batch.save()
        return batch

    def _collect_batch(self, batch: Batch) -> None:
        if not batch.remote_id and not self._recover_remote_id(batch):
            return
        try:
            replies = get_batch_service(batch.model).fetch_replies(batch.remote_id)
        except ServiceError as error:
            if error.reply.status == 404:  # it is paid for, and even expired batches are retrievable
                raise JobStopped(Status.PAUSED, Reason.BATCH_ELSEWHERE, f"({batch.remote_id})") from None
            self._retry_later(error.reply)
        if replies is None:
            age = (timezone.now() - batch.created_at).total_seconds()
            raise JobDeferred(min(max(age / 10, MIN_POLL_SECONDS), MAX_POLL_SECONDS), Reason.BATCH)
        self._settle_batch(batch, replies)

    def _settle_batch(self, batch: Batch, replies: dict[str, Reply]) -> None:
        settlement, circuit_breaker = Settlement(self.account.prices), CircuitBreaker()
        for key, reservation in rebuild_reservations(batch).items():
            if call := self.calls.get(key):
                circuit_breaker.record_reply(
                    call, settlement.add_reply(call, reservation, replies.get(key, NO_REPLY))
                )
        batch.faults = {call.key: error_kind.value for call, error_kind in settlement.retries}
        with ledger.lock_ledger(), self.lease.write_transaction():
            settle_batch_once(batch, replies)
            settlement.store_results()
            batch.save(update_fields=["faults"])
        for results in settlement.results.values():
            for result in results:
                del self.calls[result.key]
        if settlement.fatal_exception:
            raise settlement.fatal_exception
        # A batch that expired or hit an outage is retried; only permanent errors stop the job.
        if (
            circuit_breaker.is_open
            and circuit_breaker.error_kind in PERMANENT_ERRORS
            and (stop := circuit_breaker.resolve_failure(self.job))
        ):
            raise stop

    def _recover_remote_id(self, batch: Batch) -> bool:
        """Look up the remote id of a batch whose submission was interrupted. Return False if it was never received."""
        try:
            candidate_ids = set(
                get_batch_service(batch.model).list_batch_ids(
                    batch.created_at - CLOCK_SKEW, request_count=len(batch.requests)
                )
            )
        except ServiceError as error:
            if error.reply.error_kind is ErrorKind.BAD_MODEL:
                raise JobStopped(Status.PAUSED, Reason.BATCH_UNKNOWN) from None
            self._retry_later(error.reply)
        candidate_ids -= set(
            Batch.objects.filter(remote_id__in=candidate_ids).values_list("remote_id", flat=True)
        )
        if len(candidate_ids) > 1:
            raise JobStopped(Status.PAUSED, Reason.BATCH_UNKNOWN)
        if not candidate_ids:
            if timezone.now() - batch.created_at < CLOCK_SKEW:  # the service may still be receiving it
                raise JobDeferred(RETRY_SECONDS, Reason.BATCH)
            self._settle_unsent_batch(batch, ErrorKind.UNAVAILABLE)
            return False
        batch.remote_id = candidate_ids.pop()
        with self.lease.write_transaction():
            batch.save(update_fields=["remote_id"])
        return True

    def _settle_unsent_batch(self, batch: Batch, error_kind: ErrorKind) -> None:
        """Settle a batch that the provider never received. Its row is kept, so that the attempts are counted."""
        batch.faults = dict.fromkeys(batch.requests, error_kind.value)
        with ledger.lock_ledger():
            settle_batch_once(batch, dict.fromkeys(batch.requests, Reply(error_kind=error_kind)))
            batch.save(update_fields=["faults"])
        if error_kind is not ErrorKind.REJECTED and any(
            call.is_last_attempt(error_kind) for call in self.calls.values()
        ):
            raise JobStopped(Status.FAILED, Reason.UNREACHABLE)

    def _retry_later(self, reply: Reply) -> NoReturn:
        if reply.error_kind is ErrorKind.REJECTED:
            raise JobStopped(Status.FAILED, Reason.ACCOUNT, reply.detail)
        model = next((call.request.model for call in self.calls.values()), "")
        reason = Reason.RATE_LIMIT if reply.error_kind is ErrorKind.RATE_LIMITED else Reason.UNREACHABLE
        raise build_fatal_exception(reply, model) or JobDeferred(RETRY_SECONDS, reason)
