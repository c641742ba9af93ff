"""Runs a claimed job until it ends, pauses or is deferred."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.db import Error, InterfaceError, OperationalError, connection
from django.utils import timezone

from validations.jobs.handler import get_handler
from validations.jobs.lease import MAX_IDLE_CLAIMS, JobDeferred, JobStopped, Lease, LeaseLost
from validations.jobs.queue import is_disk_full
from validations.models import Job, Reason, Status

logger = logging.getLogger(__name__)

DATABASE_RETRY_SECONDS = 1
FULL_DISK_RETRY_SECONDS = 10


def execute_job(lease: Lease) -> None:
    """Run the job of `lease`, then release it. Never raises: any error is stored as a status and a reason."""
    # If even the last write fails, the lease expires and the job is claimed again.
    with suppress(LeaseLost, Error, Job.DoesNotExist):
        changes = _run_handler(lease)
        if lease.release(**changes) and "status" in changes:
            get_handler(lease.job).on_job_ended(lease.job.load_subclass_instance())


def _run_handler(lease: Lease) -> dict[str, object]:
    try:
        if lease.job.claims > MAX_IDLE_CLAIMS:
            raise JobStopped(Status.FAILED, Reason.CRASHED)
        lease.update(reason="", detail="")
        status = get_handler(lease.job).run(lease)
        return _build_end_changes(
            status, reason=Reason.UNSCORED if status == Status.PARTIAL else "", phase="done"
        )
    except JobStopped as stop:
        return _build_end_changes(
            stop.status, reason=stop.reason, detail=stop.detail, usd_needed=stop.usd_needed
        )
    except JobDeferred as deferral:
        return _build_deferral_changes(deferral.seconds, deferral.reason)
    except LeaseLost:
        raise
    except OperationalError, InterfaceError:
        logger.exception("Job %s could not use the database", lease.job.uuid)
        connection.close()
        return _build_deferral_changes(
            FULL_DISK_RETRY_SECONDS if is_disk_full() else DATABASE_RETRY_SECONDS, Reason.DATABASE
        )
    except Exception:
        lease.update()  # raises LeaseLost if the job was deleted, which is not a crash
        logger.exception("Job %s crashed", lease.job.uuid)
        return _build_end_changes(Status.FAILED, reason=Reason.CRASHED)


def _build_end_changes(status: Status, **changes: object) -> dict[str, object]:
    return {"status": status, "finished_at": None if status == Status.PAUSED else timezone.now(), **changes}


def _build_deferral_changes(seconds: float, reason: Reason) -> dict[str, object]:
    return {"held_until": timezone.now() + timedelta(seconds=seconds), "reason": reason}
