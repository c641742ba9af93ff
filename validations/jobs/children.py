"""Jobs that launch other jobs, and wait for them."""

from validations.jobs.lease import JobDeferred, Lease
from validations.models import Reason
from validations.models.job import ACTIVE_STATUSES

WAITING_PHASE = "runs"


def wait_for_children(lease: Lease) -> None:
    """Raise JobDeferred if a child is queued or running. The job runs again once no child is active."""
    if lease.job.children.filter(status__in=ACTIVE_STATUSES).exists():
        lease.update(phase=WAITING_PHASE)
        raise JobDeferred(0, Reason.OTHER_JOBS)
