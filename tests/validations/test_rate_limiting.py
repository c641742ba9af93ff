from collections import deque

import pytest

from tests.runs import judge_versions
from validations.billing.prices import Usage
from validations.llm.rate_limiter import RateLimiter
from validations.llm.replies import ErrorKind, RateLimit, Reply
from validations.llm.request import Request

REQUEST = Request("model", "system", "user", {}, 100)


def simulate_rate_limiting(*, worker_count, calls_per_worker, per_minute, burst, latency=2.5):
    """Simulate rate limiters that share one token bucket, on a fake clock.

    Return the elapsed seconds and the number of 429 responses.
    """
    now, bucket_level, rejected_count = 0.0, burst, 0
    remaining_calls = {RateLimiter(lambda: now): calls_per_worker for _ in range(worker_count)}
    rejections, answers = deque(), deque()
    while any(remaining_calls.values()) or answers or rejections:
        now, bucket_level = now + 0.05, min(burst, bucket_level + 0.05 * per_minute / 60)
        for replies in (rejections, answers):
            while replies and replies[0][0] <= now:
                _, limiter, ticket, reply = replies.popleft()
                limiter.record_reply(ticket, reply)
                remaining_calls[limiter] += reply.error_kind is not None
        for limiter in remaining_calls:
            while (
                remaining_calls[limiter]
                and len(answers) + len(rejections) < 400
                and (ticket := limiter.try_acquire_permit(REQUEST))
            ):
                admitted = bucket_level >= 1
                remaining_calls[limiter], bucket_level, rejected_count = (
                    remaining_calls[limiter] - 1,
                    bucket_level - admitted,
                    rejected_count + (not admitted),
                )
                limits = {"requests": RateLimit(per_minute, int(bucket_level))}
                if admitted:
                    answers.append((now + latency, limiter, ticket, Reply(usage=Usage(), limits=limits)))
                else:
                    reply = Reply(error_kind=ErrorKind.RATE_LIMITED, limits=limits, retry_after=1)
                    rejections.append((now + 0.05, limiter, ticket, reply))
    return now, rejected_count


def test_one_run_keeps_to_a_tight_limit_with_little_waste():
    seconds, rejected_count = simulate_rate_limiting(
        worker_count=1, calls_per_worker=140, per_minute=300, burst=50
    )
    assert seconds <= 1.05 * 20.5
    assert rejected_count <= 95


@pytest.mark.parametrize("workers", [1, 2, 4])
def test_workers_on_one_key_saturate_the_limit_with_few_rejections(workers):
    seconds, rejected_count = simulate_rate_limiting(
        worker_count=workers, calls_per_worker=8000 // workers, per_minute=1000, burst=1000
    )
    assert seconds <= (8000 - 1000) / (1000 / 60) / 0.95
    assert rejected_count < 0.15 * 8000


@pytest.mark.parametrize("fault", [ErrorKind.RATE_LIMITED, ErrorKind.OVERLOADED])
def test_one_rejection_delays_every_call_until_retry_after(fault):
    now = 0
    limiter = RateLimiter(lambda: now)
    limiter.record_reply(limiter.try_acquire_permit(REQUEST), Reply(error_kind=fault, retry_after=3))
    assert limiter.try_acquire_permit(REQUEST) is None
    now = 3.1
    assert limiter.try_acquire_permit(REQUEST)


def test_after_a_ramp_error_calls_resume_at_a_steady_rate():
    now = 0
    limiter = RateLimiter(lambda: now)
    limiter.record_reply(limiter.try_acquire_permit(REQUEST), Reply(error_kind=ErrorKind.RATE_LIMITED))
    now = 1.1
    assert 0 < sum(bool(limiter.try_acquire_permit(REQUEST)) for _ in range(500)) < 50


def test_token_limits_throttle_calls_too():
    limiter = RateLimiter(lambda: 0)
    limits = {"output": RateLimit(8000, 1000)}
    limiter.record_reply(limiter.try_acquire_permit(REQUEST), Reply(usage=Usage(10, 300), limits=limits))
    assert len(list(iter(lambda: limiter.try_acquire_permit(REQUEST), None))) == 3


def test_no_cell_is_lost_to_rate_limits(claude):
    claude.limit(per_minute=6000, burst=100)
    claude.next_faults = ["ramp", "overloaded"]
    assert judge_versions().status == "completed"
    assert 0 < claude.rate_limited_count < len(claude.billed) == 170
