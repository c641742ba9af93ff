"""Detects that every call fails with the same error, before all of them are retried and paid for."""

from django.utils import translation

from validations.jobs.lease import JobStopped
from validations.llm.calls import Call
from validations.llm.replies import RETRY_POLICIES, ErrorKind, Reply
from validations.models import Job, Reason, Status

FAILURE_THRESHOLD = 20  # enough to span several texts, since one bad text can fail on every criterion
PROBE_COUNT = 3


class CircuitBreaker:
    """Counts the failed calls to one model. A success, or a second kind of error, disables it permanently."""

    def __init__(self) -> None:
        self.failed_calls: dict[Call, None] = {}  # an ordered set
        self.error_kind, self.detail = ErrorKind.NO_RESPONSE, ""  # of the last failure
        self.is_disabled = False

    def record_reply(self, call: Call, reply: Reply) -> None:
        if self.is_disabled or reply.error_kind is ErrorKind.RATE_LIMITED:
            return
        if (
            reply.error_kind is None
            or reply.error_kind not in RETRY_POLICIES
            or (self.failed_calls and reply.error_kind is not self.error_kind)
        ):
            self.is_disabled = True
        else:
            self.failed_calls[call] = None
            self.error_kind, self.detail = reply.error_kind, reply.detail

    @property
    def is_open(self) -> bool:
        return not self.is_disabled and len(self.failed_calls) >= FAILURE_THRESHOLD

    @property
    def probes(self) -> list[Call]:
        """The only calls that are retried while the breaker is open."""
        return list(self.failed_calls)[:PROBE_COUNT]

    def resolve_failure(self, job: Job) -> JobStopped | None:
        """Disable the breaker after the probes have failed, and return the exception that stops `job`.

        Return None if `job` already has some results: it then continues, and ends as partial.
        """
        self.is_disabled = True
        if job.evaluations.exclude(score=None).exists() or job.readings.exclude(answer=None).exists():
            return None
        with translation.override(getattr(job, "reader_language", None)):
            reason = translation.gettext(RETRY_POLICIES[self.error_kind][1])
        return JobStopped(Status.FAILED, Reason.ALL_FAILED, f"{reason} {self.detail}".strip())
