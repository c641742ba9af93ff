"""The interface that each kind of job implements."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any, Protocol, cast

from django.apps import apps
from django.db.models import Q, QuerySet

from validations.domain.estimate import Estimate
from validations.jobs.lease import Lease
from validations.models import Job, Status
from validations.rendering.report import Report


class JobHandler[JobType: Job](ABC):
    """The behaviour of one subclass of Job. Its app's configuration lists it in `get_job_handlers`."""

    model: type[JobType]
    notifies_for_children = False  # its notification replaces those of its children

    @abstractmethod
    def run(self, lease: Lease[JobType]) -> Status:
        """Do the missing work and return the final status, or raise JobStopped or JobDeferred."""

    @abstractmethod
    def estimate_resume(self, job: JobType) -> Estimate:
        """Return the expected calls and cost of resuming `job`, with the jobs that resume with it."""

    def on_job_ended(self, job: JobType) -> None:  # noqa: B027
        """Called after `job` has ended or paused, unless a user cancelled it."""

    def build_report(self, job: JobType) -> Report | None:
        """Return the report of `job`, or None if its kind has none."""
        return None

    def prepare_resume(self, job: JobType) -> None:
        """Delete the failed results that should be retried. `job` still has its stopped status."""
        if job.status != Status.PAUSED:
            job.evaluations.filter(score=None).delete()
            job.readings.exclude(error="").delete()
            job.batches.exclude(faults=None).delete()

    def can_make_progress(self, job: JobType) -> bool:
        """Return True if resuming the stopped `job` can add results."""
        return True

    def get_children_to_resume(self, job: JobType) -> QuerySet[Job]:
        """Return the jobs to resume with `job`. Completed ones are always skipped."""
        return job.children.all()

    def build_awaited_filter(self, job: JobType) -> Q:
        """Return a filter for the non-child jobs that `job` awaits. A command runs them too, if no worker does."""
        return Q(pk__in=[])

    def delete(self, job: JobType) -> None:
        """Delete the rows of `job`, which is already cancelled and has no lease."""
        self.model._default_manager.filter(pk=job.pk).delete()


class AppWithJobs(Protocol):
    def get_job_handlers(self) -> list[JobHandler[Any]]: ...


def get_handler[JobType: Job](job: JobType) -> JobHandler[JobType]:
    """Return the handler of `job`. Its methods take a subclass instance: see `Job.load_subclass_instance`."""
    return _get_handler_for_kind(job.kind)


@cache
def _get_handler_for_kind(kind: str) -> JobHandler[Any]:
    model = apps.get_model(kind)
    handlers = cast(AppWithJobs, model._meta.app_config).get_job_handlers()
    return next(handler for handler in handlers if handler.model is model)
