"""The job pool of a worker process, which claims any job that is not reserved by a foreground command."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from validations.jobs.heartbeat import run_heartbeat
from validations.jobs.pool import JobPool
from validations.jobs.queue import get_unreserved_jobs
from validations.llm.rate_limiter import is_any_limiter_saturated

_open_pools: list[JobPool] = []
_drain_lock = threading.Lock()


@contextmanager
def open_worker_pool() -> Iterator[JobPool]:
    """Yield this process's open pool, or a new one whose heartbeat runs until the block exits."""
    if _open_pools:
        yield _open_pools[0]
        return
    with run_heartbeat() as heartbeat:
        _open_pools.append(
            JobPool(heartbeat, get_jobs=get_unreserved_jobs, is_saturated=is_any_limiter_saturated)
        )
        try:
            yield _open_pools[0]
        finally:
            _open_pools.clear()


def run_queued_jobs() -> None:
    """Run the queued jobs. Return at once if this process is already doing so, since its pool claims new jobs."""
    if _drain_lock.acquire(blocking=False):
        try:
            with open_worker_pool() as pool:
                pool.drain()
        finally:
            _drain_lock.release()
