"""The heartbeat of a process that runs jobs. Each beat renews its `Worker` row and all its leases."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from validations.jobs.heartbeat_file import HeartbeatFile
from validations.jobs.lease import HEARTBEAT_SECONDS, LEASE_DURATION
from validations.models import Job, Worker

WORKER_EXPIRY = timedelta(days=1)


class Heartbeat:
    def __init__(self, only_job: int | None) -> None:
        self.only_job = only_job
        self.file = HeartbeatFile.create(settings.DATA_DIR)
        self.name = self.file.name
        self.leases: set[UUID] = set()
        self.stopped = threading.Event()

    def start(self) -> None:
        self._renew_leases()
        # Separate threads, so that the file is still touched while the database blocks.
        for beat in (self.file.touch, self._renew_leases):
            threading.Thread(target=self._repeat_until_stopped, args=[beat], daemon=True).start()

    def _renew_leases(self) -> None:
        with suppress(Error), transaction.atomic():  # the next beat retries
            now = timezone.now()
            Worker.objects.bulk_create(
                [Worker(name=self.name, only_job=self.only_job, seen_at=now)],
                update_conflicts=True,
                unique_fields=["name"],
                update_fields=["seen_at"],
            )
            if leases := list(self.leases):
                # A locked row is being written, which renews its lease too.
                leased_jobs = Job.objects.filter(lease__in=leases).select_for_update(
                    skip_locked=True, no_key=True
                )
                Job.objects.filter(pk__in=list(leased_jobs.values_list("pk", flat=True))).update(
                    held_until=now + LEASE_DURATION
                )

    def _repeat_until_stopped(self, beat: Callable[[], None]) -> None:
        while not self.stopped.wait(HEARTBEAT_SECONDS):
            beat()
            connection.close()

    def stop(self) -> None:
        self.stopped.set()
        with suppress(Error):
            _remove_worker(self.name)
        self.file.remove()


@contextmanager
def run_heartbeat(*, only_job: int | None = None) -> Iterator[Heartbeat]:
    """Run a heartbeat during the block. `only_job` reserves that job and its children for this process."""
    heartbeat = Heartbeat(only_job)
    try:
        heartbeat.start()
        yield heartbeat
    finally:
        heartbeat.stop()


def get_live_workers() -> QuerySet[Worker]:
    """Return the workers and commands with a recent heartbeat, on any host."""
    return Worker.objects.filter(seen_at__gt=timezone.now() - LEASE_DURATION)


def remove_dead_workers() -> None:
    """Release the jobs of the killed processes on this machine, without waiting for their leases to expire."""
    for name, seen_at in Worker.objects.values_list("name", "seen_at"):
        file = HeartbeatFile(settings.DATA_DIR, name)
        if file.has_process_ended() or seen_at < timezone.now() - WORKER_EXPIRY:
            _remove_worker(name)
            file.remove()


@transaction.atomic
def _remove_worker(name: str) -> None:
    Job.objects.filter(holder=name, lease__isnull=False).update(held_until=timezone.now())
    Worker.objects.filter(name=name).delete()
